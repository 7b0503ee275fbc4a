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

    /// The state, with a time limit that is also reached once the check fails.
    fn limited(&self, state: &State) -> State {
        let check = self.check.clone();
        let given_limit = state.time_limit().clone();
        state.with_time_limit(&TimeLimit::when(move || given_limit.is_reached() || check().is_err()))
    }
}

impl Agent for Stoppable {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        let action = self.agent.act(&self.limited(state), rng);
        (self.check)()?;
        action
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        if self.agent.is_quick() {
            let states: Vec<State> = turns.iter().map(|(state, _)| self.limited(state)).collect();
            let rngs = turns.iter_mut().map(|(_, rng)| &mut **rng);
            let actions = self.agent.act_batch(&mut states.iter().zip(rngs).collect::<Vec<_>>());
            (self.check)()?;
            return actions;
        }
        turns.par_iter_mut().map(|(state, rng)| choose(self, state, rng)).collect()
    }

    fn is_deterministic(&self) -> bool {
        self.agent.is_deterministic()
    }

    fn values(&self, state: &State) -> Option<Vec<(Action, f32)>> {
        self.agent.values(&self.limited(state))
    }

    fn plays_whole_games(&self) -> bool {
        self.agent.plays_whole_games()
    }
}
