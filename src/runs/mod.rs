//! Runs: their folders, checkpoints and metrics, and how they are begun, resumed and reused.

mod checkpoint;
mod curriculum;
mod inputs;
mod metrics;
mod naming;
mod resume;
mod scalars;
mod seeds;
mod sweep;
mod tensorboard;
#[cfg(test)]
mod tests;
mod training;

pub use curriculum::{Observer, Standing, Summary};
pub use metrics::{Record, read_records};
pub use scalars::Scalars;
pub use seeds::{SeedResults, SeedRun};
pub(crate) use sweep::Manifest;
pub use sweep::{Sweep, SweepPlan, SweepStanding, Trial, TrialResult};
pub use training::{Resolved, Training};
