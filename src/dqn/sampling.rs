//! From stored transitions to a batch of numbers.

use rayon::prelude::*;

use super::{Batch, Labels, Replay, Transition, Transitions};
use crate::env::Rewards;
use crate::nn::Encoder;
use crate::rules::{Proof, Status};
use crate::{Action, Rng};

/// Fewer samples than this are not worth another thread.
const SAMPLES_PER_TASK: usize = 16;

/// The next states come in multiples of this, since a GPU compiles its kernels for each size of batch.
const NEXT_STATES_STEP: usize = 8;

pub struct Sampler<'a> {
    pub encoder: &'a Encoder,
    pub rewards: &'a Rewards,
    /// That of a user's reward function.
    pub own_weight: f32,
    pub transitions: Transitions,
    pub gamma: f32,
    pub symmetries: bool,
    /// 0 leaves proven labels out.
    pub label_weight: f32,
    pub label_search_states: u64,
}

pub struct Sample {
    pub transition: Transition,
    pub symmetry: usize,
    pub proofs: Vec<Proof>,
}

impl Sampler<'_> {
    /// Uniform samples, each under a uniform symmetry.
    pub fn sample(&self, replay: &Replay, count: usize, rng: &mut Rng) -> Batch {
        let symmetries = if self.symmetries { self.encoder.game.spec().symmetries.len() } else { 1 };
        let draws: Vec<(usize, usize)> = (0..count).map(|_| (rng.below(replay.len()), rng.below(symmetries))).collect();
        let samples = draws.into_par_iter().with_max_len(SAMPLES_PER_TASK).map(|(rank, symmetry)| {
            let transition = replay.get(rank);
            let proofs = || replay.labels(rank).proofs(&transition.state, self.label_search_states);
            let proofs = if self.label_weight > 0.0 { proofs() } else { Vec::new() };
            Sample { transition, symmetry, proofs }
        });
        self.batch(&samples.collect::<Vec<_>>())
    }

    pub fn batch(&self, samples: &[Sample]) -> Batch {
        let (rewards, discounts): (_, Vec<f32>) = samples.iter().map(|sample| self.reward_and_discount(sample)).unzip();
        let now: Vec<_> = samples.iter().map(|sample| (&sample.transition.state, sample.symmetry)).collect();
        // Next states that no target looks at are left out, which saves two passes through a network for each.
        let (mut next, mut next_rows) = (Vec::new(), Vec::new());
        for (sample, &discount) in samples.iter().zip(&discounts) {
            next_rows.push(if discount == 0.0 { 0 } else { next.len() as i32 });
            next.extend((discount != 0.0).then_some((&sample.transition.next, sample.symmetry)));
        }
        next.resize(next.len().max(1).next_multiple_of(NEXT_STATES_STEP), now[0]);
        let ((now, next), (taken, labels)) =
            rayon::join(|| (self.encoder.encode(&now), self.encoder.encode(&next)), || self.taken_and_labels(samples));
        Batch { now, next, next_rows, taken, rewards, discounts, labels }
    }

    /// With searched labels, a move whose result is proven needs no estimate of the next state.
    fn reward_and_discount(&self, Sample { transition, proofs, .. }: &Sample) -> (f32, f32) {
        let proof = proofs.iter().find(|proof| self.label_search_states > 0 && proof.action == transition.action);
        if let Some(proof) = proof {
            return (self.proven_value(proof), 0.0);
        }
        let mover = transition.state.to_move().expect("a move was made");
        let shaping = self.rewards.shaping(transition.terms) + self.own_weight * transition.own_reward;
        let earlier_steps = self.gamma.powi(transition.extra_steps.into());
        match transition.next.inner.status() {
            Status::Over(outcome) => (shaping + earlier_steps * f32::from(outcome.value_for(mover)), 0.0),
            Status::ToMove(next_mover) => (shaping, f32::from(next_mover.sign(mover)) * earlier_steps * self.gamma),
        }
    }

    fn taken_and_labels(&self, samples: &[Sample]) -> (Vec<i32>, Option<Labels>) {
        let outputs = self.encoder.outputs();
        let (mut values, mut weights) = (vec![0.0; samples.len() * outputs], vec![0.0; samples.len() * outputs]);
        let rows = (samples, values.par_chunks_mut(outputs), weights.par_chunks_mut(outputs)).into_par_iter();
        let taken =
            rows.with_min_len(SAMPLES_PER_TASK).map(|(Sample { transition, symmetry, proofs }, values, weights)| {
                let pairs = self.encoder.action_outputs(&transition.state, *symmetry);
                let output_of = |action: Action| pairs[pairs.partition_point(|&(legal, _)| legal < action)].1;
                let counts = [-1, 0, 1].map(|value| proofs.iter().filter(|proof| proof.value == value).count());
                for proof in proofs {
                    values[output_of(proof.action)] = self.proven_value(proof);
                    // Wins share one weight and losses another, so that the one winning move is not drowned.
                    weights[output_of(proof.action)] = self.label_weight / counts[(proof.value + 1) as usize] as f32;
                }
                output_of(transition.action) as i32
            });
        (taken.collect(), (self.label_weight > 0.0).then_some(Labels { values, weights }))
    }

    /// The result, discounted once for each transition that comes before the last.
    fn proven_value(&self, proof: &Proof) -> f32 {
        let earlier_transitions = match self.transitions {
            Transitions::Negamax => proof.plies - 1,
            Transitions::Learner if proof.value > 0 => proof.plies / 2,
            Transitions::Learner => (proof.plies - 1) / 2,
        };
        f32::from(proof.value) * self.gamma.powi(earlier_transitions.into())
    }
}
