//! From positions with search targets to a batch of numbers.

use rayon::prelude::*;

use super::replay::SearchReplay;
use super::targets::{Evidence, Target};
use crate::config::Stage;
use crate::dqn::{Batch, Labels, Term};
use crate::nn::Encoder;
use crate::threads::least_per_task;
use crate::{Action, Rng, State};

/// Fewer samples than this are not worth another thread.
const SAMPLES_PER_TASK: usize = 16;
/// A surprise of this size has the full priority.
const FULL_SURPRISE: f32 = 0.3;

pub struct SearchSampler<'a> {
    pub encoder: &'a Encoder,
    pub replay: &'a SearchReplay,
    pub symmetries: bool,
    /// A position with a full surprise is drawn this many times as often as one with none.
    pub priority: f32,
    pub label_weight: f32,
    pub ranking_weight: f32,
}

/// One position's part of a batch, with an entry for each network output.
struct Row<'a> {
    values: &'a mut [f32],
    weights: &'a mut [f32],
    ranking: &'a mut [f32],
}

impl<'a> SearchSampler<'a> {
    pub fn new(encoder: &'a Encoder, replay: &'a SearchReplay, stage: &Stage, progress: f64) -> Self {
        Self {
            encoder,
            replay,
            symmetries: stage.replay.symmetries,
            priority: stage.replay.priority as f32,
            label_weight: stage.learner.proven_label_weight.at(progress) as f32,
            ranking_weight: stage.learner.ranking_weight as f32,
        }
    }

    /// An age rank and a symmetry.
    pub fn draw(&self, rng: &mut Rng) -> (usize, usize) {
        let symmetries = if self.symmetries { self.encoder.game.spec().symmetries.len() } else { 1 };
        loop {
            let rank = rng.below(self.replay.len());
            // Unlike `clamp`, this turns a diverged network's NaN into a number, so the loop ends.
            let surprise = (self.replay.targets(rank).surprise.abs() / FULL_SURPRISE).min(1.0);
            if rng.unit() as f32 * self.priority <= 1.0 + (self.priority - 1.0) * surprise {
                return (rank, rng.below(symmetries));
            }
        }
    }

    pub fn sample(&self, draws: &[(usize, usize)]) -> Batch {
        let outputs = self.encoder.outputs();
        let mut values = vec![0.0; draws.len() * outputs];
        let mut weights = vec![0.0; draws.len() * outputs];
        let mut ranking = vec![0.0; draws.len() * outputs];
        let rows =
            (draws, values.par_chunks_mut(outputs), weights.par_chunks_mut(outputs), ranking.par_chunks_mut(outputs));
        let (states, taken): (Vec<State>, Vec<i32>) = rows
            .into_par_iter()
            .with_min_len(least_per_task(SAMPLES_PER_TASK))
            .map(|(&draw, values, weights, ranking)| self.write_row(draw, Row { values, weights, ranking }))
            .unzip();
        let views: Vec<_> = states.iter().zip(draws).map(|(state, &(_, symmetry))| (state, symmetry)).collect();
        let mut terms = vec![Term::Labels(Labels { values, weights })];
        if self.ranking_weight > 0.0 {
            terms.push(Term::Ranking(ranking));
        }
        Batch { positions: self.encoder.encode(&views), taken, terms }
    }

    /// Writes a position's targets. Gives the position, and the network output of the move that was played.
    fn write_row(&self, (rank, symmetry): (usize, usize), row: Row) -> (State, i32) {
        let (state, played) = self.replay.ply(rank);
        let targets = &self.replay.targets(rank).moves;
        let pairs = self.encoder.action_outputs(&state, symmetry);
        let output_of = |action: Action| Encoder::output_of(&pairs, action);
        let shares: f32 = targets.iter().map(|target| f32::from(target.rank_share)).sum();
        for (target, weight) in targets.iter().zip(self.weights(targets)) {
            let output = output_of(target.action.into());
            row.values[output] = target.value;
            row.weights[output] = weight;
            row.ranking[output] = self.ranking_weight * f32::from(target.rank_share) / shares.max(1.0);
        }
        (state, output_of(played) as i32)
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
