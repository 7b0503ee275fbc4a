//! The contract that every game fulfils, and the words that games share.

mod contract;
pub(crate) mod notation;
mod player;
mod scene;
mod spec;
mod symmetry;

pub(crate) use contract::{Features, Notation, Proof, Rules, Tactics};
pub(crate) use player::Status;
pub use player::{Outcome, Player};
pub(crate) use scene::{Armies, Look, Piece, Scene, Sweep};
pub use spec::Encoding;
pub(crate) use spec::{MAX_TERMS, ShapingTerm, Spec, Terms};
pub(crate) use symmetry::Symmetry;

/// A move, as an index below [`Game::action_count`](crate::Game::action_count).
pub type Action = usize;
