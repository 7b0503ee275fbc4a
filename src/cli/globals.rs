//! The flags that may stand before or after any command.

use std::path::PathBuf;
use std::time::Duration;

use super::{Command, count, parse_seed, solving};
use crate::{DeviceName, Error, Result, Roster};

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The folder that holds the runs
    #[arg(long, global = true, value_name = "DIR", default_value = "runs")]
    pub runs: PathBuf,
    /// Seeds every random choice [default: the config's seed for `run`, the clock for `play` and `serve`, otherwise 0]
    #[arg(long, global = true, value_name = "N", value_parser = parse_seed)]
    pub seed: Option<u64>,
    /// [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = count(1..=1024))]
    pub threads: Option<usize>,
    /// Where networks run: cpu, gpu, gpu:N for one of several, or ndarray [default: cpu]
    #[arg(long, global = true)]
    pub device: Option<DeviceName>,
    /// The time that an `engine:` is told it has for a move [default: 1]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = solving::parse_duration)]
    engine_time: Option<Duration>,
    /// Send an `engine:` this INFO line too, as in max_node=10000; may be repeated
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    engine_info: Vec<String>,
    /// The heading of the column with the moves, in a table of positions [default: moves]
    #[arg(long, global = true, value_name = "NAME")]
    pub column: Option<String>,
    /// Print results as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Globals {
    /// Fails on a flag that the command has no use for. Clap refuses a command's other flags, but its rules do not
    /// see a global one that stands before the command.
    pub fn require_effect(&self, command: &Command) -> Result<()> {
        let refuse = |flag: &str, cause: &str| Err(Error::input(format!("{flag} has no effect {cause}")));
        if self.seed.is_some()
            && let Some(cause) = command.why_no_seed()
        {
            return refuse("--seed", cause);
        }
        if self.device.is_some() && !command.runs_networks() {
            return refuse("--device", "on this command, which runs no network");
        }
        if self.column.is_some() && !command.reads_records() {
            return refuse("--column", "without a file of positions");
        }
        if self.json && !command.prints_results() {
            return refuse("--json", "on this command");
        }
        if !command.agents().into_iter().any(|name| Roster::is_engine(name)) {
            if self.engine_time.is_some() {
                return refuse("--engine-time", "without an engine:");
            }
            if !self.engine_info.is_empty() {
                return refuse("--engine-info", "without an engine:");
            }
        }
        Ok(())
    }

    /// The roster, with what its engines are to be told.
    pub fn with_engine_flags(&self, mut roster: Roster) -> Result<Roster> {
        if let Some(time) = self.engine_time {
            roster = roster.with_engine_time(time);
        }
        for info in &self.engine_info {
            let (key, value) = info.trim().split_once(['=', ' ']).unwrap_or((info, ""));
            let value = value.trim_start().trim_start_matches('=');
            roster = roster.with_engine_info(key, value).map_err(|error| error.at("--engine-info KEY=VALUE"))?;
        }
        Ok(roster)
    }
}

impl Command {
    fn why_no_seed(&self) -> Option<&'static str> {
        match self {
            Self::Sweep(_) => Some("on a sweep, whose file lists its seeds"),
            Self::Heatmap(arguments) if arguments.values => Some("with --values"),
            Self::Heatmap(_) | Self::Analyze(_) if self.agents().is_empty() => Some("without --agent"),
            Self::Init(_)
            | Self::Runs
            | Self::Solve(_)
            | Self::Export(_)
            | Self::Import(_)
            | Self::Review(_)
            | Self::Completions { .. } => Some("on this command"),
            _ => None,
        }
    }

    fn runs_networks(&self) -> bool {
        !matches!(self, Self::Init(_) | Self::Runs | Self::Solve(_) | Self::Completions { .. })
    }

    fn reads_records(&self) -> bool {
        match self {
            Self::Eval(arguments) => arguments.file.positions.is_some() || arguments.series.openings.is_some(),
            Self::Tournament(arguments) => arguments.series.openings.is_some(),
            Self::Analyze(arguments) => arguments.positions.file.positions.is_some(),
            Self::Solve(arguments) => arguments.positions.file.positions.is_some(),
            Self::Review(_) => true,
            _ => false,
        }
    }

    fn prints_results(&self) -> bool {
        match self {
            Self::Play(_) | Self::Completions { .. } => false,
            Self::Brain(arguments) => arguments.install.is_some(),
            _ => true,
        }
    }

    /// The agents that its arguments name.
    pub fn agents(&self) -> Vec<&String> {
        match self {
            Self::Eval(arguments) => arguments.agents.iter().chain(&arguments.opponents).collect(),
            Self::Heatmap(arguments) => arguments.agent.iter().chain(&arguments.opponent).collect(),
            Self::Tournament(arguments) => arguments.agents.iter().collect(),
            Self::Balance(arguments) => arguments.agents.iter().collect(),
            Self::Report(arguments) => arguments.opponents.iter().collect(),
            Self::Play(arguments) => arguments.agent.iter().collect(),
            Self::Analyze(arguments) => arguments.agent.iter().collect(),
            Self::Review(arguments) => arguments.agent.iter().collect(),
            Self::Brain(arguments) => arguments.agent.iter().collect(),
            _ => Vec::new(),
        }
    }
}
