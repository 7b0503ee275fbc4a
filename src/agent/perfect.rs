//! The opponent that never lowers its win/draw/loss value.

use std::sync::OnceLock;

use super::Agent;
use crate::games::ExactSolver;
use crate::search::Watch;
use crate::{Action, Error, Game, Result, Rng, State};

const RESISTANCE_PLIES: usize = 8;
const MAX_TABLE_BYTES: usize = 512 << 20;

pub struct Perfect {
    game: Game,
    /// Made on the first move, since merely naming the agent should not cost a table.
    solver: OnceLock<Result<ExactSolver>>,
}

impl Perfect {
    pub fn new(game: &Game) -> Result<Self> {
        if !game.start().inner.is_tractable() {
            return Err(Error::input(format!("{game} is too large to play perfectly; try `mcts:10000` instead")));
        }
        Ok(Self { game: game.clone(), solver: OnceLock::new() })
    }
}

impl Agent for Perfect {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        let mover = state.mover()?;
        let solver = self.solver.get_or_init(|| ExactSolver::new(&self.game, MAX_TABLE_BYTES, true));
        let solver = solver.as_ref().map_err(Error::clone)?;
        let reaches = |state: &State, value| solver.reaches(state, mover, value, &mut Watch::endless()) == Ok(true);
        let mut actions = state.legal_actions();
        rng.shuffle(&mut actions);
        if let Some(value) = [1, 0].into_iter().find(|&value| reaches(state, value)) {
            for &action in &actions {
                if reaches(&state.after(action)?, value) {
                    return Ok(action);
                }
            }
        }
        Ok(state.inner.resisting_action(RESISTANCE_PLIES, rng))
    }
}
