use std::{fmt, sync::Arc};

use crate::error::unknown;
use crate::rules::{MAX_TERMS, ShapingTerm, Terms};
use crate::{Action, Error, Game, Result, State};

/// +1 for a win and −1 for a loss, plus weighted shaping terms on moves that do not end the game.
#[derive(Clone, Debug)]
pub struct Rewards {
    terms: Arc<[ShapingTerm]>,
    weights: [f32; MAX_TERMS],
    pub(super) function: Option<RewardFunction>,
}

type Function = dyn Fn(&State, Action, &State) -> Result<f32> + Send + Sync;

/// A user's reward for a move.
#[derive(Clone)]
pub(crate) struct RewardFunction(Arc<Function>);

impl RewardFunction {
    pub fn new(function: impl Fn(&State, Action, &State) -> Result<f32> + Send + Sync + 'static) -> Self {
        Self(Arc::new(function))
    }

    pub fn reward(&self, before: &State, action: Action, after: &State) -> Result<f32> {
        let reward = match Error::catch(|| self.0(before, action, after)) {
            Ok(reward) if !reward.is_finite() => {
                Err(Error::input(format!("it gave {reward}, and a reward must be finite")))
            }
            result => result,
        };
        let place = || format!("the reward function, for the move {}", before.inner.format_action(action));
        reward.map_err(|error| before.blame(error.at(place()), "in this position"))
    }
}

impl fmt::Debug for RewardFunction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("RewardFunction")
    }
}

impl Rewards {
    /// Only the result counts.
    pub fn sparse(game: &Game) -> Self {
        Self { terms: game.spec().shaping.as_slice().into(), weights: [0.0; _], function: None }
    }

    /// The game's shaping terms at their usual weights.
    pub fn shaped(game: &Game) -> Self {
        let mut rewards = Self::sparse(game);
        for (weight, term) in rewards.weights.iter_mut().zip(rewards.terms.iter()) {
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

    /// Adds `function(before, action, after)` to the reward of every move, the last one too.
    /// Like a shaping term, it goes to the mover and counts against the other side.
    pub fn with_function(
        self,
        function: impl Fn(&State, Action, &State) -> Result<f32> + Send + Sync + 'static,
    ) -> Self {
        Self { function: Some(RewardFunction::new(function)), ..self }
    }

    #[inline]
    pub(crate) fn is_shaped(&self) -> bool {
        self.weights != [0.0; _]
    }

    /// What the shaping terms give for a move.
    pub(crate) fn shaping_of(&self, before: &State, action: Action) -> f32 {
        if self.is_shaped() { self.shaping(before.inner.shaping(action)) } else { 0.0 }
    }

    pub(crate) fn shaping(&self, terms: Terms) -> f32 {
        terms.iter().zip(self.weights).map(|(&amount, weight)| f32::from(amount) * weight).sum()
    }
}
