//! Evaluation during training, and the choice of the best network.

use std::collections::BTreeMap;

use super::config::Stage;
use super::metrics::Event;
use super::opponents::Opponents;
use crate::arena::{Match, Tally};
use crate::nn::{Network, NetworkAgent};
use crate::{Result, Rng};

/// Keeps these games apart from those of `trainer eval`, whose seed is used as it is.
const VALIDATION_STREAM: u64 = 0x5EED_0F7A_11DA_7E00;

/// The newest network that did not score clearly below the stage's top score.
///
/// Taking the top score itself would mostly reward luck once scores level off, while training goes on helping.
pub struct Best {
    pub weights: Vec<u8>,
    pub top_score: f64,
}

impl Best {
    /// Plays the stage's evaluation games, and keeps the network if it is the best.
    pub fn consider(&mut self, online: &Network, stage: &Stage, opponents: &mut Opponents, seed: u64) -> Result<Event> {
        let agent = NetworkAgent(online.snapshot());
        let mut rng = Rng::new(seed ^ VALIDATION_STREAM);
        let (mut win_rates, mut total) = (BTreeMap::new(), Tally::default());
        for name in &stage.evaluation.opponents {
            let games = Match::new(&online.encoder.game).games(stage.evaluation.games).seed(rng.seed());
            let tally = games.play(&agent, &*opponents.named(name)?)?.total();
            win_rates.insert(name.clone(), tally.win_rate());
            total = total + tally;
        }
        let best = !is_clearly_below(total.score(), self.top_score, total.games());
        if best {
            self.weights = online.to_bytes()?;
            self.top_score = self.top_score.max(total.score());
        }
        Ok(Event::Evaluation { win_rates, score: total.score(), best })
    }
}

/// By more than two standard errors of the difference.
pub fn is_clearly_below(score: f64, top: f64, games: usize) -> bool {
    let variance = (score * (1.0 - score) + top * (1.0 - top)) / games.max(1) as f64;
    score < top - 2.0 * variance.sqrt()
}
