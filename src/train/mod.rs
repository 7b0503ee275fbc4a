//! Training: the curriculum, the loop within a stage, and what they keep on disk.

mod actor;
mod checkpoint;
mod config;
mod curriculum;
mod evaluation;
mod labels;
mod metrics;
mod naming;
mod opponents;
mod replay;
mod resume;
mod sampling;
mod scalars;
mod session;
mod table;
mod tensorboard;
#[cfg(test)]
mod tests;

#[cfg(test)]
pub use checkpoint::Checkpoint;
pub use config::Config;
pub use curriculum::{Observer, Request, Summary, run};
pub use metrics::{Event, Record, read_records};
pub use naming::run_name;
pub use scalars::Scalars;
