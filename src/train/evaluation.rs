//! Evaluation during training, and the choice of the best network.

use std::collections::BTreeMap;

use super::{Event, Opponents};
use crate::arena::{Match, Tally};
use crate::config::{Stage, Transitions};
use crate::nn::{Network, NetworkAgent};
use crate::{Result, Rng};

/// Keeps these games apart from those of `trainer eval`, whose seed is used as it is.
const VALIDATION_STREAM: u64 = 0x5EED_0F7A_11DA_7E00;

/// The newest network that did not score clearly below the top score.
///
/// Taking the top score itself would mostly reward luck once scores level off, while training goes on helping.
pub struct Best {
    pub weights: Vec<u8>,
    /// In the stage's evaluation games; 0 until any have been played.
    pub top_score: f64,
    /// After how many updates it was taken, and what it had been trained on, where those are known.
    pub updates: Option<u64>,
    pub transitions: Option<Transitions>,
}

impl Best {
    /// Plays the stage's evaluation games with the network after so many updates, and keeps it if it is the best.
    pub fn consider(
        &mut self,
        online: &Network,
        updates: u64,
        stage: &Stage,
        opponents: &mut Opponents,
        seed: u64,
    ) -> Result<Event> {
        let game = &online.encoder.game;
        // New games need a new mark, or the first network to play them would take the title however it did.
        if self.top_score == 0.0 && updates > 0 {
            let holder = Network::from_bytes(game, &online.config, &self.weights, &online.device)?;
            self.top_score = evaluate(holder, stage, opponents, seed)?.1.score();
        }
        let (win_rates, total) = evaluate(online.snapshot(), stage, opponents, seed)?;
        let best = !is_clearly_below(total.score(), self.top_score, total.games());
        if best {
            let transitions = if updates > 0 { Some(stage.replay.transitions) } else { self.transitions };
            let top_score = self.top_score.max(total.score());
            *self = Self { weights: online.to_bytes()?, top_score, updates: Some(updates), transitions };
        }
        Ok(Event::Evaluation { win_rates, score: total.score(), best })
    }
}

/// The win rate against each opponent, and all games together.
fn evaluate(
    network: Network,
    stage: &Stage,
    opponents: &mut Opponents,
    seed: u64,
) -> Result<(BTreeMap<String, f64>, Tally)> {
    let agent = NetworkAgent(network);
    let mut rng = Rng::new(seed ^ VALIDATION_STREAM);
    let mut win_rates = BTreeMap::new();
    let mut total = Tally::default();
    for name in &stage.evaluation.opponents {
        let games = Match::new(&agent.0.encoder.game).games(stage.evaluation.games).seed(rng.seed());
        let tally = games.play(&agent, &*opponents.named(name)?)?.total();
        win_rates.insert(name.clone(), tally.win_rate());
        total = total + tally;
    }
    Ok((win_rates, total))
}

/// By more than two standard errors of the difference.
pub fn is_clearly_below(score: f64, top: f64, games: usize) -> bool {
    let variance = (score * (1.0 - score) + top * (1.0 - top)) / games.max(1) as f64;
    score < top - 2.0 * variance.sqrt()
}
