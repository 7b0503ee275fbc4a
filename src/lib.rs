//! Gym-style environments for Gomoku, Connect4 and Aggression, and a Double-DQN trainer on Burn.
//!
//! - [`Game`] and [`State`] are the rules.
//! - [`env`](mod@env) wraps them in `reset` and `step`.
//! - An [`Agent`] chooses moves, and the [`Roster`] finds one by name or loads a trained one.
//! - [`arena`] plays matches between agents.
//!
//! Training is done through the `trainer` command. Without the default `train` feature, Burn is not built.

// Packing, proofs and the like serve only the trainer.
#![cfg_attr(not(feature = "train"), allow(dead_code))]

mod agent;
pub mod arena;
pub mod env;
mod error;
mod game;
mod games;
mod gomocup;
mod numbers;
mod rng;
mod roster;
mod search;
#[cfg(test)]
mod testing;

#[cfg(feature = "train")]
#[doc(hidden)]
pub mod bindings;
#[cfg(feature = "train")]
pub mod cli;
#[cfg(feature = "train")]
mod dqn;
#[cfg(feature = "train")]
mod export;
#[cfg(feature = "train")]
mod nn;
#[cfg(feature = "train")]
mod report;
#[cfg(all(test, feature = "train"))]
mod robustness;
#[cfg(feature = "train")]
mod store;
#[cfg(feature = "train")]
mod text_file;
#[cfg(feature = "train")]
mod train;
#[cfg(feature = "train")]
mod web;

pub use agent::Agent;
pub use error::{Error, ErrorKind, Result};
pub use game::{Action, Encoding, Outcome, Player};
pub use games::{Game, State};
pub use rng::Rng;
pub use roster::Roster;
