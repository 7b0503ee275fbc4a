//! Sweeps: one config under several settings and seeds. `docs/sweeps.md` describes the file.

mod file;
mod schedule;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn::tensor::Device;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::fingerprint::has_user_parts;
use super::naming::run_name;
use super::plan::opponent_files;
use super::resume::explain;
use super::start::Conflict;
use super::training::Prepared;
use super::{Summary, Training};
use crate::config::{Config, Loaded, NoEffect, Override};
use crate::store::{RunFolder, write_atomically};
use crate::{DeviceName, Error, ErrorKind, Result, Roster};
use file::{SweepFile, Variant};
pub use schedule::SweepStanding;

type AddParts = dyn Fn(&str, Training) -> Result<Training> + Send + Sync;
type TrainElsewhere = dyn Fn(usize, &dyn Fn() -> bool) -> Result<()> + Send + Sync;

/// Trains or resumes every trial of a sweep file, as `trainer sweep` does.
#[derive(Clone)]
pub struct Sweep {
    /// The sweep file or, with `table`, the config.
    file: PathBuf,
    table: Option<toml::Table>,
    add_parts: Option<Arc<AddParts>>,
    runs: PathBuf,
    name: Option<String>,
    jobs: Option<usize>,
    threads: usize,
    roster: Roster,
    device: Device,
}

/// One variant under one seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    /// The variant's name, or its values in a grid.
    pub variant: String,
    /// Its seed.
    pub seed: u64,
    /// The name of its run, within the sweep's folder.
    pub run: String,
}

/// How a trial ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrialState {
    /// It was trained to its end.
    Finished,
    /// It met an error.
    Failed,
    /// It was interrupted or never began, and can be resumed.
    Stopped,
}

impl TrialState {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
        }
    }
}

/// What became of a trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrialResult {
    /// Which it is.
    #[serde(flatten)]
    pub trial: Trial,
    /// How it ended.
    pub state: TrialState,
    /// What training gave, if it finished.
    #[serde(flatten)]
    pub summary: Option<Summary>,
    /// Why it failed.
    pub error: Option<String>,
}

/// A sweep whose every config has been found sound. Other trainers are kept out of its folder until it is dropped.
pub struct SweepPlan {
    folder: PathBuf,
    jobs: usize,
    trials: Vec<Planned>,
    train_elsewhere: Option<Box<TrainElsewhere>>,
    /// The runs of `--seeds` have no folder of their own to lock.
    _lock: Option<std::fs::File>,
}

struct Planned {
    trial: Trial,
    training: Training,
    config: Config,
    folder: RunFolder,
    /// Whether the config names a parent or an opponent that is read from a file.
    reads_files: bool,
    has_user_code: bool,
    uses_torch: bool,
}

/// The file in a sweep's folder that lists its trials.
#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub trials: Vec<Trial>,
}

/// Kept beside a finished trial, so that resuming a large sweep reads no checkpoint.
#[derive(Serialize, Deserialize)]
struct Receipt {
    config: String,
    /// How long its metrics were, which shows whether it has been trained on by hand.
    metrics_bytes: u64,
    /// The config does not show a user's reward or loss, so it does not show that one has been taken away either.
    #[serde(default)]
    has_user_code: bool,
    summary: Summary,
}

impl Manifest {
    pub fn path(folder: &Path) -> PathBuf {
        folder.join("sweep.json")
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = Self::path(folder);
        let bytes = std::fs::read(&path).map_err(|cause| Error::reading(&path, cause))?;
        let manifest: Self = serde_json::from_slice(&bytes).map_err(|cause| Error::input(cause).at(path.display()))?;
        manifest.trials.iter().try_for_each(|trial| run_name(&path, Some(&trial.run)).map(drop))?;
        Ok(manifest)
    }
}

impl Sweep {
    /// Its trials get one thread each, and as many run at once as there are cores.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            table: None,
            add_parts: None,
            runs: "runs".into(),
            name: None,
            jobs: None,
            threads: 1,
            roster: Roster::new(),
            device: Device::flex(),
        }
    }

    /// A sweep without a file. `table` has what one would have beside its `config`. Its folder is named after the
    /// config, as in `textbook-sweep`.
    pub fn of_config(config: impl Into<PathBuf>, table: toml::Table) -> Self {
        Self { table: Some(table), ..Self::new(config) }
    }

    /// Has `add(variant, training)` give each variant its own parts, such as a reward function.
    pub fn parts(self, add: impl Fn(&str, Training) -> Result<Training> + Send + Sync + 'static) -> Self {
        Self { add_parts: Some(Arc::new(add)), ..self }
    }

    /// Sets the folder that holds the sweep's own. By default it is `runs`.
    pub fn runs(self, runs: impl Into<PathBuf>) -> Self {
        Self { runs: runs.into(), ..self }
    }

    /// Sets the name of the sweep's folder. By default it comes from the file's path.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Sets how many trials run at once.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: Some(jobs.max(1)), ..self }
    }

    /// Sets the threads of each trial, on which its weights depend.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// Sets the agents that the configs may name.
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

    /// Checks the config of every trial, and then makes the sweep's folder.
    pub fn plan(&self) -> Result<SweepPlan> {
        let mut name = run_name(&self.file, self.name.as_deref())?;
        let file = match self.table.clone() {
            Some(mut table) => {
                if self.name.is_none() {
                    name += "-sweep";
                }
                table.insert("config".into(), self.file.to_string_lossy().into_owned().into());
                SweepFile::new(table, Path::new(""))?
            }
            None => SweepFile::read(&self.file)?,
        };
        let folder = RunFolder::new(self.runs.join(&name));
        if folder.has_checkpoint() {
            return Err(Error::input(format!("{} is a run: give the sweep another --name", folder.path.display())));
        }
        let plan_variant = |variant: &Variant| {
            self.training(&name, &file.shared, variant)
                .and_then(|training| PlannedVariant::new(&training, &variant.name, &variant.folder_name(), &file.seeds))
                .map_err(|error| error.at(format!("variant `{}`", variant.name)))
        };
        let variants: Vec<Result<PlannedVariant>> =
            crate::threads::pool(None)?.install(|| file.variants.par_iter().map(plan_variant).collect());
        let variants: Vec<PlannedVariant> = variants.into_iter().collect::<Result<_>>()?;
        review(&variants, &file.shared)?;
        let trials: Vec<Planned> = variants.into_iter().flat_map(|variant| variant.trials).collect();

        let lock = folder.lock()?;
        // Every edited trial is moved aside before any trains, so that no report shows its old results.
        for (planned, Conflict(differences)) in conflicts(&trials)? {
            // This fails if the run is being trained by itself.
            drop(planned.folder.lock()?);
            let moved = planned.folder.move_aside()?;
            tracing::warn!(
                "{} is trained anew, since {}. The old run is now {}",
                planned.trial.run,
                differences[0],
                moved.path.display()
            );
        }
        let manifest = Manifest { trials: trials.iter().map(|planned| planned.trial.clone()).collect() };
        let manifest = serde_json::to_vec_pretty(&manifest).map_err(Error::failure)?;
        write_atomically(&Manifest::path(&folder.path), &[&manifest])?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = self.jobs.unwrap_or((cores / self.threads).max(1));
        Ok(SweepPlan { folder: folder.path, jobs, trials, train_elsewhere: None, _lock: Some(lock) })
    }

    fn training(&self, sweep_name: &str, shared: &[Override], variant: &Variant) -> Result<Training> {
        let mut training = Training::new(&variant.config)
            .runs(&self.runs)
            .roster(self.roster.clone())
            .on(self.device.clone())
            .threads(self.threads);
        training.overrides = [shared, &variant.overrides].concat();
        training.within = sweep_name.into();
        // The scheduler names them once it knows which trials have finished a stage.
        training.donors = Some(Vec::new());
        match &self.add_parts {
            Some(add) => add(&variant.name, training),
            None => Ok(training),
        }
    }
}

/// A variant's trials, which differ only in their seeds, so that one reading of the config serves them all.
struct PlannedVariant {
    loaded: Loaded,
    trials: Vec<Planned>,
}

impl PlannedVariant {
    /// Its runs are called `PREFIX-seedN`.
    fn new(training: &Training, variant: &str, prefix: &str, seeds: &[u64]) -> Result<Self> {
        let run_of = |seed: u64| format!("{prefix}-seed{seed}");
        let training_of = |seed: u64| {
            let mut training = training.clone().seed(seed).name(&run_of(seed));
            training.is_trial = true;
            training
        };
        let Prepared { loaded, place, resources } = training_of(seeds[0]).prepare()?;
        // A parent that cannot be read fails only the trials that have yet to begin.
        if let Some(path) = &loaded.config.from
            && let Ok(parent) = resources.agents.saved_original(Path::new(path), &loaded.config.game)
        {
            let is_of_a_sweep_file = !training.within.as_os_str().is_empty();
            loaded.refuse(&loaded.keys_against_parent(&parent.config, is_of_a_sweep_file))?;
        }
        let uses_torch = resources.torch.is_some();
        if uses_torch {
            // This tries the user's parts, so that a mistake in them shows before any trial trains.
            Error::catch(|| training.plan(&loaded, &resources))?;
        }
        let has_user_code = has_user_parts(&loaded.config, &resources);
        let reads_files = loaded.config.from.is_some() || !opponent_files(&loaded.config, &resources.agents).is_empty();
        let planned = |&seed: &u64| Planned {
            trial: Trial { variant: variant.to_owned(), seed, run: run_of(seed) },
            training: training_of(seed),
            config: Config { seed, ..loaded.config.clone() },
            folder: RunFolder::new(place.folder.path.with_file_name(run_of(seed))),
            reads_files,
            has_user_code,
            uses_torch,
        };
        let trials = seeds.iter().map(planned).collect();
        Ok(Self { loaded, trials })
    }
}

/// The trials that have begun with other settings, files or parts than they have now.
fn conflicts(trials: &[Planned]) -> Result<Vec<(&Planned, Conflict)>> {
    let mut found = Vec::new();
    for planned in trials.iter().filter(|planned| planned.folder.has_checkpoint() && !planned.training.fresh) {
        let receipt_tells_all = !planned.reads_files && !planned.has_user_code;
        if receipt_tells_all && planned.finished().is_some() {
            continue;
        }
        if let Some(conflict) = planned.training.conflict()? {
            found.push((planned, conflict));
        }
    }
    Ok(found)
}

/// Fails on keys without an effect, and gives each warning once. A key of `[set]` need only matter to one variant.
fn review(variants: &[PlannedVariant], shared: &[Override]) -> Result<()> {
    let keys_of = |one: &PlannedVariant| one.loaded.keys_without_effect(&one.trials[0].training.user_parts());
    let found: Vec<Vec<NoEffect>> = variants.par_iter().map(keys_of).collect();
    let mut excused: Vec<String> = shared.iter().map(Override::to_string).collect();
    excused.retain(|place| found.iter().any(|keys| keys.iter().all(|key| key.place() != place)));
    for (variant, mut keys) in variants.iter().zip(found) {
        keys.retain(|key| !excused.iter().any(|place| place == key.place()));
        let name = &variant.trials[0].trial.variant;
        variant.loaded.refuse(&keys).map_err(|error| error.at(format!("variant `{name}`")))?;
    }
    let warnings: BTreeSet<String> = variants.iter().flat_map(|variant| variant.loaded.warnings()).collect();
    for warning in warnings {
        tracing::warn!("{warning}");
    }
    Ok(())
}

impl SweepPlan {
    /// A sweep of one variant, as `trainer run --seeds` makes. Its runs are `NAME-seedN`, beside where `training`
    /// alone would be kept, and are trained one after another.
    pub fn of_seeds(training: &Training, seeds: &[u64]) -> Result<Self> {
        file::require_distinct(seeds).map_err(|error| error.at("--seeds"))?;
        if training.overrides.iter().any(|setting| setting.key == "seed") {
            return Err(Error::input("a seed has no effect beside --seeds, which takes its place"));
        }
        let name = training.run_name()?;
        let variant = PlannedVariant::new(training, &name, &name, seeds)?;
        for warning in training.review(&variant.loaded)? {
            tracing::warn!("{warning}");
        }
        if let Some((planned, conflict)) = conflicts(&variant.trials)?.first() {
            return Err(explain(&planned.folder, conflict));
        }
        Ok(Self { folder: training.runs.clone(), jobs: 1, trials: variant.trials, train_elsewhere: None, _lock: None })
    }

    /// Has `train(index, go_on)` train the trials in PyTorch, which cannot work side by side in one process. The
    /// trial's run has begun by then. It should be resumed from its folder until it ends or `go_on` answers `false`.
    pub fn train_torch_with(
        self,
        train: impl Fn(usize, &dyn Fn() -> bool) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { train_elsewhere: Some(Box::new(train)), ..self }
    }

    /// Where its runs are kept.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Variant by variant.
    pub fn trials(&self) -> impl ExactSizeIterator<Item = &Trial> {
        self.trials.iter().map(|planned| &planned.trial)
    }

    /// The config of the trial at `index`, if that is all that another machine needs: it has not begun, and reads no file.
    pub fn portable_config(&self, index: usize) -> Option<String> {
        let Planned { config, folder, reads_files, .. } = &self.trials[index];
        (!reads_files && !folder.has_checkpoint()).then(|| config.to_toml())
    }

    /// Makes the run of the trial at `index` and stops it at once, so that another machine can go on from its folder.
    /// Gives its result if there is nothing left to do, or it has failed.
    pub fn begin(&self, index: usize) -> Option<TrialResult> {
        let planned = &self.trials[index];
        Some(planned.train(Vec::new(), &|_| false)).filter(|result| result.state != TrialState::Stopped)
    }

    /// `go_on` is told the share that is done.
    fn train(&self, index: usize, donors: Vec<RunFolder>, go_on: &(dyn Fn(f64) -> bool + Sync)) -> TrialResult {
        let planned = &self.trials[index];
        let is_for_elsewhere = planned.uses_torch && planned.finished().is_none();
        let Some(train) = self.train_elsewhere.as_ref().filter(|_| is_for_elsewhere) else {
            return planned.train(donors, go_on);
        };
        if !planned.folder.has_checkpoint()
            && let Some(result) = self.begin(index)
        {
            return result;
        }
        match train(index, &|| go_on(0.0)) {
            // If the run is finished, this only writes its receipt.
            Ok(()) if go_on(0.0) => planned.train(donors, go_on),
            stopped => planned.result(stopped.map(|()| None)),
        }
    }
}

impl Planned {
    fn receipt(&self) -> PathBuf {
        self.folder.path.join("trial.json")
    }

    fn metrics_bytes(&self) -> u64 {
        self.folder.metrics().metadata().map_or(0, |facts| facts.len())
    }

    fn finished(&self) -> Option<Summary> {
        let receipt: Receipt = serde_json::from_slice(&std::fs::read(self.receipt()).ok()?).ok()?;
        let holds = !self.training.fresh
            && receipt.config == self.config.to_toml()
            && receipt.has_user_code == self.has_user_code
            && receipt.metrics_bytes == self.metrics_bytes()
            && self.folder.best().exists();
        holds.then_some(Summary { agent: self.folder.path.clone(), ..receipt.summary })
    }

    /// `go_on` is told the share that is done.
    fn train(&self, donors: Vec<RunFolder>, go_on: &(dyn Fn(f64) -> bool + Sync)) -> TrialResult {
        struct Watcher<'a>(&'a (dyn Fn(f64) -> bool + Sync));
        impl super::Observer for Watcher<'_> {
            fn advance(&mut self, standing: &super::Standing) -> bool {
                self.0(standing.share)
            }
        }
        let train = || {
            let mut training = self.training.clone();
            if let Some(known) = &mut training.donors {
                *known = donors;
            }
            let summary = training.run_with(&mut Watcher(go_on))?;
            let receipt = Receipt {
                config: self.config.to_toml(),
                metrics_bytes: self.metrics_bytes(),
                has_user_code: self.has_user_code,
                summary,
            };
            write_atomically(&self.receipt(), &[&serde_json::to_vec(&receipt).map_err(Error::failure)?])?;
            Ok(receipt.summary)
        };
        self.result(self.finished().map_or_else(train, Ok).map(Some))
    }

    fn result(&self, trained: Result<Option<Summary>>) -> TrialResult {
        let (state, summary, error) = match trained {
            Ok(Some(summary)) => (TrialState::Finished, Some(summary), None),
            Err(error) if error.kind() != ErrorKind::Interrupted => (TrialState::Failed, None, Some(error.to_string())),
            _ => (TrialState::Stopped, None, None),
        };
        TrialResult { trial: self.trial.clone(), state, summary, error }
    }
}
