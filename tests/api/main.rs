//! The library as a user's program has it: with a game, an opponent, a reward and a network from outside.
#![cfg(feature = "train")]

mod edits;
mod laws;
mod lines;
mod nim;
mod race;
mod rewards;
mod towers;
mod training;
