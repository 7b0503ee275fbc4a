//! Matches between agents, and what their results are worth.

mod boards;
mod matches;
mod openings;
mod ratings;
mod tally;
#[cfg(test)]
mod tests;

pub use matches::{Match, MatchResult};
pub use tally::Tally;
#[cfg(feature = "train")]
pub(crate) use {
    boards::Board,
    matches::default_opening_plies,
    openings::{Heatmap, Openings},
    ratings::{Pairing, Rating, ratings},
};
