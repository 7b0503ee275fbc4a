//! What every exact solver offers.

use super::Table;
use crate::rules::Spec;
use crate::{Action, Outcome, Player, Result};

/// Threads may share a solver, and with it its table. Positions given to it must be unfinished.
pub trait Solver<Position: ?Sized>: Send + Sync {
    /// Whether `side` gets at least `value` (1 a win, 0 a draw) under perfect play.
    fn reaches(&self, position: &Position, side: Player, value: i8, watch: &mut Watch) -> Result<bool, Unsolved>;

    fn solve(&self, position: &Position, watch: &mut Watch) -> Result<Solution, Unsolved>;
}

pub struct SolverOptions {
    /// All the memory that a solver needs.
    pub table: Table,
    pub uses_book: bool,
    pub actions: usize,
    pub has_draws: bool,
}

impl SolverOptions {
    pub fn new(spec: &Spec, memory_bytes: usize, uses_book: bool) -> Result<Self> {
        Ok(Self { table: Table::new(memory_bytes)?, uses_book, actions: spec.actions, has_draws: spec.has_draws })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solution {
    pub outcome: Outcome,
    /// `None` once the game is over.
    pub best: Option<Action>,
    /// For the mover, in games where a sooner win scores higher.
    pub score: Option<i32>,
}

/// The search was stopped before it knew the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsolved;

/// Counts the states that a solver visits, and now and then asks whether to go on.
pub struct Watch<'a> {
    pub states: u64,
    max_states: u64,
    go_on: &'a dyn Fn(u64) -> bool,
}

impl<'a> Watch<'a> {
    const STATES_BETWEEN_QUESTIONS: u64 = 1 << 10;

    /// `go_on` is told the count so far.
    pub fn new(go_on: &'a dyn Fn(u64) -> bool) -> Self {
        Self { states: 0, max_states: u64::MAX, go_on }
    }

    pub fn limited(max_states: u64) -> Self {
        Self { max_states, ..Self::endless() }
    }

    pub fn endless() -> Self {
        Self::new(&|_| true)
    }

    #[inline]
    pub fn visit(&mut self) -> Result<(), Unsolved> {
        self.states += 1;
        let stop = self.states.is_multiple_of(Self::STATES_BETWEEN_QUESTIONS) && !(self.go_on)(self.states);
        if stop || self.states > self.max_states { Err(Unsolved) } else { Ok(()) }
    }
}
