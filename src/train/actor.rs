//! Chooses a move in every game: the learner's here, and the opponents' through `env`.

use rayon::prelude::*;

use super::{Session, Trajectory};
use crate::dqn::Trace;
use crate::dqn::method::ActionValues;
use crate::env::{Episode, Rewards, choose_replies};
use crate::nn::NetworkAgent;
use crate::{Action, Result, Rng, State};

/// Choosing from known values is quick, so fewer games than this are not worth another thread.
const GAMES_PER_TASK: usize = 64;

pub struct Choice {
    pub action: Action,
    pub trace: Trace,
}

/// How the learner chooses from its values.
struct Policy {
    temperature: f64,
    /// Shaping that is added to the values when the learner chooses, and to no target.
    advice: Option<Rewards>,
}

impl Session {
    /// One for each game in flight.
    pub(super) fn choose_moves(&mut self) -> Result<Vec<Choice>> {
        let progress = self.schedule_share();
        let stage = &self.stage;
        let epsilon = stage.play.epsilon.at(progress);

        // Random moves are settled here. The others wait for the learner or for an opponent.
        let mut choices = Vec::new();
        let mut learners_games = Vec::new();
        let mut opponents = Vec::new();
        for (index, Trajectory { episode, pairing, .. }) in self.games.iter_mut().enumerate() {
            let opponent =
                if pairing.is_learner(episode.state.mover()?) { None } else { self.opponents.of(pairing)? };
            let is_opening = episode.state.plies() < pairing.opening_plies;
            let is_random = is_opening || (opponent.is_none() && episode.rng.chance(epsilon));
            let on_policy = !is_random && opponent.is_none();
            let trace = Trace::draw(on_policy, stage.replay.lambda, &mut episode.rng);
            let action = if is_random { episode.state.inner.exploring_action(&mut episode.rng) } else { 0 };
            choices.push(Choice { action, trace });
            if on_policy {
                learners_games.push(index);
            }
            opponents.push(if is_random { None } else { opponent });
        }

        let states: Vec<&State> = self.games.iter().map(|game| &game.episode.state).collect();
        let networks = self.learner.for_acting(stage.learner.bfloat16);
        let values = self.method.action_values(&states, &learners_games, &networks, stage)?;

        let mut learners_turns = Vec::new();
        let mut opponents_turns = Vec::new();
        let mut replies = Vec::new();
        for ((game, choice), opponent) in self.games.iter_mut().zip(&mut choices).zip(&opponents) {
            if let Some(opponent) = opponent {
                opponents_turns.push((&**opponent, &mut game.episode));
                replies.push(choice);
            } else if choice.trace.on_policy {
                learners_turns.push((&mut game.episode, choice));
            }
        }
        let policy = Policy {
            temperature: stage.play.temperature.at(progress),
            advice: stage.rewards.advice(&self.config.game)?,
        };
        let turns = learners_turns.into_par_iter().zip(values).with_min_len(GAMES_PER_TASK);
        turns.try_for_each(|((episode, choice), values)| -> Result<()> {
            choice.action = policy.choose(episode, values)?;
            Ok(())
        })?;
        for (choice, action) in replies.into_iter().zip(choose_replies(opponents_turns)?) {
            choice.action = action;
        }
        Ok(choices)
    }
}

impl Policy {
    fn choose(&self, episode: &mut Episode, mut values: ActionValues) -> Result<Action> {
        if let Some(advice) = &self.advice {
            for (action, value) in &mut values {
                *value += advice.shaping_of(&episode.state, *action);
            }
        }
        if self.temperature > 0.0 {
            Ok(softmax_choice(&values, self.temperature, &mut episode.rng))
        } else {
            NetworkAgent::greedy(&values)
        }
    }
}

fn softmax_choice(values: &[(Action, f32)], temperature: f64, rng: &mut Rng) -> Action {
    let top = values.iter().map(|&(_, value)| value).fold(f32::MIN, f32::max);
    let weights: Vec<f64> = values.iter().map(|&(_, value)| (f64::from(value - top) / temperature).exp()).collect();
    values[rng.weighted(&weights)].0
}
