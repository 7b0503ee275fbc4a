use crate::error::unknown;
use crate::game::{MAX_TERMS, ShapingTerm, Terms};
use crate::{Error, Game, Result};

/// +1 for a win and −1 for a loss, plus weighted shaping terms on moves that do not end the game.
#[derive(Clone, Debug)]
pub struct Rewards {
    terms: &'static [ShapingTerm],
    weights: [f32; MAX_TERMS],
}

impl Rewards {
    /// Only the result counts.
    pub fn sparse(game: &Game) -> Self {
        Self { terms: game.spec().shaping, weights: [0.0; _] }
    }

    /// The game's shaping terms at their usual weights.
    pub fn shaped(game: &Game) -> Self {
        let mut rewards = Self::sparse(game);
        for (weight, term) in rewards.weights.iter_mut().zip(rewards.terms) {
            *weight = term.default_weight;
        }
        rewards
    }

    /// Sets the weight of the term `name`. `docs/games.md` lists the terms.
    pub fn with_weight(mut self, name: &str, weight: f32) -> Result<Self> {
        let names = self.terms.iter().map(|term| term.name);
        let index =
            names.clone().position(|known| known == name).ok_or_else(|| unknown("shaping term", name, names))?;
        if !weight.is_finite() {
            return Err(Error::input(format!("the weight of `{name}` must be a finite number")));
        }
        self.weights[index] = weight;
        Ok(self)
    }

    #[inline]
    pub(crate) fn is_shaped(&self) -> bool {
        self.weights != [0.0; _]
    }

    pub(crate) fn shaping(&self, terms: Terms) -> f32 {
        terms.iter().zip(self.weights).map(|(&amount, weight)| f32::from(amount) * weight).sum()
    }
}
