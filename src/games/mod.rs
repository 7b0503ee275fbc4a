//! The games, and the registry that finds one by name.

mod aggression;
#[cfg(test)]
mod conformance;
mod connect4;
mod erased;
mod exact;
mod gomoku;
mod handle;
mod lines;
mod state;

pub(crate) use exact::ExactSolver;
pub use handle::Game;
pub use state::State;

use crate::Result;

struct Entry {
    name: &'static str,
    /// Takes the parts of the name that follow a colon.
    build: fn(&[&str]) -> Result<Game>,
}

const REGISTRY: &[Entry] = &[
    Entry { name: "gomoku", build: |options| gomoku::Gomoku::parse(options).map(Game::from_rules) },
    Entry { name: "connect4", build: |options| connect4::Connect4::parse(options).map(Game::from_rules) },
    Entry { name: "aggression", build: |options| aggression::Aggression::parse(options).map(Game::from_rules) },
];
