//! Training as a call.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::Record;
use super::curriculum::{self, Observer, Summary};
use super::naming::run_name;
use super::resume::{self, Place};
use crate::config::{Config, Loaded, Setting};
use crate::env::RewardFunction;
use crate::games::check_briefly;
use crate::store::RunFolder;
use crate::train::Parts;
use crate::{Action, Error, Game, Result, Roster, State};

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
    source: PathBuf,
    overrides: Vec<String>,
    runs: PathBuf,
    name: Option<String>,
    fresh: bool,
    threads: Option<usize>,
    parts: Parts,
    /// The folder below `runs` that holds it, and the only runs that may give it stages.
    pub(super) within: PathBuf,
    pub(super) donors: Option<Vec<RunFolder>>,
    /// Whether the config's warnings have been given already.
    pub(super) is_quiet: bool,
}

/// A config with its files and overrides applied, and found sound.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resolved {
    /// Where the run is, or would be, kept.
    pub folder: PathBuf,
    /// The game.
    pub game: Game,
    /// The stages' names, in order.
    pub stages: Vec<String>,
    /// Every value.
    pub settings: Vec<Setting>,
    /// What has been written that does nothing, or not what it seems to.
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
        let (runs, parts) = ("runs".into(), Parts { roster: Roster::new(), reward: None });
        Self {
            source: config.into(),
            overrides: Vec::new(),
            runs,
            name: None,
            fresh: false,
            threads: None,
            parts,
            within: PathBuf::new(),
            donors: None,
            is_quiet: false,
        }
    }

    /// Overrides a key, as `--set` does. The value is read as TOML, or else as text.
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        self.overrides.push(format!("{key}={value}"));
        self
    }

    /// Overrides the game.
    pub fn game(self, name: &str) -> Self {
        self.set("game", toml::Value::from(name))
    }

    /// Overrides the seed.
    pub fn seed(self, seed: u64) -> Self {
        self.set("seed", seed)
    }

    /// Trains the config's last stage alone, from the weights of this run or checkpoint.
    pub fn fine_tune(self, parent: impl AsRef<Path>) -> Self {
        self.set("from", toml::Value::from(&*parent.as_ref().to_string_lossy()))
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

    /// By default it takes the threads of the rayon pool that it is called in, or else all cores.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets the agents that the config may name, and the device.
    pub fn roster(mut self, roster: Roster) -> Self {
        self.parts.roster = roster;
        self
    }

    /// Adds a reward of your own, as [`Rewards::with_function`](crate::env::Rewards::with_function) does, times
    /// each stage's `rewards.own_weight`. It is asked once for each move, and must be given again to resume.
    pub fn reward(mut self, function: impl Fn(&State, Action, &State) -> Result<f32> + Send + Sync + 'static) -> Self {
        self.parts.reward = Some(RewardFunction::new(function));
        self
    }

    /// Reads and checks the config, without training or writing anything.
    pub fn resolve(&self) -> Result<Resolved> {
        self.prepare().map(|(resolved, ..)| resolved)
    }

    /// Trains to the end.
    pub fn run(&self) -> Result<Summary> {
        self.run_with(&mut |_: &Record| {})
    }

    /// Trains until the end, or until `observer` stops it. A panic in your own code becomes an error, and leaves the
    /// last checkpoint as it was.
    pub fn run_with(&self, observer: &mut dyn Observer) -> Result<Summary> {
        let mut train = || {
            Error::catch(|| {
                let (Resolved { config, warnings, .. }, place, parts) = self.prepare()?;
                warnings.iter().filter(|_| !self.is_quiet).for_each(|warning| tracing::warn!("{warning}"));
                if !config.game.is_built_in() {
                    check_briefly(&config.game)?;
                }
                curriculum::run(config, place, &parts, observer)
            })
        };
        match self.threads {
            Some(0) => Err(Error::input("training needs at least one thread")),
            None if rayon::current_thread_index().is_some() => train(),
            threads => crate::threads::pool(threads)?.install(train),
        }
    }

    /// The run's folder, and whether that is what was named.
    pub(super) fn folder(&self) -> Result<(RunFolder, bool)> {
        let by_name = Some(self.runs.join(&self.source)).filter(|path| !self.source.exists() && path.is_dir());
        let named = RunFolder::new(by_name.unwrap_or_else(|| self.source.clone()));
        if named.path.is_dir() {
            return self.check_resumable(&named).map(|()| (named, true));
        }
        // Reading a missing config says what is wrong.
        let name = if self.source.exists() { run_name(&self.source, self.name.as_deref())? } else { String::new() };
        let folder = RunFolder::new(self.runs.join(&self.within).join(&name));
        if !name.is_empty() && super::Manifest::path(&folder.path).exists() {
            return Err(Error::input(format!("{} is a sweep: give the run another --name", folder.path.display())));
        }
        Ok((folder, false))
    }

    pub(super) fn prepare(&self) -> Result<(Resolved, Place, Parts)> {
        let (folder, is_own_folder) = self.folder()?;
        let path = if is_own_folder { folder.config() } else { self.source.clone() };
        let mut roster = self.parts.roster.clone().with_runs(&self.runs);
        let resumes = !self.fresh && folder.has_checkpoint();
        if resumes {
            roster = roster.resuming(&folder);
        }
        let loaded = Loaded::read(&path, &self.overrides, &roster)?;
        let begun = resumes.then(|| resume::as_begun(&folder, &loaded, &self.overrides, &roster)).flatten();
        let notice = begun.as_ref().map(|_| {
            format!(
                "the shipped configs have changed since {} began. It goes on with its own settings; \
                 --fresh would begin it again with today's",
                folder.path.display()
            )
        });
        let loaded = begun.unwrap_or(loaded);
        let resolved = Resolved {
            folder: folder.path.clone(),
            game: loaded.config.game.clone(),
            stages: loaded.config.stages.iter().map(|stage| stage.name.clone()).collect(),
            settings: if self.is_quiet { Vec::new() } else { loaded.settings() },
            warnings: notice.into_iter().chain(loaded.warnings(self.parts.reward.is_some())).collect(),
            config: loaded.config,
        };
        let donors = self.donors.clone().unwrap_or_else(|| RunFolder::all(&self.runs));
        let place = Place { folder, donors, fresh: self.fresh, is_own_folder };
        Ok((resolved, place, Parts { roster, ..self.parts.clone() }))
    }

    fn check_resumable(&self, folder: &RunFolder) -> Result<()> {
        let (path, config) = (folder.path.display(), folder.config());
        if !config.is_file() || !folder.has_checkpoint() {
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
