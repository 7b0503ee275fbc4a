//! The limits and progress of the commands that solve exactly.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar};

use super::output;
use crate::games::ExactSolver;
use crate::search::{Unsolved, Watch};
use crate::{Error, Game, Result};

const MAX_MEMORY_BYTES: usize = 1 << 40;
/// What the rest of the process is left of `--memory`.
const RESERVED_BYTES: usize = 64 << 20;
const BETWEEN_LOG_LINES: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[command(next_help_heading = "Exact solving")]
pub struct SolverArguments {
    /// The most memory to use, in MB or with a unit such as 2GB
    #[arg(long, value_name = "SIZE", default_value = "512", value_parser = parse_memory)]
    memory: usize,
    /// Give a position up as unsolved after this many seconds, or with a unit such as 5m
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration)]
    time_limit: Option<Duration>,
    /// Do not use the Connect4 opening book
    #[arg(long)]
    no_book: bool,
}

impl SolverArguments {
    /// For the rules of commands that solve only with some flags.
    pub const IDS: [&str; 3] = ["memory", "time_limit", "no_book"];

    pub fn table_bytes(&self) -> usize {
        self.memory.saturating_sub(RESERVED_BYTES).max(self.memory / 8)
    }
}

pub fn parse_memory(text: &str) -> Result<usize> {
    let bytes = parse_size::Config::new().with_binary().with_default_factor(1 << 20).parse_size(text.trim());
    let bytes = bytes.ok().map(|bytes| bytes as usize).filter(|bytes| (1 << 20..=MAX_MEMORY_BYTES).contains(bytes));
    bytes.ok_or_else(|| Error::input("write a size from 1MB to 1024GB"))
}

/// A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let text = text.trim().to_lowercase().replace('_', "");
    let duration = match text.strip_suffix('s').unwrap_or(&text).trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&format!("0{text}")).ok(),
    };
    duration.filter(|time| !time.is_zero()).ok_or_else(|| Error::input("write a time above 0, such as 30 or 5m"))
}

/// A solver that keeps to the limits and shows that it is alive. Threads may share it.
pub struct Supervisor {
    solver: ExactSolver,
    time_limit: Option<Duration>,
    spinner: ProgressBar,
    last_shown: Mutex<Instant>,
}

pub struct Attempt<T> {
    /// `None` if the time ran out.
    pub answer: Option<T>,
    pub states: u64,
    pub seconds: f64,
}

impl Supervisor {
    pub fn new(game: &Game, arguments: &SolverArguments) -> Result<Self> {
        Ok(Self {
            solver: ExactSolver::new(game, arguments.table_bytes(), !arguments.no_book)?,
            time_limit: arguments.time_limit,
            spinner: output::progress_bar(0, "{msg}"),
            last_shown: Mutex::new(Instant::now()),
        })
    }

    pub fn attempt<T>(&self, question: impl FnOnce(&ExactSolver, &mut Watch) -> Result<T, Unsolved>) -> Attempt<T> {
        let started = Instant::now();
        let go_on = |states| {
            self.show(states, started.elapsed());
            self.time_limit.is_none_or(|limit| started.elapsed() < limit)
        };
        let mut watch = Watch::new(&go_on);
        let answer = question(&self.solver, &mut watch).ok();
        Attempt { answer, states: watch.states, seconds: started.elapsed().as_secs_f64() }
    }

    fn show(&self, states: u64, elapsed: Duration) {
        let pause = if self.spinner.is_hidden() { BETWEEN_LOG_LINES } else { Duration::from_millis(200) };
        if elapsed >= Duration::from_secs(1)
            && let Ok(mut last_shown) = self.last_shown.try_lock()
            && last_shown.elapsed() >= pause
        {
            *last_shown = Instant::now();
            let message = format!("solving: {} states in {:.1} s", HumanCount(states), elapsed.as_secs_f64());
            if self.spinner.is_hidden() { tracing::info!("{message}") } else { self.spinner.set_message(message) }
        }
    }
}

pub fn out_of_time(count: usize) -> Error {
    Error::failure(format!("unsolved: --time-limit ran out on {count} position{}", if count == 1 { "" } else { "s" }))
}
