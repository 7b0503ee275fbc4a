//! An agent for whole matches that can be called off.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Agent, choose};
use crate::{Action, Result, Rng, State};

/// An agent that fails once a check does, since hurried moves would falsify a result.
pub struct Stoppable<F> {
    agent: Arc<dyn Agent>,
    check: F,
}

impl<F: Fn() -> Result<()> + Send + Sync> Stoppable<F> {
    /// `check` gives the reason to stop, once there is one.
    pub fn new(agent: Arc<dyn Agent>, check: F) -> Self {
        Self { agent, check }
    }
}

impl<F: Fn() -> Result<()> + Send + Sync> Agent for Stoppable<F> {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        let action = self.agent.act_while(state, rng, &|| (self.check)().is_ok());
        (self.check)().and(action)
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        if self.agent.is_quick() {
            let actions = self.agent.act_batch(turns);
            return (self.check)().and(actions);
        }
        turns.par_iter_mut().map(|(state, rng)| choose(self, state, rng)).collect()
    }

    fn is_deterministic(&self) -> bool {
        self.agent.is_deterministic()
    }

    fn plays_whole_games(&self) -> bool {
        self.agent.plays_whole_games()
    }
}
