//! A stage's settings. `defaults.toml` has their defaults and `docs/config.md` their meaning.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::schedule::Schedule;
use crate::dqn::{LabelCache, Replay, Transitions, ValuedReplay};
use crate::env::Rewards;
use crate::{Game, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// The named agents that it plays, in training or in evaluation, at its start and at its end.
    pub fn agents(&self) -> impl Iterator<Item = String> {
        let kinds = self.play.opponents.iter().flat_map(|opponent| [0.0, 1.0].map(|progress| opponent.at(progress)));
        let named = kinds.filter_map(|kind| if let OpponentKind::Named(name) = kind { Some(name) } else { None });
        named.chain(self.evaluation.opponents.iter().cloned())
    }

    /// Whether the same game would have the same returns in both stages.
    pub fn has_the_returns_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|Self { rewards, learner, .. }| {
            (rewards.are_shaped().then_some(&rewards.weights), rewards.own_weight, learner.gamma)
        });
        own == others
    }

    /// About what the replay needs for each transition.
    pub fn record_bytes(&self, game: &Game) -> usize {
        match self.replay.transitions {
            Transitions::Valued => ValuedReplay::record_bytes(game),
            _ => Replay::record_bytes(game) + LabelCache::most_bytes(game, self.learner.label_search_states),
        }
    }

    pub fn plays_the_pool(&self) -> bool {
        self.play.opponents.iter().any(|opponent| opponent.at(0.0) == OpponentKind::Pool)
    }
}

/// A stage ends at whichever limit it reaches first. 0 is no limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub updates: u64,
    pub games: u64,
}

impl Budget {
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
pub struct Play {
    pub opponents: Vec<Opponent>,
    pub games_at_once: usize,
    pub epsilon: Schedule,
    pub temperature: Schedule,
    pub max_opening_plies: usize,
    pub search_evaluations: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { agent = \"random\", weight = 1 }")]
pub struct Opponent {
    pub agent: String,
    #[serde(default = "unit_weight")]
    pub weight: Schedule,
    /// Goes after the agent's name and a colon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<Schedule>,
}

fn unit_weight() -> Schedule {
    Schedule::Constant(1.0)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OpponentKind {
    /// The learner itself, in both seats.
    SelfPlay,
    /// A frozen snapshot of the learner.
    Pool,
    /// An agent that the roster knows.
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub snapshots: usize,
    pub every_updates: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RewardSettings {
    pub shaped: bool,
    pub as_advice: bool,
    pub weights: BTreeMap<String, f64>,
    pub own_weight: f64,
}

impl RewardSettings {
    fn weighted(&self, game: &Game) -> Result<Rewards> {
        let mut weights = self.weights.iter();
        weights.try_fold(Rewards::shaped(game), |rewards, (name, &weight)| rewards.with_weight(name, weight as f32))
    }

    /// Whether shaping enters the targets.
    pub fn are_shaped(&self) -> bool {
        self.shaped && !self.as_advice
    }

    pub fn for_game(&self, game: &Game) -> Result<Rewards> {
        self.weighted(game).map(|shaped| if self.are_shaped() { shaped } else { Rewards::sparse(game) })
    }

    /// The shaping that only steers the learner's moves.
    pub fn advice(&self, game: &Game) -> Result<Option<Rewards>> {
        (self.shaped && self.as_advice).then(|| self.weighted(game)).transpose()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplaySettings {
    pub transitions: Transitions,
    pub lambda: f64,
    pub capacity_transitions: usize,
    pub warmup_transitions: usize,
    pub symmetries: bool,
    pub newest_share: f64,
    pub priority: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl LearnerSettings {
    pub fn has_labels(&self) -> bool {
        self.proven_label_weight.ends() != [0.0; 2]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    pub opponents: Vec<String>,
    pub games: usize,
    pub every_updates: u64,
    pub promote_at_win_rate: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub metrics_every_updates: u64,
    pub checkpoint_every_seconds: f64,
}
