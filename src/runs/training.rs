//! Training as a call.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn::tensor::Device;

use super::Record;
use super::curriculum::{self, Observer, Summary};
use super::fingerprint::breaks_symmetry;
use super::naming::run_name;
use super::plan::Plan;
use super::resume::{self, Place};
use super::start::Conflict;
use crate::config::{Config, Loaded, Override, Setting, Stage, UserParts, missing_config};
use crate::env::RewardFunction;
use crate::games::check_briefly;
use crate::nn::TORCH_PREFIX;
use crate::store::RunFolder;
use crate::train::Resources;
use crate::{Action, AgentLoader, DeviceName, Error, Game, Result, Roster, State, torch};

const ASYMMETRY: &str = "the reward function tells a move from its mirror image";

/// Trains or resumes a run, as `trainer run` does. Warnings and notes go to the `tracing` crate.
///
/// ```no_run
/// use boardgym::{Record, Training};
///
/// let training = Training::new("configs/smoke.toml").name("mine").seed(1).set("learner.gamma", 0.9);
/// let summary = training.run_with(&mut |record: &Record| println!("{record:?}"))?;
/// println!("the agent is {}", summary.agent.display());
/// # Ok::<(), boardgym::Error>(())
/// ```
#[derive(Clone)]
pub struct Training {
    /// A config, or the folder of a run.
    source: PathBuf,
    pub(super) overrides: Vec<Override>,
    pub(super) runs: PathBuf,
    name: Option<String>,
    pub(super) fresh: bool,
    retunes: bool,
    threads: Option<usize>,
    roster: Roster,
    device: Device,
    reward: Option<RewardFunction>,
    torch: Option<Arc<dyn torch::Parts>>,
    /// The sweep's folder below `runs`, if the run is kept in one.
    pub(super) within: PathBuf,
    /// The runs whose finished stages it may reuse, if not all in `runs`.
    pub(super) donors: Option<Vec<RunFolder>>,
    /// A sweep has looked for keys without an effect, and given the warnings, for all its trials at once.
    pub(super) is_trial: bool,
}

/// A config that has been read, with where it is to be trained and with what.
pub(super) struct Prepared {
    pub loaded: Loaded,
    pub place: Place,
    pub resources: Resources,
}

/// A config with its files and overrides applied, and found sound.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resolved {
    /// Where the run is, or would be, kept.
    pub folder: PathBuf,
    /// The game.
    pub game: Game,
    /// The names of the stages that are trained, in order.
    pub stages: Vec<String>,
    /// Every value.
    pub settings: Vec<Setting>,
    /// The names of the agents that it plays, in training or in evaluation.
    pub agents: Vec<String>,
    /// What has been written that may not do what it seems to.
    pub warnings: Vec<String>,
    pub(crate) config: Config,
}

impl Resolved {
    /// A config that stands alone and gives the same run.
    pub fn to_toml(&self) -> String {
        self.config.to_toml()
    }
}

impl Training {
    /// From a config, or from the folder of a run that is to be resumed.
    pub fn new(config: impl Into<PathBuf>) -> Self {
        Self {
            source: config.into(),
            overrides: Vec::new(),
            runs: "runs".into(),
            name: None,
            fresh: false,
            retunes: false,
            threads: None,
            roster: Roster::new(),
            device: Device::flex(),
            reward: None,
            torch: None,
            within: PathBuf::new(),
            donors: None,
            is_trial: false,
        }
    }

    /// Overrides a key, as `--set` does. The value is read as TOML, or else as text.
    pub fn set(self, key: &str, value: impl Display) -> Self {
        self.with_override(Override::from_text(key, &value.to_string()))
    }

    /// Like [`Self::set`], with a value that is taken as it is.
    pub fn set_value(self, key: &str, value: impl Into<toml::Value>) -> Self {
        self.with_override(Override::new(key, value.into()))
    }

    pub(crate) fn with_override(mut self, setting: Override) -> Self {
        self.overrides.push(setting);
        self
    }

    /// Overrides the game.
    pub fn game(self, name: &str) -> Self {
        self.set_value("game", name)
    }

    /// Overrides the seed.
    pub fn seed(self, seed: u64) -> Self {
        self.set("seed", seed)
    }

    /// Trains the config's last stage alone, from the weights of this run or checkpoint.
    pub fn fine_tune(self, parent: impl AsRef<Path>) -> Self {
        self.set_value("from", &*parent.as_ref().to_string_lossy())
    }

    /// Sets the folder that holds the runs. By default it is `runs`.
    pub fn runs(self, runs: impl Into<PathBuf>) -> Self {
        Self { runs: runs.into(), ..self }
    }

    /// Sets the run's name. By default it comes from the config's path.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Moves an existing run of this name aside instead of resuming it.
    pub fn fresh(self) -> Self {
        Self { fresh: true, ..self }
    }

    /// Lets a run go on under other values of `learner`, of `play` but for its opponents and games at once, and of
    /// `replay.lambda`, `newest_share` and `priority`, as population-based training needs.
    pub fn retune(self) -> Self {
        Self { retunes: true, ..self }
    }

    /// By default it takes the threads of the rayon pool that it is called in, or else all cores.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets the agents that the config may name.
    pub fn roster(self, roster: Roster) -> Self {
        Self { roster, ..self }
    }

    /// Sets where the networks run. It fails if there is no such device, or this build lacks it.
    pub fn device(self, device: DeviceName) -> Result<Self> {
        Ok(self.on(device.open()?))
    }

    /// Like [`Self::device`], for a device that is open already.
    pub(crate) fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Adds a reward of your own, as [`Rewards::with_function`](crate::env::Rewards::with_function) does, times
    /// each stage's `rewards.own_weight`. It is asked about the moves that a search tries too, and must be given
    /// again to resume.
    pub fn reward(mut self, function: impl Fn(&State, Action, &State) -> Result<f32> + Send + Sync + 'static) -> Self {
        self.reward = Some(RewardFunction::new(function));
        self
    }

    /// Has PyTorch make the updates. The same parts must be given again to resume.
    pub fn torch(mut self, parts: Arc<dyn torch::Parts>) -> Self {
        if let Some(name) = parts.own().network {
            self = self.set_value("network.own", format!("{TORCH_PREFIX}{name}"));
        }
        Self { torch: Some(parts), ..self }
    }

    pub(super) fn user_parts(&self) -> UserParts {
        UserParts { has_reward_function: self.reward.is_some(), torch: self.torch.as_ref().map(|parts| parts.own()) }
    }

    /// The game that the config and the overrides name. Unlike [`Self::resolve`], it needs none of the agents.
    pub fn game_played(&self) -> Result<Game> {
        let config = match self.named_run() {
            Some(folder) => self.check_resumable(&folder).map(|()| folder.config())?,
            None => self.run_name().map(|_| self.source.clone())?,
        };
        Loaded::game_of(&config, &self.overrides)
    }

    /// Reads and checks the config, without training or writing anything.
    pub fn resolve(&self) -> Result<Resolved> {
        let Prepared { loaded, place, resources } = self.prepare()?;
        let warnings = self.review(&loaded)?;
        let mut config = loaded.config.clone();
        if let Some(path) = &loaded.config.from {
            let parent = match resources.agents.saved_original(Path::new(path), &config.game) {
                Ok(parent) => Some(parent.config),
                // A run that has begun needs its parent no more.
                Err(_) if !self.fresh && place.folder.has_checkpoint() => None,
                Err(error) => return Err(error.at("--from")),
            };
            config = config.fine_tuning(parent.as_ref());
            loaded.refuse(&loaded.keys_against_parent(&config.network, false))?;
        }
        Ok(Resolved {
            folder: place.folder.path,
            game: config.game.clone(),
            stages: config.stages.iter().map(|stage| stage.name.clone()).collect(),
            settings: loaded.settings(&config),
            agents: config.stages.iter().flat_map(Stage::agents).collect(),
            warnings,
            config: loaded.config,
        })
    }

    /// Trains to the end.
    pub fn run(&self) -> Result<Summary> {
        self.run_with(&mut |_: &Record| {})
    }

    /// Trains until the end, or until `observer` stops it. A panic in your own code becomes an error, and leaves the
    /// last checkpoint as it was.
    pub fn run_with(&self, observer: &mut dyn Observer) -> Result<Summary> {
        let mut train = || Error::catch(|| self.train(observer));
        match self.threads {
            Some(0) => Err(Error::input("training needs at least one thread")),
            None if rayon::current_thread_index().is_some() => train(),
            threads => crate::threads::pool(threads)?.install(train),
        }
    }

    fn train(&self, observer: &mut dyn Observer) -> Result<Summary> {
        let Prepared { loaded, place, resources } = self.prepare()?;
        if !self.is_trial {
            for warning in self.review(&loaded)? {
                tracing::warn!("{warning}");
            }
        }
        let plan = self.plan(&loaded, &resources)?;
        curriculum::run(plan, place, &resources, observer)
    }

    pub(super) fn plan(&self, loaded: &Loaded, resources: &Resources) -> Result<Plan> {
        if !loaded.config.game.is_built_in() {
            check_briefly(&loaded.config.game)?;
        }
        let as_it_began = self.named_run().is_some();
        let mut plan = Plan::new(loaded.config.clone(), resources, as_it_began)?;
        loaded.refuse(&loaded.keys_against_parent(&plan.config.network, false))?;
        let is_rewarded = plan.config.stages.iter().any(|stage| stage.rewards.own_weight != 0.0);
        if let Some(function) = self.reward.as_ref().filter(|_| is_rewarded && !as_it_began)
            && breaks_symmetry(&plan.config.game, function)?
        {
            plan.config = loaded.without_symmetries(plan.config).map_err(|error| error.at(ASYMMETRY))?;
            tracing::info!("{ASYMMETRY}, so training uses no symmetries, and no network on lines");
        }
        Ok(plan)
    }

    /// How the run that has begun in its folder differs from this one, if it does.
    pub(super) fn conflict(&self) -> Result<Option<Conflict>> {
        let Prepared { loaded, place, resources } = self.prepare()?;
        Ok(resume::conflict(&place.folder, Error::catch(|| self.plan(&loaded, &resources))?))
    }

    /// Fails on keys without an effect, and gives the config's warnings.
    pub(super) fn review(&self, loaded: &Loaded) -> Result<Vec<String>> {
        loaded.refuse(&loaded.keys_without_effect(&self.user_parts()))?;
        let mut warnings = loaded.warnings();
        // A config cannot be refused for it, or a run called `random` would stop all training.
        let agents = AgentLoader::new(self.roster.clone()).with_runs(&self.runs);
        let mut names: BTreeSet<String> = loaded.config.stages.iter().flat_map(Stage::agents).collect();
        names.retain(|name| !self.roster.is_users(name));
        for name in names {
            if let Some(run) = agents.run_of_the_same_name(&name) {
                warnings.push(format!("the opponent `{name}` is the built-in agent. The run is {}", run.display()));
            }
        }
        Ok(warnings)
    }

    pub(super) fn prepare(&self) -> Result<Prepared> {
        let (folder, config) = match self.named_run() {
            Some(folder) => {
                self.check_resumable(&folder)?;
                (folder.clone(), folder.config())
            }
            None => (RunFolder::new(self.runs.join(&self.within).join(self.run_name()?)), self.source.clone()),
        };
        let mut agents = AgentLoader::new(self.roster.clone()).with_runs(&self.runs).on(self.device.clone());
        if !self.fresh && folder.has_checkpoint() {
            agents = agents.resuming(&folder);
        }
        let donors = self.donors.clone().unwrap_or_else(|| RunFolder::all(&self.runs));
        let loaded = Loaded::read(&config, &self.overrides, &agents)?;
        if super::Manifest::path(&folder.path).exists() {
            return Err(Error::input(format!("{} is a sweep: give the run another --name", folder.path.display())));
        }
        Ok(Prepared {
            loaded,
            place: Place { folder, donors, fresh: self.fresh, retunes: self.retunes },
            resources: Resources {
                agents,
                device: self.device.clone(),
                reward: self.reward.clone(),
                torch: self.torch.clone(),
            },
        })
    }

    /// The user gave a run's folder, or its name within `runs`, and no config.
    fn named_run(&self) -> Option<RunFolder> {
        let path = if self.source.exists() { self.source.clone() } else { self.runs.join(&self.source) };
        path.is_dir().then(|| RunFolder::new(path))
    }

    pub(super) fn run_name(&self) -> Result<String> {
        match self.named_run() {
            Some(folder) => Ok(folder.name()),
            None if self.source.exists() => run_name(&self.source, self.name.as_deref()),
            None => Err(missing_config(&self.source)),
        }
    }

    fn check_resumable(&self, folder: &RunFolder) -> Result<()> {
        let path = folder.path.display();
        let config = folder.config();
        if config.is_file() && !folder.has_checkpoint() {
            let config = config.display();
            return Err(Error::input(format!(
                "{path} has no checkpoint to resume from. For a new run like it, name {config}"
            )));
        }
        if !config.is_file() {
            return Err(Error::input(format!(
                "{path} is a folder, but not that of a run that can be resumed: name a config"
            )));
        }
        if self.fresh || self.name.as_ref().is_some_and(|name| *name != folder.name()) {
            return Err(Error::input(format!(
                "{path} is resumed where it is. For a new run like it, name {}",
                config.display()
            )));
        }
        Ok(())
    }
}
