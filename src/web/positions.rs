//! A position as the page draws it, and what agents make of it.

use std::sync::Arc;

use axum::extract::State;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::App;
use super::json::{ApiResult, Body};
use super::library::Library;
use super::thinking::Effort;
use crate::records::{GameRecord, Position};
use crate::roster::{USUAL_LEVEL, level_names};
use crate::rules::Look;
use crate::rules::notation::format_cell;
use crate::store::has_pretrained;
use crate::{Error, Game, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PositionRequest {
    game: String,
    moves: String,
    /// Either may be empty.
    agent: String,
    opponent: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentRequest {
    game: String,
    moves: String,
    agent: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RollRequest {
    game: String,
    moves: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordRequest {
    game: String,
    moves: String,
    /// Those of the first and the second player.
    names: [String; 2],
}

/// The colours in which the page draws the first and the second player.
pub fn side_names(game: &Game) -> [&'static str; 2] {
    match game.start().scene().look {
        Look::Discs | Look::Beads => ["Red", "Yellow"],
        Look::Troops => ["Blue", "Orange"],
        _ => ["Black", "White"],
    }
}

/// The position after the moves, who made each of them, and why the request's agents cannot play it.
pub async fn describe(State(app): State<Arc<App>>, Body(request): Body<PositionRequest>) -> ApiResult {
    app.look_up(move |library| description(library, &request)).await
}

fn description(library: &Library, request: &PositionRequest) -> Result<Value> {
    let game = Game::new(&request.game)?;
    let spec = game.spec();
    let mut state = game.start();
    let mut history = Vec::new();
    for (ply, action) in game.parse_moves(&request.moves)?.into_iter().enumerate() {
        history.push(json!({
            "move": game.format_action(action),
            "mover": state.to_move(),
            "from": spec.origin(action),
            "cell": state.cell_of(action),
        }));
        state.play(action).map_err(|error| error.at(format!("move {}", ply + 1)))?;
    }
    let legal = state.legal_actions().into_iter().map(|action| {
        let amount = spec.has_amounts.then_some(action % spec.slots_per_cell + 1);
        json!({
            "move": game.format_action(action),
            "from": spec.origin(action),
            "cell": state.inner.cell_of(action),
            "amount": amount,
        })
    });
    let objection = |name: &String| {
        if name.is_empty() { None } else { library.agent(name, &game).err().map(|error| error.to_string()) }
    };
    let [first, second] = side_names(&game);
    Ok(json!({
        "objections": ([&request.agent, &request.opponent].map(objection)),
        "game": game.name(),
        "rows": spec.rows,
        "columns": spec.columns,
        "cell_names": (0..spec.cells()).map(|cell| format_cell(cell, spec)).collect::<Vec<_>>(),
        "scene": state.scene(),
        "sides": { "first": first, "second": second },
        "text": state.to_string(),
        "to_move": state.to_move(),
        "is_roll": state.is_roll(),
        "outcome": state.outcome().map(|outcome| outcome.name()),
        "is_cut_off": state.is_cut_off(),
        "legal": legal.collect::<Vec<_>>(),
        "history": history,
        "explanation": spec.explanation,
        "levels": level_names(&game),
        "usual_level": USUAL_LEVEL,
        "agents": library.offered(&game),
        "is_built_in": game.is_built_in(),
        "is_solvable": spec.is_tractable,
        "has_pretrained": has_pretrained(&game),
    }))
}

/// A game as text to copy, and as a file to keep. Only Gomoku's SGF is of use to other programs.
pub async fn record(State(app): State<Arc<App>>, Body(request): Body<RecordRequest>) -> ApiResult {
    app.look_up(move |_| {
        let game = Game::new(&request.game)?;
        let Position { moves, state, .. } = Position::new(&game, game.parse_moves(&request.moves)?)?;
        let names = request.names.each_ref().map(String::as_str);
        let record = GameRecord { game: &game, names, moves: &moves, outcome: state.outcome(), forfeit: None };
        let (extension, file) =
            if game.gomoku_length().is_some() { ("sgf", record.to_sgf()?) } else { ("txt", record.to_text()) };
        Ok(json!({ "text": record.to_text() + "\n", "file": file + "\n", "extension": extension }))
    })
    .await
}

pub async fn choose_move(State(app): State<Arc<App>>, Body(request): Body<AgentRequest>) -> ApiResult {
    app.think(Effort::OneMove, move |library, deadline, mut rng| {
        let game = Game::new(&request.game)?;
        let state = game.position(&request.moves)?.with_time_limit(&deadline.time_limit());
        let agent = library.agent(&request.agent, &game)?;
        state.mover()?;
        let action = agent.act(&state, &mut rng)?;
        Ok(json!({ "move": game.format_action(action), "hurried": deadline.was_reached() }))
    })
    .await
}

/// Rolls the dice until a player is to move.
pub async fn roll(State(app): State<Arc<App>>, Body(request): Body<RollRequest>) -> ApiResult {
    app.think(Effort::OneMove, move |_, _, mut rng| {
        let game = Game::new(&request.game)?;
        let outcomes = game.position(&request.moves)?.roll(&mut rng);
        if outcomes.is_empty() {
            return Err(Error::input("there are no dice to roll in this position"));
        }
        Ok(json!({ "outcomes": outcomes.into_iter().map(|outcome| game.format_action(outcome)).collect::<Vec<_>>() }))
    })
    .await
}

pub async fn values(State(app): State<Arc<App>>, Body(request): Body<AgentRequest>) -> ApiResult {
    app.think(Effort::OneMove, move |library, deadline, _| {
        let game = Game::new(&request.game)?;
        let state = game.position(&request.moves)?.with_time_limit(&deadline.until_abandoned());
        let agent = library.agent(&request.agent, &game)?;
        state.mover()?;
        let Some(values) = agent.values(&state) else {
            return Err(Error::input(format!("`{}` has no values; only a trained agent has", request.agent)));
        };
        let mut by_move = Map::new();
        for (action, value) in values {
            by_move.insert(game.format_action(action), value.into());
        }
        Ok(by_move.into())
    })
    .await
}
