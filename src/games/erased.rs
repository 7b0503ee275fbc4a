//! The one object-safe view of a game. Whole searches run behind a single virtual call.

use std::{any::Any, sync::Arc};

use crate::game::{Features, Notation, Proof, Scene, Spec, Status, Tactics, Terms};
use crate::search::{self, Solution, Solvable, Solver, SolverOptions, Unsolved, Watch};
use crate::{Action, Encoding, Player, Result, Rng};

/// Everything that a game implements.
pub trait Complete: Notation + Features + Tactics + Solvable {}

impl<R: Notation + Features + Tactics + Solvable> Complete for R {}

/// A position together with its rules. The methods are those of the traits in `game` and `search`.
pub trait AnyPosition: Any + Send + Sync {
    fn spec(&self) -> &Spec;
    fn boxed_clone(&self) -> Box<dyn AnyPosition>;
    fn restart(&mut self);
    fn status(&self) -> Status;
    /// Plays an action unless there is an objection to it.
    fn try_play(&mut self, action: Action) -> Result<Status, &'static str>;
    fn write_mask(&self, mask: &mut [bool]);
    fn legal_actions(&self) -> Vec<Action>;
    fn random_action(&self, rng: &mut Rng) -> Action;

    fn parse_word(&self, word: &str) -> Result<Vec<Action>>;
    fn format_action(&self, action: Action) -> String;
    fn render(&self) -> String;
    fn scene(&self) -> Scene;

    fn observe(&self, viewer: Player, encoding: Encoding, planes: &mut [f32]);
    /// Becomes the position of these planes, if there is one.
    fn restore(&mut self, planes: &[f32]) -> bool;
    /// Each legal action with its output in a convolutional head.
    fn slots(&self) -> Vec<(Action, usize)>;
    /// Zero for an action that is illegal or ends the game.
    fn shaping(&self, action: Action) -> Terms;
    fn proofs(&self) -> Vec<Proof>;
    /// [`Self::proofs`], and those that a search of about `states` positions adds.
    fn searched_proofs(&self, states: u64) -> Vec<Proof>;
    fn exploring_action(&self, rng: &mut Rng) -> Action;
    fn pack(&self, bytes: &mut [u8]);
    fn unpack(&mut self, bytes: &[u8]);

    fn threatening_action(&self, rng: &mut Rng) -> Option<Action>;
    fn strategic_action(&self, rng: &mut Rng) -> Option<Action>;
    fn style_action(&self, style: usize, rng: &mut Rng) -> Option<Action>;
    fn minimax_action(&self, depth: usize, rank: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved>;
    fn resisting_action(&self, depth: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved>;
    fn mcts_action(&self, playouts: usize, rng: &mut Rng, go_on: &dyn Fn() -> bool) -> Action;

    fn key(&self) -> u128;
    fn is_tractable(&self) -> bool;
    fn solver(&self, options: SolverOptions) -> Box<dyn Solver<dyn AnyPosition>>;
}

pub struct Bound<R: Complete> {
    rules: Arc<R>,
    position: R::Position,
}

impl<R: Complete> Bound<R> {
    pub fn start(rules: R) -> Self {
        Self { position: rules.start(), rules: Arc::new(rules) }
    }

    #[inline]
    fn objection(&self, action: Action) -> Option<&'static str> {
        if self.status().outcome().is_some() {
            Some("the game is over")
        } else if action >= self.rules.spec().actions {
            Some("the game has no such action")
        } else {
            self.rules.objection(&self.position, action)
        }
    }
}

impl<R: Complete> AnyPosition for Bound<R> {
    fn spec(&self) -> &Spec {
        self.rules.spec()
    }

    fn boxed_clone(&self) -> Box<dyn AnyPosition> {
        Box::new(Self { rules: self.rules.clone(), position: self.position })
    }

    fn restart(&mut self) {
        self.position = self.rules.start();
    }

    fn status(&self) -> Status {
        self.rules.status(&self.position)
    }

    fn try_play(&mut self, action: Action) -> Result<Status, &'static str> {
        self.objection(action).map_or(Ok(()), Err)?;
        self.rules.play(&mut self.position, action);
        Ok(self.status())
    }

    fn write_mask(&self, mask: &mut [bool]) {
        match self.status() {
            Status::ToMove(_) => self.rules.write_mask(&self.position, mask),
            Status::Over(_) => mask.fill(false),
        }
    }

    fn legal_actions(&self) -> Vec<Action> {
        match self.status() {
            Status::ToMove(_) => self.rules.legal_actions(&self.position),
            Status::Over(_) => Vec::new(),
        }
    }

    fn random_action(&self, rng: &mut Rng) -> Action {
        self.rules.random_action(&self.position, rng)
    }

    fn parse_word(&self, word: &str) -> Result<Vec<Action>> {
        self.rules.parse_word(word)
    }

    fn format_action(&self, action: Action) -> String {
        self.rules.format_action(action)
    }

    fn render(&self) -> String {
        self.rules.render(&self.position)
    }

    fn scene(&self) -> Scene {
        self.rules.scene(&self.position)
    }

    fn observe(&self, viewer: Player, encoding: Encoding, planes: &mut [f32]) {
        self.rules.observe(&self.position, viewer, encoding, planes);
    }

    fn restore(&mut self, planes: &[f32]) -> bool {
        self.rules.restore(planes).map(|position| self.position = position).is_some()
    }

    fn slots(&self) -> Vec<(Action, usize)> {
        self.legal_actions().into_iter().map(|action| (action, self.rules.slot(&self.position, action))).collect()
    }

    fn shaping(&self, action: Action) -> Terms {
        let goes_on = || self.rules.status(&self.rules.after(&self.position, action)).outcome().is_none();
        if self.objection(action).is_none() && goes_on() {
            self.rules.shaping(&self.position, action)
        } else {
            Terms::default()
        }
    }

    fn proofs(&self) -> Vec<Proof> {
        self.rules.proofs(&self.position)
    }

    fn searched_proofs(&self, states: u64) -> Vec<Proof> {
        let mut proofs = self.proofs();
        let mut open = self.legal_actions();
        open.retain(|&action| proofs.iter().all(|proof| proof.action != action));
        proofs.extend(search::solved_proofs(self.rules.clone(), &self.position, &open, states));
        proofs
    }

    fn exploring_action(&self, rng: &mut Rng) -> Action {
        self.rules.exploring_action(&self.position, rng)
    }

    fn pack(&self, bytes: &mut [u8]) {
        self.rules.pack(&self.position, bytes);
    }

    fn unpack(&mut self, bytes: &[u8]) {
        self.position = self.rules.unpack(bytes);
    }

    fn threatening_action(&self, rng: &mut Rng) -> Option<Action> {
        self.rules.threatening_action(&self.position, rng)
    }

    fn strategic_action(&self, rng: &mut Rng) -> Option<Action> {
        self.rules.strategic_action(&self.position, rng)
    }

    fn style_action(&self, style: usize, rng: &mut Rng) -> Option<Action> {
        self.rules.style_action(style, &self.position, rng)
    }

    fn minimax_action(&self, depth: usize, rank: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved> {
        search::minimax_action(&*self.rules, &self.position, (depth, rank), rng, watch)
    }

    fn resisting_action(&self, depth: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved> {
        search::resisting_action(&*self.rules, &self.position, depth, rng, watch)
    }

    fn mcts_action(&self, playouts: usize, rng: &mut Rng, go_on: &dyn Fn() -> bool) -> Action {
        search::mcts_action(&*self.rules, &self.position, playouts, rng, go_on)
    }

    fn key(&self) -> u128 {
        self.rules.key(&self.position)
    }

    fn is_tractable(&self) -> bool {
        self.rules.is_tractable()
    }

    fn solver(&self, options: SolverOptions) -> Box<dyn Solver<dyn AnyPosition>> {
        Box::new(BoundSolver::<R>(self.rules.clone().solver(options)))
    }
}

struct BoundSolver<R: Complete>(Box<dyn Solver<R::Position>>);

impl<R: Complete> BoundSolver<R> {
    fn position(position: &dyn AnyPosition) -> &R::Position {
        let any: &dyn Any = position;
        &any.downcast_ref::<Bound<R>>().expect("a solver is given positions of its own game").position
    }
}

impl<R: Complete> Solver<dyn AnyPosition> for BoundSolver<R> {
    fn reaches(
        &self,
        position: &dyn AnyPosition,
        side: Player,
        value: i8,
        watch: &mut Watch,
    ) -> Result<bool, Unsolved> {
        self.0.reaches(Self::position(position), side, value, watch)
    }

    fn solve(&self, position: &dyn AnyPosition, watch: &mut Watch) -> Result<Solution, Unsolved> {
        self.0.solve(Self::position(position), watch)
    }
}
