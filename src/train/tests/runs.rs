//! Whole runs: stopping, resuming, changing and reusing them.

use std::fs;
use std::path::Path;

use serde_json::Value;
use temp_dir::TempDir;

use super::tiny;
use crate::store::SavedAgent;
use crate::train::curriculum::Summary;
use crate::train::naming::name_from_path;
use crate::train::{Config, Event, Observer, Record, Request, run};
use crate::{ErrorKind, Result, Roster};

const ALL: &str = "stage4_threeway";

/// Stops after so many steps, and notes which stages were begun.
struct Watcher {
    steps_left: usize,
    begun: Vec<String>,
}

impl Observer for Watcher {
    fn record(&mut self, record: &Record) {
        self.begun.extend(matches!(record.event, Event::StageStart).then(|| record.stage.clone()));
    }

    fn advance(&mut self, _: &Config, _: usize, _: f64) -> bool {
        self.steps_left -= 1;
        self.steps_left > 0
    }
}

struct Runs(TempDir);

impl Runs {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn request<'a>(&'a self, name: &'a str, config: &Config) -> Request<'a> {
        Request { config: config.clone(), runs: self.0.path(), name, from: None, fresh: false }
    }

    fn train(&self, name: &str, config: &Config) -> (Summary, usize) {
        finish(self.request(name, config)).unwrap()
    }

    /// The lines of `metrics.jsonl` without their clock times.
    fn metrics(&self, name: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.0.child(name).join("metrics.jsonl")).unwrap();
        let mut lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        lines.iter_mut().for_each(|line| line["seconds"] = Value::Null);
        lines
    }
}

fn for_steps(request: Request, steps_left: usize) -> Result<(Summary, usize)> {
    let mut watcher = Watcher { steps_left, begun: Vec::new() };
    run(request, &Roster::new(), &mut watcher).map(|summary| (summary, watcher.begun.len()))
}

/// The summary, and how many stages were begun.
fn finish(request: Request) -> Result<(Summary, usize)> {
    for_steps(request, usize::MAX)
}

fn assert_resumes_exactly(config: &Config, steps: usize) {
    let (whole, broken, mut stops) = (Runs::new(), Runs::new(), 0);
    let expected = whole.train("a", config).0;
    let found = loop {
        match for_steps(broken.request("a", config), steps) {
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
    let best =
        |path: &Path| SavedAgent::read(path).unwrap().network(&config.game, &Roster::new().device).unwrap().sha256();
    assert_eq!(best(&found.agent), best(&expected.agent));
}

#[test]
fn a_run_stopped_after_every_step_ends_as_an_unbroken_one() {
    assert_resumes_exactly(&tiny(ALL, &[]), 1);
}

#[test]
fn so_does_one_with_batch_norm_and_learner_transitions_in_every_game() {
    for game in crate::Game::names().map(|name| format!("game={name}")) {
        let network = "network={kind='simple',head='dense',simple={channels=[4],dense_units=8}}";
        assert_resumes_exactly(&tiny(ALL, &[&game, network, "replay.transitions=learner"]), 11);
    }
}

#[test]
fn so_does_one_with_the_full_size_simple_network() {
    let network = "network={kind='simple',planes='basic',head='dense',dueling=false}";
    assert_resumes_exactly(
        &tiny("stage1_shaped", &["game=gomoku", network, "budget.updates=3", "evaluation.games=1"]),
        6,
    );
}

#[test]
fn a_finished_run_is_not_trained_again_and_another_seed_differs() {
    let (runs, config) = (Runs::new(), tiny(ALL, &[]));
    let (first, again) = (runs.train("a", &config), runs.train("a", &config));
    assert_eq!((first.1, again.1, &again.0.weights_sha256), (5, 0, &first.0.weights_sha256));
    assert_ne!(runs.train("b", &tiny(ALL, &["seed=2"])).0.weights_sha256, first.0.weights_sha256);
    assert_eq!(
        Config::load(&runs.0.child("a/config.toml"), &[], &Roster::new()).unwrap().differences(&config),
        [""; 0]
    );
}

#[test]
fn stages_that_another_run_finished_are_skipped_with_the_same_result() {
    let (runs, apart, config) = (Runs::new(), Runs::new(), tiny(ALL, &[]));
    assert_eq!(runs.train("two", &config.through(2)).1, 3);
    let (summary, begun) = runs.train("four", &config);
    assert_eq!((begun, summary.weights_sha256), (2, apart.train("four", &config).0.weights_sha256));
    assert_eq!(runs.metrics("four"), apart.metrics("four"));
    assert_eq!(runs.train("three", &config.through(3)).1, 0);
    assert_eq!(runs.train("repeat", &config).1, 1);
}

#[test]
fn a_change_is_refused_and_then_retrains_only_from_its_stage_on() {
    let (runs, changed) = (Runs::new(), tiny(ALL, &["stages.stage3_mixed.learner.gamma=0.5"]));
    runs.train("a", &tiny(ALL, &[]));
    let old = fs::read(runs.0.child("a/latest.ckpt")).unwrap();
    let error = finish(runs.request("a", &changed)).unwrap_err().to_string();
    assert!(
        ["stages.stage3_mixed.learner.gamma was 0.99 and is now 0.5", "--name", "--fresh"]
            .iter()
            .all(|part| error.contains(part)),
        "{error}"
    );
    assert_eq!(finish(Request { fresh: true, ..runs.request("a", &changed) }).unwrap().1, 2);
    assert_eq!(fs::read(runs.0.child("a.old-1/latest.ckpt")).unwrap(), old);
    assert_eq!(finish(Request { fresh: true, ..runs.request("a", &changed) }).unwrap().1, 5);
    assert_eq!(runs.train("b", &tiny(ALL, &["stages.stage4_threeway.play.epsilon=0.5"])).1, 1);
}

#[test]
fn a_raised_budget_continues_with_the_schedules_at_their_ends() {
    let runs = Runs::new();
    runs.train("a", &tiny(ALL, &[]));
    let (summary, begun) = runs.train("a", &tiny(ALL, &["stages.stage4_threeway.budget.updates=30"]));
    assert_eq!((summary.updates, begun), (4 * 12 + 30, 0));
    let metrics = runs.metrics("a");
    let later = metrics
        .iter()
        .skip_while(|line| line["event"] != "budget_raised")
        .filter_map(|line| line["learning_rate"].as_f64());
    assert_eq!(later.collect::<Vec<_>>(), [3e-5; 4]);
    for refused in ["stages.stage4_threeway.budget.updates=29", "budget.updates=30"] {
        assert_eq!(finish(runs.request("a", &tiny(ALL, &[refused]))).unwrap_err().kind(), ErrorKind::Input);
    }
}

#[test]
fn from_fine_tunes_a_checkpoint_with_the_last_stage_alone() {
    let runs = Runs::new();
    let source = runs.train("a", &tiny("stage0_sparse", &["network.residual.channels=5"])).0;
    let (from, frozen) = (source.agent.join("latest.ckpt"), tiny(ALL, &["learner.learning_rate=0"]));
    let (summary, begun) = finish(Request { from: Some(&from), ..runs.request("b", &frozen) }).unwrap();
    assert_eq!((begun, summary.updates, summary.weights_sha256), (1, 12, source.weights_sha256));
    assert!(finish(runs.request("b", &frozen)).unwrap_err().to_string().contains("--from was"));
    let error = finish(Request { from: Some(&from), ..runs.request("c", &tiny(ALL, &["game=connect4"])) }).unwrap_err();
    assert!(error.to_string().contains("trained for gomoku:5x5:4, not connect4"));
}

#[test]
fn a_damaged_checkpoint_falls_back_to_the_one_before() {
    let (runs, whole, config) = (Runs::new(), Runs::new(), tiny(ALL, &[]));
    for_steps(runs.request("a", &config), 50).unwrap_err();
    let latest = runs.0.child("a/latest.ckpt");
    fs::write(&latest, &fs::read(&latest).unwrap()[..1000]).unwrap();
    assert_eq!(runs.train("a", &config).0.weights_sha256, whole.train("a", &config).0.weights_sha256);
    assert_eq!(runs.metrics("a"), whole.metrics("a"));
}

#[test]
fn a_diverged_run_stops_and_keeps_its_last_good_checkpoint() {
    let (runs, config) = (Runs::new(), tiny("stage1_shaped", &["rewards.weights.made_two_short=1e38"]));
    assert!(finish(runs.request("a", &config)).unwrap_err().to_string().contains("no longer finite"));
    assert!(
        SavedAgent::read(&runs.0.child("a/latest.ckpt"))
            .unwrap()
            .network(&config.game, &Roster::new().device)
            .unwrap()
            .is_finite()
    );
}

#[test]
fn a_second_trainer_is_kept_out() {
    let runs = Runs::new();
    let _lock = crate::store::RunFolder::new(runs.0.child("a")).lock().unwrap();
    assert!(finish(runs.request("a", &tiny(ALL, &[]))).unwrap_err().to_string().contains("another trainer"));
}

#[test]
fn names_come_from_paths_and_keep_games_and_variants_apart() {
    let name = |path: &str| name_from_path(Path::new(path), Path::new("/here"));
    assert_eq!(name("/here/configs/stage4_threeway.toml"), "stage4_threeway");
    assert_eq!(name("/here/configs/aggression/5x5/a.toml"), "aggression-5x5-a");
    assert_eq!(name("/here/mine/a.toml"), "mine-a");
    assert_eq!(name("/there/configs/connect4/a.toml"), "connect4-a");
    assert_ne!(name("/x/a.toml"), name("/y/a.toml"));
    assert!(["..", "a/b", "", "."].iter().all(|name| crate::train::run_name(Path::new("x"), Some(name)).is_err()));
}
