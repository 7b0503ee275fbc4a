//! Rolls of dice.

use super::Action;
use crate::Rng;

/// So many rolls in a row end the game, as the ply limit does.
pub const MAX_ROLLS_IN_A_ROW: u16 = 1000;

/// One of the outcomes, by their probabilities. It takes one number from `rng`, so two games that share a generator
/// get the same dice.
pub fn roll(chances: &[(Action, f64)], rng: &mut Rng) -> Action {
    let probabilities: Vec<f64> = chances.iter().map(|&(_, probability)| probability).collect();
    chances[rng.weighted(&probabilities)].0
}
