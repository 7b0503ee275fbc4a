//! Where a run starts from: its own checkpoint, an identical stage of another run, or nothing.

use std::fs::File;
use std::path::Path;

use super::checkpoint::{Checkpoint, RunFacts};
use super::config::Config;
use super::metrics;
use crate::store::{Container, RunFolder, link_atomically, write_atomically};
use crate::{Error, Result};

/// The most differences that an error lists.
const MAX_LISTED: usize = 12;

/// What is to be trained.
pub struct Plan {
    pub config: Config,
    /// The hash of the weights that `--from` gave.
    pub from_sha256: Option<String>,
}

impl Plan {
    fn differences(&self, config: &Config, facts: &RunFacts, wanted: &Config) -> Vec<String> {
        let describe =
            |hash: &Option<String>| hash.as_ref().map_or("unset".to_owned(), |hash| format!("the weights {hash:.12}"));
        let mut lines = config.differences(wanted);
        if facts.from_sha256 != self.from_sha256 {
            lines.insert(
                0,
                format!("--from was {} and is now {}", describe(&facts.from_sha256), describe(&self.from_sha256)),
            );
        }
        lines
    }

    /// What keeps this plan from going on from `checkpoint`. A raised budget does not, unless a later stage has begun.
    fn obstacles(&self, checkpoint: &Checkpoint) -> Vec<String> {
        let mut stored = checkpoint.config.clone();
        for (old, new) in stored.stages.iter_mut().zip(&self.config.stages).skip(checkpoint.progress.stage.index) {
            if new.budget.is_at_least(old.budget) {
                old.budget = new.budget;
            }
        }
        self.differences(&stored, &checkpoint.facts, &self.config)
    }

    /// Whether `checkpoint` is the end of the stage at `index`, with the same settings up to there.
    fn passes_through(&self, checkpoint: &Checkpoint, index: usize) -> bool {
        let (stage, wanted) = (&checkpoint.progress.stage, self.config.through(index));
        stage.finished
            && stage.index == index
            && self.differences(&checkpoint.config.through(index), &checkpoint.facts, &wanted).is_empty()
    }
}

/// Locks the run's folder, and finds the checkpoint to go on from.
pub fn open(runs: &Path, folder: &RunFolder, plan: &Plan, fresh: bool) -> Result<(File, Option<Checkpoint>)> {
    let mut lock = folder.lock()?;
    let mut reusable_stages = plan.config.stages.len();
    match own_checkpoint(folder) {
        Ok(None) => {}
        Ok(Some(checkpoint)) if !fresh => {
            return match &plan.obstacles(&checkpoint)[..] {
                [] => Ok((lock, Some(checkpoint))),
                obstacles => Err(conflict(folder, obstacles)),
            };
        }
        Err(error) if !fresh => return Err(error),
        old => {
            // With nothing changed, `--fresh` can only mean that everything is to be trained again.
            let is_unchanged = |old: Checkpoint| plan.differences(&old.config, &old.facts, &plan.config).is_empty();
            if old.ok().flatten().is_some_and(is_unchanged) {
                reusable_stages = 0;
            }
            // Some systems cannot rename a folder that holds an open file.
            drop(lock);
            let moved = folder.move_aside()?;
            tracing::info!("moved the old run to {}", moved.path.display());
            lock = folder.lock()?;
        }
    }
    Ok((lock, adopt(runs, folder, plan, reusable_stages)?))
}

fn conflict(folder: &RunFolder, obstacles: &[String]) -> Error {
    let mut listed = obstacles[..obstacles.len().min(MAX_LISTED)].join("\n  ");
    if obstacles.len() > MAX_LISTED {
        listed += &format!("\n  and {} more", obstacles.len() - MAX_LISTED);
    }
    Error::input(format!(
        "{} was started with other settings:\n  {listed}\nUse --name NAME for a new run beside it, or --fresh to move it aside. \
         Stages before the first change are not trained again.",
        folder.path.display()
    ))
}

/// The latest checkpoint or, if that is damaged, the one before.
fn own_checkpoint(folder: &RunFolder) -> Result<Option<Checkpoint>> {
    let paths: Vec<_> = [folder.latest(), folder.previous()].into_iter().filter(|path| path.exists()).collect();
    for path in &paths {
        let Some(sections) = Container::read_unless_damaged(path)? else { continue };
        if *path != folder.latest() {
            tracing::warn!("{} is damaged or missing: falling back to {}", folder.latest().display(), path.display());
            link_atomically(path, &folder.latest())?;
        }
        return Checkpoint::new(sections).map(Some).map_err(|error| error.at(path.display()));
    }
    if paths.is_empty() && !folder.best().exists() {
        return Ok(None);
    }
    Err(Error::input(format!(
        "{} has no sound checkpoint to resume from; --fresh moves it aside",
        folder.path.display()
    )))
}

/// Takes over the furthest of the first `stages` stages that some other run has finished with the same settings.
fn adopt(runs: &Path, folder: &RunFolder, plan: &Plan, stages: usize) -> Result<Option<Checkpoint>> {
    let others: Vec<RunFolder> = RunFolder::all(runs).into_iter().filter(|other| other != folder).collect();
    for (index, stage) in plan.config.stages.iter().enumerate().take(stages).rev() {
        for other in &others {
            let Ok(checkpoint) = Container::read(&other.stage(&stage.name)).and_then(Checkpoint::new) else { continue };
            // The same curriculum under a second name is a request to repeat it, so its last stage is trained.
            let is_repeat = index + 1 == plan.config.stages.len() && index + 1 == checkpoint.config.stages.len();
            if plan.passes_through(&checkpoint, index) && !is_repeat {
                tracing::info!("skipping the stages up to {}: {} has finished them", stage.name, other.path.display());
                for stage in plan.config.stages[..=index].iter().filter(|stage| other.stage(&stage.name).exists()) {
                    link_atomically(&other.stage(&stage.name), &folder.stage(&stage.name))?;
                }
                write_atomically(
                    &folder.metrics(),
                    &[&metrics::read_start(&other.metrics(), checkpoint.facts.metrics_bytes)],
                )?;
                return Ok(Some(checkpoint));
            }
        }
    }
    Ok(None)
}
