//! Double DQN: the replay, the targets, the loss and the optimiser. The update sees only batches of numbers.

mod labels;
mod learner;
mod loss;
mod muon;
mod optimiser;
mod replay;
mod sampling;
#[cfg(test)]
mod tests;

pub use labels::LabelCache;
pub use learner::{Batch, Labels, Learner, UpdateSettings};
pub use optimiser::Adam;
pub use replay::{Replay, Transition, Transitions};
#[cfg(test)]
pub use sampling::Sample;
pub use sampling::Sampler;
