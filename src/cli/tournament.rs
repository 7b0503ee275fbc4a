//! `trainer tournament`

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::forfeits::{self, ForfeitNotes};
use super::output::{self, percent};
use super::positions::GAME_COMMENT;
use super::{Context, count, solving};
use crate::arena::{Board, Match, MatchResult, Pairing, Rating, Tally, default_opening_plies, ratings};
use crate::{Error, Game, Player, Result};

const MAX_AGENTS: usize = 64;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  trainer tournament --game connect4 random centre minimax:4 mcts:1000 --save games.txt"
)]
pub struct Arguments {
    /// Two or more, such as random, mcts:1000, a run's path or search:600:PATH
    #[arg(value_name = "AGENT", required = true, num_args = 1..)]
    agents: Vec<String>,
    /// [default: a trained agent's game, or gomoku]
    #[arg(long)]
    game: Option<Game>,
    /// Games for each pair, half from each seat; an odd number is rounded up
    #[arg(long, value_name = "N", default_value = "100", value_parser = count(1..=10_000_000))]
    games: usize,
    /// Every pair plays the same openings of K random plies, each from both seats [default: 2]
    #[arg(long, value_name = "K", value_parser = count(0..=400))]
    opening_plies: Option<usize>,
    /// Write the games to this file, which `trainer analyze --positions` reads
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

struct Standings<'a> {
    game: Game,
    names: &'a [String],
    /// Each pair once, as its first agent saw it.
    results: Vec<([usize; 2], MatchResult)>,
    /// The agents from the best down.
    ranking: Vec<(usize, Rating)>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let names = &arguments.agents;
    if !(2..=MAX_AGENTS).contains(&names.len()) {
        return Err(Error::input(format!("a tournament takes from 2 to {MAX_AGENTS} agents")));
    }
    let game = context.game(arguments.game.as_ref(), names)?;
    let agents: Vec<_> = names.iter().map(|name| context.roster.agent(name, &game)).collect::<Result<_>>()?;
    let plies = arguments.opening_plies.unwrap_or(default_opening_plies(&game));
    let games = arguments.games.next_multiple_of(2);
    let series = Match::new(&game).games(games).opening_plies(plies).seed(context.seed());
    let mut saved = arguments.save.clone().map(|path| SavedGames::create(path, &game)).transpose()?;
    let pairs: Vec<[usize; 2]> = (0..names.len()).flat_map(|a| (a + 1..names.len()).map(move |b| [a, b])).collect();
    let bar = output::progress_bar((pairs.len() * games) as u64, "[{wide_bar}] {pos}/{len} games  ETA {eta}");
    let (mut results, mut notes) = (Vec::new(), ForfeitNotes::default());
    for pair in pairs {
        let pair_names = pair.map(|agent| names[agent].as_str());
        let result = series.play_watched(pair.map(|agent| &*agents[agent]), &mut |board| {
            bar.inc(1);
            notes.note(board, pair_names);
            saved.iter_mut().try_for_each(|saved| saved.write(&game_line(&game, board, pair_names)))
        })?;
        saved.iter_mut().try_for_each(SavedGames::flush)?;
        results.push((pair, result));
    }
    drop(bar);
    let pairing = |(agents, result): &([usize; 2], MatchResult)| Pairing {
        agents: *agents,
        score: result.total().score(),
        trials: result.trials,
    };
    let pairings: Vec<Pairing> = results.iter().map(pairing).collect();
    let mut ranking: Vec<_> = ratings(names.len(), &pairings).into_iter().enumerate().collect();
    ranking.sort_by(|a, b| b.1.elo.total_cmp(&a.1.elo));
    let standings = Standings { game, names, results, ranking };
    output::print(if context.json {
        standings.as_json(games, plies).to_string()
    } else {
        standings.as_text(games, plies)
    })
}

struct SavedGames {
    path: PathBuf,
    file: BufWriter<File>,
}

impl SavedGames {
    fn create(path: PathBuf, game: &Game) -> Result<Self> {
        let file = BufWriter::new(File::create(&path).map_err(|cause| Error::writing(&path, cause))?);
        let mut saved = Self { path, file };
        saved.write(&format!("{GAME_COMMENT} {game}")).map(|()| saved)
    }

    fn write(&mut self, line: &str) -> Result<()> {
        writeln!(self.file, "{line}").map_err(|cause| Error::writing(&self.path, cause))
    }

    fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(|cause| Error::writing(&self.path, cause))
    }
}

/// The moves, then a comment with the first player, the second and the result.
fn game_line(game: &Game, board: &Board, mut names: [&str; 2]) -> String {
    names.rotate_left(board.agent_seat.index());
    let forfeit = board.forfeit.as_ref().map_or(String::new(), |(_, reason)| format!(" by forfeit: {reason}"));
    let comment = format!("{} against {}: {}{forfeit}", names[0], names[1], solving::verdict(board.outcome()));
    format!("{}  # {}", game.format_moves(&board.moves), output::printable(&comment))
}

impl Standings<'_> {
    /// How `agent` did against `opponent` from one seat.
    fn tally(&self, agent: usize, opponent: usize, seat: Player) -> Option<Tally> {
        self.results.iter().find_map(|(pair, result)| {
            let by_seat = [result.as_first, result.as_second];
            let mirrored = (*pair == [opponent, agent]).then(|| by_seat[seat.opponent().index()].mirrored());
            (*pair == [agent, opponent]).then_some(by_seat[seat.index()]).or(mirrored)
        })
    }

    fn total(&self, agent: usize, seat: Player) -> Tally {
        (0..self.names.len())
            .filter_map(|opponent| self.tally(agent, opponent, seat))
            .fold(Tally::default(), |a, b| a + b)
    }

    fn as_json(&self, games: usize, opening_plies: usize) -> Value {
        let rating = |&(agent, Rating { elo, ci95 }): &(usize, Rating)| {
            let [as_first, as_second] = Player::BOTH.map(|seat| self.total(agent, seat));
            json!({ "agent": self.names[agent], "elo": elo, "ci95": ci95, "as_first": as_first, "as_second": as_second })
        };
        let pair = |([agent, opponent], result): &([usize; 2], MatchResult)| {
            json!({
                "agent": self.names[*agent],
                "opponent": self.names[*opponent],
                "as_first": result.as_first,
                "as_second": result.as_second,
                "distinct_games": result.distinct_games,
                "forfeits": result.forfeits,
                "opponent_forfeits": result.opponent_forfeits,
            })
        };
        json!({
            "game": self.game.name(),
            "games_per_pair": games,
            "opening_plies": opening_plies,
            "ratings": self.ranking.iter().map(rating).collect::<Vec<_>>(),
            "pairs": self.results.iter().map(pair).collect::<Vec<_>>(),
        })
    }

    fn as_text(&self, games: usize, opening_plies: usize) -> String {
        let label = |place: usize, agent: usize| format!("{} {}", place + 1, self.names[agent]);
        let mut rated =
            vec![["agent", "Elo", "95% interval", "score as first", "as second"].map(String::from).to_vec()];
        let places = (1..=self.names.len()).map(|place| place.to_string());
        let mut cross = vec![["first \\ second".to_owned()].into_iter().chain(places).collect::<Vec<_>>()];
        for (place, &(agent, Rating { elo, ci95: [low, high] })) in self.ranking.iter().enumerate() {
            let [first, second] = Player::BOTH.map(|seat| percent(self.total(agent, seat).score()));
            rated.push(vec![
                label(place, agent),
                format!("{elo:+.0}"),
                format!("{low:+.0} to {high:+.0}"),
                first,
                second,
            ]);
            let cell = |&(opponent, _): &(usize, Rating)| {
                self.tally(agent, opponent, Player::First).map_or("-".into(), output::record)
            };
            cross.push([label(place, agent)].into_iter().chain(self.ranking.iter().map(cell)).collect());
        }
        let forfeited = self.results.iter().map(|(pair, result)| {
            forfeits::summary(pair.map(|agent| self.names[agent].as_str()), [result.forfeits, result.opponent_forfeits])
        });
        format!(
            "{}, {games} games a pair, {opening_plies} opening plies\n{}\n\n\
             Wins, draws and losses of the row's agent, moving first against the column's:\n{}{}",
            self.game,
            output::table(&rated),
            output::table(&cross),
            forfeited.collect::<String>()
        )
    }
}
