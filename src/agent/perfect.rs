//! The opponent that never lowers its win/draw/loss value.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::Agent;
use crate::games::ExactSolver;
use crate::search::Watch;
use crate::{Action, Error, Game, Result, Rng, State};

const RESISTANCE_PLIES: usize = 8;
const MAX_TABLE_BYTES: usize = 512 << 20;
const MAX_REMEMBERED_POSITIONS: usize = 1 << 16;

pub struct Perfect {
    game: Game,
    /// Made on the first move, since merely naming the agent should not cost a table.
    solver: OnceLock<Result<ExactSolver>>,
    /// The resisting moves of lost positions. They are dear to find early on, where positions recur.
    resistance: Mutex<HashMap<Vec<u8>, Vec<Action>>>,
}

impl Perfect {
    pub fn new(game: &Game) -> Result<Self> {
        if !game.start().inner.is_tractable() {
            return Err(Error::input(format!("{game} is too large to play perfectly; try `mcts:10000` instead")));
        }
        Ok(Self { game: game.clone(), solver: OnceLock::new(), resistance: Mutex::default() })
    }

    fn resisting_actions(&self, state: &State) -> Vec<Action> {
        let remembered = || self.resistance.lock().unwrap_or_else(PoisonError::into_inner);
        let key = state.packed();
        if let Some(actions) = remembered().get(&key) {
            return actions.clone();
        }
        let actions = state.inner.most_resistant_actions(RESISTANCE_PLIES);
        let mut remembered = remembered();
        if remembered.len() < MAX_REMEMBERED_POSITIONS {
            remembered.insert(key, actions.clone());
        }
        actions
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
        Ok(rng.pick(&self.resisting_actions(state)).unwrap_or(actions[0]))
    }
}
