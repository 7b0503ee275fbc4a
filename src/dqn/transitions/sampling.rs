//! From stored transitions to a batch of numbers.

use rayon::prelude::*;

use super::replay::{Replay, Transition};
use crate::config::{Stage, Transitions};
use crate::dqn::{Batch, Labels, Steps, Term};
use crate::env::Rewards;
use crate::nn::Encoder;
use crate::rules::{Proof, Status};
use crate::threads::{self, least_per_task};
use crate::{Action, Result, Rng};

/// Fewer samples than this are not worth another thread.
const SAMPLES_PER_TASK: usize = 16;

pub struct Sampler<'a> {
    pub encoder: &'a Encoder,
    pub rewards: Rewards,
    pub user_reward_weight: f32,
    pub transitions: Transitions,
    pub gamma: f32,
    pub symmetries: bool,
    /// 0 leaves proven labels out.
    pub label_weight: f32,
    pub label_search_states: u64,
}

/// A transition that was drawn, to be seen under a symmetry.
pub struct Drawn {
    pub transition: Transition,
    pub symmetry: usize,
    pub proofs: Vec<Proof>,
}

impl<'a> Sampler<'a> {
    pub fn new(encoder: &'a Encoder, stage: &Stage, progress: f64) -> Result<Self> {
        Ok(Self {
            encoder,
            rewards: stage.rewards.for_game(&encoder.game)?,
            user_reward_weight: stage.rewards.own_weight as f32,
            transitions: stage.replay.transitions,
            gamma: stage.learner.gamma as f32,
            symmetries: stage.replay.symmetries,
            label_weight: stage.learner.proven_label_weight.at(progress) as f32,
            label_search_states: stage.learner.label_search_states,
        })
    }

    /// A uniform age rank and symmetry.
    pub fn draw(&self, replay: &Replay, rng: &mut Rng) -> (usize, usize) {
        let symmetries = if self.symmetries { self.encoder.game.spec().symmetries.len() } else { 1 };
        (rng.below(replay.len()), rng.below(symmetries))
    }

    pub fn sample(&self, replay: &Replay, draws: &[(usize, usize)]) -> Batch {
        let samples = draws.par_iter().with_min_len(least_per_task(SAMPLES_PER_TASK)).map(|&(rank, symmetry)| {
            let transition = replay.get(rank);
            let proofs = if self.label_weight > 0.0 {
                replay.labels(rank).proofs(&transition.state, self.label_search_states)
            } else {
                Vec::new()
            };
            Drawn { transition, symmetry, proofs }
        });
        self.batch(&samples.collect::<Vec<_>>())
    }

    pub fn batch(&self, samples: &[Drawn]) -> Batch {
        let (rewards, discounts): (_, Vec<f32>) = samples.iter().map(|sample| self.reward_and_discount(sample)).unzip();
        let now: Vec<_> = samples.iter().map(|sample| (&sample.transition.state, sample.symmetry)).collect();
        // Next states that no target looks at are left out, which saves two passes through a network for each.
        let mut next = Vec::new();
        let mut next_rows = Vec::new();
        let mut movers = Vec::new();
        for (sample, &discount) in samples.iter().zip(&discounts) {
            if discount == 0.0 {
                next_rows.push(0);
            } else {
                next_rows.push(next.len() as i32);
                next.push((&sample.transition.next, sample.symmetry));
                movers.extend(sample.transition.state.to_move());
            }
        }
        next.resize(next.len().max(1), now[0]);
        let viewer = |row, mover| match self.transitions {
            Transitions::Solitaire => movers.get(row).copied().unwrap_or(mover),
            _ => mover,
        };
        let ((positions, next), (taken, labels)) = threads::join(
            || (self.encoder.encode(&now), self.encoder.encode_as(&next, viewer)),
            || self.taken_and_labels(samples),
        );
        let mut terms = vec![Term::TemporalDifference(Steps { next, next_rows, rewards, discounts })];
        if self.label_weight > 0.0 {
            terms.push(Term::Labels(labels));
        }
        Batch { positions, taken, terms }
    }

    /// With searched labels, a move whose result is proven needs no estimate of the next state.
    fn reward_and_discount(&self, Drawn { transition, proofs, .. }: &Drawn) -> (f32, f32) {
        let proof = proofs.iter().find(|proof| self.label_search_states > 0 && proof.action == transition.action);
        if let Some(proof) = proof {
            return (self.proven_value(proof), 0.0);
        }
        let mover = transition.state.to_move().expect("a move was made");
        let shaping = self.rewards.shaping(transition.terms) + self.user_reward_weight * transition.user_reward;
        let earlier_steps = self.gamma.powi(transition.extra_steps.into());
        match transition.next.inner.status() {
            Status::Over(outcome) => (shaping + earlier_steps * f32::from(outcome.value_for(mover)), 0.0),
            Status::ToMove(_) if self.transitions == Transitions::Solitaire => (shaping, self.gamma),
            Status::ToMove(next_mover) => (shaping, f32::from(next_mover.sign(mover)) * earlier_steps * self.gamma),
        }
    }

    fn taken_and_labels(&self, samples: &[Drawn]) -> (Vec<i32>, Labels) {
        let outputs = self.encoder.outputs();
        let mut values = vec![0.0; samples.len() * outputs];
        let mut weights = vec![0.0; samples.len() * outputs];
        let rows = (samples, values.par_chunks_mut(outputs), weights.par_chunks_mut(outputs)).into_par_iter();
        let taken = rows.with_min_len(least_per_task(SAMPLES_PER_TASK)).map(
            |(Drawn { transition, symmetry, proofs }, values, weights)| {
                let pairs = self.encoder.action_outputs(&transition.state, *symmetry);
                let output_of = |action: Action| Encoder::output_of(&pairs, action);
                let counts = [-1, 0, 1].map(|value| proofs.iter().filter(|proof| proof.value == value).count());
                for proof in proofs {
                    values[output_of(proof.action)] = self.proven_value(proof);
                    // Wins share one weight and losses another, so that the one winning move is not drowned.
                    weights[output_of(proof.action)] = self.label_weight / counts[(proof.value + 1) as usize] as f32;
                }
                output_of(transition.action) as i32
            },
        );
        (taken.collect(), Labels { values, weights })
    }

    /// The result, discounted once for each transition that comes before the last.
    fn proven_value(&self, proof: &Proof) -> f32 {
        let earlier_transitions = match self.transitions {
            kind if kind.assumes_best_replies() => proof.plies - 1,
            _ if proof.value > 0 => proof.plies / 2,
            _ => (proof.plies - 1) / 2,
        };
        f32::from(proof.value) * self.gamma.powi(earlier_transitions.into())
    }
}
