//! A position of some [`Rules`] as an [`AnyPosition`], with the defaults that need the spec filled in.

use std::{any::Any, sync::Arc};

use super::erased::AnyPosition;
use super::plain::{self, ActionNames};
use crate::rules::{Look, Proof, Rules, Scene, Slots, Spec, Status, Terms, survey};
use crate::search::{self, Solution, Solver, SolverOptions, Unsolved, Watch};
use crate::{Action, Encoding, Error, Player, Result, Rng};

/// What all positions of a game share.
struct Shared<R> {
    rules: Arc<R>,
    spec: Spec,
    names: ActionNames,
}

pub struct Bound<R: Rules> {
    shared: Arc<Shared<R>>,
    pub position: R::Position,
    /// Kept only for games from outside: they may have no packing, and their errors must say where they arose.
    moves: Vec<u16>,
    /// Whether they lead here from the start. They do not if the position was unpacked or handed in.
    pub has_history: bool,
}

impl<R: Rules> Bound<R> {
    pub fn start(rules: R) -> Result<Self> {
        let spec = if R::IS_BUILT_IN { rules.spec() } else { survey::complete(&rules)? };
        let names = if R::IS_BUILT_IN { ActionNames::default() } else { ActionNames::new(&rules, &spec)? };
        let position = rules.start();
        Ok(Self {
            shared: Arc::new(Shared { rules: Arc::new(rules), spec, names }),
            position,
            moves: Vec::new(),
            has_history: true,
        })
    }

    /// Runs the game's code on this position. A panic in it goes on with the moves that led here.
    #[inline(always)]
    fn ask<T>(&self, question: impl FnOnce(&R, &R::Position) -> T) -> T {
        if R::IS_BUILT_IN {
            return question(&self.shared.rules, &self.position);
        }
        Error::catch(|| Ok(question(&self.shared.rules, &self.position)))
            .unwrap_or_else(|error| self.blame(error, None))
    }

    #[cold]
    fn blame(&self, error: Error, playing: Option<Action>) -> ! {
        if !self.has_history {
            let stones = || self.shared.rules.stones(&self.position);
            let text =
                || self.shared.rules.render(&self.position).or_else(|| Some(plain::diagram(self, Some(stones()?))));
            let text =
                Error::catch(|| Ok(text())).ok().flatten().unwrap_or_else(|| "a position without a history".into());
            error.in_position(|error| format!("{}: {error}\n{}", self.shared.spec.name, text.trim_end())).raise()
        }
        let actions = self.moves.iter().map(|&action| action.into()).chain(playing);
        let moves: Vec<String> = actions.map(|action| self.format_action(action)).collect();
        let place = if moves.is_empty() { "at the start".to_owned() } else { format!("after `{}`", moves.join(" ")) };
        error.in_position(|error| format!("{} {place}: {error}", self.shared.spec.name)).raise()
    }

    #[inline]
    fn objection(&self, action: Action) -> Option<&'static str> {
        if self.status().outcome().is_some() {
            Some("the game is over")
        } else if action >= self.shared.spec.actions {
            Some("the game has no such action")
        } else {
            self.ask(|rules, position| rules.objection(position, action))
        }
    }

    fn stones(&self) -> Option<Vec<Option<Player>>> {
        self.ask(R::stones)
    }
}

impl<R: Rules> AnyPosition for Bound<R> {
    fn spec(&self) -> &Spec {
        &self.shared.spec
    }

    fn is_built_in(&self) -> bool {
        R::IS_BUILT_IN
    }

    fn boxed_clone(&self) -> Box<dyn AnyPosition> {
        let (position, moves) = (self.position.clone(), self.moves.clone());
        Box::new(Self { shared: self.shared.clone(), position, moves, has_history: self.has_history })
    }

    fn restart(&mut self) {
        self.moves.clear();
        self.has_history = true;
        self.position = self.ask(|rules, _| rules.start());
    }

    fn status(&self) -> Status {
        self.ask(R::status)
    }

    fn allows(&self, action: Action) -> bool {
        self.objection(action).is_none()
    }

    fn try_play(&mut self, action: Action) -> Result<Status, &'static str> {
        self.objection(action).map_or(Ok(()), Err)?;
        if R::IS_BUILT_IN {
            self.shared.rules.play(&mut self.position, action);
        } else {
            let played = Error::catch(|| Ok(self.shared.rules.after(&self.position, action)));
            self.position = played.unwrap_or_else(|error| self.blame(error, Some(action)));
            self.moves.push(action as u16);
        }
        Ok(self.status())
    }

    fn write_mask(&self, mask: &mut [bool]) {
        match self.status() {
            Status::ToMove(_) => self.ask(|rules, position| rules.write_mask(position, mask)),
            Status::Over(_) => mask.fill(false),
        }
    }

    fn legal_actions(&self) -> Vec<Action> {
        let mut actions = if self.status().outcome().is_none() { self.ask(R::legal_actions) } else { Vec::new() };
        if !R::IS_BUILT_IN {
            actions.sort_unstable();
        }
        actions
    }

    fn random_action(&self, rng: &mut Rng) -> Action {
        self.ask(|rules, position| rules.random_action(position, rng))
    }

    fn parse_word(&self, word: &str) -> Result<Vec<Action>> {
        self.shared.rules.parse_word(word).unwrap_or_else(|| Ok(vec![self.shared.names.parse(word)?]))
    }

    fn format_action(&self, action: Action) -> String {
        let known = self.shared.names.get(action).map(str::to_owned);
        known.or_else(|| self.shared.rules.action_name(action)).unwrap_or_else(|| action.to_string())
    }

    fn render(&self) -> String {
        self.ask(R::render).unwrap_or_else(|| plain::diagram(self, self.stones()))
    }

    fn scene(&self) -> Scene {
        self.ask(R::scene).unwrap_or_else(|| match self.stones() {
            Some(stones) => Scene::new(Look::Stones, stones),
            None => Scene::new(Look::Text, []),
        })
    }

    fn cell_of(&self, action: Action) -> Option<usize> {
        self.shared.rules.landing_cell(&self.position, action).or_else(|| self.spec().fixed_cell(action))
    }

    fn observe(&self, viewer: Player, encoding: Encoding, planes: &mut [f32]) {
        if self.shared.rules.write_planes(&self.position, viewer, encoding, planes) {
            return;
        }
        planes.fill(0.0);
        let (basic, added) = planes.split_at_mut(self.spec().basic_planes * self.spec().cells());
        self.ask(|rules, position| rules.observe(position, viewer, basic));
        if encoding != Encoding::Basic {
            plain::write_added_planes(self, viewer, added);
        }
    }

    fn restore(&mut self, planes: &[f32]) -> Option<Player> {
        let (position, viewer) = self.shared.rules.restore(planes)?;
        self.position = position;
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
        if self.spec().shaping.is_empty() || self.objection(action).is_some() {
            return Terms::default();
        }
        self.ask(|rules, position| match rules.status(&rules.after(position, action)) {
            Status::ToMove(_) => rules.shaping(position, action),
            Status::Over(_) => Terms::default(),
        })
    }

    fn proofs(&self) -> Vec<Proof> {
        self.ask(R::proofs)
    }

    fn forcing_proofs(&self) -> Vec<Proof> {
        self.ask(R::forcing_proofs)
    }

    fn searched_proofs(&self, states: u64) -> Vec<Proof> {
        let mut proofs = self.proofs();
        let mut open = self.legal_actions();
        open.retain(|&action| proofs.iter().all(|proof| proof.action != action));
        let game = (self.shared.rules.clone(), self.spec());
        proofs.extend(self.ask(|_, position| search::solved_proofs(game, position, &open, states)));
        proofs
    }

    fn exploring_action(&self, rng: &mut Rng) -> Action {
        self.ask(|rules, position| rules.exploring_action(position, rng))
    }

    fn packed(&self) -> Vec<u8> {
        let Some(size) = self.spec().packed_bytes else {
            return self.moves.iter().flat_map(|action| action.to_le_bytes()).collect();
        };
        let mut bytes = vec![0; size];
        self.ask(|rules, position| rules.pack(position, &mut bytes));
        bytes
    }

    fn unpack(&mut self, bytes: &[u8]) -> Option<()> {
        if let Some(size) = self.spec().packed_bytes {
            self.moves.clear();
            self.has_history = false;
            self.position = (bytes.len() == size).then(|| self.shared.rules.unpack(bytes))??;
            return Some(());
        }
        let (moves, []) = bytes.as_chunks() else { return None };
        self.restart();
        moves.iter().try_for_each(|&action| self.try_play(u16::from_le_bytes(action).into()).ok().map(drop))
    }

    fn threatening_action(&self, rng: &mut Rng) -> Option<Action> {
        self.ask(|rules, position| rules.threatening_action(position, rng))
    }

    fn strategic_action(&self, rng: &mut Rng) -> Option<Action> {
        self.ask(|rules, position| rules.strategic_action(position, rng))
    }

    fn style_action(&self, style: usize, rng: &mut Rng) -> Option<Action> {
        self.ask(|rules, position| rules.style_action(style, position, rng))
    }

    fn minimax_action(&self, depth: usize, rank: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved> {
        self.ask(|rules, position| search::minimax_action(rules, position, (depth, rank), rng, watch))
    }

    fn resisting_action(&self, depth: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved> {
        self.ask(|rules, position| search::resisting_action(rules, position, depth, rng, watch))
    }

    fn mcts_action(&self, playouts: usize, rng: &mut Rng, go_on: &dyn Fn() -> bool) -> Action {
        self.ask(|rules, position| search::mcts_action(rules, position, playouts, rng, go_on))
    }

    fn key(&self) -> Option<u128> {
        self.ask(R::key)
    }

    fn solver(&self, options: SolverOptions) -> Box<dyn Solver<dyn AnyPosition>> {
        Box::new(BoundSolver::<R>(self.shared.rules.clone().solver(options)))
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
        Self::bound(position).ask(|_, position| self.0.reaches(position, side, value, watch))
    }

    fn solve(&self, position: &dyn AnyPosition, watch: &mut Watch) -> Result<Solution, Unsolved> {
        Self::bound(position).ask(|_, position| self.0.solve(position, watch))
    }
}
