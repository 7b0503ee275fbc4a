//! Opponents that search without a network.

use super::Agent;
use crate::search::Watch;
use crate::{Action, Result, Rng, State};

pub struct Minimax {
    pub depth: usize,
    /// The probability of playing the second-best move.
    pub slip: f64,
}

fn unlimited_minimax(state: &State, depth: usize, rank: usize, rng: &mut Rng) -> Action {
    state.inner.minimax_action(depth, rank, rng, &mut Watch::endless()).expect("nothing stops the search")
}

impl Agent for Minimax {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        state.mover()?;
        let rank = usize::from(rng.chance(self.slip));
        if !state.time_limit().is_set() {
            return Ok(unlimited_minimax(state, self.depth, rank, rng));
        }
        // Iterative deepening, so that there is always a finished search to fall back on.
        // Every depth starts from the same generator, so that a limit that is not reached changes no move.
        let go_on = |_| !state.time_limit().is_reached();
        let rng_at_start = rng.clone();
        let mut best = unlimited_minimax(state, 1, rank, rng);
        for depth in 2..=self.depth {
            *rng = rng_at_start.clone();
            let Ok(action) = state.inner.minimax_action(depth, rank, rng, &mut Watch::new(&go_on)) else { break };
            best = action;
        }
        Ok(best)
    }
}

pub struct Mcts {
    pub playouts: usize,
}

impl Agent for Mcts {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        state.mover()?;
        Ok(state.inner.mcts_action(self.playouts, rng, &|| !state.time_limit().is_reached()))
    }
}
