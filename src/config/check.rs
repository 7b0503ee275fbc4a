//! Limits on a config's values, checked before anything is allocated.

use std::{fmt::Display, ops::RangeInclusive};

use super::schedule::Schedule;
use super::{Config, OpponentKind, Problem, Stage};
use crate::{Result, Roster};

const MAX_REPLAY_BYTES: usize = 4 << 30;
/// What the convolutions of one batch may keep for the backward pass.
const MAX_ACTIVATIONS: usize = 1 << 30;
/// For one ply of all the games in flight, whose searches are held together.
const MAX_EVALUATIONS: usize = 1 << 17;
const MAX_COUNT: u64 = 1_000_000_000_000;

pub fn check(config: &Config, roster: &Roster, problems: &mut Vec<Problem>) {
    let mut checker = Checker { config, roster, prefix: String::new(), problems };
    let network_fits = checker.network();
    for stage in &config.stages {
        checker.prefix = format!("stages.{}", stage.name);
        if stage.name.is_empty() || !stage.name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
            checker
                .problems
                .push((checker.prefix.clone(), "a stage's name may have only letters, digits, _ and -".into()));
        }
        checker.prefix.push('.');
        checker.numbers(stage);
        checker.opponents(stage);
        checker.memory(stage, network_fits);
    }
}

struct Checker<'a> {
    config: &'a Config,
    roster: &'a Roster,
    prefix: String,
    problems: &'a mut Vec<Problem>,
}

impl Checker<'_> {
    fn require(&mut self, holds: bool, key: &str, complaint: impl Display) -> bool {
        if !holds {
            self.problems.push((format!("{}{key}", self.prefix), complaint.to_string()));
        }
        holds
    }

    fn range<T: PartialOrd + Display>(&mut self, key: &str, value: T, range: RangeInclusive<T>) -> bool {
        self.require(range.contains(&value), key, format!("{value} is outside {} to {}", range.start(), range.end()))
    }

    fn schedule(&mut self, key: &str, schedule: Schedule, range: RangeInclusive<f64>) {
        for value in schedule.ends() {
            self.range(key, value, range.clone());
        }
    }

    fn works<T>(&mut self, key: &str, result: Result<T>) {
        if let Err(error) = result {
            self.require(false, key, error);
        }
    }

    fn network(&mut self) -> bool {
        let problems = self.config.network.problems(&self.config.game);
        self.problems.extend(problems.iter().map(|(key, complaint)| (key.to_string(), complaint.clone())));
        problems.is_empty()
    }

    fn numbers(&mut self, stage: &Stage) {
        let Stage { budget, play, pool, replay, learner, evaluation, output, .. } = stage;
        self.require(budget.updates > 0 || budget.games > 0, "budget", "set budget.updates or budget.games above 0");
        self.range("budget.updates", budget.updates, 0..=MAX_COUNT);
        self.range("budget.games", budget.games, 0..=MAX_COUNT);
        self.range("play.games_at_once", play.games_at_once, 1..=4096);
        self.schedule("play.epsilon", play.epsilon, 0.0..=1.0);
        self.schedule("play.temperature", play.temperature, 0.0..=100.0);
        self.range("play.max_opening_plies", play.max_opening_plies, 0..=400);
        self.range("play.search_evaluations", play.search_evaluations, 0..=MAX_EVALUATIONS / play.games_at_once.max(1));
        self.range("replay.newest_share", replay.newest_share, 0.01..=1.0);
        self.range("replay.priority", replay.priority, 1.0..=100.0);
        self.range("learner.ranking_weight", learner.ranking_weight, 0.0..=100.0);
        self.range("pool.snapshots", pool.snapshots, 1..=64);
        self.range("pool.every_updates", pool.every_updates, 1..=MAX_COUNT);
        self.works("rewards.weights", stage.rewards.for_game(&self.config.game));
        self.range("rewards.own_weight", stage.rewards.own_weight, -1e6..=1e6);
        self.range("replay.lambda", replay.lambda, 0.0..=1.0);
        self.range("learner.transitions_per_update", learner.transitions_per_update, 1..=1_000_000);
        self.schedule("learner.learning_rate", learner.learning_rate, 0.0..=1.0);
        self.range("learner.gamma", learner.gamma, 0.0..=1.0);
        self.range("learner.target_every_updates", learner.target_every_updates, 1..=MAX_COUNT);
        self.range("learner.max_gradient_norm", learner.max_gradient_norm, 1e-6..=1e9);
        self.schedule("learner.proven_label_weight", learner.proven_label_weight, 0.0..=100.0);
        self.range("learner.label_search_states", learner.label_search_states, 0..=10_000_000);
        self.range("learner.muon_scale", learner.muon_scale, 0.0..=100.0);
        self.range("learner.muon_decay", learner.muon_decay, 0.0..=1.0);
        self.range("evaluation.games", evaluation.games, 1..=1_000_000);
        self.range("evaluation.every_updates", evaluation.every_updates, 1..=MAX_COUNT);
        self.range("evaluation.promote_at_win_rate", evaluation.promote_at_win_rate, 0.0..=1.0);
        let can_promote = evaluation.promote_at_win_rate == 0.0 || !evaluation.opponents.is_empty();
        self.require(can_promote, "evaluation.promote_at_win_rate", "it needs evaluation.opponents");
        self.range("output.metrics_every_updates", output.metrics_every_updates, 1..=MAX_COUNT);
        self.range("output.checkpoint_every_seconds", output.checkpoint_every_seconds, 0.0..=86_400.0);
        let (warmup, capacity) = (replay.warmup_transitions, replay.capacity_transitions);
        let complaint =
            format!("{capacity} is less than replay.warmup_transitions, {warmup}, so learning would never start");
        self.require(capacity == 0 || warmup <= capacity, "replay.capacity_transitions", complaint);
    }

    fn opponents(&mut self, stage: &Stage) {
        let (game, opponents) = (&self.config.game, &stage.play.opponents);
        for opponent in opponents {
            self.schedule("play.opponents", opponent.weight, 0.0..=1e9);
            for progress in [0.0, 1.0] {
                if let OpponentKind::Named(name) = opponent.at(progress) {
                    self.works("play.opponents", self.roster.agent(&name, game));
                }
            }
        }
        let someone_plays = |progress| opponents.iter().any(|opponent| opponent.weight.at(progress) > 0.0);
        let complaint = "list an opponent with a weight above 0, such as [{ agent = \"random\" }]";
        self.require(someone_plays(0.0) && someone_plays(1.0), "play.opponents", complaint);
        for name in &stage.evaluation.opponents {
            self.works("evaluation.opponents", self.roster.agent(name, game));
        }
    }

    fn memory(&mut self, stage: &Stage, network_fits: bool) {
        let game = &self.config.game;
        let most = MAX_REPLAY_BYTES / stage.record_bytes(game);
        self.range("replay.capacity_transitions", stage.replay.capacity_transitions, 1..=most);
        let channels: usize = if network_fits { self.config.network.convolution_widths().iter().sum() } else { 1 };
        let per_position = game.spec().cells() * (channels + 8 * game.spec().slots_per_cell);
        self.range("learner.batch_size", stage.learner.batch_size, 1..=(MAX_ACTIVATIONS / per_position).min(16_384));
    }
}
