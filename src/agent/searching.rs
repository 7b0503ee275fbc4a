//! Opponents that search without a network.

use super::Agent;
use crate::search::Watch;
use crate::{Action, Result, Rng, State};

pub struct Minimax {
    pub depth: usize,
    /// The probability of playing the second-best move.
    pub slip: f64,
}

fn unhurried_minimax(state: &State, depth: usize, rank: usize, rng: &mut Rng) -> Action {
    state.inner.minimax_action(depth, rank, rng, &mut Watch::endless()).expect("nothing stops the search")
}

impl Agent for Minimax {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        let rank = usize::from(rng.chance(self.slip));
        state.mover().map(|_| unhurried_minimax(state, self.depth, rank, rng))
    }

    /// Searches ever deeper, so that there is always a finished search to fall back on.
    fn act_while(&self, state: &State, rng: &mut Rng, go_on: &(dyn Fn() -> bool + Sync)) -> Result<Action> {
        state.mover()?;
        let (rank, go_on) = (usize::from(rng.chance(self.slip)), |_| go_on());
        // Every depth starts from the same generator, so that a search that finishes plays as `act` does.
        let start = rng.clone();
        let mut best = unhurried_minimax(state, 1, rank, rng);
        for depth in 2..=self.depth {
            *rng = start.clone();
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
        self.act_while(state, rng, &|| true)
    }

    fn act_while(&self, state: &State, rng: &mut Rng, go_on: &(dyn Fn() -> bool + Sync)) -> Result<Action> {
        state.mover().map(|_| state.inner.mcts_action(self.playouts, rng, go_on))
    }
}
