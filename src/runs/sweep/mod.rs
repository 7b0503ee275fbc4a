//! Sweeps: one config under several settings and seeds. `docs/sweeps.md` describes the file.

mod file;
mod schedule;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::inputs::opponent_files;
use super::naming::run_name;
use super::{Summary, Training};
use crate::config::Config;
use crate::store::{RunFolder, write_atomically};
use crate::{Error, Result, Roster};
use file::SweepFile;
pub use schedule::SweepStanding;

/// Trains or resumes every trial of a sweep file, as `trainer sweep` does.
#[derive(Clone)]
pub struct Sweep {
    file: PathBuf,
    runs: PathBuf,
    name: Option<String>,
    jobs: Option<usize>,
    threads: usize,
    roster: Roster,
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

/// What became of a trial.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TrialResult {
    /// Which it is.
    #[serde(flatten)]
    pub trial: Trial,
    /// `finished`, `failed` or `stopped`.
    pub state: &'static str,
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
    roster: Roster,
    _lock: std::fs::File,
}

struct Planned {
    trial: Trial,
    training: Training,
    config: Config,
    folder: RunFolder,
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
        Self { file: file.into(), runs: "runs".into(), name: None, jobs: None, threads: 1, roster: Roster::new() }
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

    /// Sets the agents that the configs may name, and the device.
    pub fn roster(self, roster: Roster) -> Self {
        Self { roster, ..self }
    }

    /// Checks the config of every trial, and then makes the sweep's folder.
    pub fn plan(&self) -> Result<SweepPlan> {
        let SweepFile { seeds, variants } = SweepFile::read(&self.file)?;
        let name = run_name(&self.file, self.name.as_deref())?;
        let folder = RunFolder::new(self.runs.join(&name));
        if folder.has_checkpoint() {
            return Err(Error::input(format!("{} is a run: give the sweep another --name", folder.path.display())));
        }
        let plan_variant = |variant: &file::Variant| {
            let mut training =
                Training::new(&variant.config).runs(&self.runs).roster(self.roster.clone()).threads(self.threads);
            (training.within, training.donors, training.is_quiet) = (name.clone().into(), Some(Vec::new()), true);
            let training = variant.overrides.iter().fold(training, |training, (key, value)| training.set(key, value));
            let of_seed = |seed: u64| {
                let trial =
                    Trial { variant: variant.name.clone(), seed, run: format!("{}-seed{seed}", variant.folder_name()) };
                (training.clone().seed(seed).name(&trial.run), trial)
            };
            let (resolved, ..) =
                of_seed(seeds[0]).0.prepare().map_err(|error| error.at(format!("variant `{}`", variant.name)))?;
            let planned = |&seed: &u64| {
                let ((training, trial), config) = (of_seed(seed), Config { seed, ..resolved.config.clone() });
                Planned { folder: RunFolder::new(folder.path.join(&trial.run)), trial, training, config }
            };
            Ok((seeds.iter().map(planned).collect::<Vec<_>>(), resolved.warnings))
        };
        let planned =
            crate::threads::pool(None)?.install(|| variants.par_iter().map(plan_variant).collect::<Vec<Result<_>>>());
        let (trials, warnings): (Vec<_>, Vec<Vec<String>>) = planned.into_iter().collect::<Result<_>>()?;
        let warnings: std::collections::BTreeSet<String> = warnings.into_iter().flatten().collect();
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let trials: Vec<Planned> = trials.into_iter().flatten().collect();
        let lock = folder.lock()?;
        let manifest = Manifest { trials: trials.iter().map(|planned| planned.trial.clone()).collect() };
        write_atomically(
            &Manifest::path(&folder.path),
            &[&serde_json::to_vec_pretty(&manifest).map_err(Error::failure)?],
        )?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(SweepPlan {
            folder: folder.path,
            jobs: self.jobs.unwrap_or((cores / self.threads).max(1)),
            trials,
            roster: self.roster.clone().with_runs(&self.runs),
            _lock: lock,
        })
    }
}

impl SweepPlan {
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
        let Planned { config, folder, .. } = &self.trials[index];
        let reads_files = config.from.is_some() || !opponent_files(config, &config.stages, &self.roster).is_empty();
        (!reads_files && !folder.has_checkpoint()).then(|| config.to_toml())
    }

    /// Makes the run of the trial at `index` and stops it at once, so that another machine can go on from its folder.
    /// Gives its result if there is nothing left to do, or it has failed.
    pub fn begin(&self, index: usize) -> Option<TrialResult> {
        let planned = &self.trials[index];
        Some(planned.train(Vec::new(), &mut |_| false)).filter(|result| result.state != "stopped")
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
        let holds = receipt.config == self.config.to_toml()
            && receipt.metrics_bytes == self.metrics_bytes()
            && self.folder.best().exists();
        holds.then_some(Summary { agent: self.folder.path.clone(), ..receipt.summary })
    }

    /// `go_on` is told the share that is done.
    fn train(&self, donors: Vec<RunFolder>, go_on: &mut (dyn FnMut(f64) -> bool + Send)) -> TrialResult {
        struct Watcher<'a>(&'a mut (dyn FnMut(f64) -> bool + Send));
        impl super::Observer for Watcher<'_> {
            fn advance(&mut self, standing: &super::Standing) -> bool {
                self.0(standing.share)
            }
        }
        let train = || {
            let mut training = self.training.clone();
            training.donors = Some(donors);
            let summary = training.run_with(&mut Watcher(go_on))?;
            let receipt = Receipt { config: self.config.to_toml(), metrics_bytes: self.metrics_bytes(), summary };
            write_atomically(&self.receipt(), &[&serde_json::to_vec(&receipt).map_err(Error::failure)?])?;
            Ok(receipt.summary)
        };
        self.result(self.finished().map_or_else(train, Ok).map(Some))
    }

    fn result(&self, trained: Result<Option<Summary>>) -> TrialResult {
        let (state, summary, error) = match trained {
            Ok(Some(summary)) => ("finished", Some(summary), None),
            Err(error) if error.kind() != crate::ErrorKind::Interrupted => ("failed", None, Some(error.to_string())),
            _ => ("stopped", None, None),
        };
        TrialResult { trial: self.trial.clone(), state, summary, error }
    }
}
