//! A position of some [`Rules`] as an [`AnyPosition`], with the defaults that need the spec filled in.

use std::{any::Any, sync::Arc};

use super::erased::{AnyPosition, Phase};
use super::plain::{self, ActionNames};
use crate::rules::chance::{MAX_ROLLS_IN_A_ROW, roll};
use crate::rules::{Look, MAX_ACTIONS, NO_LIMIT, Proof, Rules, Scene, SearchHints, Slots, Spec, Status, Terms, survey};
use crate::search::{self, Solution, Solver, SolverOptions, Unsolved, Watch};
use crate::{Action, Encoding, Error, Outcome, Player, Result, Rng};

/// What all positions of a game share.
struct Shared<R> {
    rules: Arc<R>,
    spec: Spec,
    names: ActionNames,
}

/// A position, bound to its rules.
pub struct Bound<R: Rules> {
    shared: Arc<Shared<R>>,
    pub position: R::Position,
    /// A game without packing is stored as these, and an error in a game's code quotes them.
    moves: Vec<u16>,
    /// Whether the moves lead here from the start. They do not if the position was unpacked or handed in.
    has_history: bool,
    clock: Clock,
}

/// What the rules do not keep track of.
#[derive(Clone, Copy)]
struct Clock {
    phase: Phase,
    plies: u32,
    limit: u32,
    rolls_in_a_row: u16,
}

impl Clock {
    fn new(spec: &Spec) -> Self {
        Self { phase: Phase::Move, plies: 0, limit: spec.ply_limit(), rolls_in_a_row: 0 }
    }
}

impl<R: Rules> Bound<R> {
    pub fn start(rules: R) -> Result<Self> {
        let spec = survey::complete(&rules)?;
        let names = ActionNames::new(&rules, &spec)?;
        let position = rules.start();
        let clock = Clock::new(&spec);
        let shared = Arc::new(Shared { rules: Arc::new(rules), spec, names });
        let mut start = Self { shared, position, moves: Vec::new(), has_history: true, clock };
        start.set_phase();
        Ok(start)
    }

    /// Works out the phase, once the position and the counts are up to date.
    #[inline]
    fn set_phase(&mut self) {
        self.clock.phase = Phase::Move;
        let is_at_the_limit = self.clock.plies >= self.clock.limit || self.clock.rolls_in_a_row >= MAX_ROLLS_IN_A_ROW;
        if !(is_at_the_limit || self.shared.spec.has_chance) || self.status().outcome().is_some() {
            return;
        }
        if is_at_the_limit {
            self.clock.phase = Phase::CutOff;
        } else if !self.call(R::chances).is_empty() {
            self.clock.phase = Phase::Roll;
        }
    }

    fn plies_left(&self) -> u32 {
        if self.clock.limit == NO_LIMIT { NO_LIMIT } else { self.clock.limit - self.clock.plies }
    }

    /// Leaves out what the ply limit would come before.
    fn within_the_limit(&self, mut proofs: Vec<Proof>) -> Vec<Proof> {
        proofs.retain(|proof| u32::from(proof.plies) <= self.plies_left());
        proofs
    }

    /// [`AnyPosition::try_play`], in a game with chance or on the last ply before the limit.
    #[cold]
    fn try_play_with_phases(&mut self, action: Action) -> Option<Status> {
        if self.why_illegal(action).is_some() {
            return None;
        }
        let is_roll = self.clock.phase == Phase::Roll;
        let number = if is_roll { action - self.shared.spec.actions } else { action };
        let played = Error::catch_value(|| self.shared.rules.play(&mut self.position, number));
        played.unwrap_or_else(|error| self.raise(error, Some(action)));
        self.moves.push(action as u16);
        self.clock.plies += u32::from(!is_roll);
        self.clock.rolls_in_a_row = if is_roll { self.clock.rolls_in_a_row + 1 } else { 0 };
        self.set_phase();
        Some(self.status())
    }

    #[cold]
    fn why_illegal_in_phase(&self, action: Action) -> Option<&'static str> {
        if self.clock.phase == Phase::CutOff {
            Some("the game is over, since it has reached its ply limit")
        } else if action < self.shared.spec.actions {
            Some("the dice are to be rolled first")
        } else if self.chances().iter().any(|&(outcome, _)| outcome == action) {
            None
        } else {
            Some("the roll has no such outcome")
        }
    }

    /// Takes a position that no known moves lead to.
    pub fn set_position(&mut self, position: R::Position) {
        self.position = position;
        self.moves.clear();
        self.has_history = false;
        self.clock = Clock::new(&self.shared.spec);
        self.set_phase();
    }

    /// Runs the game's code on this position. A panic in it goes on with the moves that led here.
    #[inline(always)]
    fn call<T>(&self, method: impl FnOnce(&R, &R::Position) -> T) -> T {
        match Error::catch_value(|| method(&self.shared.rules, &self.position)) {
            Ok(value) => value,
            Err(error) => self.raise(error, None),
        }
    }

    /// Unwinds with `error` and the moves that led to it or, without any, a diagram of the position.
    #[cold]
    fn raise(&self, error: Error, being_played: Option<Action>) -> ! {
        let game = &self.shared.spec.name;
        if !self.has_history {
            let diagram = self.diagram_for_error();
            error.in_position(|error| format!("{game}: {error}\n{}", diagram.trim_end())).raise()
        }
        let actions = self.moves.iter().map(|&action| action.into()).chain(being_played);
        let moves: Vec<String> = actions.map(|action| self.format_action(action)).collect();
        let place = if moves.is_empty() { "at the start".to_owned() } else { format!("after `{}`", moves.join(" ")) };
        error.in_position(|error| format!("{game} {place}: {error}")).raise()
    }

    /// It avoids [`Self::call`], since the code that draws may be the very code that fails.
    fn diagram_for_error(&self) -> String {
        let rules = &self.shared.rules;
        let stones_diagram = || {
            let scene = Scene::new(Look::Stones, rules.stones(&self.position)?);
            Some(plain::pieces_diagram(self.spec(), &scene.cells))
        };
        match Error::catch_value(|| rules.render(&self.position).or_else(stones_diagram)) {
            Ok(Some(diagram)) => diagram,
            _ => "a position without a history".to_owned(),
        }
    }

    /// Out of line, so that the code for the basic planes stays small.
    #[inline(never)]
    fn observe_with_features(&self, viewer: Player, encoding: Encoding, planes: &mut [f32]) {
        planes.fill(0.0);
        let spec = self.spec();
        if spec.has_feature_planes && matches!(encoding, Encoding::Extended | Encoding::Threats) {
            return self.call(|rules, position| rules.observe(position, viewer, planes));
        }
        let (basic, features) = planes.split_at_mut(spec.basic_planes * spec.cells());
        self.call(|rules, position| rules.observe(position, viewer, basic));
        if encoding == Encoding::Legal {
            plain::write_legal_cells(self, features);
        } else if encoding != Encoding::Lines {
            plain::write_feature_planes(self, viewer, features);
        } else if let Some(lines) = &spec.lines {
            let mut by_cell = vec![0.0; features.len()];
            lines.write_planes(&self.stones().unwrap_or_default(), viewer, &mut by_cell);
            for (at, value) in by_cell.into_iter().enumerate() {
                features[at % lines.planes() * lines.cells() + at / lines.planes()] = value;
            }
        }
    }
}

impl<R: Rules> AnyPosition for Bound<R> {
    fn spec(&self) -> &Spec {
        &self.shared.spec
    }

    fn boxed_clone(&self) -> Box<dyn AnyPosition> {
        Box::new(Self {
            shared: self.shared.clone(),
            position: self.position.clone(),
            moves: self.moves.clone(),
            has_history: self.has_history,
            clock: self.clock,
        })
    }

    fn restart(&mut self) {
        self.moves.clear();
        self.has_history = true;
        self.position = self.call(|rules, _| rules.start());
        self.clock = Clock::new(&self.shared.spec);
        self.set_phase();
    }

    #[inline]
    fn status(&self) -> Status {
        if self.clock.phase == Phase::CutOff { Status::Over(Outcome::Draw) } else { self.call(R::status) }
    }

    #[inline]
    fn phase(&self) -> Phase {
        self.clock.phase
    }

    fn plies(&self) -> u32 {
        self.clock.plies
    }

    fn allow_another_ply(&mut self) {
        if self.clock.phase == Phase::CutOff {
            self.clock.limit = self.clock.plies + 1;
            self.set_phase();
        }
    }

    fn chances(&self) -> Vec<(Action, f64)> {
        if self.clock.phase != Phase::Roll {
            return Vec::new();
        }
        let actions = self.shared.spec.actions;
        let mut chances = self.call(R::chances);
        for (outcome, _) in &mut chances {
            if *outcome >= MAX_ACTIONS - actions {
                let most = MAX_ACTIONS - actions - 1;
                self.raise(Error::input(format!("a roll's outcomes go up to {most}, and one is {outcome}")), None);
            }
            *outcome += actions;
        }
        chances
    }

    #[inline(always)]
    fn why_illegal(&self, action: Action) -> Option<&'static str> {
        if self.clock.phase != Phase::Move {
            self.why_illegal_in_phase(action)
        } else if self.status().outcome().is_some() {
            Some("the game is over")
        } else if action >= self.shared.spec.actions {
            Some(if self.shared.spec.has_chance { "a player is to move" } else { "the game has no such action" })
        } else {
            self.call(|rules, position| rules.why_illegal(position, action))
        }
    }

    fn try_play(&mut self, action: Action) -> Option<Status> {
        if self.shared.spec.has_chance || self.clock.plies + 1 >= self.clock.limit {
            return self.try_play_with_phases(action);
        }
        if self.why_illegal(action).is_some() {
            return None;
        }
        // Asked for straight after the move, the status is still in registers.
        let played = Error::catch_value(|| {
            self.shared.rules.play(&mut self.position, action);
            self.shared.rules.status(&self.position)
        });
        let status = played.unwrap_or_else(|error| self.raise(error, Some(action)));
        self.moves.push(action as u16);
        self.clock.plies += 1;
        Some(status)
    }

    #[inline]
    fn write_mask(&self, mask: &mut [bool]) {
        if self.clock.phase == Phase::Move && self.status().outcome().is_none() {
            self.call(|rules, position| rules.write_mask(position, mask));
        } else {
            mask.fill(false);
        }
    }

    fn legal_actions(&self) -> Vec<Action> {
        if self.clock.phase != Phase::Move || self.status().outcome().is_some() {
            return Vec::new();
        }
        let mut actions = self.call(R::legal_actions);
        actions.sort_unstable();
        actions
    }

    fn random_action(&self, rng: &mut Rng) -> Option<Action> {
        if self.clock.phase == Phase::Roll {
            return Some(roll(&self.chances(), rng));
        }
        self.status().to_move()?;
        Some(self.call(|rules, position| rules.random_action(position, rng)))
    }

    fn parse_word(&self, word: &str) -> Result<Vec<Action>> {
        if let Some(outcome) = plain::parse_outcome(word, self.spec()) {
            return Ok(vec![outcome]);
        }
        match self.shared.rules.parse_word(word) {
            Some(actions) => actions,
            None => Ok(vec![self.shared.names.parse(word)?]),
        }
    }

    fn format_action(&self, action: Action) -> String {
        match self.shared.names.get(action) {
            Some(name) => name.to_owned(),
            None if self.spec().has_chance => plain::outcome_name(action, self.spec()),
            None => format!("action {action}"),
        }
    }

    fn render(&self) -> String {
        if let Some(text) = self.call(R::render) {
            return text;
        }
        match self.scene() {
            Scene { look: Look::Text, .. } => plain::planes_diagram(self),
            scene => plain::pieces_diagram(self.spec(), &scene.cells),
        }
    }

    fn stones(&self) -> Option<Vec<Option<Player>>> {
        self.call(R::stones)
    }

    fn scene(&self) -> Scene {
        let Some(stones) = self.stones() else { return Scene::new(Look::Text, Vec::new()) };
        let mut scene = Scene::new(if self.spec().moves.is_empty() { Look::Stones } else { Look::Squares }, stones);
        self.call(|rules, position| rules.annotate_scene(position, &mut scene));
        scene
    }

    fn cell_of(&self, action: Action) -> Option<usize> {
        let landing = self.call(|rules, position| rules.landing_cell(position, action));
        landing.or_else(|| self.spec().fixed_cell(action))
    }

    #[inline]
    fn observe(&self, viewer: Player, encoding: Encoding, planes: &mut [f32]) {
        if encoding != Encoding::Basic {
            return self.observe_with_features(viewer, encoding, planes);
        }
        if !self.spec().overwrites_basic_planes {
            planes.fill(0.0);
        }
        self.call(|rules, position| rules.observe(position, viewer, planes));
    }

    fn read_observation(&mut self, planes: &[f32]) -> Option<Player> {
        let (position, viewer) = self.shared.rules.read_observation(planes)?;
        self.set_position(position);
        Some(viewer)
    }

    fn slots(&self) -> Vec<(Action, usize)> {
        let slot = |action: Action| match &self.spec().slots {
            Slots::Numbered | Slots::None => action,
            Slots::Landing => self.cell_of(action).expect("a legal action lands"),
            Slots::Listed { slots, .. } => slots[action],
        };
        self.legal_actions().into_iter().map(|action| (action, slot(action))).collect()
    }

    fn shaping(&self, action: Action) -> Terms {
        if self.spec().shaping.is_empty() || !self.allows(action) {
            return Terms::default();
        }
        self.call(|rules, position| match rules.status(&rules.after(position, action)) {
            Status::ToMove(_) => rules.shaping(position, action),
            Status::Over(_) => Terms::default(),
        })
    }

    fn proofs(&self) -> Vec<Proof> {
        self.within_the_limit(self.call(R::proofs))
    }

    fn forcing_proofs(&self) -> Vec<Proof> {
        let mut proofs = self.proofs();
        proofs.extend(self.call(|rules, position| rules.search_hints().threat_search(position)));
        self.within_the_limit(proofs)
    }

    fn searched_proofs(&self, states: u64) -> Vec<Proof> {
        let mut proofs = self.proofs();
        let mut unproven = self.legal_actions();
        unproven.retain(|&action| proofs.iter().all(|proof| proof.action != action));
        let Shared { rules, spec, .. } = &*self.shared;
        proofs.extend(
            self.call(|_, position| search::solved_proofs(rules, spec, position, &unproven, states, self.plies_left())),
        );
        proofs
    }

    fn exploring_action(&self, rng: &mut Rng) -> Action {
        self.call(|rules, position| rules.exploring_action(position, rng))
    }

    fn packed(&self) -> Vec<u8> {
        let Some(size) = self.spec().packed_bytes else {
            return self.moves.iter().flat_map(|action| action.to_le_bytes()).collect();
        };
        let mut bytes = vec![0; size];
        self.call(|rules, position| rules.pack(position, &mut bytes));
        bytes
    }

    fn unpack(&mut self, bytes: &[u8]) -> Option<()> {
        if let Some(size) = self.spec().packed_bytes {
            if bytes.len() != size {
                return None;
            }
            self.set_position(self.shared.rules.unpack(bytes)?);
            return Some(());
        }
        let (moves, []) = bytes.as_chunks() else { return None };
        self.restart();
        for &action in moves {
            self.try_play(u16::from_le_bytes(action).into())?;
        }
        Some(())
    }

    fn heuristic(&self, side: Player) -> i64 {
        self.call(|rules, position| rules.heuristic(position, side))
    }

    fn threatening_action(&self, rng: &mut Rng) -> Option<Action> {
        self.call(|rules, position| rules.threatening_action(position, rng))
    }

    fn strategic_action(&self, rng: &mut Rng) -> Option<Action> {
        self.call(|rules, position| rules.strategic_action(position, rng))
    }

    fn style_action(&self, style: usize, rng: &mut Rng) -> Option<Action> {
        self.call(|rules, position| rules.style_action(style, position, rng))
    }

    fn minimax_action(&self, depth: usize, rank: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved> {
        watch.plies_left = self.plies_left();
        self.call(|rules, position| search::minimax_action(rules, position, depth, rank, rng, watch))
    }

    fn resisting_action(&self, depth: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved> {
        watch.plies_left = self.plies_left();
        self.call(|rules, position| search::resisting_action(rules, position, depth, rng, watch))
    }

    fn mcts_action(&self, playouts: usize, rng: &mut Rng, go_on: &dyn Fn() -> bool) -> Action {
        self.call(|rules, position| search::mcts_action(rules, position, self.plies_left(), playouts, rng, go_on))
    }

    fn key(&self) -> Option<u128> {
        if self.clock.phase == Phase::Roll { None } else { self.call(R::key) }
    }

    fn most_positions(&self) -> Option<usize> {
        self.call(|rules, _| rules.search_hints().most_positions())
    }

    fn hinted_actions(&self) -> Vec<Vec<Action>> {
        self.call(|rules, position| {
            let hints = rules.search_hints();
            let candidates = hints.candidate_actions(position);
            let at_horizon = hints.horizon_actions(position);
            let sufficient = hints.sufficient_actions(position);
            [candidates, at_horizon, sufficient].into_iter().flatten().collect()
        })
    }

    fn solver(&self, options: SolverOptions) -> Result<Box<dyn Solver<dyn AnyPosition>>> {
        let solver = search::solver_for(&self.shared.rules, self.spec(), options)?;
        Ok(Box::new(BoundSolver::<R>(solver)))
    }
}

struct BoundSolver<R: Rules>(Box<dyn Solver<R::Position>>);

impl<R: Rules> BoundSolver<R> {
    fn bound(position: &dyn AnyPosition) -> &Bound<R> {
        (position as &dyn Any).downcast_ref().expect("a solver is given positions of its own game")
    }
}

impl<R: Rules> Solver<dyn AnyPosition> for BoundSolver<R> {
    fn reaches(
        &self,
        position: &dyn AnyPosition,
        side: Player,
        value: i8,
        watch: &mut Watch,
    ) -> Result<bool, Unsolved> {
        watch.plies_left = Self::bound(position).plies_left();
        Self::bound(position).call(|_, position| self.0.reaches(position, side, value, watch))
    }

    fn solve(&self, position: &dyn AnyPosition, watch: &mut Watch) -> Result<Solution, Unsolved> {
        watch.plies_left = Self::bound(position).plies_left();
        Self::bound(position).call(|_, position| self.0.solve(position, watch))
    }
}
