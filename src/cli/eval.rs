//! `trainer eval`

use clap::ArgGroup;

use super::output::{self, percent, record};
use super::positions::FileArguments;
use super::series::SeriesArguments;
use super::solving::SolverArguments;
use super::{Context, Seat, forfeits, mistakes};
use crate::arena::MatchResult;
use crate::{Game, Result};

/// The opponents of a bare `trainer eval`, the weakest first.
const LADDER: [&str; 6] = ["random", "threatening:1.0", "strategic:1.0", "minimax:2", "mcts:1000", "minimax:4"];
/// Those for a user's game, whose rules may be far too slow for deep searches.
const SHORT_LADDER: [&str; 2] = ["random", "minimax:1"];
const USUAL_GAMES: usize = 200;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  trainer eval\n  trainer eval --opponent threatening:0.5 --opponent mcts:1000\n  trainer eval --agent search:600:runs/connect4-stage4_threeway --opponent perfect --seat first --opening-plies 0"
)]
// It either plays matches, or counts mistakes on the positions of a file.
#[command(group = ArgGroup::new("matches")
    .args(["opponents", "seat", "games", "opening_plies", "openings", "save"])
    .multiple(true)
    .conflicts_with_all(["positions", "scored"])
    .conflicts_with_all(SolverArguments::IDS))]
#[command(group = ArgGroup::new("solver").args(SolverArguments::IDS).multiple(true).requires("positions"))]
pub struct Arguments {
    /// Such as random, threatening:0.5, mcts:1000 or a run; may be repeated [default: a ladder from random to minimax:4, or in a game of your own to minimax:1]
    #[arg(long = "opponent", value_name = "AGENT")]
    pub opponents: Vec<String>,
    /// May be repeated [default: the best agent of the newest run]
    #[arg(long = "agent", value_name = "AGENT", num_args = 1..)]
    pub agents: Vec<String>,
    /// [default: that of the file or of a trained agent, or gomoku]
    #[arg(long)]
    game: Option<Game>,
    /// Keep the agent in this seat
    #[arg(long, value_enum, ignore_case = true)]
    seat: Option<Seat>,
    #[command(flatten)]
    pub series: SeriesArguments,
    #[command(flatten)]
    pub file: FileArguments,
    #[command(flatten)]
    solver: SolverArguments,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let asked = arguments.game.as_ref();
    let names = if arguments.agents.is_empty() { vec![context.newest_run(asked)?] } else { arguments.agents.clone() };
    if let Some(records) = arguments.file.read(context.hints(asked, &names)?)? {
        return mistakes::report(&names, &records, &arguments.solver, context);
    }
    let usual = (USUAL_GAMES, arguments.seat.map(Seat::player));
    let (game, series, games) =
        arguments.series.plan((asked, names.iter().chain(&arguments.opponents)), usual, context)?;
    let mut opponent_names = arguments.opponents.clone();
    if opponent_names.is_empty() {
        let ladder = if game.is_built_in() { &LADDER[..] } else { &SHORT_LADDER };
        opponent_names = ladder.iter().map(|&name| name.to_owned()).collect();
    }
    let build =
        |names: &[String]| names.iter().map(|text| context.agents.agent(text, &game)).collect::<Result<Vec<_>>>();
    let agents = build(&names)?;
    let opponents = build(&opponent_names)?;
    let mut watcher = arguments.series.watcher(&game, names.iter().chain(&opponent_names), context)?;
    let header =
        ["opponent", "wins", "95% interval", "score", "W-D-L", "as first", "as second", "distinct", "opening plies"];
    let bar = output::progress_bar((names.len() * opponents.len() * games) as u64, "[{wide_bar}] {pos}/{len} games");
    for (name, agent) in names.iter().zip(agents) {
        let mut rows = vec![header.map(String::from).to_vec()];
        let mut forfeited = String::new();
        for (opponent_name, opponent) in opponent_names.iter().zip(&opponents) {
            let pair = [name.as_str(), opponent_name];
            let label = format!("{name} against {opponent_name}");
            let result = series.play_watched([&*agent, &**opponent], &mut |played| {
                bar.inc(1);
                watcher.see(pair, played)
            });
            let result = result.map_err(|error| error.at(&label))?;
            if let Some(warning) = result.warning() {
                tracing::warn!("{label}: {warning}");
            }
            forfeited += &forfeits::summary(pair, &result);
            if context.json {
                output::print(result.to_json(&game, pair))?;
            }
            rows.push(as_row(opponent_name, &result));
        }
        if !context.json {
            output::print(format!("{name} at {game}, {games} games an opponent\n{}{forfeited}", output::table(&rows)))?;
        }
    }
    Ok(())
}

fn as_row(opponent: &str, result: &MatchResult) -> Vec<String> {
    vec![
        opponent.to_owned(),
        percent(result.total().win_rate()),
        result.win_rate_ci95.map(percent).join(" to "),
        percent(result.total().score()),
        record(result.total()),
        record(result.as_first),
        record(result.as_second),
        result.distinct_games.to_string(),
        result.opening_plies.to_string(),
    ]
}
