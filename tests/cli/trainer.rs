//! Runs the `trainer` command with a folder of its own.

use std::io::Write;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use temp_dir::TempDir;

pub const QUICK: &str = "run configs/smoke.toml --set game=gomoku:6x6:4 --set budget.updates=40 --set evaluation.games=4 \
                     --set output.checkpoint_every_seconds=0.01 --set output.metrics_every_updates=3";

pub struct Trainer(pub TempDir);

impl Trainer {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// `@` in the arguments stands for the folder of the runs.
    pub fn command(&self, arguments: &str) -> Command {
        let folder = self.0.path().to_str().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_trainer"));
        command
            .args(["--runs", folder, "--threads", "2"])
            .args(arguments.split_whitespace().map(|word| word.replace('@', folder)));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    /// What a command that succeeds prints, given this input.
    pub fn converse(&self, arguments: &str, input: &str) -> String {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn output(&self, arguments: &str) -> Output {
        self.start(arguments).wait_with_output().unwrap()
    }

    /// What a command says on standard error.
    pub fn notes(&self, arguments: &str) -> String {
        String::from_utf8(self.output(arguments).stderr).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        std::fs::write(self.0.child(file), text).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.0.child(file)).unwrap()
    }

    pub fn lines(&self, arguments: &str) -> Vec<Value> {
        let output = self.output(&format!("--json {arguments}"));
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        parse_lines(&output.stdout)
    }

    pub fn json(&self, arguments: &str) -> Value {
        let [line] = <[Value; 1]>::try_from(self.lines(arguments)).unwrap();
        line
    }

    pub fn metrics(&self) -> Vec<Value> {
        let mut lines = parse_lines(&std::fs::read(self.0.child("smoke/metrics.jsonl")).unwrap());
        lines.iter_mut().for_each(|line| (line["seconds"], line["cpu_seconds"]) = (Value::Null, Value::Null));
        lines
    }

    pub fn wait_for(&self, file: &str, child: &mut Child) {
        while !self.0.child(file).exists() {
            assert!(child.try_wait().unwrap().is_none() || self.0.child(file).exists());
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

pub fn parse_lines(bytes: &[u8]) -> Vec<Value> {
    str::from_utf8(bytes).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
