//! What a run takes from outside its config: a parent, opponents in files, the code, and the machine's memory.

use std::collections::BTreeMap;
use std::path::Path;

use super::checkpoint::{Checkpoint, Inputs};
use crate::config::{Config, Stage};
use crate::dqn::{LabelCache, Replay, Transitions};
use crate::nn::{Network, require_memory};
use crate::store::{RunFolder, SavedAgent, make_folder_of};
use crate::train::Parts;
use crate::{Error, Result, Roster};

/// Of the weights, in training: both networks, the best, the gradients, Adam's two, and all these in a checkpoint.
const COPIES_OF_WEIGHTS: usize = 14;
/// Of a batch's activations, in an update.
const COPIES_OF_ACTIVATIONS: usize = 2;

/// What is to be trained.
pub struct Plan {
    pub config: Config,
    pub inputs: Inputs,
    /// The network to begin with and what trained it, or why that cannot be read.
    pub parent: Option<Result<(Network, Option<Transitions>)>>,
    /// By their paths in the config.
    opponents: BTreeMap<String, SavedAgent>,
}

/// The paths of the opponents that these stages read from files.
pub fn opponent_files(config: &Config, stages: &[Stage], roster: &Roster) -> Vec<String> {
    let path_in = |name: String| Some(roster.path_in(&name, config.game.spec().styles)?.to_string_lossy().into_owned());
    stages.iter().flat_map(Stage::agents).filter_map(path_in).collect()
}

fn weights_sha256(saved: &SavedAgent, roster: &Roster) -> Result<String> {
    saved.network(&saved.game, &roster.device).map(|network| network.sha256())
}

impl Plan {
    /// With a parent, the config is cut down to its last stage and takes the parent's architecture.
    pub fn new(mut config: Config, Parts { roster, reward }: &Parts) -> Result<Self> {
        let read = |path: &String| {
            let saved = roster.saved_original(Path::new(path), &config.game)?;
            Ok((saved.network(&config.game, &roster.device)?, saved.transitions))
        };
        let parent = config.from.as_ref().map(|path| read(path).map_err(|error: Error| error.at("--from")));
        let network = parent.iter().flatten().map(|(network, _)| network).next();
        if let Some(path) = &config.from {
            config.stages.drain(..config.stages.len() - 1);
            if let Some(network) = network.filter(|network| network.config != config.network) {
                tracing::info!("keeping the architecture of {path} in place of the config's");
                config.network = network.config.clone();
            }
        }
        let (mut opponents, mut opponent_sha256) = (BTreeMap::new(), BTreeMap::new());
        for path in opponent_files(&config, &config.stages, roster) {
            let saved = roster.saved(Path::new(&path), &config.game)?;
            opponent_sha256.insert(path.clone(), weights_sha256(&saved, roster)?);
            opponents.insert(path, saved);
        }
        let has_own_code = reward.is_some()
            || !config.game.is_built_in()
            || !config.network.own.is_empty()
            || opponents.values().any(|saved| !saved.config.own.is_empty())
            || config.stages.iter().flat_map(Stage::agents).any(|name| roster.is_own(&name));
        let (threads, vectors) = (rayon::current_num_threads(), pulp::Arch::new());
        let trainer = format!("{}, {:?}, {vectors:?}, {threads} threads", env!("BOARDGYM_SOURCE"), roster.device);
        let inputs = Inputs {
            from_sha256: network.map(Network::sha256),
            opponent_sha256,
            has_reward_function: reward.is_some(),
            trainer: (!has_own_code).then_some(trainer),
        };
        Ok(Self { config, inputs, parent, opponents })
    }

    /// A run that has begun needs its parent no more. `is_own_folder` says that its folder is all that was named.
    pub fn forget_parent(&mut self, begun: &Checkpoint, is_own_folder: bool) {
        let (hash, old_path) = (&begun.facts.inputs.from_sha256, &begun.config.from);
        let is_same_path = self.config.from.is_some() && (old_path.is_none() || *old_path == self.config.from);
        if hash.is_none()
            || *hash == self.inputs.from_sha256
            || !(is_same_path || (is_own_folder && self.parent.is_none()))
        {
            return;
        }
        if let Some(path) = self.config.from.as_ref().filter(|_| !is_own_folder) {
            tracing::warn!(
                "{path} does not hold the weights that this run began with. The run goes on as it began; \
                 --fresh would begin it again"
            );
        }
        (self.inputs.from_sha256, self.config.network, self.parent) =
            (hash.clone(), begun.config.network.clone(), None);
        self.config.from.clone_from(old_path);
    }

    /// Copies the opponents into the run's folder, so that resuming needs nothing else.
    pub fn keep_opponents(&mut self, folder: &RunFolder, roster: &Roster) -> Result<()> {
        for (path, saved) in std::mem::take(&mut self.opponents) {
            let now =
                roster.saved_original(Path::new(&path), &self.config.game).and_then(|now| weights_sha256(&now, roster));
            if now.is_ok_and(|now| now != self.inputs.opponent_sha256[&path]) {
                tracing::warn!("{path} has changed since this run began. The run goes on against its own copy");
            }
            let copy = folder.opponent(Path::new(&path));
            make_folder_of(&copy)?;
            saved.into_container()?.write(&copy)?;
        }
        Ok(())
    }

    /// Fails if some stage would not fit this machine.
    pub fn require_memory(&self) -> Result<()> {
        let (game, network) = (&self.config.game, &self.config.network);
        let (weights, widths) = (Network::weight_count(game, network), network.convolution_widths());
        let bytes = |stage: &Stage| {
            let snapshots = if stage.plays_the_pool() { 2 * stage.pool.snapshots } else { 0 };
            let learning = COPIES_OF_ACTIVATIONS * stage.learner.batch_size * widths.iter().sum::<usize>();
            let acting = 3 * stage.play.games_at_once * widths.iter().max().unwrap_or(&0);
            let floats = (COPIES_OF_WEIGHTS + snapshots) * weights + game.spec().cells() * learning.max(acting);
            // Saving makes a copy.
            let record = match stage.replay.transitions {
                Transitions::Valued => 2 * stage.record_bytes(game),
                _ => 2 * Replay::record_bytes(game) + LabelCache::most_bytes(game, 0),
            };
            size_of::<f32>() * floats + stage.replay.capacity_transitions.min(self.most_transitions()) * record
        };
        let most = self.config.stages.iter().map(bytes).max().unwrap_or(0);
        require_memory(most, "with this network, batch and replay, training")
    }

    /// About as many as the whole run can store.
    fn most_transitions(&self) -> usize {
        let of_stage = |Stage { budget, learner, replay, .. }: &Stage| match budget.updates {
            0 => usize::MAX,
            updates => (updates as usize)
                .saturating_mul(learner.transitions_per_update)
                .saturating_add(replay.warmup_transitions),
        };
        self.config.stages.iter().map(of_stage).fold(0, usize::saturating_add)
    }
}
