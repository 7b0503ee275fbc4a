//! Training: the curriculum, the loop within a stage, and what they keep on disk.

mod actor;
mod checkpoint;
mod config;
mod curriculum;
mod evaluation;
mod metrics;
mod naming;
mod opponents;
mod replay;
mod resume;
mod sampling;
mod session;
mod table;
#[cfg(test)]
mod tests;

pub use config::Config;
pub use curriculum::{Observer, Request, run};
pub use metrics::{Event, Record};
pub use naming::run_name;
