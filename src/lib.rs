//! Board games as gym-style environments, and a Double-DQN trainer on Burn.
//!
//! - [`Game`] and [`State`] are the rules of any game, and [`rules`] is how to add your own.
//! - [`env`](mod@env) wraps them in `reset` and `step`.
//! - An [`Agent`] chooses moves, and the [`Roster`] finds one by name. An [`AgentLoader`] says where trained ones are.
//! - [`arena`] plays matches and tournaments between agents.
//! - `Training` trains one. It needs the default feature `train`, without which Burn is not built.

// Packing, proofs and the like serve only the trainer.
#![cfg_attr(not(feature = "train"), allow(dead_code, unused_imports))]

mod agent;
pub mod arena;
pub mod env;
mod error;
mod games;
mod gomocup;
pub mod records;
mod rng;
mod roster;
pub mod rules;
mod search;
#[cfg(test)]
mod testing;
mod text;
#[doc(hidden)]
pub mod threads;

#[cfg(feature = "train")]
pub mod cli;
#[cfg(feature = "train")]
mod config;
#[cfg(feature = "train")]
mod dqn;
#[cfg(feature = "train")]
mod export;
#[cfg(feature = "train")]
mod nn;
#[cfg(feature = "train")]
mod report;
#[cfg(feature = "train")]
mod runs;
#[cfg(feature = "train")]
mod store;
#[cfg(feature = "train")]
pub mod torch;
#[cfg(feature = "train")]
mod train;
#[cfg(feature = "train")]
mod web;

#[cfg(feature = "train")]
#[doc(hidden)]
pub use export::describe_exported_network;

pub use agent::{Agent, Evaluator, Guided, Mix, Stoppable};
pub use error::{Error, ErrorKind, Result};
pub use games::{Game, State, check};
pub use rng::Rng;
pub use roster::{AgentLoader, Roster};
pub use rules::{Action, Encoding, Outcome, Player};
pub use search::TimeLimit;
#[cfg(feature = "train")]
pub use {
    burn,
    config::Setting,
    nn::{DeviceName, QNetwork, register_network},
    report::{Axis, BalanceFigure, Report, WrittenReport, usual_players},
    runs::{
        Observer, Record, Resolved, Standing, Summary, Sweep, SweepPlan, SweepStanding, Training, Trial, TrialResult,
        TrialState,
    },
    toml,
    train::Event,
};
