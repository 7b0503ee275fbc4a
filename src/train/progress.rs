//! A run's counters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Rng;

/// Where a run stands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub updates: u64,
    pub games: u64,
    /// Those of them that the ply limit ended.
    pub cut_off: u64,
    /// Plies played, by both sides.
    pub steps: u64,
    /// Whether the first weights have yet to be evaluated.
    pub awaits_first_evaluation: bool,
    /// Whether the user's reward function has returned a non-zero reward for a move that was played.
    pub was_rewarded: bool,
    /// The time spent in updates. It is only reported.
    pub update_seconds: f64,
    pub rng: Rng,
    pub stage: StageProgress,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StageProgress {
    pub index: usize,
    pub updates: u64,
    pub games: u64,
    pub finished: bool,
    /// Transitions that no update has been made for yet.
    pub unlearnt_transitions: usize,
    pub unreported_updates: u64,
    pub unreported_games: Episodes,
    pub games_by_opponent: BTreeMap<String, u64>,
}

impl StageProgress {
    pub fn start(index: usize) -> Self {
        let games_by_opponent = BTreeMap::new();
        Self {
            index,
            updates: 0,
            games: 0,
            finished: false,
            unlearnt_transitions: 0,
            unreported_updates: 0,
            unreported_games: Episodes::default(),
            games_by_opponent,
        }
    }
}

/// Sums over some finished games.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Episodes {
    count: u64,
    results: i64,
    plies: u64,
}

impl Episodes {
    pub fn add(&mut self, result: i8, plies: usize) {
        self.count += 1;
        self.results += i64::from(result);
        self.plies += plies as u64;
    }

    /// `None` if there was no game.
    pub fn mean_result(self) -> Option<f64> {
        (self.count > 0).then(|| self.results as f64 / self.count as f64)
    }

    pub fn mean_length(self) -> Option<f64> {
        (self.count > 0).then(|| self.plies as f64 / self.count as f64)
    }
}
