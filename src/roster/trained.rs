//! Agents that are read from runs and checkpoints.

use std::{path::Path, sync::Arc};

use burn::tensor::Device;

use super::loader::{AgentLoader, is_pretrained};
use crate::agent::Guided;
use crate::nn::{DeviceName, NetworkAgent};
use crate::store::{RunFolder, SavedAgent, pretrained};
use crate::{Agent, Encoding, Error, Game, Result};

impl AgentLoader {
    /// Sets where networks run. It fails if there is no such device, or this build lacks it.
    pub fn with_device(self, device: DeviceName) -> Result<Self> {
        Ok(self.on(device.open()?))
    }

    /// Like [`Self::with_device`], for a device that is open already.
    pub(crate) fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The game and the planes of the network in an agent's name, if it has one that exists.
    pub fn trained_for(&self, text: &str) -> Result<Option<(Game, Encoding)>> {
        let Some(path) = self.path_in(text, &[]).map(|path| self.locate(path)).filter(|path| path.exists()) else {
            return Ok(None);
        };
        let saved = SavedAgent::read(&path)?;
        Ok(Some((saved.game, saved.config.planes)))
    }

    /// A loader for which the copies in a run's folder stand for the opponents that it reads from files.
    pub(crate) fn resuming(&self, run: &RunFolder) -> Self {
        Self { resumed: Some(run.clone()), ..self.clone() }
    }

    /// A run of the user's own that is called `pretrained` wins over the shipped agent for `game`.
    pub(crate) fn saved(&self, path: &Path, game: &Game) -> Result<SavedAgent> {
        let located = self.locate(path);
        if is_pretrained(path) && !located.exists() { pretrained(game) } else { SavedAgent::read(&located) }
    }

    /// Like [`Self::saved`], but never a run's copy.
    pub(crate) fn saved_original(&self, path: &Path, game: &Game) -> Result<SavedAgent> {
        Self { resumed: None, ..self.clone() }.saved(path, game)
    }

    /// The network at `path`, alone or with so many evaluations of search a move.
    pub(crate) fn trained(&self, path: &Path, search: Option<usize>, game: &Game) -> Result<Arc<dyn Agent>> {
        self.agent_of(self.saved(path, game)?, search, game)
    }

    pub(crate) fn agent_of(&self, saved: SavedAgent, search: Option<usize>, game: &Game) -> Result<Arc<dyn Agent>> {
        let network = saved.network(game, &self.device)?;
        match search {
            Some(_) if saved.transitions.is_some_and(|kind| !kind.assumes_best_replies()) => Err(Error::input(
                "a search needs values for the best replies, and this network was trained with replay.transitions = \
                 \"learner\" or \"solitaire\", which assume others. Use it alone, or train it on with \"negamax\"",
            )),
            Some(evaluations) => Ok(Arc::new(Guided::new(network, evaluations))),
            None => Ok(Arc::new(NetworkAgent(network))),
        }
    }
}
