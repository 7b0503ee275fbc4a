//! What the Python package needs beyond the public API. The two are built together, so nothing here is promised.

use std::path::Path;

use serde_json::{Value, json};

pub use crate::agent::Stoppable;
use crate::arena::Match;
use crate::games::ExactSolver;
use crate::search::Watch;
use crate::store::SavedAgent;
use crate::{Agent, Encoding, Error, Game, Player, Result, Roster, State};

/// The game of the run or checkpoint that an agent's name holds, and the planes of its network.
pub fn trained_for(roster: &Roster, agent: &str) -> Result<Option<(Game, Encoding)>> {
    let saved = roster.path_in(agent).filter(|path| Path::exists(path)).map(SavedAgent::read).transpose()?;
    Ok(saved.map(|saved| (saved.game, saved.config.planes)))
}

/// What there is to draw.
pub fn scene(state: &State) -> Value {
    json!(state.inner.scene())
}

/// The position that shows these planes, of either encoding, to its mover.
pub fn position_showing(game: &Game, planes: &[f32]) -> Result<State> {
    let basic = planes.get(..game.observation_shape(Encoding::Basic).iter().product()).unwrap_or_default();
    let mut state = game.start();
    let restored = !basic.is_empty() && state.inner.restore(basic);
    let agrees = |mover| state.observation(mover, Encoding::Basic).iter().zip(basic).all(|(a, b)| (a - b).abs() < 1e-3);
    if restored && state.to_move().is_some_and(agrees) {
        return Ok(state);
    }
    Err(Error::input(format!("this is no observation of {game} for a player who is to move")))
}

/// The fields of `trainer eval`. An illegal move forfeits its game.
pub fn evaluate(series: &Match, game: &Game, seat: Option<Player>, players: [(&str, &dyn Agent); 2]) -> Result<Value> {
    let [(name, agent), (opponent_name, opponent)] = players;
    let result = series.clone().seat(seat).illegal_moves_forfeit().play(agent, opponent)?;
    Ok(crate::report::match_as_json(game, [name, opponent_name], &result))
}

/// The fields of `trainer solve` but the time. The winner is `unsolved` once `go_on` answers `false`.
pub fn solve(game: &Game, state: &State, memory_bytes: usize, go_on: &dyn Fn(u64) -> bool) -> Result<Value> {
    let mut watch = Watch::new(go_on);
    let solution = ExactSolver::new(game, memory_bytes, true)?.solve(state, &mut watch).ok();
    Ok(crate::report::solution_as_json(game, solution, watch.states))
}
