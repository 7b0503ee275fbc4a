use std::ops::Add;

use serde::Serialize;

/// The normal distribution's two-sided 95% point.
pub(super) const Z95: f64 = 1.959_963_984_540_054;

/// One side's results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// Games won.
    pub wins: usize,
    /// Games drawn.
    pub draws: usize,
    /// Games lost.
    pub losses: usize,
}

impl Tally {
    /// All the games counted.
    pub fn games(&self) -> usize {
        self.wins + self.draws + self.losses
    }

    /// The share of games won; 0 if there were none.
    pub fn win_rate(&self) -> f64 {
        self.wins as f64 / self.games().max(1) as f64
    }

    /// Like [`Self::win_rate`], with a draw as half a win.
    pub fn score(&self) -> f64 {
        (self.wins as f64 + self.draws as f64 / 2.0) / self.games().max(1) as f64
    }

    /// The same games as the other side saw them.
    pub(crate) fn mirrored(self) -> Self {
        Self { wins: self.losses, losses: self.wins, ..self }
    }

    pub(crate) fn count(&mut self, value: i8) {
        *match value {
            1.. => &mut self.wins,
            0 => &mut self.draws,
            _ => &mut self.losses,
        } += 1;
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { wins: self.wins + other.wins, draws: self.draws + other.draws, losses: self.losses + other.losses }
    }
}

/// Wilson's 95% interval for a rate seen in `trials` independent trials.
pub fn wilson_interval(rate: f64, trials: usize) -> [f64; 2] {
    let trials = trials.max(1) as f64;
    let pull = Z95 * Z95 / trials;
    let centre = (rate + pull / 2.0) / (1.0 + pull);
    let half = (pull * (rate * (1.0 - rate) + pull / 4.0)).sqrt() / (1.0 + pull);
    [(centre - half).clamp(0.0, rate), (centre + half).clamp(rate, 1.0)]
}
