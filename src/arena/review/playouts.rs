//! Values for games that have no shipped network.

use rayon::prelude::*;

use crate::agent::Evaluator;
use crate::{Action, Result, Rng, State};

const PLAYOUTS: usize = 16;

/// Values each move by random games.
pub struct Playouts;

impl Evaluator for Playouts {
    fn action_values(&self, states: &[&State]) -> Result<Vec<Vec<(Action, f32)>>> {
        let value = |state: &State, action: Action| {
            let mover = state.mover()?;
            let mut rng = Rng::new(action as u64);
            let mut total = 0.0;
            for _ in 0..PLAYOUTS {
                let mut end = state.after(action)?;
                while let Some(reply) = end.random_action(&mut rng) {
                    end.play(reply)?;
                }
                total += end.outcome().map_or(0.0, |outcome| f32::from(outcome.value_for(mover)));
            }
            Ok((action, total / PLAYOUTS as f32))
        };
        states
            .iter()
            .map(|state| state.legal_actions().into_par_iter().map(|action| value(state, action)).collect())
            .collect()
    }
}
