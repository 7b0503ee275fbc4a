//! From valued positions to a batch of numbers.

use rayon::prelude::*;

use super::{Evidence, Target, ValuedReplay};
use crate::dqn::{Batch, Labels};
use crate::nn::Encoder;
use crate::threads::least_per_task;
use crate::{Action, Rng};

/// Fewer samples than this are not worth another thread.
const SAMPLES_PER_TASK: usize = 16;
/// A surprise of this size has the full priority.
const FULL_SURPRISE: f32 = 0.3;

pub struct ValuedSampler<'a> {
    pub encoder: &'a Encoder,
    pub replay: &'a ValuedReplay,
    pub symmetries: bool,
    /// A position with a full surprise is drawn this many times as often as one with none.
    pub priority: f32,
    pub label_weight: f32,
    pub ranking_weight: f32,
}

impl ValuedSampler<'_> {
    /// An age rank and a symmetry.
    pub fn draw(&self, rng: &mut Rng) -> (usize, usize) {
        let symmetries = if self.symmetries { self.encoder.game.spec().symmetries.len() } else { 1 };
        loop {
            let rank = rng.below(self.replay.len());
            // Unlike `clamp`, this turns a diverged network's NaN into a number, so the loop ends.
            let surprise = (self.replay.valuation(rank).surprise.abs() / FULL_SURPRISE).min(1.0);
            if rng.unit() as f32 * self.priority <= 1.0 + (self.priority - 1.0) * surprise {
                return (rank, rng.below(symmetries));
            }
        }
    }

    pub fn sample(&self, draws: &[(usize, usize)]) -> Batch {
        let (outputs, least) = (self.encoder.outputs(), least_per_task(SAMPLES_PER_TASK));
        let [mut values, mut weights, mut ranking] = [(); 3].map(|()| vec![0.0; draws.len() * outputs]);
        let rows = [&mut values, &mut weights, &mut ranking].map(|all| all.par_chunks_mut(outputs));
        let rows = (draws, <(_, _, _)>::from(rows)).into_par_iter().with_min_len(least);
        let fill = |(&(rank, symmetry), (values, weights, ranking)): (_, (&mut [f32], &mut [f32], &mut [f32]))| {
            let ((state, played), targets) = (self.replay.ply(rank), &self.replay.valuation(rank).targets);
            let pairs = self.encoder.action_outputs(&state, symmetry);
            let output_of = |action: Action| pairs[pairs.partition_point(|&(legal, _)| legal < action)].1;
            let shares: f32 = targets.iter().map(|target| f32::from(target.rank_share)).sum();
            for (target, weight) in targets.iter().zip(self.weights(targets)) {
                let output = output_of(target.action.into());
                (values[output], weights[output]) = (target.value, weight);
                ranking[output] = self.ranking_weight * f32::from(target.rank_share) / shares.max(1.0);
            }
            (output_of(played) as i32, state)
        };
        let (taken, states): (Vec<i32>, Vec<_>) = rows.map(fill).unzip();
        let now: Vec<_> = states.iter().zip(draws).map(|(state, &(_, symmetry))| (state, symmetry)).collect();
        let (labels, ranking) = (Some(Labels { values, weights }), (self.ranking_weight > 0.0).then_some(ranking));
        Batch { now: self.encoder.encode(&now), taken, steps: None, labels, ranking }
    }

    /// The unproven moves share a weight of 1. Proven wins share one weight and losses another,
    /// so that the one winning move is not drowned.
    fn weights(&self, targets: &[Target]) -> impl Iterator<Item = f32> {
        let class = |target: &Target| usize::from(target.value >= 0.0) + usize::from(target.value > 0.0);
        let mut proven = [0.0; 3];
        for target in targets.iter().filter(|target| target.evidence == Evidence::PROOF) {
            proven[class(target)] += 1.0;
        }
        let unproven: f32 = targets.iter().map(|target| target.evidence.weight()).sum();
        // Without labels, a proof is still all that is known of the move that ended the game.
        let label_weight = if self.label_weight > 0.0 { self.label_weight } else { 1.0 };
        targets.iter().map(move |target| match target.evidence {
            Evidence::PROOF => label_weight / proven[class(target)],
            evidence => evidence.weight() / unproven.max(1.0),
        })
    }
}
