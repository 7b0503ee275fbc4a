//! Double DQN with search targets. A small look-ahead values each position as it is played, and the game's end adds
//! the returns. The replay holds those targets, so an update is one pass forwards and one back.

mod replay;
mod returns;
mod sampling;
mod search;
mod targets;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::Networks;
use super::method::{ActionValues, Method, Ply, Sample};
use crate::agent::guided::MoveReward;
use crate::config::Stage;
use crate::env::{RewardFunction, Rewards};
use crate::nn::Encoder;
use crate::store::Container;
use crate::{Error, Game, Result, Rng, State};
use replay::{SearchReplay, StoredPly};
use returns::{Step, add_returns};
use sampling::SearchSampler;
use search::{Search, SearchResult};

const REPLAY_SECTION: &str = "valued";

pub struct SearchMethod {
    game: Game,
    user_reward: Option<RewardFunction>,
    replay: SearchReplay,
    games: Vec<GameInFlight>,
    /// The search of each game's position, from the choice of its move until that is recorded.
    searches: Vec<Search>,
}

/// An entry in each list for each ply so far.
#[derive(Default)]
struct GameInFlight {
    states: Vec<State>,
    steps: Vec<Step>,
    results: Vec<SearchResult>,
}

impl GameInFlight {
    fn add(&mut self, ply: Ply, result: SearchResult, rewards: &Rewards, stage: &Stage) -> Result<()> {
        self.steps.push(Step::of(&ply, rewards, stage)?);
        self.states.push(ply.before);
        self.results.push(result);
        Ok(())
    }
}

impl SearchMethod {
    pub fn new(game: &Game, user_reward: Option<RewardFunction>) -> Self {
        let replay = SearchReplay::new(game);
        Self { game: game.clone(), user_reward, replay, games: Vec::new(), searches: Vec::new() }
    }

    /// A checkpoint holds a second copy.
    pub fn bytes_per_transition(game: &Game) -> usize {
        2 * SearchReplay::record_bytes(game)
    }

    /// `None` if only the results count.
    fn move_reward(&self, stage: &Stage) -> Result<Option<MoveReward>> {
        let rewards = stage.rewards.for_game(&self.game)?;
        let user_weight = stage.rewards.own_weight as f32;
        let user_reward = self.user_reward.clone().filter(|_| user_weight != 0.0);
        if !rewards.is_shaped() && user_reward.is_none() {
            return Ok(None);
        }
        Ok(Some(Arc::new(move |before, action, after| {
            let mut reward = rewards.shaping_of(before, action);
            if let Some(function) = &user_reward {
                reward += user_weight * function.reward(before, action, after)?;
            }
            Ok(reward)
        })))
    }

    /// Moves a game that has ended into the replay. Gives the number of its plies that came after the warm-up.
    fn store(&mut self, mut game: GameInFlight, stage: &Stage) -> usize {
        let settings = &stage.replay;
        let is_clamped = stage.learner.clamp_bootstrap;
        add_returns(&game.steps, &mut game.results, settings.lambda as f32, is_clamped, self.game.has_chance());
        let length = game.steps.len();
        let after_warmup = (self.replay.len() + length + 1).saturating_sub(settings.warmup_transitions);
        let plies = game.states.into_iter().zip(game.steps).zip(game.results);
        self.replay.push_game(plies.map(|((state, step), result)| StoredPly {
            rolls_before: step.rolls_before,
            state,
            played: step.action,
            targets: result.targets,
        }));
        let newest = (self.replay.taken() as f64 * settings.newest_share) as usize;
        self.replay.keep_newest(newest.min(settings.capacity_transitions).max(settings.warmup_transitions));
        length.min(after_warmup)
    }
}

impl Method for SearchMethod {
    /// Every position is searched, whoever moves in it, because every position gets targets.
    fn action_values(
        &mut self,
        states: &[&State],
        asked: &[usize],
        networks: &Networks,
        stage: &Stage,
    ) -> Result<Vec<ActionValues>> {
        self.searches = search::search(states, networks, stage, self.move_reward(stage)?)?;
        Ok(asked.par_iter().map(|&index| self.searches[index].action_values()).collect())
    }

    fn record(&mut self, plies: Vec<Ply>, stage: &Stage) -> Result<usize> {
        let rewards = stage.rewards.for_game(&self.game)?;
        self.games.resize_with(plies.len(), GameInFlight::default);
        let add_ply = |(game, ply, search): (&mut GameInFlight, Ply, Search)| {
            let has_ended = ply.after.outcome().is_some();
            let result = search.into_result(ply.action, &ply.after);
            game.add(ply, result, &rewards, stage)?;
            Ok(has_ended.then(|| std::mem::take(game)))
        };
        let searches = std::mem::take(&mut self.searches);
        let ended: Vec<Option<GameInFlight>> =
            (&mut self.games, plies, searches).into_par_iter().map(add_ply).collect::<Result<_>>()?;
        let mut after_warmup = 0;
        for game in ended.into_iter().flatten() {
            after_warmup += self.store(game, stage);
        }
        Ok(after_warmup)
    }

    fn sample<'a>(&'a self, encoder: &'a Encoder, stage: &Stage, progress: f64, rng: &mut Rng) -> Result<Sample<'a>> {
        let sampler = SearchSampler::new(encoder, &self.replay, stage, progress);
        let draws: Vec<_> = (0..stage.learner.batch_size).map(|_| sampler.draw(rng)).collect();
        Ok(Box::new(move |rows| sampler.sample(&draws[rows])))
    }

    fn replay_len(&self) -> usize {
        self.replay.len()
    }

    /// Targets have the rewards and the discount in them, so they only stay true while those do.
    fn change_stage(&mut self, ended: &Stage, next: &Stage) {
        if !next.has_the_returns_of(ended) {
            self.replay = SearchReplay::new(&self.game);
        }
        self.games.clear();
    }

    fn save_replay(&self, sections: &mut Container) {
        if self.replay.taken() > 0 {
            sections.put(REPLAY_SECTION, self.replay.to_bytes());
        }
    }

    fn load_replay(&mut self, sections: &Container, _: &Stage) -> Result<()> {
        if sections.has(REPLAY_SECTION) {
            self.replay = SearchReplay::from_bytes(&self.game, sections.get(REPLAY_SECTION)?)?;
        }
        Ok(())
    }

    fn save_game(&self, index: usize) -> Value {
        self.games.get(index).map_or(Value::Null, |game| serde_json::json!(game.results))
    }

    fn load_game(&mut self, plies: Vec<Ply>, saved: Value, stage: &Stage) -> Result<()> {
        let results: Option<Vec<SearchResult>> = serde_json::from_value(saved).map_err(Error::input)?;
        let results = results.unwrap_or_default();
        if results.len() != plies.len() {
            return Err(Error::input("a game in flight lacks the values of its moves"));
        }
        let rewards = stage.rewards.for_game(&self.game)?;
        let mut game = GameInFlight::default();
        for (ply, result) in plies.into_iter().zip(results) {
            game.add(ply, result, &rewards, stage)?;
        }
        self.games.push(game);
        Ok(())
    }
}
