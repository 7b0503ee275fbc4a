//! The heatmaps of first moves.

use std::sync::Arc;

use axum::extract::State;
use serde::Deserialize;
use serde_json::json;

use super::App;
use super::json::{ApiResult, Body};
use super::thinking::Effort;
use crate::agent::Stoppable;
use crate::arena::Openings;
use crate::games::ExactSolver;
use crate::search::Watch;
use crate::{Error, Game, Player};

const GAMES_AN_OPENING: usize = 50;
/// The same question gets the same answer.
const SEED: u64 = 0;
const TABLE_BYTES: usize = 128 << 20;

/// The page sends the same fields for all three heatmaps.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OpeningsRequest {
    game: String,
    agent: String,
    opponent: String,
    /// Whether perfect openings are tried with all amounts, and not only three.
    every_amount: bool,
}

pub async fn perfect(State(app): State<Arc<App>>, Body(request): Body<OpeningsRequest>) -> ApiResult {
    app.think(Effort::Long, move |_, deadline, _| {
        let game = Game::new(&request.game)?;
        // The solver has a reason of its own to refuse a game with chance.
        if !game.spec().is_tractable && !game.spec().has_chance {
            return Err(Error::input(format!("{game} is too large to solve")));
        }
        let solver = ExactSolver::new(&game, TABLE_BYTES, true)?;
        let heatmap = Openings::new(&game, request.every_amount)?.winning(|state| {
            let outcome = solver.outcome(state, &mut Watch::new(&|_| !deadline.is_reached()));
            outcome.map(|outcome| outcome.value_for(Player::First)).map_err(|_| deadline.missed())
        })?;
        Ok(json!(heatmap))
    })
    .await
}

pub async fn values(State(app): State<Arc<App>>, Body(request): Body<OpeningsRequest>) -> ApiResult {
    app.think(Effort::OneMove, move |library, deadline, _| {
        let game = Game::new(&request.game)?;
        let agent = library.agent(&request.agent, &game)?;
        let heatmap = Openings::new(&game, true)?.values(&request.agent, &*agent, &deadline.until_abandoned())?;
        Ok(json!(heatmap))
    })
    .await
}

pub async fn win_rates(State(app): State<Arc<App>>, Body(request): Body<OpeningsRequest>) -> ApiResult {
    app.think(Effort::Long, move |library, deadline, _| {
        let game = Game::new(&request.game)?;
        let deadline = deadline.clone();
        let check = move || if deadline.is_reached() { Err(deadline.missed()) } else { Ok(()) };
        let agent = Stoppable::new(library.agent(&request.agent, &game)?, check.clone());
        let opponent = Stoppable::new(library.agent(&request.opponent, &game)?, check);
        let heatmap = Openings::new(&game, false)?.win_rates(
            [(&request.agent, &agent), (&request.opponent, &opponent)],
            GAMES_AN_OPENING,
            SEED,
            || (),
        )?;
        Ok(json!(heatmap))
    })
    .await
}
