//! Double DQN. It sees only batches of numbers.

mod learner;
mod loss;
mod muon;
mod optimiser;
#[cfg(test)]
mod tests;

pub use learner::{Batch, Labels, Learner, UpdateSettings};
pub use optimiser::Adam;
