//! What is to be trained: the config, and what it takes from outside, such as a parent and opponents in files.

use std::collections::BTreeMap;
use std::path::Path;

use super::checkpoint::{Checkpoint, Inputs};
use super::fingerprint::{Fingerprints, has_user_parts};
use crate::config::{Config, Stage};
use crate::store::{RunFolder, SavedAgent, make_folder_of};
use crate::train::Resources;
use crate::{AgentLoader, Error, Result};

pub struct Plan {
    pub config: Config,
    pub inputs: Inputs,
    /// The agent to begin with. It may be an error, since a run that has begun does without it.
    pub parent: Option<Result<SavedAgent>>,
    /// By their paths in the config.
    opponents: BTreeMap<String, SavedAgent>,
    /// The run is resumed by its folder, so it keeps the parent and the opponents that it began with.
    as_it_began: bool,
}

/// The paths of the opponents that a config reads from files.
pub fn opponent_files(config: &Config, agents: &AgentLoader) -> Vec<String> {
    let mut paths = Vec::new();
    for name in config.stages.iter().flat_map(Stage::agents) {
        if let Some(path) = agents.path_in(&name, config.game.spec().styles) {
            paths.push(path.to_string_lossy().into_owned());
        }
    }
    paths
}

/// The parent, and the hash of its weights.
fn read_parent(path: &str, config: &Config, resources: &Resources) -> Result<(SavedAgent, String)> {
    let saved = resources.agents.saved_original(Path::new(path), &config.game)?;
    let sha256 = saved.model(&config.game, &resources.device)?.sha256();
    Ok((saved, sha256))
}

/// A config only names a PyTorch module. Its class must come from the program.
fn require_class(config: &Config, resources: &Resources) -> Result<()> {
    let given = resources.own_torch_parts().and_then(|own| own.network);
    match config.network.torch_class() {
        Some(name) if given.is_none() => Err(Error::input(format!(
            "the network is the PyTorch module {name}: train it in Python, with boardgym.train(…, network={name})"
        ))),
        _ => Ok(()),
    }
}

/// All that the weights depend on beside the config: the code, the device, the vector instructions and the threads.
fn describe_trainer(resources: &Resources) -> String {
    let threads = rayon::current_num_threads();
    format!("{}, {:?}, {:?}, {threads} threads", env!("BOARDGYM_SOURCE"), resources.device, pulp::Arch::new())
}

impl Plan {
    /// With a parent, the config is cut down to its last stage and takes the parent's architecture.
    /// With `as_it_began`, opponents are read from the run's own copies. Otherwise a copy is used only if the
    /// original cannot be read.
    pub fn new(mut config: Config, resources: &Resources, as_it_began: bool) -> Result<Self> {
        let mut parent = None;
        let mut from_sha256 = None;
        if let Some(path) = config.from.clone() {
            let read = read_parent(&path, &config, resources).map_err(|error| error.at("--from"));
            if let Ok((saved, sha256)) = &read {
                from_sha256 = Some(sha256.clone());
                if saved.config != config.network {
                    tracing::info!("keeping the architecture of {path} in place of the config's");
                }
            }
            config = config.fine_tuning(read.as_ref().ok().map(|(saved, _)| &saved.config));
            parent = Some(read.map(|(saved, _)| saved));
        }
        require_class(&config, resources)?;

        let mut opponents = BTreeMap::new();
        let mut opponent_sha256 = BTreeMap::new();
        for path in opponent_files(&config, &resources.agents) {
            let saved = match resources.agents.saved_original(Path::new(&path), &config.game) {
                Ok(original) if !as_it_began => original,
                _ => resources.agents.saved(Path::new(&path), &config.game)?,
            };
            opponent_sha256.insert(path.clone(), saved.model(&saved.game, &resources.device)?.sha256());
            opponents.insert(path, saved);
        }

        let fingerprints = Fingerprints::take(&config, resources)?;
        let has_user_code =
            has_user_parts(&config, resources) || opponents.values().any(|saved| !saved.config.own.is_empty());
        let inputs = Inputs {
            from_sha256,
            opponent_sha256,
            has_reward_function: resources.reward.is_some(),
            torch: resources.own_torch_parts(),
            fingerprints,
            trainer: if has_user_code { None } else { Some(describe_trainer(resources)) },
        };
        Ok(Self { config, inputs, parent, opponents, as_it_began })
    }

    /// A run that has begun needs its parent no more, so the file may have gone.
    pub fn keep_parent_of(&mut self, begun: &Checkpoint) {
        let first_weights = &begun.facts.inputs.from_sha256;
        let asks_for_todays_parent = !self.as_it_began && matches!(self.parent, Some(Ok(_)));
        if first_weights.is_none() || self.config.from != begun.config.from || asks_for_todays_parent {
            return;
        }
        self.inputs.from_sha256 = first_weights.clone();
        self.config.network = begun.config.network.clone();
        self.parent = None;
    }

    /// Fails if the parent cannot be read, or the run would not fit the memory.
    pub fn require_trainable(&self) -> Result<()> {
        if let Some(Err(error)) = &self.parent {
            return Err(error.clone());
        }
        super::memory::require_for(&self.config)
    }

    /// Copies the opponents into the run's folder, so that resuming needs nothing else.
    pub fn keep_opponents(&mut self, folder: &RunFolder) -> Result<()> {
        for (path, saved) in std::mem::take(&mut self.opponents) {
            let copy = folder.opponent(Path::new(&path));
            make_folder_of(&copy)?;
            saved.into_container()?.write(&copy)?;
        }
        Ok(())
    }
}
