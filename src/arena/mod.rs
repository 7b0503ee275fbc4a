//! Matches between agents, and what their results are worth.

mod balance;
mod board;
mod matches;
mod mistakes;
mod openings;
mod ratings;
mod result;
mod review;
mod spread;
mod tally;
#[cfg(test)]
mod tests;
mod tournament;

pub use balance::{Balance, OpeningScore};
pub use board::PlayedGame;
pub use matches::Match;
pub use result::MatchResult;
pub use review::{Review, ReviewedMove, Reviewer};
pub use tally::Tally;
pub use tournament::Standings;
#[cfg(feature = "train")]
pub(crate) use {
    mistakes::{Mistakes, choices},
    openings::{Heatmap, Openings},
    ratings::{Pairing, Rating, ratings, sparse_ratings},
    spread::{mean_and_margin, mean_and_spread},
    tally::wilson_interval,
};
