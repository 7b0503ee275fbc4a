//! Double DQN: the ways of learning, the loss and the optimiser. The update sees only batches of numbers.

mod autodiff;
mod batch;
mod burn_learner;
#[cfg(all(test, any(feature = "ndarray", feature = "gpu-untuned")))]
mod devices;
#[cfg(feature = "gpu-untuned")]
mod gpu;
mod learner;
mod loss;
pub mod method;
mod muon;
mod optimiser;
pub mod searched;
mod terms;
#[cfg(test)]
mod test_batches;
#[cfg(test)]
mod tests;
mod torch_learner;
pub mod transitions;

pub use batch::Batch;
pub use burn_learner::BurnLearner;
pub use learner::{Learner, Networks, Samples, Sums, UpdateSettings};
pub use method::{Method, Ply, Trace};
pub use optimiser::Adam;
pub use terms::{Labels, Steps, Term};
pub use torch_learner::TorchLearner;
