use super::erased::AnyPosition;
use super::{Game, State};
use crate::search::{Solution, Solver, SolverOptions, Table, Unsolved, Watch};
use crate::{Outcome, Player, Result};

/// A game's exact solver, for states of that game, finished or not.
pub(crate) struct ExactSolver(Box<dyn Solver<dyn AnyPosition>>);

impl ExactSolver {
    /// Takes up to `memory_bytes` for its table, and less on boards too small to fill it.
    pub fn new(game: &Game, memory_bytes: usize, uses_book: bool) -> Result<Self> {
        let enough = 4_usize.saturating_pow(game.spec().cells() as u32).saturating_mul(64);
        Ok(Self(game.start().inner.solver(SolverOptions { table: Table::new(memory_bytes.min(enough))?, uses_book })))
    }

    /// Whether `side` gets at least `value` (1 a win, 0 a draw) under perfect play.
    pub fn reaches(&self, state: &State, side: Player, value: i8, watch: &mut Watch) -> Result<bool, Unsolved> {
        match state.outcome() {
            Some(outcome) => Ok(outcome.value_for(side) >= value),
            None => self.0.reaches(&*state.inner, side, value, watch),
        }
    }

    /// Who wins under perfect play. It can be far quicker than [`Self::solve`].
    pub fn outcome(&self, state: &State, watch: &mut Watch) -> Result<Outcome, Unsolved> {
        Ok(if self.reaches(state, Player::First, 1, watch)? {
            Outcome::Win(Player::First)
        } else if state.inner.spec().has_draws && self.reaches(state, Player::First, 0, watch)? {
            Outcome::Draw
        } else {
            Outcome::Win(Player::Second)
        })
    }

    pub fn solve(&self, state: &State, watch: &mut Watch) -> Result<Solution, Unsolved> {
        match state.outcome() {
            Some(outcome) => Ok(Solution { outcome, best: None, score: None }),
            None => self.0.solve(&*state.inner, watch),
        }
    }
}
