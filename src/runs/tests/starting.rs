//! The decision how a run starts, made on stored checkpoints with no folder in play.

use std::path::Path;

use super::STORED_RUNS;
use crate::config::Config;
use crate::runs::checkpoint::{Checkpoint, Inputs};
use crate::runs::start::{Existing, FinishedStage, Start, decide};
use crate::store::{Container, RunFolder};

fn checkpoint(file: &str) -> Box<Checkpoint> {
    let path = Path::new(STORED_RUNS).join("gomoku-stopped").join(file);
    let mut checkpoint = Checkpoint::new(Container::read(&path).unwrap()).unwrap();
    checkpoint.facts.inputs = inputs("this trainer");
    Box::new(checkpoint)
}

fn inputs(trainer: &str) -> Inputs {
    Inputs { trainer: Some(trainer.to_owned()), ..Inputs::default() }
}

/// It was stopped in its fourth stage.
fn stopped() -> Box<Checkpoint> {
    checkpoint("latest.ckpt")
}

fn changed(change: impl FnOnce(&mut Config)) -> Config {
    let mut config = stopped().config;
    change(&mut config);
    config
}

fn decision(config: &Config, inputs: &Inputs, existing: Existing) -> String {
    let finished = ["stage2_threatening", "stage1_shaped", "stage0_sparse"].map(|stage| FinishedStage {
        run: RunFolder::new("other"),
        checkpoint: checkpoint(&format!("stages/{stage}.ckpt")),
    });
    match decide(config, inputs, existing, finished) {
        Ok(Start::New) => "new".to_owned(),
        Ok(Start::Resume { is_budget_raised: false, .. }) => "resume".to_owned(),
        Ok(Start::Resume { is_budget_raised: true, .. }) => "resume with a raised budget".to_owned(),
        Ok(Start::Reuse(finished)) => format!("reuse through stage {}", finished.checkpoint.progress.stage.index),
        Err(conflict) => conflict.0.join("; "),
    }
}

#[test]
fn a_run_resumes_only_with_the_same_settings_or_more_budget_ahead() {
    let resuming = |config: Config| decision(&config, &inputs("this trainer"), Existing::Run(stopped()));
    assert_eq!(resuming(changed(|_| {})), "resume");
    assert_eq!(resuming(changed(|config| config.stages[4].budget.updates = 7)), "resume");
    assert_eq!(resuming(changed(|config| config.stages[3].budget.updates = 301)), "resume with a raised budget");
    assert_eq!(
        resuming(changed(|config| config.stages[0].budget.updates = 7)),
        "stages.stage0_sparse.budget.updates was 6 and is now 7"
    );
    assert_eq!(resuming(changed(|config| config.seed = 9)), "seed was 1 and is now 9");
}

#[test]
fn a_new_run_reuses_the_furthest_stage_that_it_would_have_trained_alike() {
    let same = inputs("this trainer");
    let second_stage_changed = changed(|config| config.stages[1].learner.gamma = 0.5);
    assert_eq!(decision(&changed(|_| {}), &same, Existing::Nothing), "reuse through stage 2");
    assert_eq!(decision(&second_stage_changed, &same, Existing::Nothing), "reuse through stage 0");
    assert_eq!(decision(&changed(|config| config.seed = 9), &same, Existing::Nothing), "new");
    assert_eq!(decision(&changed(|_| {}), &inputs("another trainer"), Existing::Nothing), "new");
    assert_eq!(decision(&changed(|_| {}), &Inputs::default(), Existing::Nothing), "new");
}

#[test]
fn fresh_reuses_stages_only_if_something_was_changed() {
    let fresh = |config: Config| decision(&config, &inputs("this trainer"), Existing::MovedAside(Some(stopped())));
    assert_eq!(fresh(changed(|_| {})), "new");
    assert_eq!(fresh(changed(|config| config.stages[3].learner.gamma = 0.5)), "reuse through stage 2");
}
