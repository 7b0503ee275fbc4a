//! Matches between agents, and what their results are worth.

mod matches;
mod tally;
#[cfg(test)]
mod tests;

pub use matches::{Match, MatchResult};
pub use tally::Tally;
