//! One game in flight.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::OpponentKind;
use crate::dqn::{Ply, Trace};
use crate::env::{Episode, RewardFunction};
use crate::{Action, Error, Game, Player, Result, Rng};

/// Who plays a game, and how it opens.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pairing {
    pub opponent: OpponentKind,
    /// Which snapshot, if the opponent is the pool.
    pub snapshot: usize,
    pub learner_seat: Player,
    /// Both sides move uniformly for this many plies.
    pub opening_plies: usize,
}

impl Pairing {
    pub fn is_learner(&self, player: Player) -> bool {
        player == self.learner_seat || self.opponent == OpponentKind::SelfPlay
    }
}

/// All that a checkpoint holds of a game: the rest follows from playing its moves again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GameRecord {
    #[serde(flatten)]
    pairing: Pairing,
    moves: Vec<Action>,
    /// One for each move.
    traces: Vec<Trace>,
    /// What the way of learning keeps of it.
    #[serde(default, rename = "appraisals", skip_serializing_if = "Value::is_null")]
    pub method_state: Value,
    rng: Rng,
}

pub struct Trajectory {
    pub episode: Episode,
    pub pairing: Pairing,
    traces: Vec<Trace>,
}

impl Trajectory {
    pub fn new(game: &Game, pairing: Pairing, rng: Rng) -> Result<Self> {
        Ok(Self { episode: Episode::new(game, &[], rng)?, pairing, traces: Vec::new() })
    }

    /// The game of a record, and its plies so far. The traces have the user's rewards, so none is asked for twice.
    pub fn load(game: &Game, record: &GameRecord) -> Result<(Self, Vec<Ply>)> {
        let mut trajectory = Self::new(game, record.pairing.clone(), record.rng.clone())?;
        let mut plies = Vec::new();
        for (&action, &trace) in record.moves.iter().zip(&record.traces) {
            plies.push(trajectory.play(action, trace, None)?);
        }
        Ok((trajectory, plies))
    }

    pub fn save(&self, method_state: Value) -> GameRecord {
        GameRecord {
            pairing: self.pairing.clone(),
            moves: self.episode.moves.clone(),
            traces: self.traces.clone(),
            method_state,
            rng: self.episode.rng.clone(),
        }
    }

    pub fn play(&mut self, action: Action, mut trace: Trace, reward: Option<&RewardFunction>) -> Result<Ply> {
        let before = self.episode.state.clone();
        let is_learners = self.pairing.is_learner(before.mover()?);
        self.episode.play(action).map_err(|error| self.blame_opponent(error))?;
        let after = self.episode.state.clone();
        if let Some(reward) = reward {
            trace.user_reward = reward.reward(&before, action, &after)?;
        }
        self.traces.push(trace);
        Ok(Ply { before, action, after, is_learners, trace })
    }

    fn blame_opponent(&self, error: Error) -> Error {
        let name = if let OpponentKind::Named(name) = &self.pairing.opponent { name } else { "the learner" };
        self.episode.state.blame(error.at(format!("the move of {name}")), "in this position")
    }
}
