//! Runs: their folders, checkpoints and metrics, and how they are begun, resumed and reused.

mod checkpoint;
mod curriculum;
mod fingerprint;
mod memory;
mod metrics;
mod naming;
mod plan;
mod resume;
mod sample_batches;
mod scalars;
mod start;
mod sweep;
mod tensorboard;
#[cfg(test)]
mod tests;
mod training;

pub use curriculum::{Observer, Standing, Summary};
pub use metrics::{Record, read_records};
pub(crate) use resume::{changed_parts, has_game_changed};
pub use scalars::Scalars;
pub(crate) use sweep::Manifest;
pub use sweep::{Sweep, SweepPlan, SweepStanding, Trial, TrialResult, TrialState};
pub use training::{Resolved, Training};
