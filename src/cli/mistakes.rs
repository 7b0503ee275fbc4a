//! `trainer eval --positions`: how often an agent's move lowers its win/draw/loss value.

use rayon::prelude::*;
use serde_json::json;

use super::output::{self, percent};
use super::positions::Position;
use super::solving::{SolverArguments, Supervisor, out_of_time};
use super::{Context, analyze};
use crate::{Action, Agent, Error, Game, Result};

pub fn report(
    game: &Game,
    (name, agent): (&str, &dyn Agent),
    positions: &[Position],
    limits: &SolverArguments,
    context: &Context,
) -> Result<()> {
    if let Some(over) = positions.iter().find(|position| position.state.outcome().is_some()) {
        return Err(Error::input(format!("the game is already over after `{}`", over.moves)));
    }
    let unscored = positions.iter().filter(|position| position.action_scores.is_none()).count();
    if unscored > 0 {
        tracing::info!("solving every move of the {unscored} positions that have no score for each");
    }
    let supervisor = (unscored > 0).then(|| Supervisor::new(game, limits)).transpose()?;
    let values: Vec<_> = positions.par_iter().map(|position| action_values(position, supervisor.as_ref())).collect();
    let (mut mistakes, mut decisive, mut random_mistakes) = (0, 0, 0.0);
    for (values_here, choice) in values.iter().zip(analyze::choices(agent, positions, context.seed())?) {
        let values_here =
            values_here.as_ref().ok_or_else(|| out_of_time(values.iter().filter(|values| values.is_none()).count()))?;
        let best = values_here.iter().map(|&(_, value)| value).max();
        let wrong: Vec<Action> =
            values_here.iter().filter(|&&(_, value)| Some(value) < best).map(|&(action, _)| action).collect();
        mistakes += usize::from(choice.is_some_and(|action| wrong.contains(&action)));
        decisive += usize::from(!wrong.is_empty());
        random_mistakes += wrong.len() as f64 / values_here.len() as f64;
    }
    let count = positions.len();
    let (rate, random_rate) = (mistakes as f64 / count as f64, random_mistakes / count as f64);
    if context.json {
        return output::print(json!({
            "game": game.name(),
            "agent": name,
            "positions": count,
            "decisive_positions": decisive,
            "mistakes": mistakes,
            "mistake_rate": rate,
            "random_mistake_rate": random_rate,
        }));
    }
    output::print(format!(
        "{name} makes {mistakes} mistakes in {count} positions: {}. A random mover makes {}.\n\
         {decisive} of the positions offer a mistake.",
        percent(rate),
        percent(random_rate)
    ))
}

/// Each legal action with its exact result for the mover, from the file or else from the solver.
fn action_values(position: &Position, supervisor: Option<&Supervisor>) -> Option<Vec<(Action, i8)>> {
    let (state, mover) = (&position.state, position.state.to_move()?);
    let value = |action: Action| match &position.action_scores {
        Some(scores) => scores[action].map(|score| score.signum() as i8),
        None => {
            let next = state.after(action).ok()?;
            Some(supervisor?.attempt(|solver, watch| solver.outcome(&next, watch)).answer?.value_for(mover))
        }
    };
    state.legal_actions().into_iter().map(|action| Some((action, value(action)?))).collect()
}
