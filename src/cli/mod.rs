//! The `trainer` command line. All printing happens here.

mod analyze;
mod balance;
mod bench;
mod brain;
mod config;
mod context;
mod eval;
mod export;
mod forfeits;
mod globals;
mod heatmap;
mod import;
mod init;
mod mistakes;
mod output;
mod play;
mod positions;
mod progress;
mod report;
mod review;
mod run;
mod runs;
mod seeds;
mod series;
mod serve;
mod signals;
mod solve;
mod solving;
mod sweep;
mod terminal_board;
mod tournament;

use std::path::{Path, PathBuf};
use std::{ffi::OsString, ops::RangeInclusive, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};

use crate::{AgentLoader, Error, ErrorKind, Player, Result, Roster, TrialResult};
use context::Context;
use globals::Globals;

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

/// Trains and evaluates agents for Gomoku, Connect4, Aggression and games of your own
#[derive(Parser)]
#[command(name = "trainer", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Subcommand)]
enum Command {
    /// Write the shipped configs into the current folder
    Init(init::Arguments),
    /// Train an agent through a config's stages, or resume its run
    Run(run::Arguments),
    /// Train a config under several settings and seeds
    Sweep(sweep::Arguments),
    /// Print every resolved value of a config, and where it came from
    Config(config::Arguments),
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
    /// Draw runs' curves, or compare the variants of a sweep
    Report(report::Arguments),
    /// Show positions, their legal moves and what an agent makes of them
    Analyze(analyze::Arguments),
    /// Show what each move of a game lost, and where the game turned
    Review(review::Arguments),
    /// Find who wins a position under perfect play
    Solve(solve::Arguments),
    /// Score and draw every first move
    Heatmap(heatmap::Arguments),
    /// Measure how fair a game is: the first player's score, draws, length and winning openings
    Balance(balance::Arguments),
    /// Be a Gomoku engine that speaks the Gomocup protocol
    Brain(brain::Arguments),
    /// Write a network as safetensors and ONNX
    Export(export::Arguments),
    /// Make an agent of a safetensors file: the inverse of export
    Import(import::Arguments),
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
    move |text| crate::text::parse_count(text, range.clone())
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
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if let (Some(program), Ok(path)) = (arguments.first_mut(), std::env::current_exe()) {
        *program = path.into();
    }
    ExitCode::from(run(arguments, roster))
}

/// Like [`main`], on the given arguments, of which the first is the program's path. Gives the exit status.
pub fn run(arguments: Vec<OsString>, roster: Roster) -> u8 {
    let program = arguments.first().map(PathBuf::from).unwrap_or_default();
    let Cli { command, globals } = match brain::completed(arguments) {
        Ok(arguments) => Cli::parse_from(arguments),
        Err(error) => return complain(&error),
    };
    output::start_logging();
    signals::listen();
    exit_status(Error::catch(|| execute(program, command, globals, roster)))
}

/// Prints the results of a sweep that was trained elsewhere, as `trainer sweep` does. Gives the exit status.
pub fn print_sweep(folder: &Path, results: &[TrialResult], json: bool) -> u8 {
    exit_status(sweep::report(folder, results, json, "trainer"))
}

fn exit_status(result: Result<()>) -> u8 {
    result.map_or_else(|error| complain(&error), |()| 0)
}

fn complain(error: &Error) -> u8 {
    let (label, status) = match error.kind() {
        ErrorKind::Input => ("error", 2),
        ErrorKind::Failure | ErrorKind::Forfeit => ("error", 1),
        ErrorKind::Interrupted => ("interrupted", 130),
    };
    output::note(&format!("{label}: {error}"));
    status
}

fn execute(program: PathBuf, command: Command, globals: Globals, roster: Roster) -> Result<()> {
    globals.require_effect(&command)?;
    let device_name = globals.device.unwrap_or_default();
    let device = device_name.open()?;
    let agents = AgentLoader::new(globals.with_engine_flags(roster)?).with_runs(&globals.runs).on(device.clone());
    for name in command.agents() {
        agents.require_unambiguous(name)?;
    }
    let context = Context {
        program,
        runs: globals.runs,
        seed: globals.seed,
        threads: globals.threads,
        device_name,
        device,
        json: globals.json,
        column: globals.column,
        agents,
    };
    // Working inside the pool makes this thread one of the workers, instead of one more that waits for them.
    crate::threads::pool(globals.threads)?.install(|| match command {
        Command::Init(arguments) => init::run(&arguments, &context),
        Command::Export(arguments) => export::run(&arguments, &context),
        Command::Completions { shell } => print_completions(shell),
        Command::Import(arguments) => import::run(&arguments, &context),
        Command::Config(arguments) => config::run(&arguments, &context),
        Command::Review(arguments) => review::run(&arguments, &context),
        Command::Sweep(arguments) => sweep::run(&arguments, &context),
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
        Command::Balance(arguments) => balance::run(&arguments, &context),
        Command::Bench(arguments) => bench::run(&arguments, &context),
    })
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // The library panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "trainer", &mut script);
    output::prompt(&String::from_utf8_lossy(&script))
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;

    // Only a debug build makes clap's checks, and then a failed one stops the command.
    #[test]
    fn every_command_passes_the_parsers_checks() {
        Cli::command().debug_assert();
    }
}
