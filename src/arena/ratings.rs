//! Elo ratings from a round robin: the Bradley-Terry model, fitted by maximum likelihood.

use super::MatchResult;
use super::tally::Z95;

const ELO_PER_LOGIT: f64 = 400.0 / std::f64::consts::LN_10;
const NEWTON_STEPS: usize = 100;

/// What two agents made of each other.
pub struct Pairing {
    pub agents: [usize; 2],
    /// The first one's share of the points.
    pub score: f64,
    /// How many independent games that rests on.
    pub trials: usize,
}

impl Pairing {
    pub fn new(agents: [usize; 2], result: &MatchResult) -> Self {
        Self { agents, score: result.total().score(), trials: result.trials }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rating {
    /// The mean of all agents is 0.
    pub elo: f64,
    pub ci95: [f64; 2],
}

/// Every pair counts one more game as drawn, which keeps all finite when someone wins every game.
/// The intervals come from the curvature of the likelihood.
pub fn ratings(agents: usize, pairings: &[Pairing]) -> Vec<Rating> {
    let mut strengths = vec![0.0_f64; agents];
    let mut covariance = Vec::new();
    // Only differences matter. Adding this to every entry pins the mean to 0, and comes back out of the inverse.
    let pin = 1.0 / agents as f64;
    for _ in 0..NEWTON_STEPS {
        let mut gradient = vec![0.0; agents];
        let mut information = vec![vec![pin; agents]; agents];
        for &Pairing { agents: [a, b], score, trials } in pairings {
            let games = trials as f64 + 1.0;
            let points = score * trials as f64 + 0.5;
            let expected = 1.0 / (1.0 + (strengths[b] - strengths[a]).exp());
            for (own, other, sign) in [(a, b, 1.0), (b, a, -1.0)] {
                gradient[own] += sign * (points - games * expected);
                information[own][own] += games * expected * (1.0 - expected);
                information[own][other] -= games * expected * (1.0 - expected);
            }
        }
        covariance = inverse(information);
        let step: Vec<f64> = covariance.iter().map(|row| row.iter().zip(&gradient).map(|(a, b)| a * b).sum()).collect();
        let longest = step.iter().fold(1.0_f64, |longest, part| longest.max(part.abs()));
        for (strength, part) in strengths.iter_mut().zip(step) {
            *strength += part / longest;
        }
    }
    let rate = |(agent, strength): (usize, f64)| {
        let elo = ELO_PER_LOGIT * strength;
        let half = ELO_PER_LOGIT * Z95 * (covariance[agent][agent] - pin).sqrt();
        Rating { elo, ci95: [elo - half, elo + half] }
    };
    strengths.into_iter().enumerate().map(rate).collect()
}

/// Gauss-Jordan elimination in place. A positive definite matrix needs no pivoting.
fn inverse(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for pivot in 0..matrix.len() {
        let mut scaled = std::mem::take(&mut matrix[pivot]);
        let divisor = std::mem::replace(&mut scaled[pivot], 1.0);
        for value in &mut scaled {
            *value /= divisor;
        }
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[pivot]);
            for (value, scaled) in row.iter_mut().zip(&scaled) {
                *value -= factor * scaled;
            }
        }
        matrix[pivot] = scaled;
    }
    matrix
}

/// The same fit for very many agents who each met a few others, one agent at a time.
/// An interval takes the opponents' ratings as known, which is near enough with several of them.
pub fn sparse_ratings(agents: usize, pairings: &[Pairing]) -> Vec<Rating> {
    let mut met = vec![Vec::new(); agents];
    for &Pairing { agents: [a, b], score, trials } in pairings {
        let games = trials as f64 + 1.0;
        let points = score * trials as f64 + 0.5;
        met[a].push((b, games, points));
        met[b].push((a, games, games - points));
    }
    let mut strengths = vec![0.0_f64; agents];
    let mut information = vec![0.0; agents];
    for agent in (0..5 * NEWTON_STEPS).flat_map(|_| 0..agents) {
        let mut gradient = 0.0;
        information[agent] = 0.0;
        for &(other, games, points) in &met[agent] {
            let expected = 1.0 / (1.0 + (strengths[other] - strengths[agent]).exp());
            gradient += points - games * expected;
            information[agent] += games * expected * (1.0 - expected);
        }
        strengths[agent] += (gradient / information[agent]).clamp(-1.0, 1.0);
    }
    let mean = strengths.iter().sum::<f64>() / agents as f64;
    let rate = |(strength, information): (f64, f64)| {
        let elo = ELO_PER_LOGIT * (strength - mean);
        let half = ELO_PER_LOGIT * Z95 / information.sqrt();
        Rating { elo, ci95: [elo - half, elo + half] }
    };
    strengths.into_iter().zip(information).map(rate).collect()
}
