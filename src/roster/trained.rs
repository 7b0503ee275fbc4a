//! Agents that are read from runs and checkpoints.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn::tensor::Device;

use super::loader::{AgentLoader, is_pretrained};
use super::{Roster, split};
use crate::agent::Guided;
use crate::nn::{DeviceName, NetworkAgent};
use crate::runs::has_game_changed;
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

    /// Fails if `text` is the name of both an agent and a run.
    pub fn require_unambiguous(&self, text: &str) -> Result<()> {
        match self.run_of_the_same_name(text) {
            Some(run) => Err(Error::input(format!(
                "`{text}` names both an agent and a run: write {} for the run, or `{text}:` for the other",
                run.display()
            ))),
            None => Ok(()),
        }
    }

    /// If `text` names both an agent and a run, a path that can only mean the run.
    pub(crate) fn run_of_the_same_name(&self, text: &str) -> Option<PathBuf> {
        let run = self.locate(Path::new(text));
        if text.contains(std::path::is_separator) || !RunFolder::new(&run).best().exists() {
            return None;
        }
        let styles = SavedAgent::read(&run).map_or(&[][..], |saved| saved.game.spec().styles);
        let is_an_agent = self.roster.knows(&split(text).0, styles);
        is_an_agent.then(|| if run == Path::new(text) { Path::new(".").join(run) } else { run })
    }

    /// The files that an agent may be read from, or that an engine's command names.
    pub(crate) fn files_of(&self, text: &str) -> Vec<PathBuf> {
        if Roster::is_engine(text) {
            return shlex::split(split(text).1).unwrap_or_default().into_iter().map(PathBuf::from).collect();
        }
        self.path_in(text, &[]).map(|path| self.locate(path)).into_iter().collect()
    }

    /// An agent may well be tried under new rules, but nobody should take it for one that has learnt them.
    pub(super) fn warn_of_an_edited_game(&self, text: &str, game: &Game) -> Result<()> {
        let run = self.path_in(text, &[]).map(|path| RunFolder::new(self.locate(path)));
        if let Some(run) = run
            && has_game_changed(&run, game)?
        {
            tracing::warn!("{game} has been edited since {} was trained on it", run.path.display());
        }
        Ok(())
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
        let network = saved.model(game, &self.device)?;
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
