//! Who the learner plays: named agents and frozen snapshots of itself.

use std::{collections::HashMap, sync::Arc};

use super::Pairing;
use crate::config::OpponentKind;
use crate::nn::{Model, NetworkAgent};
use crate::{Agent, AgentLoader, Game, Result};

/// A scheduled argument can give very many names.
const MAX_CACHED_AGENTS: usize = 256;

pub struct Opponents {
    agents: AgentLoader,
    game: Game,
    named: HashMap<String, Arc<dyn Agent>>,
    /// Oldest first.
    pub pool: Vec<Arc<NetworkAgent>>,
}

impl Opponents {
    pub fn new(agents: &AgentLoader, game: &Game, pool: Vec<Box<dyn Model>>) -> Self {
        let pool = pool.into_iter().map(|network| Arc::new(NetworkAgent(network))).collect();
        Self { agents: agents.without_programs(), game: game.clone(), named: HashMap::new(), pool }
    }

    pub fn named(&mut self, name: &str) -> Result<Arc<dyn Agent>> {
        if !self.named.contains_key(name) {
            if self.named.len() == MAX_CACHED_AGENTS {
                self.named.clear();
            }
            self.named.insert(name.to_owned(), self.agents.agent(name, &self.game)?);
        }
        Ok(self.named[name].clone())
    }

    /// The opponent in a game, unless that is the learner itself.
    pub fn of(&mut self, pairing: &Pairing) -> Result<Option<Arc<dyn Agent>>> {
        Ok(match &pairing.opponent {
            OpponentKind::SelfPlay => None,
            OpponentKind::Pool => Some(self.pool[pairing.snapshot % self.pool.len()].clone()),
            OpponentKind::Named(name) => Some(self.named(name)?),
        })
    }

    /// Adds a snapshot, and drops the oldest beyond `capacity`.
    pub fn freeze(&mut self, online: &dyn Model, capacity: usize) -> Result<()> {
        self.pool.push(Arc::new(NetworkAgent(online.frozen()?)));
        self.pool.drain(..self.pool.len().saturating_sub(capacity));
        Ok(())
    }
}
