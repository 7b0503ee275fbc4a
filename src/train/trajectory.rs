//! One game in flight.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::OpponentKind;
use crate::dqn::{Ply, Trace};
use crate::env::{Dice, Episode, RewardFunction};
use crate::{Action, Error, Game, Player, Result, Rng};

/// Dice may end a game before its first move. Then another is begun, up to this often.
const MAX_STARTS: usize = 1000;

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
    /// The rolls are among them.
    moves: Vec<Action>,
    /// One for each player's move.
    traces: Vec<Trace>,
    /// What the way of learning keeps of it.
    #[serde(default, rename = "appraisals", skip_serializing_if = "Value::is_null")]
    pub method_state: Value,
    rng: Rng,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    dice: Option<Rng>,
}

pub struct Trajectory {
    pub episode: Episode,
    pub pairing: Pairing,
    traces: Vec<Trace>,
}

impl Trajectory {
    /// A game in which a player is to move.
    pub fn new(game: &Game, pairing: Pairing, mut rng: Rng) -> Result<Self> {
        for _ in 0..MAX_STARTS {
            let dice = Dice::new(game, &mut rng);
            let episode = Episode::new(game, &[], rng.clone(), dice)?;
            if episode.state.outcome().is_none() {
                return Ok(Self { episode, pairing, traces: Vec::new() });
            }
        }
        Err(Error::input(format!("the dice end every game of {game} before its first move")))
    }

    /// The game of a record, and its plies so far. The traces have the user's rewards, so none is asked for twice.
    pub fn load(game: &Game, record: &GameRecord) -> Result<(Self, Vec<Ply>)> {
        let (actions, rolls): (Vec<Action>, Vec<Action>) =
            record.moves.iter().partition(|&&action| action < game.action_count());
        let dice = Dice { rng: record.dice.clone(), stored: rolls.into() };
        let episode = Episode::new(game, &[], record.rng.clone(), dice)?;
        let mut trajectory = Self { episode, pairing: record.pairing.clone(), traces: Vec::new() };
        let mut plies = Vec::new();
        for (action, &trace) in actions.into_iter().zip(&record.traces) {
            let mut ply = trajectory.play(action, trace, None)?;
            // A run that began without a ply limit may have longer games.
            trajectory.episode.state.inner.allow_another_ply();
            ply.after.inner.allow_another_ply();
            plies.push(ply);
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
            dice: self.episode.dice.rng.clone(),
        }
    }

    pub fn play(&mut self, action: Action, mut trace: Trace, reward: Option<&RewardFunction>) -> Result<Ply> {
        let before = self.episode.state.clone();
        let is_learners = self.pairing.is_learner(before.mover()?);
        let is_move = |&action: &Action| action < before.inner.spec().actions;
        let moves = &self.episode.moves;
        let rolls_before = moves[moves.iter().rposition(is_move).map_or(0, |last| last + 1)..].to_vec();
        self.episode.play(action).map_err(|error| self.blame_opponent(error))?;
        let after = self.episode.state.clone();
        if let Some(reward) = reward {
            // A reward is for the move, so it sees the position before any dice.
            trace.user_reward = reward.reward(&before, action, &before.after(action)?)?;
        }
        self.traces.push(trace);
        Ok(Ply { rolls_before, before, action, after, is_learners, trace })
    }

    fn blame_opponent(&self, error: Error) -> Error {
        let name = if let OpponentKind::Named(name) = &self.pairing.opponent { name } else { "the learner" };
        self.episode.state.blame(error.at(format!("the move of {name}")), "in this position")
    }
}
