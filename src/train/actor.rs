//! Chooses a move at every table, with one batch for each network.

use std::sync::Arc;

use super::opponents::Opponents;
use super::table::{Table, Trace};
use crate::agent::choose_all;
use crate::nn::{Network, NetworkAgent};
use crate::{Action, Agent, Result, Rng, State};

#[derive(Clone, Copy)]
pub struct Exploration {
    pub epsilon: f64,
    pub temperature: f64,
}

/// A table's move that is still to be chosen, and where it goes.
struct Turn<'a> {
    state: &'a State,
    rng: &'a mut Rng,
    action: &'a mut Action,
}

/// Each table draws only on its own generator, so neither batching nor threads change a choice.
pub fn choose_actions(
    tables: &mut [Table],
    online: &Network,
    opponents: &mut Opponents,
    exploration: Exploration,
    lambda: f64,
) -> Result<Vec<(Action, Trace)>> {
    let (mut actions, mut traces) = (vec![0; tables.len()], Vec::new());
    let mut own_turns = Vec::new();
    let mut others: Vec<(Arc<dyn Agent>, Vec<Turn>)> = Vec::new();
    for (table, action) in tables.iter_mut().zip(&mut actions) {
        let opponent = if table.is_learner(table.state.mover()?) { None } else { opponents.at(&table.record)? };
        let in_opening = table.record.moves.len() < table.record.opening_plies;
        let turn = Turn { state: &table.state, rng: &mut table.record.rng, action };
        let at_random = in_opening || (opponent.is_none() && turn.rng.chance(exploration.epsilon));
        traces.push(Trace::draw(!at_random && opponent.is_none(), lambda, turn.rng));
        if at_random {
            *turn.action = turn.state.inner.exploring_action(turn.rng);
        } else if let Some(agent) = opponent {
            match others.iter_mut().find(|(known, _)| Arc::ptr_eq(known, &agent)) {
                Some((_, turns)) => turns.push(turn),
                None => others.push((agent, vec![turn])),
            }
        } else {
            own_turns.push(turn);
        }
    }
    let (own, others) = rayon::join(
        || choose_own(own_turns, online, exploration.temperature),
        || others.into_iter().try_for_each(|(agent, turns)| choose_others(turns, &*agent)),
    );
    own.and(others).map(|()| actions.into_iter().zip(traces).collect())
}

fn choose_own(turns: Vec<Turn>, online: &Network, temperature: f64) -> Result<()> {
    let values = online.action_values(&turns.iter().map(|turn| turn.state).collect::<Vec<_>>());
    for (turn, values) in turns.into_iter().zip(values) {
        *turn.action = if temperature > 0.0 {
            softmax_choice(&values, temperature, turn.rng)
        } else {
            NetworkAgent::greedy(&values)?
        };
    }
    Ok(())
}

fn softmax_choice(values: &[(Action, f32)], temperature: f64, rng: &mut Rng) -> Action {
    let top = values.iter().map(|&(_, value)| value).fold(f32::MIN, f32::max);
    let weights: Vec<f64> = values.iter().map(|&(_, value)| (f64::from(value - top) / temperature).exp()).collect();
    values[rng.weighted(&weights)].0
}

fn choose_others(turns: Vec<Turn>, agent: &dyn Agent) -> Result<()> {
    let (mut asked, slots): (Vec<_>, Vec<_>) =
        turns.into_iter().map(|turn| ((turn.state, turn.rng), turn.action)).unzip();
    for (slot, action) in slots.into_iter().zip(choose_all(agent, &mut asked)?) {
        *slot = action;
    }
    Ok(())
}
