//! The training loop, on `env` and `dqn`. It emits events and touches no file.

mod actor;
mod evaluation;
mod events;
mod main_update;
mod opponents;
mod progress;
mod session;
#[cfg(test)]
pub mod tests;
mod trajectory;

pub use evaluation::Best;
pub use events::Event;
pub use main_update::MainUpdate;
pub use opponents::Opponents;
pub use progress::Progress;
pub use session::{Resources, Session};
pub use trajectory::{GameRecord, Pairing, Trajectory};
