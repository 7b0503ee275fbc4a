//! Opponents of which each game gets one.

use std::sync::Arc;

use super::Agent;
use crate::{Error, Result, Rng};

/// Agents with weights. Each game draws one of them, in proportion to its weight.
#[derive(Clone)]
pub struct Mix {
    agents: Vec<Arc<dyn Agent>>,
    weights: Vec<f64>,
}

impl Mix {
    /// The weights must be finite and not negative, and one must be above 0.
    pub fn new(members: impl IntoIterator<Item = (Arc<dyn Agent>, f64)>) -> Result<Self> {
        let (agents, weights): (_, Vec<f64>) = members.into_iter().unzip();
        let total: f64 = weights.iter().sum();
        if !total.is_finite() || total <= 0.0 || weights.iter().any(|&weight| weight < 0.0) {
            return Err(Error::input("the weights of a mix must be finite and not negative, and one must be above 0"));
        }
        Ok(Self { agents, weights })
    }

    pub(crate) fn agents(&self) -> &[Arc<dyn Agent>] {
        &self.agents
    }

    /// A mix of one uses no random number.
    pub(crate) fn draw(&self, rng: &mut Rng) -> usize {
        if self.agents.len() == 1 { 0 } else { rng.weighted(&self.weights) }
    }
}

impl From<Arc<dyn Agent>> for Mix {
    fn from(agent: Arc<dyn Agent>) -> Self {
        Self { agents: vec![agent], weights: vec![1.0] }
    }
}
