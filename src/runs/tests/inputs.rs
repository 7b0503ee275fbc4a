//! What a run takes from outside its config: a parent, opponents in files, and the code.

use std::fs;

use serde_json::Value;

use super::{Runs, finish, for_steps};
use crate::store::Container;
use crate::{AgentLoader, Game, Roster, Training};

const FIRST: &str = "stage0_sparse";

#[test]
fn from_fine_tunes_a_checkpoint_with_the_last_stage_alone() {
    let runs = Runs::new();
    let source = runs.train("a", FIRST, &[]).0;
    let from = source.agent.join("latest.ckpt");
    // The shipped file asks for a larger network than the parent's.
    let frozen = Training::new("configs/stage4_threeway.toml")
        .runs(runs.0.path())
        .name("b")
        .game("gomoku:5x5:4")
        .set("budget.updates", 12)
        .set("learner", "{learning_rate=0,batch_size=8}")
        .set("evaluation.games", 2);
    let (summary, begun) = finish(frozen.clone().fine_tune(&from)).unwrap();
    assert_eq!((begun, summary.updates, summary.weights_sha256), (1, 12, source.weights_sha256));
    assert!(finish(frozen).unwrap_err().to_string().contains("--from was"));
    let error = finish(runs.tiny("c", FIRST, &["game=connect4"]).fine_tune(&from)).unwrap_err();
    assert!(error.to_string().contains("trained for gomoku:5x5:4, not connect4"), "{error}");
    let parent = crate::store::pretrained(&crate::Game::new("gomoku").unwrap()).unwrap();
    let error = parent.network(&crate::Game::new("gomoku:9x9:4").unwrap(), &burn::tensor::Device::flex()).unwrap_err();
    assert!(error.to_string().ends_with("only its own winning length"), "{error}");
}

#[test]
fn what_fine_tuning_would_ignore_is_refused() {
    let runs = Runs::new();
    let parent = runs.train("a", FIRST, &[]).0.agent;
    for (setting, cause) in [
        ("network.residual.channels=5", "keeps the parent's architecture"),
        ("stages.stage0_sparse.learner.gamma=0.5", "trains only the last stage"),
    ] {
        let error =
            finish(runs.tiny("b", "stage2_threatening", &[setting]).fine_tune(&parent)).unwrap_err().to_string();
        assert!(error.contains(setting) && error.contains(cause), "{error}");
        assert!(!runs.path("b").exists());
    }
}

#[test]
fn resolving_shows_and_refuses_what_fine_tuning_would() {
    let runs = Runs::new();
    runs.train("parent", "stage0_sparse", &[]);
    let child = Training::new("configs/stage4_threeway.toml").runs(runs.0.path()).game("gomoku:5x5:4");
    let resolved = child.clone().fine_tune("parent").resolve().unwrap();
    assert_eq!(resolved.stages, ["stage4_threeway"]);
    let channels = resolved.settings.iter().find(|setting| setting.key == "network.residual.channels").unwrap();
    assert!(channels.value == 8 && channels.origin.contains("from="), "{channels:?}");
    assert!(child.clone().fine_tune("parent").set("network.residual.channels", 16).resolve().is_err());
    assert!(child.fine_tune("nobody").resolve().is_err());
}

#[test]
fn a_convolutional_network_is_carried_to_another_size() {
    let runs = Runs::new();
    let source = runs.train("a", FIRST, &[]).0;
    let larger = runs.tiny("b", FIRST, &["game=gomoku:7x6:4", "learner.learning_rate=0"]);
    assert_eq!(
        finish(larger.fine_tune(source.agent.join("latest.ckpt"))).unwrap().0.weights_sha256,
        source.weights_sha256
    );
}

#[test]
fn a_runs_folder_is_all_that_resuming_needs() {
    let [whole, broken] = [(); 2].map(|()| {
        let runs = Runs::new();
        runs.train("parent", FIRST, &["seed=5"]);
        runs.train("rival", FIRST, &["seed=6"]);
        runs
    });
    let training = |runs: &Runs| runs.tiny("a", FIRST, &["play.opponents=[{agent='rival'}]"]).fine_tune("parent");
    let expected = finish(training(&whole)).unwrap().0;
    for_steps(training(&broken), 15).unwrap_err();
    assert!(fs::read_to_string(broken.path("a/config.toml")).unwrap().contains("from = \"parent\""));
    ["parent", "rival"].iter().for_each(|name| fs::remove_dir_all(broken.path(name)).unwrap());
    fs::rename(broken.path("a"), broken.path("moved")).unwrap();
    let found = finish(Training::new(broken.path("moved")).threads(1)).unwrap().0;
    assert_eq!(found.weights_sha256, expected.weights_sha256);
}

#[test]
fn a_stage_is_not_reused_once_its_opponents_file_has_changed() {
    let runs = Runs::new();
    let opponents = format!("stages.stage0_sparse.play.opponents=[{{agent='{}'}}]", runs.path("opp.ckpt").display());
    let against = |seed: u64, name: &str| {
        let rival = runs.train(&format!("rival{seed}"), FIRST, &[&format!("seed={seed}")]).0;
        fs::copy(rival.agent.join("latest.ckpt"), runs.path("opp.ckpt")).unwrap();
        runs.train(name, "stage1_shaped", &[&opponents])
    };
    let (first, same, other) = (against(5, "a"), against(5, "b"), against(6, "c"));
    assert_eq!([first.1, same.1, other.1], [2, 1, 2]);
    assert_eq!(same.0.weights_sha256, first.0.weights_sha256);
    assert_ne!(other.0.weights_sha256, first.0.weights_sha256);
}

#[test]
fn a_stage_that_other_code_trained_is_not_reused() {
    let runs = Runs::new();
    runs.train("a", FIRST, &[]);
    let path = runs.path("a/stages/stage0_sparse.ckpt");
    let mut sections = Container::read(&path).unwrap();
    let mut header: Value = sections.get_json("training").unwrap();
    header["facts"]["trainer"] = "an earlier version".into();
    sections.put_json("training", &header).unwrap();
    sections.write(&path).unwrap();
    assert_eq!(runs.train("b", "stage1_shaped", &[]).1, 2);
    assert_eq!(runs.train("c", "stage2_threatening", &[]).1, 1);
    assert_eq!(finish(runs.tiny("d", "stage2_threatening", &[]).reward(|_, _, _| Ok(0.0))).unwrap().1, 3);
}

#[test]
fn search_refuses_a_network_that_values_its_opponents_replies() {
    let (runs, game) = (Runs::new(), Game::new("gomoku:5x5:4").unwrap());
    runs.train("a", FIRST, &["replay.transitions=learner"]);
    let agents = AgentLoader::new(Roster::new()).with_runs(runs.0.path());
    assert!(agents.agent("a", &game).is_ok());
    assert!(agents.agent("search:9:a", &game).err().unwrap().to_string().contains("\"learner\""));
}

#[test]
fn a_replaced_parent_or_opponent_is_a_change_unless_the_folder_is_named() {
    let runs = Runs::new();
    let replace = |seed: u64| {
        let other = runs.train(&format!("other{seed}"), FIRST, &[&format!("seed={seed}")]).0;
        fs::copy(other.agent.join("best.ckpt"), runs.path("file.ckpt")).unwrap();
    };
    let tuned = runs.tiny("tuned", FIRST, &[]).fine_tune("file.ckpt");
    let opposed = runs.tiny("opposed", FIRST, &["play.opponents=['file.ckpt']"]);
    replace(5);
    let before = [&tuned, &opposed].map(|training| training.run().unwrap());
    replace(6);
    assert!(tuned.run().unwrap_err().to_string().contains("--from was the weights"));
    assert!(opposed.run().unwrap_err().to_string().contains("file.ckpt had other weights"));
    for summary in before {
        let by_folder = Training::new(&summary.agent).runs(runs.0.path()).run().unwrap();
        assert_eq!(by_folder.weights_sha256, summary.weights_sha256);
    }
}
