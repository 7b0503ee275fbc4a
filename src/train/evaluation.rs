//! Evaluation during training, and the choice of the best network.

use std::collections::BTreeMap;

use super::{Event, Session};
use crate::arena::{Match, Pairing, PlayedGame, Tally, mean_and_spread, ratings};
use crate::config::Transitions;
use crate::nn::{Model, NetworkAgent};
use crate::{Result, Rng};

/// Keeps these games apart from those of `trainer eval`, whose seed is used as it is.
const VALIDATION_STREAM: u64 = 0x5EED_0F7A_11DA_7E00;
/// A difference counts as clear beyond this many standard errors.
const CLEAR: f64 = 1.5;

/// The holder of the title: the newest network that was not clearly weaker than the holder before it.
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
    pub fn of(network: &dyn Model, updates: u64, transitions: Option<Transitions>, rating: f64) -> Result<Self> {
        let weights = network.to_bytes()?;
        Ok(Self { weights, is_bounded: network.config().bounded, rating, updates: Some(updates), transitions })
    }
}

/// What a match against the holder showed of the challenger.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    Stronger,
    Weaker,
    InDoubt,
}

impl Session {
    /// Whether the title is still with random weights, which any trained ones replace.
    pub fn has_untrained_holder(&self) -> bool {
        self.best.updates == Some(0) && self.config.from.is_none()
    }

    /// Plays the online network against the stage's evaluation opponents, and against the holder for the title.
    pub(super) fn evaluate(&mut self) -> Result<Event> {
        let challenger = NetworkAgent(self.learner.online().frozen()?);
        let (win_rates, total) = self.play_opponents(&challenger)?;
        let score = total.score();
        let updates = self.progress.updates;
        if self.best.updates == Some(updates) {
            return Ok(Event::Evaluation { win_rates, score, rating: Some(self.best.rating), best: true });
        }

        let holder = NetworkAgent(challenger.0.with_weights(&self.best.weights, self.best.is_bounded)?);
        let (verdict, elo_gained) = self.challenge(&challenger, &holder)?;
        let takes_title = match verdict {
            _ if self.has_untrained_holder() => true,
            Verdict::Stronger => true,
            Verdict::Weaker => false,
            // The opponents' games are scored by results alone.
            Verdict::InDoubt if self.has_user_rewards() => true,
            // The newer network is probably the stronger. But one that has forgotten how to win may still draw
            // with the holder, so it must also keep up against the opponents.
            Verdict::InDoubt => !is_clearly_below(total, self.play_opponents(&holder)?.1),
        };
        let rating = self.best.rating + elo_gained;
        if takes_title {
            self.best = Best::of(&*challenger.0, updates, Some(self.stage.replay.transitions), rating)?;
        }
        Ok(Event::Evaluation { win_rates, score, rating: Some(rating), best: takes_title })
    }

    /// The win rate against each evaluation opponent, and all games together. Every network gets the same openings.
    fn play_opponents(&mut self, agent: &NetworkAgent) -> Result<(BTreeMap<String, f64>, Tally)> {
        let mut rng = Rng::new(self.config.seed ^ VALIDATION_STREAM);
        let mut win_rates = BTreeMap::new();
        let mut total = Tally::default();
        for name in &self.stage.evaluation.opponents {
            let games = Match::new(&self.config.game).games(self.stage.evaluation.games).seed(rng.seed());
            let tally = games.play(agent, &*self.opponents.named(name)?)?.total();
            win_rates.insert(name.clone(), tally.win_rate());
            total = total + tally;
        }
        Ok((win_rates, total))
    }

    /// Plays the title match. Returns its verdict, and the challenger's Elo above the holder.
    fn challenge(&self, challenger: &NetworkAgent, holder: &NetworkAgent) -> Result<(Verdict, f64)> {
        let mut returns = Vec::new();
        let mut note_return = |played: &PlayedGame| {
            returns.push(self.return_in(played)?);
            Ok(())
        };
        // Each challenge has new openings, so that no holder stays for suiting some.
        let seed = Rng::new(self.config.seed ^ VALIDATION_STREAM).seed() ^ self.progress.updates;
        let games = Match::new(&self.config.game).games(self.stage.evaluation.games.next_multiple_of(2)).seed(seed);
        let result = games.play_watched([challenger, holder], &mut note_return)?;
        let both = ratings(2, &[Pairing::new([0, 1], &result)]);
        Ok((verdict_of(&returns), both[0].elo - both[1].elo))
    }

    /// The agent's result and, since those are part of its goal, the user's rewards.
    fn return_in(&self, played: &PlayedGame) -> Result<f64> {
        let mut total = f64::from(played.outcome.value_for(played.agent_seat));
        let Some(function) = self.reward.as_ref().filter(|_| self.has_user_rewards()) else { return Ok(total) };
        let mut state = self.config.game.start();
        for &action in &played.moves {
            let after = state.after(action)?;
            if let Some(mover) = state.to_move() {
                let reward = self.stage.rewards.own_weight * f64::from(function.reward(&state, action, &after)?);
                total += f64::from(mover.sign(played.agent_seat)) * reward;
            }
            state = after;
        }
        Ok(total)
    }
}

/// `returns` come in pairs: one opening, played from both seats.
pub fn verdict_of(returns: &[f64]) -> Verdict {
    let by_opening: Vec<f64> = returns.chunks(2).map(|pair| pair.iter().sum()).collect();
    let (mean, Some(spread)) = mean_and_spread(&by_opening) else { return Verdict::InDoubt };
    let margin = CLEAR * spread / (by_opening.len() as f64).sqrt();
    if mean > margin {
        Verdict::Stronger
    } else if mean < -margin {
        Verdict::Weaker
    } else {
        Verdict::InDoubt
    }
}

/// Whether the challenger's score is more than `CLEAR` standard errors below the holder's.
pub fn is_clearly_below(challenger: Tally, holder: Tally) -> bool {
    let variance = |tally: Tally| tally.score() * (1.0 - tally.score()) / tally.games().max(1) as f64;
    challenger.score() < holder.score() - CLEAR * (variance(challenger) + variance(holder)).sqrt()
}
