use std::sync::Arc;

use super::{EnvOptions, Environment, Step, TurnEnv};
use crate::{Action, Agent, Error, Player, Result, Rng, State};

/// Where the learner sits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Seat {
    /// It moves first.
    First,
    /// The opponent moves first.
    Second,
    /// Each game's seed decides.
    Random,
}

/// One learner against an opponent. A step is the learner's move and every reply to it.
///
/// Observations and rewards are the learner's; a shaped reward of the opponent's counts against it.
#[derive(Clone)]
pub struct VersusEnv {
    turns: TurnEnv,
    opponent: Arc<dyn Agent>,
    seat: Seat,
    /// `None` until the first reset.
    learner: Option<Player>,
    rng: Rng,
}

impl VersusEnv {
    /// An environment that must be reset before its first step.
    pub fn new(options: EnvOptions, opponent: Arc<dyn Agent>, seat: Seat) -> Self {
        Self { turns: TurnEnv::new(options), opponent, seat, learner: None, rng: Rng::new(0) }
    }

    /// Plays the opponent's moves, and gives what they earned it.
    fn play_replies(&mut self, learner: Player) -> Result<f32> {
        let mut earned = 0.0;
        while self.turns.waiting_for() == Some(learner.opponent()) {
            let action = self.opponent.act(self.turns.state(), &mut self.rng)?;
            earned += self.turns.play(action).map_err(|error| error.at("the opponent's move"))?;
        }
        Ok(earned)
    }
}

impl Environment for VersusEnv {
    fn reset(&mut self, seed: u64) -> Result<Step<'_>> {
        self.rng = Rng::new(seed).fork();
        let learner = match self.seat {
            Seat::First => Player::First,
            Seat::Second => Player::Second,
            Seat::Random => Player::BOTH[self.rng.below(2)],
        };
        self.learner = Some(learner);
        self.turns.restart(seed)?;
        self.play_replies(learner)?;
        let reward = self.state().outcome().map_or(0, |outcome| outcome.value_for(learner));
        Ok(self.turns.report(learner, reward.into()))
    }

    fn step(&mut self, action: Action) -> Result<Step<'_>> {
        let learner = self.learner.ok_or_else(|| Error::input("call reset before the first step"))?;
        let reward = self.turns.play(action)? - self.play_replies(learner)?;
        Ok(self.turns.report(learner, reward))
    }

    fn state(&self) -> &State {
        self.turns.state()
    }
}
