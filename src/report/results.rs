//! Matches and solutions as JSON, for the command line and for Python.

use serde_json::{Value, json};

use crate::Game;
use crate::arena::MatchResult;
use crate::search::Solution;

/// `None` stands for a search that was stopped.
pub fn solution_as_json(game: &Game, solution: Option<Solution>, states: u64) -> Value {
    json!({
        "winner": solution.map_or("unsolved", |solution| solution.outcome.name()),
        "best": solution.and_then(|solution| solution.best).map(|action| game.format_action(action)),
        "score": solution.and_then(|solution| solution.score),
        "states": states,
    })
}

pub fn match_as_json(game: &Game, [agent, opponent]: [&str; 2], result: &MatchResult) -> Value {
    let total = result.total();
    json!({
        "game": game.name(),
        "agent": agent,
        "opponent": opponent,
        "games": total.games(),
        "wins": total.wins,
        "draws": total.draws,
        "losses": total.losses,
        "win_rate": total.win_rate(),
        "win_rate_ci95": result.win_rate_ci95,
        "score": total.score(),
        "score_ci95": result.score_ci95,
        "forfeits": result.forfeits,
        "opponent_forfeits": result.opponent_forfeits,
        "distinct_games": result.distinct_games,
        "opening_plies": result.opening_plies,
        "as_first": result.as_first,
        "as_second": result.as_second,
    })
}
