//! How a run starts: from nothing, from its own checkpoint, or from a stage that another run has finished.
//! Nothing here reads or writes a file; `resume.rs` does that.

use super::checkpoint::{Checkpoint, Inputs, RunFacts};
use crate::config::{Config, Stage};
use crate::store::RunFolder;

/// What the run's folder held.
pub enum Existing {
    Nothing,
    Run(Box<Checkpoint>),
    /// A run that `--fresh` has moved away, with its checkpoint if that could be read.
    MovedAside(Option<Box<Checkpoint>>),
}

/// The checkpoint at the end of a stage of another run.
pub struct FinishedStage {
    pub run: RunFolder,
    pub checkpoint: Box<Checkpoint>,
}

pub enum Start {
    New,
    Resume { checkpoint: Box<Checkpoint>, is_budget_raised: bool },
    Reuse(FinishedStage),
}

/// A line for each way in which the run in the folder differs from the one that is asked for.
#[derive(Debug)]
pub struct Conflict(pub Vec<String>);

/// Takes the first of `finished_stages` that fits, so they should come with the furthest first.
pub fn decide(
    config: &Config,
    inputs: &Inputs,
    existing: Existing,
    finished_stages: impl IntoIterator<Item = FinishedStage>,
) -> Result<Start, Conflict> {
    match existing {
        Existing::Run(checkpoint) => return resume(config, inputs, checkpoint),
        // With nothing changed, `--fresh` can only mean that everything is to be trained again.
        Existing::MovedAside(Some(old)) if differences(&old.config, &old.facts.inputs, config, inputs).is_empty() => {
            return Ok(Start::New);
        }
        Existing::MovedAside(_) | Existing::Nothing => {}
    }
    // Nothing tells whether a user's code is the same as in another run.
    if inputs.trainer.is_none() {
        return Ok(Start::New);
    }
    let fitting = finished_stages.into_iter().find(|finished| can_reuse(config, inputs, &finished.checkpoint));
    Ok(fitting.map_or(Start::New, Start::Reuse))
}

/// A budget may be raised, unless a later stage has begun.
fn resume(config: &Config, inputs: &Inputs, checkpoint: Box<Checkpoint>) -> Result<Start, Conflict> {
    let index = checkpoint.progress.stage.index;
    let mut stored = checkpoint.config.clone();
    for (old, new) in stored.stages.iter_mut().zip(&config.stages).skip(index) {
        if new.budget.is_at_least(old.budget) {
            old.budget = new.budget;
        }
    }
    let lines = differences(&stored, &checkpoint.facts.inputs, config, inputs);
    if !lines.is_empty() {
        return Err(Conflict(lines));
    }
    let is_budget_raised = checkpoint.config.stages[index].budget != config.stages[index].budget;
    Ok(Start::Resume { checkpoint, is_budget_raised })
}

/// Whether `checkpoint` is what training `config` would give at the end of some stage, metrics included.
fn can_reuse(config: &Config, inputs: &Inputs, checkpoint: &Checkpoint) -> bool {
    let stage = &checkpoint.progress.stage;
    let found = checkpoint.config.through(stage.index);
    let wanted = config.through(stage.index);
    let metrics_periods =
        |config: &Config| config.stages.iter().map(|stage| stage.output.metrics_every_updates).collect::<Vec<_>>();
    // The same curriculum under a second name is a request to repeat it, so its last stage is trained.
    let is_repeat = stage.index + 1 == config.stages.len() && stage.index + 1 == checkpoint.config.stages.len();
    stage.finished
        && !is_repeat
        && checkpoint.facts.inputs.trainer == inputs.trainer
        && metrics_periods(&found) == metrics_periods(&wanted)
        && differences(&found, &checkpoint.facts.inputs, &wanted, inputs).is_empty()
}

/// A line for each change that would give other weights.
fn differences(old: &Config, old_inputs: &Inputs, new: &Config, new_inputs: &Inputs) -> Vec<String> {
    let mut lines = Vec::new();
    if old_inputs.from_sha256 != new_inputs.from_sha256 {
        let describe = |inputs: &Inputs| match &inputs.from_sha256 {
            Some(hash) => format!("the weights {hash:.12}"),
            None => "unset".to_owned(),
        };
        lines.push(format!("--from was {} and is now {}", describe(old_inputs), describe(new_inputs)));
    }
    lines.extend(old_inputs.added_or_removed_parts(new_inputs));
    lines.extend(old.differences(new));
    if old.game == new.game {
        lines.extend(old_inputs.fingerprints.differences(&new_inputs.fingerprints));
    }
    for (path, hash) in &new_inputs.opponent_sha256 {
        // The name is the path, or `search:N:` and the path.
        let is_played = new.stages.iter().flat_map(Stage::agents).any(|name| name.contains(path));
        if is_played && old_inputs.opponent_sha256.get(path).is_some_and(|old_hash| old_hash != hash) {
            lines.push(format!("the opponent {path} had other weights"));
        }
    }
    lines
}

impl Start {
    /// What the run's checkpoints are to record about it.
    pub fn facts(&self, inputs: Inputs, threads: usize) -> RunFacts {
        match self {
            Self::New => RunFacts { inputs, threads, cpu_seconds: Some(0.0), ..RunFacts::default() },
            Self::Reuse(finished) => RunFacts { inputs, threads, ..finished.checkpoint.facts.clone() },
            Self::Resume { checkpoint, is_budget_raised } => {
                let old = checkpoint.facts.clone();
                let stage = &checkpoint.progress.stage;
                let is_finished = stage.finished && stage.index + 1 == checkpoint.config.stages.len();
                if is_finished && !is_budget_raised {
                    return RunFacts { inputs: Inputs { trainer: old.inputs.trainer.clone(), ..inputs }, ..old };
                }
                // Other runs may take its stages only while its config alone would give its weights.
                let is_reproducible = !is_budget_raised && old.inputs.trainer == inputs.trainer;
                let trainer = if is_reproducible { inputs.trainer.clone() } else { None };
                RunFacts { inputs: Inputs { trainer, ..inputs }, threads, ..old }
            }
        }
    }
}
