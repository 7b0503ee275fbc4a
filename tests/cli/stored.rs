//! The runs that earlier releases stored. Each must open, give the same values, and resume from its folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::trainer::{Trainer, parse_lines};

const STORED_RUNS: &str = "tests/stored_runs";

/// What the release that stored a run made of it.
#[derive(Deserialize)]
struct Expected {
    /// At the run's end.
    updates: u64,
    /// Of a finished run.
    weights_sha256: Option<String>,
    /// The best agent's values after these moves.
    moves: String,
    values: BTreeMap<String, f64>,
}

fn expected() -> BTreeMap<String, Expected> {
    serde_json::from_slice(&fs::read(Path::new(STORED_RUNS).join("expected.json")).unwrap()).unwrap()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// A folder with copies of the stored runs in `runs`, which is where one of them looks for its opponent.
fn with_stored_runs() -> Trainer {
    let trainer = Trainer::new();
    for file in files_below(Path::new(STORED_RUNS)) {
        let copy = trainer.0.child("runs").join(file.strip_prefix(STORED_RUNS).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
    trainer
}

/// Runs a command within the trainer's folder.
fn ask(trainer: &Trainer, arguments: &str) -> Vec<Value> {
    let output = trainer.command(&format!("--json {arguments}")).current_dir(trainer.0.path()).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    parse_lines(&output.stdout)
}

#[test]
fn every_stored_run_is_listed_and_gives_the_same_values() {
    let trainer = with_stored_runs();
    let listed = ask(&trainer, "runs --runs runs");
    assert_eq!(listed.len(), expected().len());
    for (name, expected) in expected() {
        let run = listed.iter().find(|run| run["name"] == name).unwrap();
        assert_eq!(run["state"], name.rsplit('-').next().unwrap());

        let analysis = &ask(&trainer, &format!("analyze --agent runs/{name} {}", expected.moves))[0];
        assert_eq!(analysis["values"].as_object().unwrap().len(), expected.values.len());
        for (action, value) in expected.values {
            assert!((analysis["values"][&action].as_f64().unwrap() - value).abs() < 1e-4, "{name}: {action}");
        }
        for file in files_below(&trainer.0.child("runs").join(&name)) {
            if file.extension().is_some_and(|extension| extension == "ckpt") {
                assert!(ask(&trainer, &format!("analyze --agent {}", file.display()))[0]["move"].is_string());
            }
        }
    }
}

#[test]
fn every_stored_run_resumes_from_its_folder() {
    let trainer = with_stored_runs();
    for (name, expected) in expected() {
        let metrics = format!("runs/{name}/metrics.jsonl");
        let before = trainer.read(&metrics);
        let summary = &ask(&trainer, &format!("run runs/{name}"))[0];
        assert_eq!(summary["updates"], expected.updates, "{name}");

        let after = trainer.read(&metrics);
        let added = parse_lines(after.strip_prefix(&before).expect("the old metrics are kept").as_bytes());
        match expected.weights_sha256 {
            Some(hash) => assert!(summary["weights_sha256"] == hash && added.is_empty(), "{name}"),
            None => {
                let stopped_at = parse_lines(before.as_bytes()).pop().unwrap();
                assert_eq!(added[0]["stage"], stopped_at["stage"], "{name}");
                assert!(added[0]["updates"].as_u64() > stopped_at["updates"].as_u64(), "{name}");
            }
        }
    }
}

#[test]
fn a_stored_config_trains_on_under_a_raised_budget_and_begins_a_new_run() {
    let trainer = with_stored_runs();
    let config = "run runs/simple-finished/config.toml";
    let raised = format!("{config} --runs runs --name simple-finished --set stages.stage3_mixed.budget.updates=25");
    assert_eq!(ask(&trainer, &raised)[0]["updates"], 3 * 10 + 25);
    assert_eq!(ask(&trainer, &format!("{config} --name again --set budget.updates=2"))[0]["updates"], 4 * 2);
}

#[test]
fn a_config_that_has_changed_since_a_run_began_points_to_its_folder() {
    let trainer = with_stored_runs();
    let message = trainer.notes("run configs/stage4_threeway.toml --runs @/runs --name gomoku-stopped");
    assert!(message.contains("other settings") && message.contains("resumes it as it was"), "{message}");
}
