//! Opens a run's folder: reads what `start::decide` needs, and prepares the folder for its decision.

use std::fs::File;

use super::checkpoint::Checkpoint;
use super::metrics;
use super::plan::Plan;
use super::start::{self, Conflict, Existing, FinishedStage, Start};
use crate::config::Config;
use crate::store::{Container, RunFolder, link_atomically, write_atomically};
use crate::{Error, Result};

/// The most differences that an error lists.
const MAX_LISTED: usize = 12;

/// Where a run is kept, and what is to become of one that is there.
pub struct Place {
    pub folder: RunFolder,
    /// The runs whose finished stages it may reuse.
    pub donors: Vec<RunFolder>,
    pub fresh: bool,
}

/// Gives the folder's lock too, which keeps other trainers out until it is dropped.
pub fn open(place: &Place, plan: &mut Plan) -> Result<(File, Start)> {
    let folder = &place.folder;
    // A run that cannot begin leaves no folder, and moves none aside.
    if place.fresh || !folder.has_checkpoint() {
        plan.require_trainable()?;
    }
    let mut lock = folder.lock()?;
    let mut donors: Vec<RunFolder> = place.donors.iter().filter(|donor| *donor != folder).cloned().collect();
    let existing = match last_checkpoint(folder) {
        Ok(None) => Existing::Nothing,
        old if place.fresh => {
            // Some systems cannot rename a folder that holds an open file.
            drop(lock);
            let moved = folder.move_aside()?;
            tracing::info!("moved the old run to {}", moved.path.display());
            lock = folder.lock()?;
            donors.insert(0, moved);
            Existing::MovedAside(old.ok().flatten())
        }
        Ok(Some(checkpoint)) => {
            plan.keep_parent_of(&checkpoint);
            plan.require_trainable()?;
            Existing::Run(checkpoint)
        }
        Err(error) => return Err(error),
    };
    let start = start::decide(&plan.config, &plan.inputs, existing, finished_stages(&plan.config, &donors))
        .map_err(|conflict| explain(folder, conflict))?;
    if let Start::Reuse(finished) = &start {
        take_over(finished, folder)?;
    }
    Ok((lock, start))
}

fn explain(folder: &RunFolder, Conflict(differences): Conflict) -> Error {
    let mut listed = differences[..differences.len().min(MAX_LISTED)].join("\n  ");
    if differences.len() > MAX_LISTED {
        listed += &format!("\n  and {} more", differences.len() - MAX_LISTED);
    }
    Error::input(format!(
        "{0} was started with other settings:\n  {listed}\n`trainer run {0}` resumes it as it was. \
         Use --name NAME for a new run beside it, or --fresh to move it aside. \
         Stages before the first change are not trained again.",
        folder.path.display()
    ))
}

/// The latest checkpoint or, if that is damaged, the one before.
fn last_checkpoint(folder: &RunFolder) -> Result<Option<Box<Checkpoint>>> {
    let paths: Vec<_> = [folder.latest(), folder.previous()].into_iter().filter(|path| path.exists()).collect();
    for path in &paths {
        let Some(sections) = Container::read_unless_damaged(path)? else { continue };
        if *path != folder.latest() {
            tracing::warn!("{} is damaged or missing: falling back to {}", folder.latest().display(), path.display());
            link_atomically(path, &folder.latest())?;
        }
        let checkpoint = Checkpoint::new(sections).map_err(|error| error.at(path.display()))?;
        return Ok(Some(Box::new(checkpoint)));
    }
    if paths.is_empty() && !folder.best().exists() {
        return Ok(None);
    }
    Err(Error::input(format!(
        "{} has no sound checkpoint to resume from; --fresh moves it aside",
        folder.path.display()
    )))
}

/// The donors' stages that have the names of the config's, the last first. Each is read only when it is asked for.
fn finished_stages(config: &Config, donors: &[RunFolder]) -> impl Iterator<Item = FinishedStage> {
    config.stages.iter().rev().flat_map(move |stage| {
        donors.iter().filter_map(move |run| {
            let checkpoint = Container::read(&run.stage(&stage.name)).and_then(Checkpoint::new).ok()?;
            Some(FinishedStage { run: run.clone(), checkpoint: Box::new(checkpoint) })
        })
    })
}

/// Gives `folder` the other run's stage checkpoints and metrics, up to the finished stage.
fn take_over(FinishedStage { run, checkpoint }: &FinishedStage, folder: &RunFolder) -> Result<()> {
    let skipped = checkpoint.config.through(checkpoint.progress.stage.index);
    tracing::info!("skipping the stages up to {}: {} has finished them", skipped.last_stage().name, run.path.display());
    for stage in &skipped.stages {
        if run.stage(&stage.name).exists() {
            link_atomically(&run.stage(&stage.name), &folder.stage(&stage.name))?;
        }
    }
    write_atomically(&folder.metrics(), &[&metrics::read_start(&run.metrics(), checkpoint.facts.metrics_bytes)])
}
