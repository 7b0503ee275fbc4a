use serde_json::{Value, json};

use super::erased::AnyPosition;
use super::keys::check_keys;
use super::{Game, State};
use crate::rules::NO_LIMIT;
use crate::search::{Solution, Solver, SolverOptions, Unsolved, Watch};
use crate::{Error, Outcome, Player, Result};

/// One bucket of the table for each position leaves few collisions.
const TABLE_BYTES_PER_POSITION: usize = 64;

/// A game's exact solver, for states of that game, finished or not.
pub(crate) struct ExactSolver(Box<dyn Solver<dyn AnyPosition>>);

impl ExactSolver {
    /// Takes up to `memory_bytes` for its table, and less on boards too small to fill it.
    pub fn new(game: &Game, memory_bytes: usize, uses_book: bool) -> Result<Self> {
        Self::starting_from(game, &game.start(), memory_bytes, uses_book)
    }

    /// A user's keys are tried on the positions that follow `first`.
    fn starting_from(game: &Game, first: &State, memory_bytes: usize, uses_book: bool) -> Result<Self> {
        if !game.is_built_in() && !game.spec().has_chance {
            check_keys(first)?;
        }
        let start = game.start();
        let useful_bytes = match (start.inner.key(), start.inner.most_positions()) {
            (None, _) => 0,
            (Some(_), Some(positions)) => positions.saturating_mul(TABLE_BYTES_PER_POSITION),
            (Some(_), None) => usize::MAX,
        };
        let options = SolverOptions { memory_bytes: memory_bytes.min(useful_bytes), uses_book };
        Ok(Self(start.inner.solver(options)?))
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
        let spec = state.inner.spec();
        let can_be_drawn = spec.has_draws || spec.ply_limit() != NO_LIMIT;
        Ok(if self.reaches(state, Player::First, 1, watch)? {
            Outcome::Win(Player::First)
        } else if can_be_drawn && self.reaches(state, Player::First, 0, watch)? {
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

impl Solution {
    /// `None` stands for a search that was stopped.
    pub(crate) fn to_json(solution: Option<Self>, game: &Game, states: u64) -> Value {
        json!({
            "winner": solution.map_or("unsolved", |solution| solution.outcome.name()),
            "best": solution.and_then(|solution| solution.best).map(|action| game.format_action(action)),
            "score": solution.and_then(|solution| solution.score),
            "states": states,
        })
    }
}

impl Game {
    /// Who wins a state of this game under perfect play, as the fields `winner`, `best`, `score` and `states` of
    /// `trainer solve --json`. The winner is `unsolved` once `go_on` answers `false`.
    pub fn solve(&self, state: &State, memory_bytes: usize, go_on: &dyn Fn() -> bool) -> Result<Value> {
        if state.inner.spec().name != self.name() {
            return Err(Error::input(format!("this is no position of {self}")));
        }
        let go_on = |_| go_on();
        let mut watch = Watch::new(&go_on);
        let solution = Error::catch(|| {
            Ok(ExactSolver::starting_from(self, state, memory_bytes, true)?.solve(state, &mut watch).ok())
        })?;
        Ok(Solution::to_json(solution, self, watch.states))
    }
}
