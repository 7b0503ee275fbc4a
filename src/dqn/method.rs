//! The seam between the training loop and a way of learning. The loop never asks which way a stage uses.

use std::any::Any;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::searched::SearchMethod;
use super::transitions::TransitionMethod;
use super::{Batch, Networks};
use crate::config::{Stage, Transitions};
use crate::env::RewardFunction;
use crate::nn::Encoder;
use crate::store::Container;
use crate::{Action, Game, Result, Rng, State};

/// Each legal action, in rising order, with its value for the mover.
pub type ActionValues = Vec<(Action, f32)>;

/// Turns any range of the positions that were drawn into numbers, so that each thread can make its own share.
pub type Sample<'a> = Box<dyn Fn(Range<usize>) -> Batch + Sync + 'a>;

/// A way of learning: how moves are valued, what is kept of them, and what an update learns from.
///
/// The loop has several games in flight. A method knows each by its index, and a new game takes that of the one that ended.
pub trait Method: Any + Send + Sync {
    /// The values by which the learner chooses its move in the games `asked`. `states` has every game's position.
    fn action_values(
        &mut self,
        states: &[&State],
        asked: &[usize],
        networks: &Networks,
        stage: &Stage,
    ) -> Result<Vec<ActionValues>>;

    /// Takes the ply that every game has just played. Gives the number of transitions that the replay gained after its warm-up.
    fn record(&mut self, plies: Vec<Ply>, stage: &Stage) -> Result<usize>;

    /// Draws a batch from the replay. `progress` is the share of the stage's schedules that has passed.
    fn sample<'a>(&'a self, encoder: &'a Encoder, stage: &Stage, progress: f64, rng: &mut Rng) -> Result<Sample<'a>>;

    fn replay_len(&self) -> usize;

    /// Drops the games in flight, and keeps as much of the replay as is still true in the next stage.
    fn change_stage(&mut self, ended: &Stage, next: &Stage);

    fn save_replay(&self, sections: &mut Container);

    fn load_replay(&mut self, sections: &Container, stage: &Stage) -> Result<()>;

    /// What it knows of a game in flight that does not follow from the game's plies.
    fn save_game(&self, index: usize) -> Value;

    /// Takes the next game in flight: its plies so far, and what [`Self::save_game`] gave.
    fn load_game(&mut self, plies: Vec<Ply>, saved: Value, stage: &Stage) -> Result<()>;
}

/// The stage's way of learning, with an empty replay.
pub fn for_stage(game: &Game, stage: &Stage, user_reward: Option<RewardFunction>) -> Box<dyn Method> {
    match stage.replay.transitions {
        Transitions::Valued => Box::new(SearchMethod::new(game, user_reward)),
        _ => Box::new(TransitionMethod::new(game, stage)),
    }
}

/// About how many bytes the stage's replay needs for each transition, while a checkpoint is written.
pub fn bytes_per_transition(game: &Game, stage: &Stage) -> usize {
    match stage.replay.transitions {
        Transitions::Valued => SearchMethod::bytes_per_transition(game),
        _ => TransitionMethod::bytes_per_transition(game, stage),
    }
}

/// A move that was played in training.
pub struct Ply {
    /// The outcomes of the rolls since the ply before, or since the start.
    pub rolls_before: Vec<Action>,
    pub before: State,
    pub action: Action,
    /// After any rolls that follow the move.
    pub after: State,
    /// Whether the learner had the mover's seat. In self-play it has both.
    pub is_learners: bool,
    pub trace: Trace,
}

/// A move's part in returns of several steps.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Trace {
    /// The learner chose the move by its values. Any other move says nothing of them, so a return stops before it.
    pub on_policy: bool,
    /// How many steps the move's transition may take beyond the first.
    pub reach: u8,
    /// What the user's reward function gave the mover.
    #[serde(rename = "own_reward")]
    pub user_reward: f32,
}

impl Trace {
    /// With a geometric reach, the mean of the targets is the λ-return.
    pub fn draw(on_policy: bool, lambda: f64, rng: &mut Rng) -> Self {
        let mut reach = 0;
        while reach < u8::MAX && lambda > 0.0 && rng.chance(lambda) {
            reach += 1;
        }
        Self { on_policy, reach, user_reward: 0.0 }
    }
}
