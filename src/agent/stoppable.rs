//! An agent for whole matches that can be called off.

use std::sync::Arc;

use rayon::prelude::*;

use super::Agent;
use crate::{Action, Result, Rng, State};

/// Fails once `check` does, since hurried moves would falsify a result.
pub struct Stoppable<F> {
    /// Who plays.
    pub agent: Arc<dyn Agent>,
    /// A bare network is quick, and quickest in batches.
    pub is_network: bool,
    /// Gives the reason to stop, once there is one.
    pub check: F,
}

impl<F: Fn() -> Result<()> + Send + Sync> Agent for Stoppable<F> {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        let action = self.agent.act_while(state, rng, &|| (self.check)().is_ok());
        (self.check)().and(action)
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        if self.is_network {
            let actions = self.agent.act_batch(turns);
            return (self.check)().and(actions);
        }
        turns.par_iter_mut().map(|(state, rng)| self.act(state, rng)).collect()
    }

    fn is_deterministic(&self) -> bool {
        self.agent.is_deterministic()
    }

    fn plays_whole_games(&self) -> bool {
        self.agent.plays_whole_games()
    }
}
