//! A position as the page draws it, and what agents make of it.

use serde_json::{Map, Value, json};

use super::library::Library;
use super::routes::Question;
use super::thinking::Deadline;
use crate::rules::notation::format_cell;
use crate::store::has_pretrained;
use crate::{Error, Game, Result, Rng};

/// The position after the moves, who made each of them, and why the question's agents cannot play it.
pub fn describe(library: &Library, question: &Question) -> Result<Value> {
    let game = Game::new(&question.game)?;
    let (mut state, mut history, spec) = (game.start(), Vec::new(), game.spec());
    for (ply, action) in game.parse_moves(&question.moves)?.into_iter().enumerate() {
        history.push(
            json!({ "move": game.format_action(action), "mover": state.to_move(), "cell": state.cell_of(action) }),
        );
        state.play(action).map_err(|error| error.at(format!("move {}", ply + 1)))?;
    }
    let legal = state.legal_actions().into_iter().map(|action| {
        let amount = spec.has_amounts.then_some(action % spec.slots_per_cell + 1);
        json!({ "move": game.format_action(action), "cell": state.inner.cell_of(action), "amount": amount })
    });
    let objection =
        |name: &String| (!name.is_empty()).then(|| library.agent(name, &game).err().map(|error| error.to_string()));
    Ok(json!({
        "objections": ([&question.agent, &question.opponent].map(objection)),
        "game": game.name(),
        "rows": spec.rows,
        "columns": spec.columns,
        "cell_names": (0..spec.cells()).map(|cell| format_cell(cell, spec)).collect::<Vec<_>>(),
        "scene": state.scene(),
        "text": state.to_string(),
        "to_move": state.to_move(),
        "outcome": state.outcome().map(|outcome| outcome.name()),
        "legal": legal.collect::<Vec<_>>(),
        "history": history,
        "explanation": spec.explanation,
        "agents": library.offered(&game),
        "is_built_in": game.is_built_in(),
        "is_solvable": spec.is_tractable,
        "has_pretrained": has_pretrained(&game),
    }))
}

pub fn choose_move(library: &Library, question: &Question, deadline: &Deadline, mut rng: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    let (state, agent) = (game.position(&question.moves)?, library.agent(&question.agent, &game)?);
    let action = state.mover().and_then(|_| agent.act_while(&state, &mut rng, &|| deadline.allows_more()))?;
    Ok(json!({ "move": game.format_action(action), "hurried": deadline.was_reached() }))
}

pub fn values(library: &Library, question: &Question, deadline: &Deadline, _: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    let (state, agent) = (game.position(&question.moves)?, library.agent(&question.agent, &game)?);
    let values = state.mover().map(|_| agent.values_while(&state, &|| deadline.is_awaited()))?;
    let values =
        values.ok_or_else(|| Error::input(format!("`{}` has no values; only a trained agent has", question.agent)))?;
    Ok(values
        .into_iter()
        .map(|(action, value)| (game.format_action(action), value.into()))
        .collect::<Map<_, _>>()
        .into())
}
