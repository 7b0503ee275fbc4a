//! Plain Double DQN: the replay holds transitions, and each update bootstraps their targets from the target network.

mod labels;
mod open;
mod replay;
mod sampling;
#[cfg(test)]
pub mod tests;

use serde_json::Value;

use super::Networks;
use super::method::{ActionValues, Method, Ply, Sample};
use crate::config::Stage;
use crate::nn::Encoder;
use crate::store::Container;
use crate::{Game, Result, Rng, State};
use labels::LabelCache;
use open::OpenTransitions;
pub use replay::Replay;
use sampling::Sampler;

const REPLAY_SECTION: &str = "replay";
const USER_REWARDS_SECTION: &str = "own_rewards";

pub struct TransitionMethod {
    game: Game,
    replay: Replay,
    /// For each game in flight.
    open: Vec<OpenTransitions>,
}

impl TransitionMethod {
    pub fn new(game: &Game, stage: &Stage) -> Self {
        Self { game: game.clone(), replay: Replay::new(game, stage.replay.capacity_transitions), open: Vec::new() }
    }

    /// A checkpoint holds a second copy of the records, but none of the labels.
    pub fn bytes_per_transition(game: &Game, stage: &Stage) -> usize {
        2 * Replay::record_bytes(game) + LabelCache::most_bytes(game, stage.learner.label_search_states)
    }
}

impl Method for TransitionMethod {
    fn action_values(
        &mut self,
        states: &[&State],
        asked: &[usize],
        networks: &Networks,
        _: &Stage,
    ) -> Result<Vec<ActionValues>> {
        let states: Vec<&State> = asked.iter().map(|&index| states[index]).collect();
        Ok(networks.online.action_values(&states))
    }

    fn record(&mut self, plies: Vec<Ply>, stage: &Stage) -> Result<usize> {
        self.open.resize_with(plies.len(), OpenTransitions::default);
        let mut after_warmup = 0;
        for (open, ply) in self.open.iter_mut().zip(plies) {
            for transition in open.add(ply, stage.replay.transitions)? {
                self.replay.push(&transition);
                if self.replay.len() >= stage.replay.warmup_transitions {
                    after_warmup += 1;
                }
            }
        }
        Ok(after_warmup)
    }

    fn sample<'a>(&'a self, encoder: &'a Encoder, stage: &Stage, progress: f64, rng: &mut Rng) -> Result<Sample<'a>> {
        let sampler = Sampler::new(encoder, stage, progress)?;
        let draws: Vec<_> = (0..stage.learner.batch_size).map(|_| sampler.draw(&self.replay, rng)).collect();
        Ok(Box::new(move |rows| sampler.sample(&self.replay, &draws[rows])))
    }

    fn replay_len(&self) -> usize {
        self.replay.len()
    }

    /// Rewards are worked out when a transition is sampled, so every record stays true.
    fn change_stage(&mut self, _: &Stage, next: &Stage) {
        self.replay = self.replay.resized(next.replay.capacity_transitions);
        self.open.clear();
    }

    fn save_replay(&self, sections: &mut Container) {
        sections.put(REPLAY_SECTION, self.replay.to_bytes());
        let user_rewards = self.replay.user_rewards();
        if !user_rewards.is_empty() {
            sections.put(USER_REWARDS_SECTION, user_rewards);
        }
    }

    fn load_replay(&mut self, sections: &Container, stage: &Stage) -> Result<()> {
        let records = sections.get(REPLAY_SECTION)?;
        let user_rewards = sections.get(USER_REWARDS_SECTION).unwrap_or_default();
        self.replay = Replay::from_bytes(&self.game, stage.replay.capacity_transitions, records, user_rewards)?;
        Ok(())
    }

    fn save_game(&self, _: usize) -> Value {
        Value::Null
    }

    fn load_game(&mut self, plies: Vec<Ply>, _: Value, stage: &Stage) -> Result<()> {
        let mut open = OpenTransitions::default();
        for ply in plies {
            // The transitions that this completes are in the saved replay already.
            open.add(ply, stage.replay.transitions)?;
        }
        self.open.push(open);
        Ok(())
    }
}
