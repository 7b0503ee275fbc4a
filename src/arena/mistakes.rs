//! An agent's moves in given positions, and how often they lower its win/draw/loss value.

use rayon::prelude::*;

use crate::agent::choose_all;
use crate::records::Position;
use crate::{Action, Agent, Error, Outcome, Result, Rng, State};

/// The agent's move in each position that is not over.
pub fn choices(agent: &dyn Agent, positions: &[Position], rng: &mut Rng) -> Result<Vec<Option<Action>>> {
    let mut rngs: Vec<Rng> = positions.iter().map(|_| rng.fork()).collect();
    let turns = positions.iter().map(|position| &position.state).zip(&mut rngs);
    let mut turns: Vec<(&State, &mut Rng)> = turns.filter(|(state, _)| state.to_move().is_some()).collect();
    let mut actions = choose_all(agent, &mut turns)?.into_iter();
    let checked = |Position { state, .. }: &Position| {
        let choice = state.to_move().and_then(|_| actions.next());
        choice
            .map(|action| state.after(action).map(|_| action))
            .transpose()
            .map_err(|error| error.at("the agent's move"))
    };
    positions.iter().map(checked).collect()
}

#[derive(Default)]
pub struct Mistakes {
    pub positions: usize,
    /// Those that offer a mistake.
    pub decisive: usize,
    pub made: usize,
    /// As many as a random mover makes on average.
    pub expected_at_random: f64,
    /// Positions that could not be judged.
    pub unsolved: usize,
}

impl Mistakes {
    /// Judges by a position's own scores, or else by `solve`, which may give up.
    pub fn count(
        &mut self,
        agent: &dyn Agent,
        positions: &[Position],
        solve: &(dyn Fn(&State) -> Option<Outcome> + Sync),
        rng: &mut Rng,
    ) -> Result<()> {
        if let Some(over) = positions.iter().find(|position| position.state.outcome().is_some()) {
            return Err(Error::input(format!("line {}: the game is already over", over.line)));
        }
        let values: Vec<_> = positions.par_iter().map(|position| action_values(position, solve)).collect();
        for (values, choice) in values.into_iter().zip(choices(agent, positions, rng)?) {
            self.positions += 1;
            let Some(values) = values else {
                self.unsolved += 1;
                continue;
            };
            let best = values.iter().map(|&(_, value)| value).max();
            let wrong: Vec<Action> =
                values.iter().filter(|&&(_, value)| Some(value) < best).map(|&(action, _)| action).collect();
            self.made += usize::from(choice.is_some_and(|action| wrong.contains(&action)));
            self.decisive += usize::from(!wrong.is_empty());
            self.expected_at_random += wrong.len() as f64 / values.len() as f64;
        }
        Ok(())
    }
}

/// Each legal action with its exact result for the mover.
fn action_values(position: &Position, solve: &dyn Fn(&State) -> Option<Outcome>) -> Option<Vec<(Action, i8)>> {
    let state = &position.state;
    let mover = position.state.to_move()?;
    let value = |action: Action| match &position.action_scores {
        Some(scores) => scores[action].map(|score| score.signum() as i8),
        None => Some(solve(&state.after(action).ok()?)?.value_for(mover)),
    };
    state.legal_actions().into_iter().map(|action| Some((action, value(action)?))).collect()
}
