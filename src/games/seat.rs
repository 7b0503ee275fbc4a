//! Whether a game's observation and legal actions tell whose move it is, as seeded random games show.
//!
//! An exported network gets nothing else, so only then can it have the mover's seat as a plane.

use super::advice::needs_the_seat;
use super::{Game, Move};
use crate::{Encoding, Player, Result};

const MOVES: usize = 2000;

/// The first player moves where the weighted sum of the basic planes and the mask is above `threshold`.
pub struct SeatRule {
    /// For all cells of each plane.
    pub plane_weights: Vec<f32>,
    pub action_weights: Vec<f32>,
    pub threshold: f32,
    /// Whether `sum % 2` is compared with the threshold, in place of the sum.
    pub is_by_parity: bool,
}

struct Sample {
    mover: Player,
    plane_sums: Vec<f32>,
    legal: Vec<usize>,
}

/// Only a rule that is exact in every sample counts: a sum that has one value for each seat, such as that of a plane
/// of the seat or one side's stones less the other's; actions of which each belongs to one side; or, in a game that
/// cannot do without the seat, a sum that is odd for one seat and even for the other.
pub fn seat_rule(game: &Game) -> Result<Option<SeatRule>> {
    let cells = game.spec().cells();
    let mut samples = Vec::new();
    for Move { before, .. } in game.random_moves(MOVES)? {
        let mover = before.mover()?;
        let planes = before.observation(mover, Encoding::Basic);
        let plane_sums = planes.chunks(cells).map(|plane| plane.iter().sum()).collect();
        samples.push(Sample { mover, plane_sums, legal: before.legal_actions() });
    }
    let rule = by_planes(game, &samples, false).or_else(|| by_actions(game, &samples));
    Ok(if rule.is_none() && game.spec().is_absolute { by_planes(game, &samples, true) } else { rule })
}

fn by_planes(game: &Game, samples: &[Sample], is_by_parity: bool) -> Option<SeatRule> {
    let planes = game.spec().basic_planes;
    let single = (0..planes).map(|plane| (plane, None));
    let pairs = (0..planes).flat_map(|plane| (0..plane).map(move |other| (plane, Some(other))));
    for (plane, other) in single.chain(pairs) {
        let sum = |sample: &Sample| {
            let sum = sample.plane_sums[plane] - other.map_or(0.0, |other| sample.plane_sums[other]);
            if is_by_parity { sum % 2.0 } else { sum }
        };
        let of_seat = |seat: Player| samples.iter().find(|sample| sample.mover == seat).map(sum);
        let sums = [of_seat(Player::First)?, of_seat(Player::Second)?];
        if sums[0] == sums[1] || samples.iter().any(|sample| sum(sample) != sums[sample.mover.index()]) {
            continue;
        }
        let sign = (sums[0] - sums[1]).signum();
        let mut plane_weights = vec![0.0; planes];
        plane_weights[plane] = sign;
        if let Some(other) = other {
            plane_weights[other] = -sign;
        }
        let threshold = sign * (sums[0] + sums[1]) / 2.0;
        let action_weights = vec![0.0; game.action_count()];
        return Some(SeatRule { plane_weights, action_weights, threshold, is_by_parity });
    }
    None
}

fn by_actions(game: &Game, samples: &[Sample]) -> Option<SeatRule> {
    let mut was_legal = vec![[false; 2]; game.action_count()];
    for sample in samples {
        for &action in &sample.legal {
            was_legal[action][sample.mover.index()] = true;
        }
    }
    let action_weights: Vec<f32> =
        was_legal.iter().map(|&[first, second]| f32::from(first) - f32::from(second)).collect();
    let is_shared = |action: usize| was_legal[action] == [true; 2];
    // A pass may be both sides', but where it is the only action, the values do not matter.
    let tells = |sample: &Sample| sample.legal.len() == 1 || !sample.legal.iter().all(|&action| is_shared(action));
    let shared = (0..game.action_count()).filter(|&action| is_shared(action)).count();
    let plane_weights = vec![0.0; game.spec().basic_planes];
    (shared <= 1 && samples.iter().all(tells)).then_some(SeatRule {
        plane_weights,
        action_weights,
        threshold: 0.0,
        is_by_parity: false,
    })
}

/// Whether a network is better off without the plane of the seat: the game does not need it, and with it the network
/// could not be exported whole.
pub fn can_do_without_seat(game: &Game) -> Result<bool> {
    let spec = game.spec();
    if spec.has_feature_planes || spec.is_absolute || needs_the_seat(game, &game.random_moves(MOVES)?) {
        return Ok(false);
    }
    Ok(seat_rule(game)?.is_none())
}
