//! From stored transitions to a batch of numbers.

use rayon::prelude::*;

use super::{Batch, Labels, Replay, Steps, Transition, Transitions};
use crate::env::Rewards;
use crate::nn::Encoder;
use crate::rules::{Proof, Status};
use crate::threads::{self, least_per_task};
use crate::{Action, Rng};

/// Fewer samples than this are not worth another thread.
const SAMPLES_PER_TASK: usize = 16;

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
    /// A uniform age rank and symmetry.
    pub fn draw(&self, replay: &Replay, rng: &mut Rng) -> (usize, usize) {
        let symmetries = if self.symmetries { self.encoder.game.spec().symmetries.len() } else { 1 };
        (rng.below(replay.len()), rng.below(symmetries))
    }

    pub fn sample(&self, replay: &Replay, draws: &[(usize, usize)]) -> Batch {
        let samples = draws.par_iter().with_min_len(least_per_task(SAMPLES_PER_TASK)).map(|&(rank, symmetry)| {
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
        let (mut next, mut next_rows, mut movers) = (Vec::new(), Vec::new(), Vec::new());
        for (sample, &discount) in samples.iter().zip(&discounts) {
            next_rows.push(if discount == 0.0 { 0 } else { next.len() as i32 });
            next.extend((discount != 0.0).then_some((&sample.transition.next, sample.symmetry)));
            movers.extend(sample.transition.state.to_move().filter(|_| discount != 0.0));
        }
        next.resize(next.len().max(1), now[0]);
        let viewer = |row, mover| match self.transitions {
            Transitions::Solitaire => movers.get(row).copied().unwrap_or(mover),
            _ => mover,
        };
        let ((now, next), (taken, labels)) = threads::join(
            || (self.encoder.encode(&now), self.encoder.encode_as(&next, viewer)),
            || self.taken_and_labels(samples),
        );
        Batch { now, taken, steps: Some(Steps { next, next_rows, rewards, discounts }), labels, ranking: None }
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
            Status::ToMove(_) if self.transitions == Transitions::Solitaire => (shaping, self.gamma),
            Status::ToMove(next_mover) => (shaping, f32::from(next_mover.sign(mover)) * earlier_steps * self.gamma),
        }
    }

    fn taken_and_labels(&self, samples: &[Sample]) -> (Vec<i32>, Option<Labels>) {
        let outputs = self.encoder.outputs();
        let (mut values, mut weights) = (vec![0.0; samples.len() * outputs], vec![0.0; samples.len() * outputs]);
        let rows = (samples, values.par_chunks_mut(outputs), weights.par_chunks_mut(outputs)).into_par_iter();
        let taken = rows.with_min_len(least_per_task(SAMPLES_PER_TASK)).map(
            |(Sample { transition, symmetry, proofs }, values, weights)| {
                let pairs = self.encoder.action_outputs(&transition.state, *symmetry);
                let output_of = |action: Action| pairs[pairs.partition_point(|&(legal, _)| legal < action)].1;
                let counts = [-1, 0, 1].map(|value| proofs.iter().filter(|proof| proof.value == value).count());
                for proof in proofs {
                    values[output_of(proof.action)] = self.proven_value(proof);
                    // Wins share one weight and losses another, so that the one winning move is not drowned.
                    weights[output_of(proof.action)] = self.label_weight / counts[(proof.value + 1) as usize] as f32;
                }
                output_of(transition.action) as i32
            },
        );
        (taken.collect(), (self.label_weight > 0.0).then_some(Labels { values, weights }))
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
