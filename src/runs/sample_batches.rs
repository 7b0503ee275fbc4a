//! Made-up batches on which a user's PyTorch parts are tried, and fingerprinted, before a run begins.
//!
//! Checkpoints hold the answers, so these batches may never change.

use crate::config::{Config, Transitions};
use crate::dqn::{Batch, Labels, Steps, Term};
use crate::games::Move;
use crate::nn::Encoder;
use crate::torch::{Arrays, batch_arrays};
use crate::{Rng, State};

/// A batch takes one move in this many, and so many more that end a game.
const STEP: usize = 101;
const LAST_MOVES: usize = 4;
const GAMMA: f32 = 0.9;

/// One for each way of learning that the config has, with every term that such a batch can have.
pub fn sample_batches(config: &Config, all_moves: &[Move]) -> Vec<Arrays> {
    let mut moves: Vec<&Move> = all_moves.iter().step_by(STEP).collect();
    moves.extend(all_moves.iter().filter(|one| one.after.outcome().is_some()).take(LAST_MOVES));
    let encoder = Encoder::by_action(&config.game, config.network.planes);
    let positions = encoder.encode(&moves.iter().map(|one| (&one.before, 0)).collect::<Vec<_>>());
    let mut rng = Rng::new(0);
    let mut for_legal_actions = |low: f32, high: f32| {
        positions.legal.iter().map(|legal| legal * (low + (high - low) * rng.unit() as f32)).collect()
    };
    let labels = Term::Labels(Labels { values: for_legal_actions(-1.0, 1.0), weights: for_legal_actions(0.0, 0.1) });
    let ranking = Term::Ranking(for_legal_actions(0.0, 0.01));

    let is_searched: Vec<bool> =
        config.stages.iter().map(|stage| stage.replay.transitions == Transitions::Valued).collect();
    let mut kinds = Vec::new();
    if is_searched.contains(&false) {
        kinds.push(vec![Term::TemporalDifference(steps(&encoder, &moves)), labels.clone()]);
    }
    if is_searched.contains(&true) {
        kinds.push(vec![labels, ranking]);
    }
    let taken: Vec<i32> = moves.iter().map(|one| one.action as i32).collect();
    let batch_of = |terms| batch_arrays(&encoder, Batch { positions: positions.clone(), taken: taken.clone(), terms });
    kinds.into_iter().map(batch_of).collect()
}

fn steps(encoder: &Encoder, moves: &[&Move]) -> Steps {
    let mut next: Vec<(&State, usize)> = Vec::new();
    let mut rewards = Vec::new();
    let mut discounts = Vec::new();
    for Move { before, after, .. } in moves {
        let mover = before.to_move().expect("a move was made");
        rewards.push(after.outcome().map_or(0.0, |outcome| f32::from(outcome.value_for(mover))));
        discounts.push(after.to_move().map_or(0.0, |next_mover| GAMMA * f32::from(next_mover.sign(mover))));
        // As in training, some unfinished position stands in for a finished one.
        next.push((if after.to_move().is_none() { before } else { after }, 0));
    }
    Steps { next: encoder.encode(&next), next_rows: (0..moves.len() as i32).collect(), rewards, discounts }
}
