//! Whole runs: stopping, resuming, changing and reusing them.

use std::fs;
use std::path::Path;

use super::{ALL, Runs, finish, for_steps, weights_of};
use crate::runs::naming::{name_from_path, run_name};
use crate::store::SavedAgent;
use crate::{ErrorKind, Game, Training};

fn assert_resumes_exactly(file: &str, overrides: &[&str], steps: usize) {
    let (whole, broken, mut stops) = (Runs::new(), Runs::new(), 0);
    let expected = whole.train("a", file, overrides).0;
    let found = loop {
        match for_steps(broken.tiny("a", file, overrides), steps) {
            Ok((summary, _)) => break summary,
            Err(error) => assert_eq!(error.kind(), ErrorKind::Interrupted, "{error}"),
        }
        stops += 1;
    };
    assert!(stops >= 2);
    assert_eq!(
        (found.weights_sha256, found.games, found.updates),
        (expected.weights_sha256, expected.games, expected.updates)
    );
    assert_eq!(broken.metrics("a"), whole.metrics("a"));
    assert_eq!(weights_of(&found.agent), weights_of(&expected.agent));
}

#[test]
fn a_run_stopped_after_every_step_ends_as_an_unbroken_one() {
    assert_resumes_exactly(ALL, &[], 1);
}

#[test]
fn batch_norm_and_learner_transitions_resume_exactly_in_every_game() {
    for game in Game::names().map(|name| format!("game={name}")) {
        let network = "network={kind='simple',head='dense',simple={channels=[4],dense_units=8}}";
        assert_resumes_exactly(ALL, &[&game, network, "replay.transitions=learner"], 11);
    }
}

#[test]
fn search_targets_resume_exactly_in_every_game() {
    for game in Game::names().map(|name| format!("game={name}")) {
        let valued = "replay={transitions='valued',priority=3,newest_share=0.5}";
        assert_resumes_exactly(ALL, &[&game, valued, "play.search_evaluations=4", "learner.ranking_weight=0.1"], 13);
    }
}

#[test]
fn the_full_size_simple_network_resumes_exactly() {
    let network = "network={kind='simple',planes='basic',head='dense',dueling=false}";
    assert_resumes_exactly("stage1_shaped", &["game=gomoku", network, "budget.updates=3", "evaluation.games=1"], 6);
}

#[test]
fn a_finished_run_is_not_trained_again_and_another_seed_differs() {
    let runs = Runs::new();
    let (first, again) = (runs.train("a", ALL, &[]), runs.train("a", ALL, &[]));
    assert_eq!((first.1, again.1, &again.0.weights_sha256), (5, 0, &first.0.weights_sha256));
    assert_ne!(runs.train("b", ALL, &["seed=2"]).0.weights_sha256, first.0.weights_sha256);
    let [stored, asked] = [Training::new(runs.path("a/config.toml")), runs.tiny("a", ALL, &[])];
    assert_eq!(stored.resolve().unwrap().config.to_toml(), asked.resolve().unwrap().config.to_toml());
}

#[test]
fn stages_that_another_run_finished_are_skipped_with_the_same_result() {
    let (runs, apart) = (Runs::new(), Runs::new());
    assert_eq!(runs.train("two", "stage2_threatening", &[]).1, 3);
    let (summary, begun) = runs.train("four", ALL, &[]);
    assert_eq!((begun, summary.weights_sha256), (2, apart.train("four", ALL, &[]).0.weights_sha256));
    assert_eq!(runs.metrics("four"), apart.metrics("four"));
    assert_eq!(runs.train("three", "stage3_mixed", &[]).1, 0);
    assert_eq!(runs.train("repeat", ALL, &[]).1, 1);
}

#[test]
fn a_change_is_refused_and_then_retrains_only_from_its_stage_on() {
    let runs = Runs::new();
    let changed = || runs.tiny("a", ALL, &["stages.stage3_mixed.learner.gamma=0.5"]);
    runs.train("a", ALL, &[]);
    let old = fs::read(runs.path("a/latest.ckpt")).unwrap();
    let error = finish(changed()).unwrap_err().to_string();
    assert!(
        ["stages.stage3_mixed.learner.gamma was 0.99 and is now 0.5", "--name", "--fresh"]
            .iter()
            .all(|part| error.contains(part)),
        "{error}"
    );
    assert_eq!(finish(changed().fresh()).unwrap().1, 2);
    assert_eq!(fs::read(runs.path("a.old-1/latest.ckpt")).unwrap(), old);
    assert_eq!(finish(changed().fresh()).unwrap().1, 5);
    assert_eq!(runs.train("b", ALL, &["stages.stage4_threeway.play.epsilon=0.5"]).1, 1);
}

#[test]
fn settings_without_an_effect_on_the_weights_may_change() {
    let (runs, whole) = (Runs::new(), Runs::new());
    for_steps(runs.tiny("a", ALL, &[]), 30).unwrap_err();
    let changes = ["output={checkpoint_every_seconds=5,metrics_every_updates=2}", "smoke=true"];
    assert_eq!(runs.train("a", ALL, &changes).0.weights_sha256, whole.train("a", ALL, &[]).0.weights_sha256);
}

#[test]
fn a_raised_budget_continues_on_the_schedule_that_it_would_have_had() {
    let (runs, planned) = (Runs::new(), Runs::new());
    let raised = ["stages.stage4_threeway.budget.updates=30"];
    runs.train("a", ALL, &[]);
    let (summary, begun) = runs.train("a", ALL, &raised);
    assert_eq!((summary.updates, begun), (4 * 12 + 30, 0));
    planned.train("a", ALL, &raised);
    let last_rates = |runs: &Runs| -> Vec<f64> {
        runs.metrics("a").iter().rev().filter_map(|line| line["learning_rate"].as_f64()).take(4).collect()
    };
    assert_eq!(last_rates(&runs), last_rates(&planned));
    assert!(last_rates(&runs)[3] > 1e-4);
    for refused in ["stages.stage4_threeway.budget.updates=29", "budget.updates=30"] {
        assert_eq!(finish(runs.tiny("a", ALL, &[refused])).unwrap_err().kind(), ErrorKind::Input);
    }
}

#[test]
fn a_budget_that_ends_in_the_warm_up_is_refused() {
    let runs = Runs::new();
    let error =
        finish(runs.tiny("a", "stage0_sparse", &["budget={updates=0,games=1}", "replay.warmup_transitions=100"]))
            .unwrap_err();
    assert!(error.kind() == ErrorKind::Input && error.to_string().contains("replay.warmup_transitions"), "{error}");
}

#[test]
fn a_collapse_in_a_new_stage_does_not_take_the_title() {
    for evaluation in ["['random']", "['threatening:1.0']"] {
        let runs = Runs::new();
        let ruin = format!(
            "stages.stage1_shaped={{learner.learning_rate=1,budget.updates=20,evaluation.opponents={evaluation}}}"
        );
        let sound = [
            "game=gomoku:6x6:4",
            "budget.updates=200",
            "evaluation={games=200,every_updates=1000}",
            "learner.batch_size=32",
        ];
        let summary = runs.train("a", "stage1_shaped", &[&sound[..], &[&ruin]].concat()).0;
        assert_eq!(weights_of(&summary.agent), weights_of(&runs.path("a/stages/stage0_sparse.ckpt")), "{evaluation}");
    }
}

#[test]
fn metrics_begin_at_update_0_and_count_steps_and_episodes() {
    let runs = Runs::new();
    runs.train("a", "stage0_sparse", &["budget.updates=60"]);
    let records = crate::runs::read_records(&runs.path("a/metrics.jsonl")).unwrap();
    assert!(matches!((&records[1].event, records[1].updates), (crate::Event::Evaluation { .. }, 0)));
    assert!(records.is_sorted_by_key(|record| (record.steps, record.cpu_seconds)));
    // Each transition is one ply, and the warm-up makes no update.
    assert!(records.last().unwrap().steps >= Some(20 + 3 * 60 - 1));
    let lengths: Vec<f64> = runs.metrics("a").iter().filter_map(|line| line["episode_length"].as_f64()).collect();
    assert!(!lengths.is_empty() && lengths.iter().all(|length| (7.0..=25.0).contains(length)));
}

#[test]
fn a_damaged_checkpoint_falls_back_to_the_one_before() {
    let (runs, whole) = (Runs::new(), Runs::new());
    for_steps(runs.tiny("a", ALL, &[]), 50).unwrap_err();
    let latest = runs.path("a/latest.ckpt");
    fs::write(&latest, &fs::read(&latest).unwrap()[..1000]).unwrap();
    assert_eq!(runs.train("a", ALL, &[]).0.weights_sha256, whole.train("a", ALL, &[]).0.weights_sha256);
    assert_eq!(runs.metrics("a"), whole.metrics("a"));
}

#[test]
fn a_diverged_run_stops_and_keeps_its_last_good_checkpoint() {
    let runs = Runs::new();
    let wild = ["network.bounded=false", "rewards.weights.made_two_short=1e38"];
    let error = finish(runs.tiny("a", "stage1_shaped", &wild)).unwrap_err();
    assert!(error.to_string().contains("no longer finite"));
    let saved = SavedAgent::read(&runs.path("a/latest.ckpt")).unwrap();
    assert!(saved.network(&saved.game, &burn::tensor::Device::flex()).unwrap().is_finite());
}

#[test]
fn a_second_trainer_is_kept_out() {
    let runs = Runs::new();
    let _lock = crate::store::RunFolder::new(runs.path("a")).lock().unwrap();
    assert!(finish(runs.tiny("a", ALL, &[])).unwrap_err().to_string().contains("another trainer"));
}

#[test]
fn names_come_from_paths_and_keep_games_and_variants_apart() {
    let name = |path: &str| name_from_path(Path::new(path), Path::new("/here"));
    assert_eq!(name("/here/configs/stage4_threeway.toml"), "stage4_threeway");
    assert_eq!(name("/here/configs/aggression/5x5/a.toml"), "aggression-5x5-a");
    assert_eq!(name("/here/mine/a.toml"), "mine-a");
    assert_eq!(name("/there/configs/connect4/a.toml"), "connect4-a");
    assert_ne!(name("/x/a.toml"), name("/y/a.toml"));
    assert!(["..", "a/b", "", "."].iter().all(|name| run_name(Path::new("x"), Some(name)).is_err()));
}

#[test]
fn a_run_that_stops_before_its_first_challenge_has_its_latest_weights_as_its_agent() {
    let runs = Runs::new();
    let rare = ["budget.updates=1000", "evaluation.every_updates=1000"];
    for_steps(runs.tiny("a", "stage0_sparse", &rare), 40).unwrap_err();
    assert_eq!(weights_of(&runs.path("a")), weights_of(&runs.path("a/latest.ckpt")));
    assert_ne!(weights_of(&runs.path("a")), weights_of(&runs.path("a/previous.ckpt")));
}

#[test]
fn a_retuned_run_goes_on_under_other_values_but_not_on_another_network() {
    let runs = Runs::new();
    for_steps(runs.tiny("a", ALL, &[]), 30).unwrap_err();
    let error = finish(runs.tiny("a", ALL, &["network.residual.channels=4"]).retune()).unwrap_err();
    assert!(error.to_string().contains("network.residual.channels was 8"), "{error}");
    assert!(finish(runs.tiny("a", ALL, &["learner.learning_rate=0.125", "seed=7"]).retune()).unwrap().1 < 5);
    assert_eq!(runs.metrics("a").iter().rev().find_map(|line| line["learning_rate"].as_f64()), Some(0.125));
}

#[test]
fn what_is_left_of_a_run_without_its_checkpoints_is_moved_aside() {
    for lost in [
        &["best.ckpt", "latest.ckpt", "previous.ckpt"][..],
        &["best.ckpt", "latest.ckpt", "previous.ckpt", "config.toml"],
    ] {
        let runs = Runs::new();
        runs.train("a", "stage0_sparse", &[]);
        let files = |run: &str| {
            ["metrics.jsonl", "stages/stage0_sparse.ckpt"].map(|file| fs::read(runs.path(run).join(file)).unwrap())
        };
        let old = files("a");
        for file in lost {
            fs::remove_file(runs.path("a").join(file)).unwrap();
        }
        finish(runs.tiny("a", "stage0_sparse", &["seed=2"]).fresh()).unwrap();
        assert!(files("a.old-1") == old);
    }
}

#[test]
fn a_config_that_was_written_by_hand_is_never_lost() {
    let runs = Runs::new();
    let file = runs.path("a/config.toml");
    fs::create_dir(runs.path("a")).unwrap();
    fs::write(&file, "# mine").unwrap();
    assert!(finish(runs.tiny("a", "stage0_sparse", &[])).unwrap_err().to_string().contains("would replace"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "# mine");

    fs::remove_file(&file).unwrap();
    runs.train("a", "stage0_sparse", &[]);
    let annotated = format!("# mine\n{}", fs::read_to_string(&file).unwrap());
    fs::write(&file, &annotated).unwrap();
    runs.train("a", "stage0_sparse", &[]);
    assert_eq!(fs::read_to_string(&file).unwrap(), annotated);
    runs.train("a", "stage0_sparse", &["budget.updates=13"]);
    runs.train("a", "stage0_sparse", &["budget.updates=14"]);
    assert_eq!(fs::read_to_string(runs.path("a/config-2.toml")).unwrap(), annotated);
    assert!(!runs.path("a/config-3.toml").exists());
}

#[test]
fn metrics_of_another_program_are_moved_aside() {
    let runs = Runs::new();
    fs::create_dir(runs.path("a")).unwrap();
    fs::write(runs.path("a/metrics.jsonl"), "{}").unwrap();
    runs.train("a", "stage0_sparse", &[]);
    assert_eq!(fs::read_to_string(runs.path("a.old-1/metrics.jsonl")).unwrap(), "{}");
}
