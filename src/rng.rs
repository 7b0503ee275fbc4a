//! The random generator that is passed to everything that makes a random choice.

use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// A seeded random generator whose whole state can be saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// The generator for `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A new generator, seeded from this one.
    pub fn fork(&mut self) -> Self {
        Self::new(self.seed())
    }

    pub(crate) fn seed(&mut self) -> u64 {
        self.0.random()
    }

    /// A uniform number below `bound`, which must not be 0.
    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        // rand does the same for a `usize`, but out of line.
        match u32::try_from(bound) {
            Ok(bound) => self.0.random_range(0..bound) as usize,
            Err(_) => self.0.random_range(0..bound),
        }
    }

    /// A uniform number in `[0, 1)`.
    pub fn unit(&mut self) -> f64 {
        self.0.random()
    }

    /// True with the given probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// One of `items`, uniformly, or `None` if there are none.
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.below(items.len())])
    }

    /// An index into `weights`, in proportion to them. Their sum must be positive.
    pub(crate) fn weighted(&mut self, weights: &[f64]) -> usize {
        let mut left = self.unit() * weights.iter().sum::<f64>();
        let reached = weights.iter().position(|weight| {
            left -= weight;
            left < 0.0
        });
        reached.or_else(|| weights.iter().rposition(|&weight| weight > 0.0)).unwrap_or(0)
    }

    /// One of the items with the highest key, uniformly.
    pub(crate) fn pick_best<T: Copy, K: Ord + Copy>(&mut self, keyed: &[(T, K)]) -> Option<T> {
        let top = keyed.iter().map(|&(_, key)| key).max()?;
        let best: Vec<T> = keyed.iter().filter(|(_, key)| *key == top).map(|&(item, _)| item).collect();
        self.pick(&best)
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }
}
