//! Opponents that follow a fixed rule.

use super::Agent;
use crate::{Action, Result, Rng, State};

pub struct Random;

impl Agent for Random {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        state.mover().map(|_| state.inner.random_action(rng))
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
        let scripted = rng.chance(self.probability).then(|| match self.script {
            Script::Threatening => state.inner.threatening_action(rng),
            Script::Strategic => state.inner.strategic_action(rng),
            Script::Style(style) => state.inner.style_action(style, rng),
        });
        scripted.flatten().map_or_else(|| Random.act(state, rng), Ok)
    }

    fn is_quick(&self) -> bool {
        true
    }
}
