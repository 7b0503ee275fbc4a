//! The `trainer` command line. All printing happens here.

mod analyze;
mod bench;
mod brain;
mod context;
mod eval;
mod export;
mod forfeits;
mod heatmap;
mod init;
mod mistakes;
mod output;
mod play;
mod positions;
mod progress;
mod report;
mod run;
mod runs;
mod seeds;
mod serve;
mod signals;
mod solve;
mod solving;
mod terminal_board;
mod tournament;

use std::{ops::RangeInclusive, path::PathBuf, process::ExitCode, time::Duration};

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::nn::DeviceName;
use crate::{Error, ErrorKind, Player, Result, Roster};
use context::Context;

/// The protocol's milliseconds have 31 bits.
const MAX_ENGINE_TIME: Duration = Duration::from_millis(i32::MAX as u64);

const EXAMPLES: &str = "\
Examples:
  trainer init
  trainer run configs/stage4_threeway.toml
  trainer eval --opponent threatening:0.5
  trainer play
  trainer serve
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
    /// Seeds every random choice [default: the config's seed for `run`, the clock for `play` and `serve`, otherwise 0]
    #[arg(long, global = true, value_name = "N", value_parser = parse_seed)]
    seed: Option<u64>,
    /// [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = count(1..=1024))]
    threads: Option<usize>,
    /// Where networks run
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t)]
    device: DeviceName,
    /// The time that an `engine:` is told it has for a move [default: 1]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = solving::parse_duration)]
    engine_time: Option<Duration>,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write the shipped configs into the current folder
    Init(init::Arguments),
    /// Train an agent through a config's stages, or resume its run
    Run(run::Arguments),
    /// Play an agent against opponents, or count its mistakes on scored positions
    Eval(eval::Arguments),
    /// Play a round robin, and rate the agents
    Tournament(tournament::Arguments),
    /// Play against an agent in the terminal
    Play(play::Arguments),
    /// Play, watch training and see openings in a browser
    Serve(serve::Arguments),
    /// List the runs, with their state and best result
    Runs,
    /// Write runs' curves as a picture and their metrics as CSV
    Report(report::Arguments),
    /// Show positions, their legal moves and what an agent makes of them
    Analyze(analyze::Arguments),
    /// Find who wins a position under perfect play
    Solve(solve::Arguments),
    /// Score and draw every first move
    Heatmap(heatmap::Arguments),
    /// Be a Gomoku engine that speaks the Gomocup protocol
    Brain(brain::Arguments),
    /// Write a network as safetensors and ONNX
    Export(export::Arguments),
    /// Time the network update and the environments
    Bench(bench::Arguments),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(trainer completions bash)")]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Seat {
    First,
    Second,
}

impl Seat {
    fn player(self) -> Player {
        Player::BOTH[self as usize]
    }
}

fn count(range: RangeInclusive<usize>) -> impl Fn(&str) -> Result<usize> + Clone + Send + Sync {
    move |text| crate::numbers::parse_count(text, range.clone())
}

/// A config stores its seed as a signed number.
fn parse_seed(text: &str) -> Result<u64> {
    let seed = text.trim().replace('_', "").parse::<i64>().ok().and_then(|seed| u64::try_from(seed).ok());
    seed.ok_or_else(|| Error::input(format!("it must be a whole number from 0 to {}", i64::MAX)))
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
    signals::listen();
    let Err(error) = execute(command, globals, roster) else { return ExitCode::SUCCESS };
    let (label, status) = match error.kind() {
        ErrorKind::Input => ("error", 2),
        ErrorKind::Failure | ErrorKind::Forfeit => ("error", 1),
        ErrorKind::Interrupted => ("interrupted", 130),
    };
    output::note(&format!("{label}: {error}"));
    ExitCode::from(status)
}

fn execute(command: Command, globals: Globals, mut roster: Roster) -> Result<()> {
    roster.device = globals.device.open()?;
    roster.engine_time = globals.engine_time.map(|time| time.min(MAX_ENGINE_TIME)).or(roster.engine_time);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(globals.threads.unwrap_or(0)).stack_size(16 << 20);
    let context = Context { runs: globals.runs, seed: globals.seed, json: globals.json, roster };
    // Working inside the pool makes this thread one of the workers, instead of one more that waits for them.
    threads.build().map_err(Error::failure)?.install(|| match command {
        Command::Init(arguments) => init::run(&arguments, &context),
        Command::Export(arguments) => export::run(&arguments, &context),
        Command::Completions { shell } => print_completions(shell),
        Command::Run(arguments) => run::run(&arguments, &context),
        Command::Eval(arguments) => eval::run(&arguments, &context),
        Command::Tournament(arguments) => tournament::run(&arguments, &context),
        Command::Brain(arguments) => brain::run(&arguments, &context),
        Command::Play(arguments) => play::run(&arguments, &context),
        Command::Serve(arguments) => serve::run(&arguments, &context),
        Command::Runs => runs::run(&context),
        Command::Report(arguments) => report::run(&arguments, &context),
        Command::Analyze(arguments) => analyze::run(&arguments, &context),
        Command::Solve(arguments) => solve::run(&arguments, &context),
        Command::Heatmap(arguments) => heatmap::run(&arguments, &context),
        Command::Bench(arguments) => bench::run(&arguments, &context),
    })
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // The library panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "trainer", &mut script);
    output::prompt(&String::from_utf8_lossy(&script))
}
