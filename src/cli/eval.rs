//! `trainer eval`

use super::forfeits::{self, ForfeitNotes};
use super::output::{self, percent, record};
use super::positions::FileArguments;
use super::solving::SolverArguments;
use super::{Context, Seat, count, mistakes};
use crate::arena::{Match, MatchResult};
use crate::report::match_as_json;
use crate::{Game, Result};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  trainer eval --opponent threatening:0.5 --opponent mcts:1000\n  trainer eval --agent search:600:runs/connect4-stage4_threeway --opponent perfect --seat first"
)]
pub struct Arguments {
    /// Such as random, threatening:0.5, mcts:1000 or a run's path; repeat it for a table
    #[arg(
        long = "opponent",
        value_name = "AGENT",
        required_unless_present = "positions",
        conflicts_with = "positions"
    )]
    opponents: Vec<String>,
    /// [default: the best agent of the newest run]
    #[arg(long)]
    agent: Option<String>,
    /// [default: a trained agent's game, or gomoku]
    #[arg(long)]
    game: Option<Game>,
    /// Games against each opponent, with alternating seats
    #[arg(long, value_name = "N", default_value = "200", value_parser = count(1..=10_000_000))]
    games: usize,
    /// Keep the agent in this seat
    #[arg(long, value_enum, ignore_case = true)]
    seat: Option<Seat>,
    /// Play each opening of K random plies from both seats [default: 2 if neither agent makes random choices, else 0]
    #[arg(long, value_name = "K", value_parser = count(0..=400))]
    opening_plies: Option<usize>,
    #[command(flatten)]
    file: FileArguments,
    #[command(flatten)]
    solver: SolverArguments,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let name = arguments.agent.clone().map_or_else(|| context.newest_run(arguments.game.as_ref()), Ok)?;
    let game = context.game(arguments.game.as_ref(), [&name].into_iter().chain(&arguments.opponents))?;
    let agent = context.roster.agent(&name, &game)?;
    if let Some(path) = &arguments.file.positions {
        let (_, positions) = arguments.file.read(path, |_| Ok(game.clone()))?;
        return mistakes::report(&game, (&name, &*agent), &positions, &arguments.solver, context);
    }
    let opponents: Vec<_> =
        arguments.opponents.iter().map(|text| context.roster.agent(text, &game)).collect::<Result<_>>()?;
    let series = Match::new(&game).games(arguments.games).seed(context.seed()).seat(arguments.seat.map(Seat::player));
    let series = arguments.opening_plies.into_iter().fold(series, Match::opening_plies);
    let header =
        ["opponent", "wins", "95% interval", "score", "W-D-L", "as first", "as second", "distinct", "opening plies"];
    let mut rows = vec![header.map(String::from).to_vec()];
    let (mut notes, mut forfeited) = (ForfeitNotes::default(), String::new());
    for (opponent_name, opponent) in arguments.opponents.iter().zip(opponents) {
        let names = [name.as_str(), opponent_name];
        let result = series.play_watched([&*agent, &*opponent], &mut |board| {
            notes.note(board, names);
            Ok(())
        })?;
        forfeited += &forfeits::summary(names, [result.forfeits, result.opponent_forfeits]);
        if context.json {
            output::print(match_as_json(&game, names, &result))?;
        }
        rows.push(as_row(opponent_name, &result));
    }
    if context.json {
        return Ok(());
    }
    output::print(format!(
        "{name} at {game}, {} games an opponent\n{}{forfeited}",
        arguments.games,
        output::table(&rows)
    ))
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
