//! Opponents that follow a fixed rule.

use super::Agent;
use crate::{Action, Error, Result, Rng, State};

pub struct Random;

impl Agent for Random {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        state.random_action(rng).ok_or_else(|| Error::input("the game is over"))
    }

    fn is_quick(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy)]
pub enum Script {
    Threatening,
    Strategic,
    /// An index into the game's own styles.
    Style(usize),
}

/// Follows its script with some probability, and otherwise moves at random.
pub struct Scripted {
    pub script: Script,
    pub probability: f64,
}

impl Agent for Scripted {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        state.mover()?;
        if !rng.chance(self.probability) {
            return Random.act(state, rng);
        }
        let scripted = match self.script {
            Script::Threatening => state.inner.threatening_action(rng),
            Script::Strategic => state.inner.strategic_action(rng),
            Script::Style(style) => state.inner.style_action(style, rng),
        };
        match scripted {
            Some(action) => Ok(action),
            None => Random.act(state, rng),
        }
    }

    fn is_quick(&self) -> bool {
        true
    }
}
