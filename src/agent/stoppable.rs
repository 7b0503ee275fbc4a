//! An agent for whole matches that can be called off.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Agent, choose};
use crate::{Action, Result, Rng, State, TimeLimit};

/// An agent that fails once a check does, since hurried moves would falsify a result.
pub struct Stoppable {
    agent: Arc<dyn Agent>,
    check: Arc<dyn Fn() -> Result<()> + Send + Sync>,
}

impl Stoppable {
    /// `check` gives the reason to stop, once there is one.
    pub fn new(agent: Arc<dyn Agent>, check: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        Self { agent, check: Arc::new(check) }
    }
}

impl Agent for Stoppable {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        let check = self.check.clone();
        let given_limit = state.time_limit().clone();
        let limit = TimeLimit::when(move || given_limit.is_reached() || check().is_err());
        let action = self.agent.act(&state.with_time_limit(&limit), rng);
        (self.check)()?;
        action
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        if self.agent.is_quick() {
            let actions = self.agent.act_batch(turns);
            (self.check)()?;
            return actions;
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
