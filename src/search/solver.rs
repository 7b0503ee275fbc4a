//! What every exact solver offers.

use std::sync::Arc;

use super::general_solver::GeneralSolver;
use crate::rules::{NO_LIMIT, Rules, SearchHints, Spec};
use crate::{Action, Error, Outcome, Player, Result};

/// An exact solver. Threads may share one, and with it its table. It is given only unfinished positions.
pub trait Solver<Position: ?Sized>: Send + Sync {
    /// Whether `side` gets at least `value` (1 a win, 0 a draw) under perfect play.
    fn reaches(&self, position: &Position, side: Player, value: i8, watch: &mut Watch) -> Result<bool, Unsolved>;

    /// The result under perfect play, and a best move.
    fn solve(&self, position: &Position, watch: &mut Watch) -> Result<Solution, Unsolved>;
}

/// What a solver may use.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SolverOptions {
    /// The size of its transposition table.
    pub memory_bytes: usize,
    /// Whether it may look positions up in an opening book.
    pub uses_book: bool,
}

/// The solver that the game brings, or else the general one.
pub fn solver_for<R: Rules>(
    rules: &Arc<R>,
    spec: &Spec,
    options: SolverOptions,
) -> Result<Box<dyn Solver<R::Position>>> {
    if spec.has_chance {
        return Err(Error::input(format!(
            "{} has chance, so no side can force a result, and the exact solver does not take it",
            spec.name
        )));
    }
    match rules.search_hints().solver(options) {
        Some(solver) => solver,
        None => Ok(Box::new(GeneralSolver::new(rules.clone(), spec, options.memory_bytes)?)),
    }
}

/// What a solver has found out about a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The result under perfect play.
    pub outcome: Outcome,
    /// A move that keeps that result; `None` once the game is over.
    pub best: Option<Action>,
    /// For the mover, in games where a sooner win scores higher.
    pub score: Option<i32>,
}

/// The search was stopped before it knew the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsolved;

/// Counts the states that a solver visits, and now and then asks whether to go on.
pub struct Watch<'a> {
    pub(crate) states: u64,
    max_states: u64,
    /// After so many plies from the position in hand, the game is drawn.
    pub(crate) plies_left: u32,
    go_on: &'a dyn Fn(u64) -> bool,
}

impl<'a> Watch<'a> {
    const STATES_BETWEEN_QUESTIONS: u64 = 1 << 10;

    /// `go_on` is told the count so far.
    pub(crate) fn new(go_on: &'a dyn Fn(u64) -> bool) -> Self {
        Self { states: 0, max_states: u64::MAX, plies_left: NO_LIMIT, go_on }
    }

    pub(crate) fn limited(max_states: u64) -> Self {
        Self { max_states, ..Self::endless() }
    }

    pub(crate) fn endless() -> Self {
        Self::new(&|_| true)
    }

    /// A solver calls this for each state that it visits, and gives up on an error.
    #[inline]
    pub fn visit(&mut self) -> Result<(), Unsolved> {
        self.states += 1;
        let stop = self.states.is_multiple_of(Self::STATES_BETWEEN_QUESTIONS) && !(self.go_on)(self.states);
        if stop || self.states > self.max_states { Err(Unsolved) } else { Ok(()) }
    }
}
