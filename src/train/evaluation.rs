//! Evaluation during training, and the choice of the best network.

use std::collections::BTreeMap;

use super::{Event, Session};
use crate::arena::{Match, Pairing, PlayedGame, Tally, mean_and_spread, ratings};
use crate::config::Transitions;
use crate::nn::{Network, NetworkAgent, NetworkConfig};
use crate::{Result, Rng};

/// Keeps these games apart from those of `trainer eval`, whose seed is used as it is.
const VALIDATION_STREAM: u64 = 0x5EED_0F7A_11DA_7E00;
/// A challenger takes the title unless it loses by so many standard errors. In doubt the newer network is likelier
/// to be the stronger one.
const CLEAR_LOSS: f64 = 1.5;

/// The holder of the title: the newest network that did not clearly lose to the holder before it.
pub struct Best {
    pub weights: Vec<u8>,
    pub is_bounded: bool,
    /// In Elo points above the run's first weights.
    pub rating: f64,
    /// After how many updates it was taken, and what it had been trained on, where those are known.
    pub updates: Option<u64>,
    pub transitions: Option<Transitions>,
}

impl Best {
    pub fn of(network: &Network, updates: u64, transitions: Option<Transitions>, rating: f64) -> Result<Self> {
        let weights = network.to_bytes()?;
        Ok(Self { weights, is_bounded: network.config.bounded, rating, updates: Some(updates), transitions })
    }
}

/// What a match against the holder showed of the challenger.
struct Challenge {
    rating: f64,
    takes_title: bool,
}

impl Session {
    /// Whether the title is still with random weights, which any trained ones replace.
    pub fn has_untrained_holder(&self) -> bool {
        self.best.updates == Some(0) && self.config.from.is_none()
    }

    /// Plays the online network against the stage's evaluation opponents, and against the holder for the title.
    pub(super) fn evaluate(&mut self) -> Result<Event> {
        let agent = NetworkAgent(self.learner.online().snapshot());
        let mut rng = Rng::new(self.config.seed ^ VALIDATION_STREAM);
        let mut win_rates = BTreeMap::new();
        let mut total = Tally::default();
        for name in &self.stage.evaluation.opponents {
            let games = Match::new(&self.config.game).games(self.stage.evaluation.games).seed(rng.seed());
            let tally = games.play(&agent, &*self.opponents.named(name)?)?.total();
            win_rates.insert(name.clone(), tally.win_rate());
            total = total + tally;
        }

        let updates = self.progress.updates;
        if self.best.updates == Some(updates) {
            return Ok(Event::Evaluation {
                win_rates,
                score: total.score(),
                rating: Some(self.best.rating),
                best: true,
            });
        }
        // Each challenge has new openings, so that no holder stays for suiting some.
        let Challenge { rating, takes_title } = self.challenge(&agent, rng.seed() ^ updates)?;
        if takes_title {
            self.best = Best::of(&agent.0, updates, Some(self.stage.replay.transitions), rating)?;
        }
        Ok(Event::Evaluation { win_rates, score: total.score(), rating: Some(rating), best: takes_title })
    }

    fn challenge(&self, challenger: &NetworkAgent, seed: u64) -> Result<Challenge> {
        let game = &self.config.game;
        let config = NetworkConfig { bounded: self.best.is_bounded, ..self.config.network.clone() };
        let holder = NetworkAgent(Network::from_bytes(game, &config, &self.best.weights, &challenger.0.device)?);
        let mut returns = Vec::new();
        let mut note_return = |played: &PlayedGame| {
            returns.push(self.return_in(played)?);
            Ok(())
        };
        let games = Match::new(game).games(self.stage.evaluation.games.next_multiple_of(2)).seed(seed);
        let result = games.play_watched([challenger, &holder], &mut note_return)?;
        let both = ratings(2, &[Pairing::new([0, 1], &result)]);
        Ok(Challenge {
            rating: self.best.rating + both[0].elo - both[1].elo,
            takes_title: self.has_untrained_holder() || !is_clear_loss(&returns),
        })
    }

    /// The agent's result and, since those are part of its goal, the user's rewards.
    fn return_in(&self, played: &PlayedGame) -> Result<f64> {
        let mut total = f64::from(played.outcome.value_for(played.agent_seat));
        let Some(function) = self.reward.as_ref().filter(|_| self.has_user_rewards()) else { return Ok(total) };
        let mut state = self.config.game.start();
        for &action in &played.moves {
            let after = state.after(action)?;
            let reward = self.stage.rewards.own_weight * f64::from(function.reward(&state, action, &after)?);
            total += f64::from(state.mover()?.sign(played.agent_seat)) * reward;
            state = after;
        }
        Ok(total)
    }
}

/// Every two of `returns` are those of one opening, from both seats.
pub fn is_clear_loss(returns: &[f64]) -> bool {
    let by_opening: Vec<f64> = returns.chunks(2).map(|pair| pair.iter().sum()).collect();
    let (mean, spread) = mean_and_spread(&by_opening);
    spread.is_some_and(|spread| mean < -CLEAR_LOSS * spread / (by_opening.len() as f64).sqrt())
}
