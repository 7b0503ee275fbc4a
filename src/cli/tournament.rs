//! `trainer tournament`

use super::output::{self, percent};
use super::series::SeriesArguments;
use super::{Context, forfeits};
use crate::arena::{Rating, Standings};
use crate::{Game, Player, Result};

const USUAL_GAMES: usize = 100;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  trainer tournament --game connect4 random centre minimax:4 mcts:1000 --save games.txt"
)]
pub struct Arguments {
    /// Two or more, such as random, mcts:1000, a run's path or search:600:PATH
    #[arg(value_name = "AGENT", required = true, num_args = 1..)]
    pub agents: Vec<String>,
    /// [default: a trained agent's game, or gomoku]
    #[arg(long)]
    game: Option<Game>,
    #[command(flatten)]
    pub series: SeriesArguments,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let names = &arguments.agents;
    let (game, series, games) =
        arguments.series.plan((arguments.game.as_ref(), names), (USUAL_GAMES, None), context)?;
    let agents: Vec<_> = names.iter().map(|name| context.agents.agent(name, &game)).collect::<Result<_>>()?;
    let players: Vec<_> = names.iter().zip(&agents).map(|(name, agent)| (name.as_str(), &**agent)).collect();
    Standings::require_count(players.len())?;
    let mut watcher = arguments.series.watcher(&game, names, context)?;
    let pairs = names.len() * (names.len() - 1) / 2;
    let bar =
        output::progress_bar((pairs * games.next_multiple_of(2)) as u64, "[{wide_bar}] {pos}/{len} games  ETA {eta}");
    let standings = series.round_robin(&players, &mut |names, played| {
        bar.inc(1);
        watcher.see(names, played)
    })?;
    drop(bar);
    for warning in standings.warnings() {
        tracing::warn!("{warning}");
    }
    output::print(if context.json { standings.to_json().to_string() } else { as_text(&standings) })
}

fn as_text(standings: &Standings) -> String {
    let games = standings.games_per_pair;
    let opening_plies = standings.results[0].1.opening_plies;
    let label = |place: usize, agent: usize| format!("{} {}", place + 1, standings.names[agent]);
    let mut rated = vec![["agent", "Elo", "95% interval", "score as first", "as second"].map(String::from).to_vec()];
    let places = (1..=standings.names.len()).map(|place| place.to_string());
    let mut cross = vec![["first \\ second".to_owned()].into_iter().chain(places).collect::<Vec<_>>()];
    for (place, &(agent, Rating { elo, ci95: [low, high] })) in standings.ranking.iter().enumerate() {
        let [first, second] = Player::BOTH.map(|seat| percent(standings.total(agent, seat).score()));
        rated.push(vec![label(place, agent), format!("{elo:+.0}"), format!("{low:+.0} to {high:+.0}"), first, second]);
        let cell = |&(opponent, _): &(usize, Rating)| {
            standings.tally(agent, opponent, Player::First).map_or("-".into(), output::record)
        };
        cross.push([label(place, agent)].into_iter().chain(standings.ranking.iter().map(cell)).collect());
    }
    let forfeited = standings
        .results
        .iter()
        .map(|(pair, result)| forfeits::summary(pair.map(|agent| standings.names[agent].as_str()), result));
    format!(
        "{}, {games} games a pair, {opening_plies} opening plies\n{}\n\n\
             Wins, draws and losses of the row's agent, moving first against the column's:\n{}{}",
        standings.game,
        output::table(&rated),
        output::table(&cross),
        forfeited.collect::<String>()
    )
}
