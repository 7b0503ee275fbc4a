//! A game of your own: implement [`Rules`], and give it a name with [`Game::register`](crate::Game::register).
//!
//! ```
//! use boardgym::rules::{Rules, Spec, Status};
//! use boardgym::{Action, Game, Outcome, Player};
//!
//! /// Take one or two of seven matches. Whoever takes the last one wins.
//! struct Matches;
//!
//! impl Rules for Matches {
//!     type Position = (usize, Player);
//!
//!     fn spec(&self) -> Spec {
//!         Spec::new("matches", [1, 1, 7], 2)
//!     }
//!
//!     fn start(&self) -> Self::Position {
//!         (7, Player::First)
//!     }
//!
//!     fn status(&self, &(left, mover): &Self::Position) -> Status {
//!         if left == 0 { Status::Over(Outcome::Win(mover.opponent())) } else { Status::ToMove(mover) }
//!     }
//!
//!     fn legal_actions(&self, &(left, _): &Self::Position) -> Vec<Action> {
//!         (0..left.min(2)).collect()
//!     }
//!
//!     fn play(&self, (left, mover): &mut Self::Position, action: Action) {
//!         (*left, *mover) = (*left - action - 1, mover.opponent());
//!     }
//!
//!     fn observe(&self, &(left, _): &Self::Position, _viewer: Player, planes: &mut [f32]) {
//!         planes[..left].fill(1.0);
//!     }
//! }
//!
//! Game::register("matches", |_options| Ok(Matches))?;
//! boardgym::check(&Game::new("matches")?)?;
//! # Ok::<(), boardgym::Error>(())
//! ```
//!
//! The built-in games are made in the same way, from [`Rules`], [`Spec`] and [`SearchHints`].
//!
//! A panic in a game's code ends a run or a match with an error that gives the moves so far.
//! If the panic's payload is an [`Error`](crate::Error), that error is reported.

pub(crate) mod chance;
mod contract;
mod hints;
mod key;
pub(crate) mod line_planes;
mod lines;
mod lookahead;
pub(crate) mod moving;
pub(crate) mod notation;
mod player;
mod scene;
mod spec;
pub(crate) mod survey;
mod symmetry;

pub(crate) use contract::MAX_TERMS;
pub use contract::{Proof, Rules, Terms};
pub use hints::SearchHints;
pub(crate) use key::canonical_key;
pub use key::key_of;
pub(crate) use lines::{Lines, Member};
pub use moving::FromTo;
pub use player::{Outcome, Player, Status};
pub use scene::{Armies, Look, Piece, Scene, Sweep};
pub use spec::{Encoding, Spec};
pub(crate) use spec::{MAX_ACTIONS, NO_LIMIT, ShapingTerm, Slots};
pub(crate) use symmetry::Symmetry;

pub use crate::search::{Solution, Solver, SolverOptions, Unsolved, Watch};

/// A move, as an index below [`Game::action_count`](crate::Game::action_count).
pub type Action = usize;
