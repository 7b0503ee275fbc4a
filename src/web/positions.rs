//! A position as the page draws it.

use serde_json::{Value, json};

use crate::rules::notation::format_cell;
use crate::{Game, Result};

/// The position after `moves`, and who made each of them.
pub fn describe(game: &Game, moves: &str) -> Result<Value> {
    let (mut state, mut history, spec) = (game.start(), Vec::new(), game.spec());
    for (ply, action) in game.parse_moves(moves)?.into_iter().enumerate() {
        history.push(
            json!({ "move": game.format_action(action), "mover": state.to_move(), "cell": state.cell_of(action) }),
        );
        state.play(action).map_err(|error| error.at(format!("move {}", ply + 1)))?;
    }
    let legal = state.inner.slots().into_iter().map(|(action, slot)| {
        let amount = spec.has_amounts.then_some(slot % spec.slots_per_cell + 1);
        json!({ "move": game.format_action(action), "cell": slot / spec.slots_per_cell, "amount": amount })
    });
    Ok(json!({
        "game": game.name(),
        "rows": spec.rows,
        "columns": spec.columns,
        "cell_names": (0..spec.cells()).map(|cell| format_cell(cell, spec)).collect::<Vec<_>>(),
        "scene": state.inner.scene(),
        "to_move": state.to_move(),
        "outcome": state.outcome().map(|outcome| outcome.name()),
        "legal": legal.collect::<Vec<_>>(),
        "history": history,
    }))
}
