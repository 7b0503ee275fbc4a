//! Double DQN: the replay, the targets, the loss and the optimiser. The update sees only batches of numbers.

mod autodiff;
mod batch;
#[cfg(all(test, any(feature = "ndarray", feature = "gpu-untuned")))]
mod devices;
#[cfg(feature = "gpu-untuned")]
mod gpu;
mod labels;
mod learner;
mod loss;
mod muon;
mod optimiser;
mod replay;
mod sampling;
#[cfg(test)]
mod tests;
mod valued;

pub use batch::{Batch, Labels, Steps};
pub use labels::LabelCache;
pub use learner::{Learner, UpdateSettings};
pub use optimiser::Adam;
pub use replay::{Replay, Transition, Transitions};
#[cfg(test)]
pub use sampling::Sample;
pub use sampling::Sampler;
pub use valued::{Evidence, Target, Valuation, ValuedReplay, ValuedSampler};
