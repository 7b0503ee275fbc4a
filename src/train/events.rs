//! What training reports.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Something that has happened in a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A stage begins.
    StageStart,
    /// The means are over the updates and the games since the last such event.
    #[non_exhaustive]
    Training {
        /// The mean loss.
        loss: f32,
        /// The mean of each of its terms, where a user's own loss names them.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        loss_terms: BTreeMap<String, f32>,
        /// The mean Q-value of the moves that were sampled.
        mean_q: f32,
        /// The chance of a random move now.
        epsilon: f64,
        /// The learning rate now.
        learning_rate: f64,
        /// The mean result for the learner's seat, from −1 to 1, if a game has ended.
        #[serde(default)]
        episode_return: Option<f64>,
        /// The mean plies of those games.
        #[serde(default)]
        episode_length: Option<f64>,
    },
    /// The network has played the stage's evaluation opponents, and the run's best agent.
    #[non_exhaustive]
    Evaluation {
        /// By opponent.
        win_rates: BTreeMap<String, f64>,
        /// Over all of them, with a draw as half a win.
        score: f64,
        /// In Elo points above the run's first weights. `None` in the lines of a run that did not rate its networks.
        #[serde(default)]
        rating: Option<f64>,
        /// Whether this network became the run's best agent.
        best: bool,
    },
    /// The run goes on with a larger budget for this stage.
    BudgetRaised,
    /// A stage has ended.
    #[non_exhaustive]
    StageEnd {
        /// The games that were begun.
        games_by_opponent: BTreeMap<String, u64>,
    },
}
