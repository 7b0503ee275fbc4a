//! Where a run starts from: its own checkpoint, an identical stage of another run, or nothing.

use std::{fs::File, path::PathBuf};

use super::checkpoint::{Checkpoint, Inputs};
use super::inputs::{Plan, opponent_files};
use super::metrics;
use crate::config::{Config, Loaded, SHIPPED_REVISION};
use crate::store::{Container, RunFolder, link_atomically, write_atomically};
use crate::{Error, Result, Roster};

/// The most differences that an error lists.
const MAX_LISTED: usize = 12;

/// Where a run is kept, and what is to become of one that is there.
pub struct Place {
    pub folder: RunFolder,
    /// The runs that may give it stages.
    pub donors: Vec<RunFolder>,
    pub fresh: bool,
    /// Whether its folder is all that was named.
    pub is_own_folder: bool,
}

impl Plan {
    fn differences(&self, config: &Config, inputs: &Inputs, wanted: &Config) -> Vec<String> {
        let describe =
            |hash: Option<&String>| hash.map_or("unset".to_owned(), |hash| format!("the weights {hash:.12}"));
        let change = |name: &str, [old, new]: [Option<&String>; 2]| {
            (old != new).then(|| format!("{name} was {} and is now {}", describe(old), describe(new)))
        };
        let mut lines = Vec::from_iter(change("--from", [inputs, &self.inputs].map(|one| one.from_sha256.as_ref())));
        if inputs.has_reward_function != self.inputs.has_reward_function {
            lines.push(format!("it had {} reward function", if inputs.has_reward_function { "a" } else { "no" }));
        }
        lines.extend(config.differences(wanted));
        lines
    }

    /// Those of `paths` that the checkpoint knew with other weights.
    fn changed_opponents<'a>(&self, inputs: &Inputs, paths: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        let has_changed = |path: &&String| {
            inputs.opponent_sha256.get(*path).is_some_and(|hash| Some(hash) != self.inputs.opponent_sha256.get(*path))
        };
        paths.into_iter().filter(has_changed).map(|path| format!("the opponent {path} had other weights")).collect()
    }

    /// What keeps this plan from going on from `checkpoint`. A raised budget does not, unless a later stage has begun.
    fn obstacles(&self, checkpoint: &Checkpoint) -> Vec<String> {
        let (mut stored, inputs) = (checkpoint.config.clone(), &checkpoint.facts.inputs);
        for (old, new) in stored.stages.iter_mut().zip(&self.config.stages).skip(checkpoint.progress.stage.index) {
            if new.budget.is_at_least(old.budget) {
                old.budget = new.budget;
            }
        }
        let mut lines = self.differences(&stored, inputs, &self.config);
        lines.extend(self.changed_opponents(inputs, self.inputs.opponent_sha256.keys()));
        lines
    }

    /// Whether `checkpoint` is what training would give at the end of the stage at `index`, metrics included.
    fn passes_through(&self, checkpoint: &Checkpoint, index: usize, roster: &Roster) -> bool {
        let (stage, inputs) = (&checkpoint.progress.stage, &checkpoint.facts.inputs);
        let (found, wanted) = (checkpoint.config.through(index), self.config.through(index));
        let periods =
            |config: &Config| config.stages.iter().map(|stage| stage.output.metrics_every_updates).collect::<Vec<_>>();
        stage.finished
            && stage.index == index
            && inputs.trainer == self.inputs.trainer
            && self.differences(&found, inputs, &wanted).is_empty()
            && self.changed_opponents(inputs, &opponent_files(&wanted, &wanted.stages, roster)).is_empty()
            && periods(&found) == periods(&wanted)
    }

    fn require_parent(&self) -> Result<()> {
        self.parent.iter().try_for_each(|parent| parent.as_ref().map(drop).map_err(Error::clone))
    }
}

/// Locks the run's folder, and finds the checkpoint to go on from.
pub fn open(place: &Place, plan: &mut Plan, roster: &Roster) -> Result<(File, Option<Checkpoint>)> {
    let Place { folder, fresh, .. } = place;
    if *fresh || !folder.has_checkpoint() {
        plan.require_parent()?;
        plan.require_memory()?;
    }
    let mut lock = folder.lock()?;
    let (mut may_reuse, mut donors) = (plan.inputs.trainer.is_some(), place.donors.clone());
    match own_checkpoint(folder) {
        Ok(None) => {}
        Ok(Some(checkpoint)) if !fresh => {
            plan.forget_parent(&checkpoint, place.is_own_folder);
            plan.require_parent()?;
            plan.require_memory()?;
            return match &plan.obstacles(&checkpoint)[..] {
                [] => Ok((lock, Some(checkpoint))),
                obstacles => Err(conflict(folder, obstacles)),
            };
        }
        Err(error) if !fresh => return Err(error),
        old => {
            // With nothing changed, `--fresh` can only mean that everything is to be trained again.
            let is_unchanged =
                |old: Checkpoint| plan.obstacles(&old).is_empty() && old.config.differences(&plan.config).is_empty();
            may_reuse &= !old.ok().flatten().is_some_and(is_unchanged);
            // Some systems cannot rename a folder that holds an open file.
            drop(lock);
            let moved = folder.move_aside()?;
            tracing::info!("moved the old run to {}", moved.path.display());
            lock = folder.lock()?;
            donors.insert(0, moved);
        }
    }
    Ok((lock, if may_reuse { adopt(&donors, folder, plan, roster)? } else { None }))
}

/// The run in `folder` as it began, if only a later change to the shipped configs sets `wanted` apart from it.
pub fn as_begun(folder: &RunFolder, wanted: &Loaded, overrides: &[String], roster: &Roster) -> Option<Loaded> {
    let begun = Loaded::read(&folder.config(), overrides, roster).ok()?;
    let is_earlier = || {
        let read = |path: &PathBuf| Container::read(path).and_then(Checkpoint::new).ok();
        let checkpoint = [folder.latest(), folder.previous()].iter().find_map(read);
        checkpoint.is_some_and(|checkpoint| checkpoint.facts.shipped_revision < SHIPPED_REVISION)
    };
    (!begun.config.differences(&wanted.config).is_empty() && wanted.is_met_by(&begun.config) && is_earlier())
        .then_some(begun)
}

fn conflict(folder: &RunFolder, obstacles: &[String]) -> Error {
    let mut listed = obstacles[..obstacles.len().min(MAX_LISTED)].join("\n  ");
    if obstacles.len() > MAX_LISTED {
        listed += &format!("\n  and {} more", obstacles.len() - MAX_LISTED);
    }
    Error::input(format!(
        "{0} was started with other settings:\n  {listed}\n`trainer run {0}` resumes it as it was. \
         Use --name NAME for a new run beside it, or --fresh to move it aside. \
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

/// Takes over the furthest stage that some other run has finished with the same settings.
fn adopt(donors: &[RunFolder], folder: &RunFolder, plan: &Plan, roster: &Roster) -> Result<Option<Checkpoint>> {
    let others: Vec<&RunFolder> = donors.iter().filter(|other| *other != folder).collect();
    for (index, stage) in plan.config.stages.iter().enumerate().rev() {
        for other in &others {
            let Ok(checkpoint) = Container::read(&other.stage(&stage.name)).and_then(Checkpoint::new) else { continue };
            // The same curriculum under a second name is a request to repeat it, so its last stage is trained.
            let is_repeat = index + 1 == plan.config.stages.len() && index + 1 == checkpoint.config.stages.len();
            if plan.passes_through(&checkpoint, index, roster) && !is_repeat {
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
