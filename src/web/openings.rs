//! The heatmaps of first moves.

use serde_json::{Value, json};

use super::library::Library;
use super::routes::Question;
use super::thinking::Deadline;
use crate::agent::Stoppable;
use crate::arena::Openings;
use crate::games::ExactSolver;
use crate::search::Watch;
use crate::{Error, Game, Player, Result, Rng, State};

const GAMES_AN_OPENING: usize = 50;
/// The same question gets the same answer.
const SEED: u64 = 0;
const TABLE_BYTES: usize = 128 << 20;

pub fn perfect(_: &Library, question: &Question, deadline: &Deadline, _: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    if !game.spec().is_tractable {
        return Err(Error::input(format!("{game} is too large to solve")));
    }
    let solver = ExactSolver::new(&game, TABLE_BYTES, true)?;
    let result = |state: &State| {
        let outcome = solver.outcome(state, &mut Watch::new(&|_| deadline.allows_more()));
        outcome.map(|outcome| outcome.value_for(Player::First)).map_err(|_| deadline.missed())
    };
    Ok(json!(Openings::new(&game, question.every_amount).winning(result)?))
}

pub fn values(library: &Library, question: &Question, deadline: &Deadline, _: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    let agent = library.agent(&question.agent, &game)?;
    Ok(json!(Openings::new(&game, true).values((&question.agent, &*agent), &|| deadline.is_awaited())?))
}

pub fn win_rates(library: &Library, question: &Question, deadline: &Deadline, _: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    let check = || if deadline.allows_more() { Ok(()) } else { Err(deadline.missed()) };
    let punctual = |name: &str| library.agent(name, &game).map(|agent| Stoppable::new(agent, check));
    let (first, second) = (punctual(&question.agent)?, punctual(&question.opponent)?);
    let openings = Openings::new(&game, false);
    Ok(json!(openings.win_rates(
        [(&question.agent, &first), (&question.opponent, &second)],
        GAMES_AN_OPENING,
        SEED,
        || ()
    )?))
}
