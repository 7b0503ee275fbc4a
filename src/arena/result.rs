//! What a match's games add up to.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::tally::wilson_interval;
use super::{PlayedGame, Tally};
use crate::rules::key_of;
use crate::{Game, Outcome};

/// A match as the agent, not its opponent, saw it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MatchResult {
    /// The games in which it moved first.
    pub as_first: Tally,
    /// The games in which it moved second.
    pub as_second: Tally,
    /// How many games differed in their moves or seats.
    pub distinct_games: usize,
    /// The random plies that began each game.
    pub opening_plies: usize,
    /// Wilson's 95% interval, over [`Self::trials`].
    pub win_rate_ci95: [f64; 2],
    /// The same for [`Tally::score`]. Draws make it wider than it need be.
    pub score_ci95: [f64; 2],
    /// How many of its losses were forfeits.
    pub forfeits: usize,
    /// How many of its wins were.
    pub opponent_forfeits: usize,
    /// How many of its draws were games that the ply limit ended.
    pub cut_off: usize,
    /// What counts as independent: an opening's two games are one trial, and a repeat is none.
    pub trials: usize,
}

impl MatchResult {
    /// Both seats together.
    pub fn total(&self) -> Tally {
        self.as_first + self.as_second
    }

    /// What a reader should be told, if fewer than half of the games were distinct.
    pub fn warning(&self) -> Option<String> {
        let distinct = self.distinct_games;
        let games = self.total().games();
        (2 * distinct < games).then(|| {
            format!("only {distinct} of {games} games were distinct, so the result says little; more opening plies would vary them")
        })
    }

    /// The fields of `trainer eval --json`, given the names of the agent and its opponent.
    pub fn to_json(&self, game: &Game, [agent, opponent]: [&str; 2]) -> Value {
        let total = self.total();
        json!({
            "game": game.name(),
            "agent": agent,
            "opponent": opponent,
            "games": total.games(),
            "wins": total.wins,
            "draws": total.draws,
            "losses": total.losses,
            "win_rate": total.win_rate(),
            "win_rate_ci95": self.win_rate_ci95,
            "score": total.score(),
            "score_ci95": self.score_ci95,
            "forfeits": self.forfeits,
            "opponent_forfeits": self.opponent_forfeits,
            "cut_off": self.cut_off,
            "distinct_games": self.distinct_games,
            "trials": self.trials,
            "opening_plies": self.opening_plies,
            "as_first": self.as_first,
            "as_second": self.as_second,
        })
    }
}

/// Takes a match's games in their order.
#[derive(Default)]
pub(super) struct Count {
    /// Whether every two games share an opening.
    is_paired: bool,
    by_seat: [Tally; 2],
    forfeits: [usize; 2],
    cut_off: usize,
    distinct_games: HashSet<u128>,
    distinct_pairs: HashSet<[u128; 2]>,
    last: u128,
}

impl Count {
    pub fn new(is_paired: bool) -> Self {
        Self { is_paired, ..Self::default() }
    }

    pub fn games(&self) -> usize {
        (self.by_seat[0] + self.by_seat[1]).games()
    }

    pub fn add(&mut self, PlayedGame { moves, agent_seat, outcome, forfeit, is_cut_off, .. }: PlayedGame) {
        self.cut_off += usize::from(is_cut_off);
        self.by_seat[agent_seat.index()].count(outcome.value_for(agent_seat));
        self.forfeits[usize::from(outcome == Outcome::Win(agent_seat))] += usize::from(forfeit.is_some());
        let key = key_of(&(agent_seat, moves));
        self.distinct_games.insert(key);
        if self.is_paired && self.games().is_multiple_of(2) {
            self.distinct_pairs.insert([self.last, key]);
        }
        self.last = key;
    }

    pub fn result(self, opening_plies: usize) -> MatchResult {
        let [as_first, as_second] = self.by_seat;
        let [forfeits, opponent_forfeits] = self.forfeits;
        let total = as_first + as_second;
        let distinct_games = self.distinct_games.len();
        // A few games can be paired in many ways, so distinct pairs alone would count too many.
        let pairs = (self.distinct_pairs.len() + total.games() % 2).min(distinct_games.div_ceil(2));
        let trials = if self.is_paired { pairs } else { distinct_games };
        let [win_rate_ci95, score_ci95] = [total.win_rate(), total.score()].map(|rate| wilson_interval(rate, trials));
        MatchResult {
            as_first,
            as_second,
            distinct_games,
            opening_plies,
            win_rate_ci95,
            score_ci95,
            forfeits,
            opponent_forfeits,
            cut_off: self.cut_off,
            trials,
        }
    }
}
