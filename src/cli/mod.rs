//! The `trainer` command line. All printing happens here.

mod analyze;
mod bench;
mod context;
mod eval;
mod heatmap;
mod mistakes;
mod output;
mod picture;
mod positions;
mod progress;
mod run;
mod solve;
mod solving;

use std::{ops::RangeInclusive, path::PathBuf, process::ExitCode};

use clap::{Args, Parser, Subcommand};

use crate::nn::DeviceName;
use crate::{Error, ErrorKind, Result, Roster};
use context::Context;

const EXAMPLES: &str = "\
Examples:
  trainer run configs/stage4_threeway.toml
  trainer eval --opponent threatening:0.5
  trainer analyze --agent runs/stage4_threeway e5 d4
  trainer solve --game connect4 4453

Exit status: 0 done, 2 bad input, 1 any other failure, 130 interrupted.";

/// Trains and evaluates agents for Gomoku, Connect4 and Aggression
#[derive(Parser)]
#[command(name = "trainer", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Globals {
    /// The folder that holds the runs
    #[arg(long, global = true, value_name = "DIR", default_value = "runs")]
    runs: PathBuf,
    /// Seeds every random choice [default: the config's seed for `run`, otherwise 0]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    seed: Option<u64>,
    /// [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = count(1..=1024))]
    threads: Option<usize>,
    /// Where networks run
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t)]
    device: DeviceName,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Train an agent through a config's stages, or resume its run
    Run(run::Arguments),
    /// Play an agent against opponents, or count its mistakes on scored positions
    Eval(eval::Arguments),
    /// Show positions, their legal moves and what an agent makes of them
    Analyze(analyze::Arguments),
    /// Find who wins a position under perfect play
    Solve(solve::Arguments),
    /// Score and draw every first move
    Heatmap(heatmap::Arguments),
    /// Time the network update and the environments
    Bench(bench::Arguments),
}

fn count(range: RangeInclusive<usize>) -> impl Fn(&str) -> Result<usize> + Clone + Send + Sync {
    move |text| crate::numbers::parse_count(text, range.clone())
}

/// Runs the `trainer` command on this process's arguments, with the agents of `roster`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     let roster = boardgym::Roster::new(); // and register your own agents
///     boardgym::cli::main(roster)
/// }
/// ```
pub fn main(roster: Roster) -> ExitCode {
    let Cli { command, globals } = Cli::parse();
    output::start_logging();
    let Err(error) = execute(command, globals, roster) else { return ExitCode::SUCCESS };
    let (label, status) = match error.kind() {
        ErrorKind::Input => ("error", 2),
        ErrorKind::Failure => ("error", 1),
        ErrorKind::Interrupted => ("interrupted", 130),
    };
    output::note(&format!("{label}: {error}"));
    ExitCode::from(status)
}

fn execute(command: Command, globals: Globals, mut roster: Roster) -> Result<()> {
    roster.device = globals.device.open()?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(globals.threads.unwrap_or(0)).stack_size(16 << 20);
    let context = Context { runs: globals.runs, seed: globals.seed, json: globals.json, roster };
    // Working inside the pool makes this thread one of the workers, instead of one more that waits for them.
    threads.build().map_err(Error::failure)?.install(|| match command {
        Command::Run(arguments) => run::run(arguments, &context),
        Command::Eval(arguments) => eval::run(&arguments, &context),
        Command::Analyze(arguments) => analyze::run(&arguments, &context),
        Command::Solve(arguments) => solve::run(&arguments, &context),
        Command::Heatmap(arguments) => heatmap::run(&arguments, &context),
        Command::Bench(arguments) => bench::run(&arguments, &context),
    })
}
