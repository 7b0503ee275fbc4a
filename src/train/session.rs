//! The training loop: play, learn and evaluate, one small step at a time.

use std::sync::Arc;
use std::time::Instant;

use super::progress::StageProgress;
use super::{Best, Event, Opponents, Pairing, Progress, Trajectory};
use crate::config::{Config, Stage};
use crate::dqn::{BurnLearner, Learner, Method, Samples, Sums, TorchLearner, UpdateSettings, method};
use crate::env::RewardFunction;
use crate::nn::Network;
use crate::store::SavedAgent;
use crate::{AgentLoader, Error, Player, Result, Rng, torch};

/// What a session takes from the program that runs it.
#[derive(Clone)]
pub struct Resources {
    pub agents: AgentLoader,
    pub device: burn::tensor::Device,
    pub reward: Option<RewardFunction>,
    /// With these, PyTorch makes the updates.
    pub torch: Option<Arc<dyn torch::Parts>>,
}

impl Resources {
    pub fn own_torch_parts(&self) -> Option<torch::OwnParts> {
        self.torch.as_ref().map(|parts| parts.own())
    }

    fn new_learner(&self, config: &Config, parent: Option<&SavedAgent>, rng: &mut Rng) -> Result<Box<dyn Learner>> {
        if let Some(parts) = &self.torch {
            let weights = parent.map(|parent| &parent.weights[..]);
            return Ok(Box::new(TorchLearner::new(&**parts, config, weights, rng)?));
        }
        let online = match parent {
            Some(parent) => parent.network(&config.game, &self.device)?,
            None => Network::new(&config.game, &config.network, &mut rng.fork(), &self.device)?,
        };
        Ok(Box::new(BurnLearner::new(online)))
    }
}

/// Everything that decides how training goes on. It can be saved between any two steps.
pub struct Session {
    pub config: Config,
    /// The current stage, as it is trained: see [`Self::adopt_stage`].
    pub stage: Stage,
    pub progress: Progress,
    pub learner: Box<dyn Learner>,
    /// The stage's way of learning, with its replay.
    pub method: Box<dyn Method>,
    pub opponents: Opponents,
    pub reward: Option<RewardFunction>,
    /// The games in flight.
    pub games: Vec<Trajectory>,
    pub best: Best,
}

impl Session {
    /// The start of the first stage, from a new network or a parent's.
    pub fn new(config: &Config, parent: Option<SavedAgent>, resources: &Resources) -> Result<Self> {
        let game = &config.game;
        let first = &config.stages[0];
        let mut rng = Rng::new(config.seed);
        let learner = resources.new_learner(config, parent.as_ref(), &mut rng)?;
        let mut session = Self {
            config: config.clone(),
            stage: first.clone(),
            progress: Progress {
                updates: 0,
                games: 0,
                cut_off: 0,
                steps: 0,
                awaits_first_evaluation: true,
                was_rewarded: false,
                update_seconds: 0.0,
                rng,
                stage: StageProgress::start(0),
            },
            best: Best::of(learner.online(), 0, parent.and_then(|parent| parent.transitions), 0.0)?,
            learner,
            method: method::for_stage(game, first, resources.reward.clone()),
            opponents: Opponents::new(&resources.agents, game, Vec::new()),
            reward: resources.reward.clone(),
            games: Vec::new(),
        };
        session.adopt_stage()?;
        session.start_games()?;
        Ok(session)
    }

    /// Takes the current stage's settings from the config.
    ///
    /// With intermediate rewards, a return may lie beyond ±1, and a proven result is not a move's value. So the clamps,
    /// the tanh and the labels go. A user's reward function counts from its first non-zero reward, so one that always
    /// returns 0 changes nothing.
    pub fn adopt_stage(&mut self) -> Result<()> {
        self.stage = self.config.stages[self.progress.stage.index].clone();
        let has_rewards = self.has_user_rewards() || self.stage.rewards.for_game(&self.config.game)?.is_shaped();
        if has_rewards {
            self.stage = self.stage.clone().for_intermediate_rewards();
        }
        self.learner.set_bounded(self.config.network.bounded && !has_rewards)
    }

    pub(super) fn has_user_rewards(&self) -> bool {
        self.progress.was_rewarded && self.stage.rewards.own_weight != 0.0
    }

    /// The share of the stage's budget that is spent.
    pub fn budget_share(&self) -> f64 {
        self.stage.budget.share(self.progress.stage.updates, self.progress.stage.games)
    }

    pub(super) fn schedule_share(&self) -> f64 {
        self.budget_share().min(1.0)
    }

    /// Moves on to the next stage. Networks, optimiser, replay and pool carry over; games in flight do not.
    pub fn begin_next_stage(&mut self) -> Result<()> {
        let index = self.progress.stage.index + 1;
        let old = &self.config.stages[index - 1];
        let stage = &self.config.stages[index];
        // The kinds of transition teach different values, so they must never share a replay.
        if stage.replay.transitions == old.replay.transitions {
            self.method.change_stage(old, stage);
        } else {
            self.method = method::for_stage(&self.config.game, stage, self.reward.clone());
        }
        self.progress.stage = StageProgress::start(index);
        self.adopt_stage()?;
        self.start_games()
    }

    fn start_games(&mut self) -> Result<()> {
        self.refresh_pool()?;
        self.games = (0..self.stage.play.games_at_once).map(|_| self.new_game()).collect::<Result<_>>()?;
        Ok(())
    }

    /// Snapshots are only taken in stages that play against them.
    fn refresh_pool(&mut self) -> Result<()> {
        let stage = &self.stage;
        if stage.plays_the_pool() {
            self.opponents.freeze(self.learner.online(), stage.pool.snapshots)?;
        }
        Ok(())
    }

    fn new_game(&mut self) -> Result<Trajectory> {
        let share = self.schedule_share();
        let stage = &self.stage;
        let rng = &mut self.progress.rng;
        let weights: Vec<f64> = stage.play.opponents.iter().map(|opponent| opponent.weight.at(share)).collect();
        let opponent = &stage.play.opponents[rng.weighted(&weights)];
        *self.progress.stage.games_by_opponent.entry(opponent.agent.clone()).or_default() += 1;
        let pairing = Pairing {
            opponent: opponent.at(share),
            snapshot: rng.below(self.opponents.pool.len().max(1)),
            learner_seat: Player::BOTH[rng.below(2)],
            opening_plies: rng.below(stage.play.max_opening_plies + 1),
        };
        Trajectory::new(&self.config.game, pairing, rng.fork())
    }

    /// Evaluates the first weights, ends the stage, makes one update, or plays one ply of every game, whichever is due.
    pub fn step(&mut self) -> Result<Vec<Event>> {
        if std::mem::take(&mut self.progress.awaits_first_evaluation) {
            self.events(false, true)
        } else if self.budget_share() >= 1.0 {
            self.finish_stage(true)
        } else if self.progress.stage.unlearnt_transitions >= self.stage.learner.transitions_per_update {
            self.learn()
        } else {
            self.play()?;
            Ok(Vec::new())
        }
    }

    /// Plays one ply of every game in flight, and replaces those that end.
    pub(super) fn play(&mut self) -> Result<()> {
        let choices = self.choose_moves()?;
        let mut plies = Vec::new();
        for (game, choice) in self.games.iter_mut().zip(choices) {
            plies.push(game.play(choice.action, choice.trace, self.reward.as_ref())?);
        }
        self.progress.steps += plies.len() as u64;
        if !self.progress.was_rewarded && plies.iter().any(|ply| ply.trace.user_reward != 0.0) {
            self.progress.was_rewarded = true;
            self.adopt_stage()?;
        }
        let stage = &self.stage;
        self.progress.stage.unlearnt_transitions += self.method.record(plies, stage)?;
        for index in 0..self.games.len() {
            let Some(outcome) = self.games[index].episode.state.outcome() else { continue };
            let next = self.new_game()?;
            let ended = std::mem::replace(&mut self.games[index], next);
            let result = outcome.value_for(ended.pairing.learner_seat);
            self.progress.stage.unreported_games.add(result, ended.episode.state.plies());
            self.progress.cut_off += u64::from(ended.episode.state.is_cut_off());
            self.progress.stage.games += 1;
            self.progress.games += 1;
        }
        Ok(())
    }

    fn learn(&mut self) -> Result<Vec<Event>> {
        let started = Instant::now();
        let share = self.schedule_share();
        let stage = &self.stage;
        let settings = &stage.learner;
        let encoder = self.learner.online().encoder().clone();
        let sample = self.method.sample(&encoder, stage, share, &mut self.progress.rng)?;
        let samples = Samples { count: settings.batch_size, batch: &sample };
        self.learner.update(samples, UpdateSettings::new(settings, share))?;
        drop(sample);

        let progress = &mut self.progress;
        progress.update_seconds += started.elapsed().as_secs_f64();
        progress.stage.unlearnt_transitions -= settings.transitions_per_update;
        progress.updates += 1;
        progress.stage.updates += 1;
        progress.stage.unreported_updates += 1;
        if progress.updates.is_multiple_of(settings.target_every_updates) {
            self.learner.copy_to_target()?;
        }
        let is_due = |period: u64| progress.stage.updates.is_multiple_of(period);
        let freeze = is_due(stage.pool.every_updates);
        let report = is_due(stage.output.metrics_every_updates);
        // The end of the stage has an evaluation of its own.
        let evaluate = is_due(stage.evaluation.every_updates) && self.budget_share() < 1.0;
        if freeze {
            self.refresh_pool()?;
        }
        let mut events = self.events(report, evaluate)?;
        if self.earns_promotion(&events) {
            events.extend(self.finish_stage(false)?);
        }
        Ok(events)
    }

    fn earns_promotion(&self, events: &[Event]) -> bool {
        let mark = self.stage.evaluation.promote_at_win_rate;
        let passes = |event: &Event| match event {
            Event::Evaluation { win_rates, .. } => win_rates.values().all(|&rate| rate >= mark),
            _ => false,
        };
        mark > 0.0 && events.iter().any(passes)
    }

    fn finish_stage(&mut self, evaluate: bool) -> Result<Vec<Event>> {
        let mut events = self.events(self.progress.stage.unreported_updates > 0, evaluate)?;
        events.push(Event::StageEnd { games_by_opponent: self.progress.stage.games_by_opponent.clone() });
        self.progress.stage.finished = true;
        Ok(events)
    }

    fn events(&mut self, report: bool, evaluate: bool) -> Result<Vec<Event>> {
        let share = self.schedule_share();
        let stage = &self.stage;
        let mut events = Vec::new();
        if report {
            let updates = std::mem::take(&mut self.progress.stage.unreported_updates);
            let sums = self.learner.sums();
            self.require_finite(sums.loss.is_finite())?;
            let term_sums = self.learner.term_sums();
            self.learner.clear_sums();
            let episodes = std::mem::take(&mut self.progress.stage.unreported_games);
            events.push(Event::Training {
                loss: sums.loss / updates as f32,
                loss_terms: term_sums.into_iter().map(|(name, sum)| (name, sum / updates as f32)).collect(),
                mean_q: sums.mean_q / updates as f32,
                epsilon: stage.play.epsilon.at(share),
                learning_rate: stage.learner.learning_rate.at(share) * self.learner.learning_rate_factor(),
                episode_return: episodes.mean_result(),
                episode_length: episodes.mean_length(),
            });
        }
        if evaluate {
            events.push(self.evaluate()?);
        }
        Ok(events)
    }

    /// Stops a diverged run before it can replace a good checkpoint.
    pub fn check_health(&self) -> Result<()> {
        let Sums { loss, mean_q } = self.learner.sums();
        self.require_finite(loss.is_finite() && mean_q.is_finite() && self.learner.has_finite_weights())
    }

    fn require_finite(&self, is_finite: bool) -> Result<()> {
        if is_finite {
            return Ok(());
        }
        Err(Error::failure(format!(
            "the loss is no longer finite at update {}; the last checkpoint is untouched. Try a lower learner.learning_rate",
            self.progress.updates
        )))
    }
}
