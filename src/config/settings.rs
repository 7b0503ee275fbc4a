//! Every config key outside `[network]`: its type, its default and its limits. `docs/config.md` has a row for each.

use std::collections::BTreeMap;

use serde::de::{self, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use super::check::Checker;
use super::schedule::Schedule;
use crate::env::Rewards;
use crate::nn::NetworkConfig;
use crate::{Game, Result};

const MAX_COUNT: u64 = 1_000_000_000_000;
/// For one ply of all the games in flight, whose searches are held together.
const MAX_EVALUATIONS: usize = 1 << 17;

/// The keys that hold for a whole run. Every other key belongs to each stage.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    pub game: String,
    pub seed: u64,
    pub smoke: bool,
    pub from: Option<String>,
    pub network: NetworkConfig,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self { game: "gomoku".into(), seed: 0, smoke: false, from: None, network: NetworkConfig::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stage {
    #[serde(skip)]
    pub name: String,
    pub budget: Budget,
    pub play: Play,
    pub pool: Pool,
    pub rewards: RewardSettings,
    pub replay: ReplaySettings,
    pub learner: LearnerSettings,
    pub evaluation: Evaluation,
    pub output: Output,
}

impl Stage {
    pub(super) fn check(&self, checker: &mut Checker) {
        self.budget.check(checker);
        self.play.check(checker);
        self.pool.check(checker);
        self.rewards.check(checker);
        self.replay.check(checker);
        self.learner.check(checker);
        self.evaluation.check(checker);
        self.output.check(checker);
    }

    /// The named agents that the stage plays, in training or in evaluation.
    pub fn agents(&self) -> impl Iterator<Item = String> {
        let in_training = self.play.opponents.iter().flat_map(Opponent::names);
        in_training.chain(self.evaluation.opponents.iter().cloned())
    }

    /// Whether the same game would have the same returns in both stages.
    pub fn has_the_returns_of(&self, other: &Self) -> bool {
        self.rewards.are_shaped() == other.rewards.are_shaped()
            && (!self.rewards.are_shaped() || self.rewards.weights == other.rewards.weights)
            && self.rewards.own_weight == other.rewards.own_weight
            && self.learner.gamma == other.learner.gamma
    }

    /// Turns off the settings that assume no return exceeds a win's. With intermediate rewards, one can.
    pub fn for_intermediate_rewards(mut self) -> Self {
        self.learner.clamp_bootstrap = false;
        self.learner.proven_label_weight = Schedule::Constant(0.0);
        self
    }

    /// With those settings of `other` that may change between any two steps of training.
    pub fn retuned(mut self, other: &Self) -> Self {
        self.learner = other.learner.clone();
        self.play = Play { opponents: self.play.opponents, games_at_once: self.play.games_at_once, ..other.play };
        self.replay.lambda = other.replay.lambda;
        self.replay.newest_share = other.replay.newest_share;
        self.replay.priority = other.replay.priority;
        self
    }

    pub fn plays_the_pool(&self) -> bool {
        self.play.opponents.iter().any(|opponent| opponent.at(0.0) == OpponentKind::Pool)
    }
}

/// A stage ends at whichever limit it reaches first. 0 is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub updates: u64,
    pub games: u64,
}

impl Budget {
    fn check(&self, checker: &mut Checker) {
        checker.require("budget", self.updates > 0 || self.games > 0, "set budget.updates or budget.games above 0");
        checker.range("budget.updates", self.updates, 0..=MAX_COUNT);
        checker.range("budget.games", self.games, 0..=MAX_COUNT);
    }

    /// The share of the budget that these counts use up.
    pub fn share(self, updates: u64, games: u64) -> f64 {
        let share = |used: u64, limit: u64| if limit == 0 { 0.0 } else { used as f64 / limit as f64 };
        share(updates, self.updates).max(share(games, self.games))
    }

    /// Whether neither limit is tighter than in `old`.
    pub fn is_at_least(self, old: Self) -> bool {
        let room = |limit: u64| if limit == 0 { u64::MAX } else { limit };
        room(self.updates) >= room(old.updates) && room(self.games) >= room(old.games)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Play {
    pub opponents: Vec<Opponent>,
    pub games_at_once: usize,
    pub epsilon: Schedule,
    pub temperature: Schedule,
    pub max_opening_plies: usize,
    pub search_evaluations: usize,
}

impl Default for Play {
    fn default() -> Self {
        Self {
            opponents: Vec::new(),
            games_at_once: 32,
            epsilon: Schedule::Constant(0.1),
            temperature: Schedule::Constant(0.0),
            max_opening_plies: 0,
            search_evaluations: 0,
        }
    }
}

impl Play {
    fn check(&self, checker: &mut Checker) {
        for opponent in &self.opponents {
            checker.schedule("play.opponents", opponent.weight, 0.0..=1e9);
            let is_the_learner = Opponent { argument: None, ..opponent.clone() }.names().is_empty();
            if is_the_learner && opponent.argument.is_some() {
                checker.require("play.opponents", false, format!("`{}` takes no argument", opponent.agent));
                continue;
            }
            for name in opponent.names() {
                checker.agent("play.opponents", &name);
            }
        }
        let someone_plays = |progress| self.opponents.iter().any(|opponent| opponent.weight.at(progress) > 0.0);
        let complaint = "list an opponent with a weight above 0, such as [\"random\"]";
        checker.require("play.opponents", someone_plays(0.0) && someone_plays(1.0), complaint);
        checker.range("play.games_at_once", self.games_at_once, 1..=4096);
        checker.schedule("play.epsilon", self.epsilon, 0.0..=1.0);
        checker.schedule("play.temperature", self.temperature, 0.0..=100.0);
        checker.range("play.max_opening_plies", self.max_opening_plies, 0..=400);
        let most_evaluations = MAX_EVALUATIONS / self.games_at_once.max(1);
        checker.range("play.search_evaluations", self.search_evaluations, 0..=most_evaluations);
    }
}

/// Written as an agent's name, or as a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Opponent {
    pub agent: String,
    pub weight: Schedule,
    /// Goes after the agent's name and a colon.
    pub argument: Option<Schedule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OpponentTable {
    agent: String,
    weight: Option<Schedule>,
    argument: Option<Schedule>,
}

impl From<OpponentTable> for Opponent {
    fn from(table: OpponentTable) -> Self {
        Self { agent: table.agent, weight: table.weight.unwrap_or(Schedule::Constant(1.0)), argument: table.argument }
    }
}

impl<'de> Deserialize<'de> for Opponent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrTable;

        impl<'de> de::Visitor<'de> for NameOrTable {
            type Value = Opponent;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("an agent's name in quotes, or a table such as { agent = \"random\", weight = 2 }")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Opponent, E> {
                Ok(OpponentTable { agent: name.to_owned(), weight: None, argument: None }.into())
            }

            fn visit_map<M: de::MapAccess<'de>>(self, table: M) -> Result<Opponent, M::Error> {
                OpponentTable::deserialize(MapAccessDeserializer::new(table)).map(Opponent::from)
            }
        }

        deserializer.deserialize_any(NameOrTable)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OpponentKind {
    /// The learner itself, in both seats.
    SelfPlay,
    /// A frozen snapshot of the learner.
    Pool,
    /// An agent that the roster knows, or a trained one by its path.
    Named(String),
}

impl Opponent {
    /// Who this is once the share `progress` of the stage is done.
    pub fn at(&self, progress: f64) -> OpponentKind {
        match (self.agent.trim().to_lowercase().as_str(), self.argument) {
            ("self", None) => OpponentKind::SelfPlay,
            ("pool", None) => OpponentKind::Pool,
            (_, None) => OpponentKind::Named(self.agent.clone()),
            (_, Some(argument)) => {
                // Arguments above 1 are counts, such as playouts.
                let steps = if argument.ends().iter().any(|&end| end > 1.0) { 1.0 } else { 100.0 };
                OpponentKind::Named(format!("{}:{}", self.agent, (argument.at(progress) * steps).round() / steps))
            }
        }
    }

    /// The agent's name at the start of the stage and at its end. Self-play and the pool have none.
    fn names(&self) -> Vec<String> {
        match (self.at(0.0), self.at(1.0)) {
            (OpponentKind::Named(first), OpponentKind::Named(last)) if first == last => vec![first],
            (OpponentKind::Named(first), OpponentKind::Named(last)) => vec![first, last],
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pool {
    pub snapshots: usize,
    pub every_updates: u64,
}

impl Default for Pool {
    fn default() -> Self {
        Self { snapshots: 8, every_updates: 500 }
    }
}

impl Pool {
    fn check(&self, checker: &mut Checker) {
        checker.range("pool.snapshots", self.snapshots, 1..=64);
        checker.range("pool.every_updates", self.every_updates, 1..=MAX_COUNT);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RewardSettings {
    pub shaped: bool,
    pub as_advice: bool,
    pub weights: BTreeMap<String, f64>,
    /// The weight of the user's reward function.
    pub own_weight: f64,
}

impl Default for RewardSettings {
    fn default() -> Self {
        Self { shaped: false, as_advice: false, weights: BTreeMap::new(), own_weight: 1.0 }
    }
}

impl RewardSettings {
    fn check(&self, checker: &mut Checker) {
        checker.succeeds("rewards.weights", self.weighted(checker.game));
        checker.range("rewards.own_weight", self.own_weight, -1e6..=1e6);
    }

    fn weighted(&self, game: &Game) -> Result<Rewards> {
        let mut rewards = Rewards::shaped(game);
        for (name, &weight) in &self.weights {
            rewards = rewards.with_weight(name, weight as f32)?;
        }
        Ok(rewards)
    }

    /// Whether shaping enters the targets.
    pub fn are_shaped(&self) -> bool {
        self.shaped && !self.as_advice
    }

    pub fn for_game(&self, game: &Game) -> Result<Rewards> {
        if self.are_shaped() { self.weighted(game) } else { Ok(Rewards::sparse(game)) }
    }

    /// The shaping that only steers the learner's moves.
    pub fn advice(&self, game: &Game) -> Result<Option<Rewards>> {
        if self.shaped && self.as_advice { self.weighted(game).map(Some) } else { Ok(None) }
    }
}

/// Which moves are stored, and up to where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transitions {
    /// Every ply of both sides, each with the state right after it.
    Negamax,
    /// The learner's moves, each with the state after the replies.
    Learner,
    /// The learner's moves, each with the state before any reply, as if it were to move again.
    Solitaire,
    /// Every ply of both sides, with search targets: Q-values from a small look-ahead, stored when the move is played.
    Valued,
}

impl Transitions {
    pub fn assumes_best_replies(self) -> bool {
        matches!(self, Self::Negamax | Self::Valued)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReplaySettings {
    pub transitions: Transitions,
    pub lambda: f64,
    pub capacity_transitions: usize,
    pub warmup_transitions: usize,
    pub symmetries: bool,
    pub newest_share: f64,
    pub priority: f64,
}

impl Default for ReplaySettings {
    fn default() -> Self {
        Self {
            transitions: Transitions::Negamax,
            lambda: 0.0,
            capacity_transitions: 100_000,
            warmup_transitions: 1_000,
            symmetries: true,
            newest_share: 1.0,
            priority: 1.0,
        }
    }
}

impl ReplaySettings {
    fn check(&self, checker: &mut Checker) {
        let capacity = self.capacity_transitions;
        let warmup = self.warmup_transitions;
        checker.range("replay.lambda", self.lambda, 0.0..=1.0);
        checker.range("replay.capacity_transitions", capacity, 1..=1_000_000_000);
        checker.require(
            "replay.capacity_transitions",
            capacity == 0 || warmup <= capacity,
            format!("{capacity} is less than replay.warmup_transitions, {warmup}, so learning would never start"),
        );
        checker.range("replay.newest_share", self.newest_share, 0.01..=1.0);
        checker.range("replay.priority", self.priority, 1.0..=100.0);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LearnerSettings {
    pub batch_size: usize,
    pub transitions_per_update: usize,
    pub learning_rate: Schedule,
    pub gamma: f64,
    pub target_every_updates: u64,
    pub max_gradient_norm: f64,
    pub clamp_bootstrap: bool,
    pub double: bool,
    pub proven_label_weight: Schedule,
    pub label_search_states: u64,
    pub muon_scale: f64,
    pub muon_decay: f64,
    pub ranking_weight: f64,
    pub bfloat16: bool,
}

impl Default for LearnerSettings {
    fn default() -> Self {
        Self {
            batch_size: 64,
            transitions_per_update: 32,
            learning_rate: Schedule::Constant(1e-3),
            gamma: 0.95,
            target_every_updates: 100,
            max_gradient_norm: 1.0,
            clamp_bootstrap: true,
            double: true,
            proven_label_weight: Schedule::Constant(1.0),
            label_search_states: 0,
            muon_scale: 0.0,
            muon_decay: 0.0,
            ranking_weight: 0.0,
            bfloat16: false,
        }
    }
}

impl LearnerSettings {
    fn check(&self, checker: &mut Checker) {
        checker.range("learner.batch_size", self.batch_size, 1..=16_384);
        checker.range("learner.transitions_per_update", self.transitions_per_update, 1..=1_000_000);
        checker.schedule("learner.learning_rate", self.learning_rate, 0.0..=1.0);
        checker.range("learner.gamma", self.gamma, 0.0..=1.0);
        checker.range("learner.target_every_updates", self.target_every_updates, 1..=MAX_COUNT);
        checker.range("learner.max_gradient_norm", self.max_gradient_norm, 1e-6..=1e9);
        checker.schedule("learner.proven_label_weight", self.proven_label_weight, 0.0..=100.0);
        checker.range("learner.label_search_states", self.label_search_states, 0..=10_000_000);
        checker.range("learner.muon_scale", self.muon_scale, 0.0..=100.0);
        checker.range("learner.muon_decay", self.muon_decay, 0.0..=1.0);
        checker.range("learner.ranking_weight", self.ranking_weight, 0.0..=100.0);
    }

    pub fn has_labels(&self) -> bool {
        self.proven_label_weight.ends() != [0.0; 2]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Evaluation {
    pub opponents: Vec<String>,
    pub games: usize,
    pub every_updates: u64,
    pub promote_at_win_rate: f64,
}

impl Default for Evaluation {
    fn default() -> Self {
        Self {
            opponents: ["random", "threatening:1.0", "strategic:0.5", "strategic:1.0"].map(String::from).into(),
            games: 200,
            every_updates: 1_000,
            promote_at_win_rate: 0.0,
        }
    }
}

impl Evaluation {
    fn check(&self, checker: &mut Checker) {
        for name in &self.opponents {
            checker.agent("evaluation.opponents", name);
        }
        checker.range("evaluation.games", self.games, 1..=1_000_000);
        checker.range("evaluation.every_updates", self.every_updates, 1..=MAX_COUNT);
        checker.range("evaluation.promote_at_win_rate", self.promote_at_win_rate, 0.0..=1.0);
        let can_promote = self.promote_at_win_rate == 0.0 || !self.opponents.is_empty();
        checker.require("evaluation.promote_at_win_rate", can_promote, "it needs evaluation.opponents");
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Output {
    pub metrics_every_updates: u64,
    pub checkpoint_every_seconds: f64,
}

impl Default for Output {
    fn default() -> Self {
        Self { metrics_every_updates: 100, checkpoint_every_seconds: 30.0 }
    }
}

impl Output {
    fn check(&self, checker: &mut Checker) {
        checker.range("output.metrics_every_updates", self.metrics_every_updates, 1..=MAX_COUNT);
        checker.range("output.checkpoint_every_seconds", self.checkpoint_every_seconds, 0.0..=86_400.0);
    }
}
