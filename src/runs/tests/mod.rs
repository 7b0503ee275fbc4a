mod inputs;
mod resuming;
mod robustness;
mod starting;
mod stored;
mod sweeps;

use std::fs;
use std::path::{Path, PathBuf};

use burn::tensor::Device;
use serde_json::Value;
use temp_dir::TempDir;

use crate::config::Override;
use crate::nn::Model;
use crate::store::SavedAgent;
use crate::train::tests::tiny_overrides;
use crate::{Event, Observer, Record, Result, Standing, Summary, Training};

const ALL: &str = "stage4_threeway";
const STORED_RUNS: &str = "tests/stored_runs";

/// Stops after so many steps, and counts the stages that were begun.
struct Watcher {
    steps_left: usize,
    begun: usize,
}

impl Observer for Watcher {
    fn record(&mut self, record: &Record) {
        self.begun += usize::from(matches!(record.event, Event::StageStart));
    }

    fn advance(&mut self, _: &Standing) -> bool {
        self.steps_left -= 1;
        self.steps_left > 0
    }
}

struct Runs(TempDir);

impl Runs {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A run of a shipped stage file, made tiny.
    fn tiny(&self, name: &str, file: &str, overrides: &[&str]) -> Training {
        let mut training = Training::new(format!("configs/{file}.toml")).runs(self.0.path()).name(name).threads(1);
        let is_simple = overrides.iter().any(|text| text.contains("kind='simple'"));
        for text in tiny_overrides(file, overrides) {
            if !(is_simple && text.starts_with("network.residual")) {
                training = training.with_override(Override::parse(&text).unwrap());
            }
        }
        training
    }

    /// The summary, and how many stages were begun.
    fn train(&self, name: &str, file: &str, overrides: &[&str]) -> (Summary, usize) {
        finish(self.tiny(name, file, overrides)).unwrap()
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.child(file)
    }

    /// The lines of `metrics.jsonl` without their times.
    fn metrics(&self, name: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.path(name).join("metrics.jsonl")).unwrap();
        let mut lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        lines.iter_mut().for_each(|line| (line["seconds"], line["cpu_seconds"]) = (Value::Null, Value::Null));
        lines
    }
}

fn for_steps(training: Training, steps_left: usize) -> Result<(Summary, usize)> {
    let mut watcher = Watcher { steps_left, begun: 0 };
    training.run_with(&mut watcher).map(|summary| (summary, watcher.begun))
}

fn finish(training: Training) -> Result<(Summary, usize)> {
    for_steps(training, usize::MAX)
}

fn weights_of(path: &Path) -> String {
    let saved = SavedAgent::read(path).unwrap();
    saved.network(&saved.game, &Device::flex()).unwrap().sha256()
}
