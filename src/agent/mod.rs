//! Who chooses moves.

pub(crate) mod guided;
mod level;
mod mix;
mod perfect;
mod scripted;
mod searching;
mod stoppable;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

pub use guided::{Evaluator, Guided};
pub(crate) use level::{Level, Ranking};
pub use mix::Mix;
pub(crate) use perfect::Perfect;
pub(crate) use scripted::{Random, Script, Scripted};
pub(crate) use searching::{Mcts, Minimax};
pub use stoppable::Stoppable;

use crate::{Action, Error, Result, Rng, State};

/// Something that chooses moves. [`Roster::register`](crate::Roster::register) gives one a name.
///
/// An agent is asked only while the game goes on. It should take all its randomness from the generator
/// that it is handed, and remember nothing that changes its choices: that is what makes runs repeatable.
pub trait Agent: Send + Sync {
    /// A legal action for the player to move.
    ///
    /// An agent that can think for long should watch [`State::time_limit`], and once that is reached give the best
    /// action that it has found.
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action>;

    /// One action for each state, using the generator beside it. By default the work is spread over all threads.
    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        turns.par_iter_mut().map(|(state, rng)| choose(self, state, rng)).collect()
    }

    /// Whether it never makes a random choice.
    fn is_deterministic(&self) -> bool {
        false
    }

    /// Whether a match should ask it about one game at a time on each thread, as an outside program needs.
    fn plays_whole_games(&self) -> bool {
        false
    }

    /// What it thinks each legal action is worth to the mover, if it has such numbers.
    /// Once [`State::time_limit`] is reached, it gives those that it has found.
    fn values(&self, _state: &State) -> Option<Vec<(Action, f32)>> {
        None
    }

    /// Whether a stoppable match may still ask it in batches: it answers soon, or stops a whole batch at the time limit.
    fn is_quick(&self) -> bool {
        false
    }
}

/// [`Agent::act`], guarded: a panic becomes an error, and an error shows its position.
pub(crate) fn choose(agent: &(impl Agent + ?Sized), state: &State, rng: &mut Rng) -> Result<Action> {
    Error::catch(|| agent.act(state, rng)).map_err(|error| state.blame(error, "in this position"))
}

/// [`Agent::act_batch`], guarded: an agent sees no empty batch, and must answer every turn.
pub(crate) fn choose_all(agent: &dyn Agent, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
    if turns.is_empty() {
        return Ok(Vec::new());
    }
    let place = if turns.len() == 1 { "in this position" } else { "in a batch that begins with this position" };
    let actions = Error::catch(|| agent.act_batch(turns)).map_err(|error| turns[0].0.blame(error, place))?;
    if actions.len() != turns.len() {
        return Err(Error::failure(format!("an agent gave {} actions for {} states", actions.len(), turns.len())));
    }
    Ok(actions)
}
