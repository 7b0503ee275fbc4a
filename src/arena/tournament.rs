//! A round robin, and the ratings that it gives.

use serde_json::{Value, json};

use super::ratings::{Pairing, Rating, ratings};
use super::{Match, MatchResult, PlayedGame, Tally};
use crate::{Agent, Error, Game, Player, Result};

const MAX_AGENTS: usize = 64;

/// The results of [`Match::round_robin`].
#[derive(Clone, Debug)]
pub struct Standings {
    pub(crate) game: Game,
    pub(crate) names: Vec<String>,
    pub(crate) games_per_pair: usize,
    /// Each pair once, as its first agent saw it.
    pub(crate) results: Vec<([usize; 2], MatchResult)>,
    /// The agents from the best down.
    pub(crate) ranking: Vec<(usize, Rating)>,
}

impl Match {
    /// Plays this match between every two of 2 to 64 named agents, and shows each game with its players to `watcher`.
    /// All pairs get the same openings. An odd number of games is rounded up.
    pub fn round_robin(
        &self,
        players: &[(&str, &dyn Agent)],
        watcher: &mut dyn FnMut([&str; 2], &PlayedGame) -> Result<()>,
    ) -> Result<Standings> {
        Standings::require_count(players.len())?;
        let games = self.games.next_multiple_of(2);
        let series = self.clone().games(games);
        let mut results = Vec::new();
        for pair in (0..players.len()).flat_map(|a| (a + 1..players.len()).map(move |b| [a, b])) {
            let names = pair.map(|at| players[at].0);
            let result = series.play_watched(pair.map(|at| players[at].1), &mut |game| watcher(names, game));
            results.push((pair, result.map_err(|error| error.at(names.join(" against ")))?));
        }
        let pairings: Vec<Pairing> = results.iter().map(|(agents, result)| Pairing::new(*agents, result)).collect();
        let mut ranking: Vec<_> = ratings(players.len(), &pairings).into_iter().enumerate().collect();
        ranking.sort_by(|a, b| b.1.elo.total_cmp(&a.1.elo));
        let names = players.iter().map(|&(name, _)| name.to_owned()).collect();
        Ok(Standings { game: self.game.clone(), names, games_per_pair: games, results, ranking })
    }
}

impl Standings {
    pub(crate) fn require_count(agents: usize) -> Result<()> {
        if !(2..=MAX_AGENTS).contains(&agents) {
            return Err(Error::input(format!("a tournament takes from 2 to {MAX_AGENTS} agents")));
        }
        Ok(())
    }

    /// How `agent` did against `opponent` from one seat.
    pub(crate) fn tally(&self, agent: usize, opponent: usize, seat: Player) -> Option<Tally> {
        self.results.iter().find_map(|(pair, result)| {
            let by_seat = [result.as_first, result.as_second];
            let mirrored = (*pair == [opponent, agent]).then(|| by_seat[seat.opponent().index()].mirrored());
            (*pair == [agent, opponent]).then_some(by_seat[seat.index()]).or(mirrored)
        })
    }

    pub(crate) fn total(&self, agent: usize, seat: Player) -> Tally {
        (0..self.names.len())
            .filter_map(|opponent| self.tally(agent, opponent, seat))
            .fold(Tally::default(), |a, b| a + b)
    }

    /// The fields of `trainer tournament --json`.
    pub fn to_json(&self) -> Value {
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
                "trials": result.trials,
                "forfeits": result.forfeits,
                "opponent_forfeits": result.opponent_forfeits,
                "cut_off": result.cut_off,
            })
        };
        json!({
            "game": self.game.name(),
            "games_per_pair": self.games_per_pair,
            "opening_plies": self.results[0].1.opening_plies,
            "ratings": self.ranking.iter().map(rating).collect::<Vec<_>>(),
            "pairs": self.results.iter().map(pair).collect::<Vec<_>>(),
        })
    }

    /// Each agent's name and Elo rating, the best first.
    pub fn ratings(&self) -> Vec<(&str, f64)> {
        self.ranking.iter().map(|(agent, rating)| (self.names[*agent].as_str(), rating.elo)).collect()
    }

    /// The [`MatchResult::warning`] of each pair that has one.
    pub fn warnings(&self) -> Vec<String> {
        let of_pair = |([a, b], result): &([usize; 2], MatchResult)| {
            Some(format!("{} against {}: {}", self.names[*a], self.names[*b], result.warning()?))
        };
        self.results.iter().filter_map(of_pair).collect()
    }
}
