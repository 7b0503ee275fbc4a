//! Opens a run's folder: reads what `start::decide` needs, and prepares the folder for its decision.

use std::fs::File;

use super::checkpoint::Checkpoint;
use super::metrics::{self, Record};
use super::plan::Plan;
use super::start::{self, Conflict, Existing, FinishedStage, Start};
use crate::config::Config;
use crate::store::{Container, RunFolder, first_free_name, link_atomically, upgrade, write_atomically};
use crate::{Error, Event, Game, Result};

/// The most differences that an error lists.
const MAX_LISTED: usize = 12;

/// Where a run is kept, and what is to become of one that is there.
pub struct Place {
    pub folder: RunFolder,
    /// The runs whose finished stages it may reuse.
    pub donors: Vec<RunFolder>,
    pub fresh: bool,
    /// Whether it goes on under other values of the settings that may change in the middle of a run.
    pub retunes: bool,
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
        Ok(None) if !has_remains(folder) => Existing::Nothing,
        Ok(Some(mut checkpoint)) if !place.fresh => {
            plan.keep_parent_of(&checkpoint);
            plan.require_trainable()?;
            if place.retunes {
                checkpoint.config = checkpoint.config.retuned(&plan.config);
                checkpoint.facts.inputs.trainer = None;
            }
            Existing::Run(checkpoint)
        }
        Err(error) if !place.fresh => return Err(error),
        old => {
            // Some systems cannot rename a folder that holds an open file.
            drop(lock);
            let moved = folder.move_aside()?;
            tracing::info!("moved the old run to {}", moved.path.display());
            lock = folder.lock()?;
            donors.insert(0, moved);
            Existing::MovedAside(old.ok().flatten())
        }
    };
    let start = start::decide(&plan.config, &plan.inputs, existing, finished_stages(&plan.config, &donors))
        .map_err(|conflict| explain(folder, &conflict))?;
    if let Start::Reuse(finished) = &start {
        take_over(finished, folder)?;
    }
    Ok((lock, start))
}

/// Whether a folder without a checkpoint holds stages, or more metrics than the one line of a start that was killed.
fn has_remains(folder: &RunFolder) -> bool {
    let metrics = std::fs::read(folder.metrics()).unwrap_or_default();
    let is_a_start = serde_json::from_slice(&metrics).is_ok_and(|line: Record| matches!(line.event, Event::StageStart));
    folder.stages().exists() || !(metrics.is_empty() || is_a_start)
}

/// How the run in the folder differs from the one that is planned, if it does. It changes no file.
pub fn conflict(folder: &RunFolder, mut plan: Plan) -> Option<Conflict> {
    let checkpoint = read_checkpoint(folder)?;
    plan.keep_parent_of(&checkpoint);
    start::decide(&plan.config, &plan.inputs, Existing::Run(Box::new(checkpoint)), []).err()
}

/// A line for each of the user's own parts in which two runs differ.
pub fn changed_parts(first: &RunFolder, second: &RunFolder) -> Vec<String> {
    let (Some(first), Some(second)) = (read_checkpoint(first), read_checkpoint(second)) else { return Vec::new() };
    let mut lines = first.facts.inputs.fingerprints.differences(&second.facts.inputs.fingerprints);
    for line in first.facts.inputs.added_or_removed_parts(&second.facts.inputs) {
        lines.push(format!("only of the first is it true that {line}"));
    }
    lines
}

/// Whether `game` is a user's that has been edited since the run was trained on it.
pub fn has_game_changed(run: &RunFolder, game: &Game) -> Result<bool> {
    if game.is_built_in() {
        return Ok(false);
    }
    match read_checkpoint(run) {
        Some(checkpoint) => checkpoint.facts.inputs.fingerprints.game_differs_from(game),
        None => Ok(false),
    }
}

fn read_checkpoint(folder: &RunFolder) -> Option<Checkpoint> {
    let sections = Container::read(&folder.latest()).or_else(|_| Container::read(&folder.previous()));
    sections.and_then(Checkpoint::new).ok()
}

pub fn explain(folder: &RunFolder, Conflict(differences): &Conflict) -> Error {
    let mut listed = differences[..differences.len().min(MAX_LISTED)].join("\n  ");
    if differences.len() > MAX_LISTED {
        listed += &format!("\n  and {} more", differences.len() - MAX_LISTED);
    }
    Error::input(format!(
        "{0} was started with other settings:\n  {listed}\nUse --name NAME for a new run beside it, or --fresh to \
         move it aside (in Python, name=\"NAME\" or fresh=True). `trainer run {0}` resumes it as it was, given any \
         parts of your own as they were.",
        folder.path.display()
    ))
}

/// Writes the run's `config.toml`. One that a person has edited stays if it says the same, and is copied aside if not.
pub fn write_config(folder: &RunFolder, config: &Config) -> Result<()> {
    let path = folder.config();
    let text = config.to_toml();
    if let Ok(old) = std::fs::read(&path) {
        let old_text = String::from_utf8_lossy(&old);
        let table = old_text.parse::<toml::Table>().unwrap_or_default();
        let is_stored = upgrade::is_stored_config(&table);
        if is_stored && Config::from_stored(&old_text).is_ok_and(|old| old.to_toml() == text) {
            return Ok(());
        }
        if !is_stored || table.to_string() != old_text {
            let copy = first_free_name(&path);
            write_atomically(&copy, &[&old])?;
            tracing::warn!("{} was edited by hand, and is kept as {}", path.display(), copy.display());
        }
    }
    write_atomically(&path, &[text.as_bytes()])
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
        // A run writes its config after its first checkpoint, so this is no start that was killed.
        if folder.config().exists() {
            return Err(Error::input(format!(
                "{} has a config.toml that a new run would replace, and no checkpoint. Use another --name, or --fresh \
                 to move the folder aside",
                folder.path.display()
            )));
        }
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
