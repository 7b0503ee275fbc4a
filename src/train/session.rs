//! The training loop: play, learn and evaluate, one small step at a time.

use std::time::Instant;

use super::progress::StageProgress;
use super::{Best, Event, GameRecord, Opponents, Progress, Trajectory};
use crate::config::{Config, Stage};
use crate::dqn::{Learner, Replay, Transitions, ValuedReplay};
use crate::env::RewardFunction;
use crate::nn::Network;
use crate::{Error, Player, Result, Rng, Roster};

/// What a session takes from the program that runs it.
#[derive(Clone)]
pub struct Parts {
    pub roster: Roster,
    pub reward: Option<RewardFunction>,
}

/// Everything that decides how training goes on. It can be saved between any two steps.
pub struct Session {
    pub config: Config,
    pub progress: Progress,
    pub learner: Learner,
    /// A stage fills one of the two replays, and the other is empty.
    pub replay: Replay,
    pub valued: ValuedReplay,
    pub opponents: Opponents,
    pub reward: Option<RewardFunction>,
    /// The games in flight.
    pub games: Vec<Trajectory>,
    pub best: Best,
}

impl Session {
    /// The start of the first stage, from a new network or a given one, with the transitions that trained it.
    pub fn new(config: &Config, from: Option<(Network, Option<Transitions>)>, parts: &Parts) -> Result<Self> {
        let (game, first) = (&config.game, &config.stages[0]);
        let mut rng = Rng::new(config.seed);
        let (online, transitions) = match from {
            Some(parent) => parent,
            None => (Network::new(game, &config.network, &mut rng.fork(), &parts.roster.device)?, None),
        };
        let mut session = Self {
            config: config.clone(),
            progress: Progress {
                updates: 0,
                games: 0,
                steps: 0,
                awaits_first_evaluation: true,
                update_seconds: 0.0,
                rng,
                stage: StageProgress::start(0, first.budget),
            },
            best: Best { weights: online.to_bytes()?, top_score: 0.0, updates: Some(0), transitions },
            learner: Learner::new(online),
            replay: Replay::new(game, first.replay.capacity_transitions),
            valued: ValuedReplay::new(game),
            opponents: Opponents::new(&parts.roster, game, Vec::new()),
            reward: parts.reward.clone(),
            games: Vec::new(),
        };
        session.start_games()?;
        Ok(session)
    }

    pub fn stage(&self) -> &Stage {
        &self.config.stages[self.progress.stage.index]
    }

    /// The share of the stage's budget that is spent.
    pub fn budget_share(&self) -> f64 {
        self.stage().budget.share(self.progress.stage.updates, self.progress.stage.games)
    }

    pub(super) fn schedule_share(&self) -> f64 {
        let StageProgress { horizon, updates, games, .. } = self.progress.stage;
        horizon.share(updates, games).min(1.0)
    }

    /// Moves on to the next stage. Networks, optimiser, replay and pool carry over; games in flight do not.
    pub fn begin_next_stage(&mut self) -> Result<()> {
        let index = self.progress.stage.index + 1;
        let (old, stage) = (&self.config.stages[index - 1], &self.config.stages[index]);
        let capacity = stage.replay.capacity_transitions;
        // The kinds of transition teach different values, so they must never share a buffer.
        let is_kept = stage.replay.transitions == old.replay.transitions;
        self.replay = if is_kept { self.replay.resized(capacity) } else { Replay::new(&self.config.game, capacity) };
        if !is_kept || !stage.has_the_returns_of(old) {
            self.valued = ValuedReplay::new(&self.config.game);
        }
        self.progress.stage = StageProgress::start(index, stage.budget);
        if (&stage.evaluation.opponents, stage.evaluation.games) != (&old.evaluation.opponents, old.evaluation.games) {
            self.best.top_score = 0.0;
        }
        self.start_games()
    }

    fn start_games(&mut self) -> Result<()> {
        self.refresh_pool();
        self.games = (0..self.stage().play.games_at_once).map(|_| self.new_game()).collect::<Result<_>>()?;
        Ok(())
    }

    /// Snapshots are only taken in stages that play against them.
    fn refresh_pool(&mut self) {
        let stage = &self.config.stages[self.progress.stage.index];
        if stage.plays_the_pool() {
            self.opponents.freeze(self.learner.online(), stage.pool.snapshots);
        }
    }

    pub(super) fn new_game(&mut self) -> Result<Trajectory> {
        let (share, stage) = (self.schedule_share(), &self.config.stages[self.progress.stage.index]);
        let rng = &mut self.progress.rng;
        let weights: Vec<f64> = stage.play.opponents.iter().map(|opponent| opponent.weight.at(share)).collect();
        let opponent = &stage.play.opponents[rng.weighted(&weights)];
        *self.progress.stage.games_by_opponent.entry(opponent.agent.clone()).or_default() += 1;
        let record = GameRecord {
            opponent: opponent.at(share),
            snapshot: rng.below(self.opponents.pool.len().max(1)),
            learner_seat: Player::BOTH[rng.below(2)],
            opening_plies: rng.below(stage.play.max_opening_plies + 1),
            moves: Vec::new(),
            traces: Vec::new(),
            appraisals: Vec::new(),
            rng: rng.fork(),
        };
        Trajectory::new(&self.config.game, record, stage.replay.transitions)
    }

    /// Evaluates the first weights, ends the stage, makes one update, or plays one ply of every game, whichever is due.
    pub fn step(&mut self) -> Result<Vec<Event>> {
        if std::mem::take(&mut self.progress.awaits_first_evaluation) {
            self.events(false, true)
        } else if self.budget_share() >= 1.0 {
            self.finish_stage(true)
        } else if self.progress.stage.unlearnt_transitions >= self.stage().learner.transitions_per_update {
            self.learn()
        } else {
            self.play().map(|()| Vec::new())
        }
    }

    fn learn(&mut self) -> Result<Vec<Event>> {
        let started = Instant::now();
        self.update()?;
        let stage = &self.config.stages[self.progress.stage.index];
        let settings = &stage.learner;
        let progress = &mut self.progress;
        progress.update_seconds += started.elapsed().as_secs_f64();
        progress.stage.unlearnt_transitions -= settings.transitions_per_update;
        progress.updates += 1;
        progress.stage.updates += 1;
        progress.stage.unreported_updates += 1;
        if progress.updates.is_multiple_of(settings.target_every_updates) {
            self.learner.copy_to_target();
        }
        let periods = [stage.pool.every_updates, stage.output.metrics_every_updates, stage.evaluation.every_updates];
        let [freeze, report, evaluate] = periods.map(|period| progress.stage.updates.is_multiple_of(period));
        if freeze {
            self.refresh_pool();
        }
        // The end of the stage has an evaluation of its own.
        let evaluate = evaluate && self.budget_share() < 1.0;
        let mut events = self.events(report, evaluate)?;
        if self.earns_promotion(&events) {
            events.extend(self.finish_stage(false)?);
        }
        Ok(events)
    }

    fn earns_promotion(&self, events: &[Event]) -> bool {
        let mark = self.stage().evaluation.promote_at_win_rate;
        let passes = |event: &Event| matches!(event, Event::Evaluation { win_rates, .. } if win_rates.values().all(|&rate| rate >= mark));
        mark > 0.0 && events.iter().any(passes)
    }

    fn finish_stage(&mut self, evaluate: bool) -> Result<Vec<Event>> {
        let mut events = self.events(self.progress.stage.unreported_updates > 0, evaluate)?;
        events.push(Event::StageEnd { games_by_opponent: self.progress.stage.games_by_opponent.clone() });
        self.progress.stage.finished = true;
        Ok(events)
    }

    fn events(&mut self, report: bool, evaluate: bool) -> Result<Vec<Event>> {
        let (share, stage) = (self.schedule_share(), &self.config.stages[self.progress.stage.index]);
        let mut events = Vec::new();
        if report {
            let updates = std::mem::take(&mut self.progress.stage.unreported_updates);
            let [loss, mean_q] = self.learner.sums().map(|sum| sum / updates as f32);
            self.require_finite(loss.is_finite())?;
            self.learner.clear_sums();
            let (epsilon, learning_rate) = (stage.play.epsilon.at(share), stage.learner.learning_rate.at(share));
            let [episode_return, episode_length] = std::mem::take(&mut self.progress.stage.unreported_games).means();
            events.push(Event::Training { loss, mean_q, epsilon, learning_rate, episode_return, episode_length });
        }
        if evaluate {
            let candidate = (self.learner.online(), self.progress.updates);
            events.push(self.best.consider(candidate, stage, &mut self.opponents, self.config.seed)?);
        }
        Ok(events)
    }

    /// Stops a diverged run before it can replace a good checkpoint.
    pub fn check_health(&self) -> Result<()> {
        self.require_finite(self.learner.sums().iter().all(|sum| sum.is_finite()) && self.learner.online().is_finite())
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
