//! Opponents that search without a network.

use super::Agent;
use crate::{Action, Result, Rng, State};

pub struct Minimax {
    pub depth: usize,
    /// The probability of playing the second-best move.
    pub slip: f64,
}

impl Agent for Minimax {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        let rank = usize::from(rng.chance(self.slip));
        state.mover().map(|_| state.inner.minimax_action(self.depth, rank, rng))
    }
}

pub struct Mcts {
    pub playouts: usize,
}

impl Agent for Mcts {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        state.mover().map(|_| state.inner.mcts_action(self.playouts, rng))
    }
}
