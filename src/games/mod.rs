//! The built-in games, the registry, and [`Game`] and [`State`], which hide which game it is.

mod advice;
mod aggression;
mod bound;
#[cfg(test)]
mod conformance;
mod connect4;
mod connect4_3d;
mod erased;
mod exact;
mod gomoku;
mod handle;
mod keys;
mod laws;
mod lines;
mod plain;
mod registry;
mod seat;
mod state;

#[cfg(feature = "train")]
pub(crate) use aggression::{combat::attackers as aggression_attackers, features::MAX_LEVELS as AGGRESSION_LEVELS};
pub(crate) use exact::ExactSolver;
pub use handle::Game;
pub(crate) use handle::Move;
pub use laws::check;
#[cfg(feature = "train")]
pub(crate) use laws::check_briefly;
#[cfg(feature = "train")]
pub(crate) use seat::{SeatRule, can_do_without_seat, seat_rule};
pub use state::State;

use registry::Entry;

/// An entry whose name has a size takes those names of its family that have as many sides.
fn built_in() -> Vec<Entry> {
    vec![
        Entry::new("gomoku", gomoku::Gomoku::parse),
        Entry::new("connect4", connect4::Connect4::parse),
        Entry::new("aggression", aggression::Aggression::parse),
        Entry::new("connect4:4x4x4", connect4_3d::Connect4In3d::parse),
    ]
}
