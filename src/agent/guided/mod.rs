//! Search on top of a network. It knows the rules and the network's values, and no solver or book.

#[cfg(test)]
mod tests;
mod tree;

use rayon::prelude::*;

use super::Agent;
use crate::{Action, Result, Rng, State};
use tree::Tree;

/// Searches that advance together, so that the network sees one batch for all of them.
const TREES_AT_ONCE: usize = 16;

/// Judges many positions at once.
pub trait Evaluator: Send + Sync {
    /// For each state, each legal action in rising order with its value for the mover, from −1 to 1.
    fn action_values(&self, states: &[&State]) -> Result<Vec<Vec<(Action, f32)>>>;
}

pub struct Guided<E> {
    pub evaluator: E,
    /// The most positions that the evaluator is asked about for one move.
    pub evaluations: usize,
}

impl<E: Evaluator> Guided<E> {
    /// Each tree grows by its own counts alone, so its neighbours do not change its result.
    fn search(&self, states: &[&State], is_done: impl Fn(&Tree) -> bool + Sync) -> Result<Vec<Tree>> {
        let mut trees: Vec<Tree> =
            states.iter().map(|state| Tree::new(state, self.evaluations)).collect::<Result<_>>()?;
        loop {
            let mut growing: Vec<&mut Tree> =
                trees.iter_mut().filter(|tree| tree.can_grow() && !is_done(tree)).collect();
            if growing.is_empty() {
                return Ok(trees);
            }
            growing.par_iter_mut().for_each(|tree| tree.choose_leaves());
            let leaves: Vec<&State> = growing.iter().flat_map(|tree| tree.leaves()).collect();
            let mut values = self.evaluator.action_values(&leaves)?.into_iter();
            let answers: Vec<Vec<_>> =
                growing.iter().map(|tree| values.by_ref().take(tree.leaves().count()).collect()).collect();
            growing.into_par_iter().zip(answers).for_each(|(tree, answers)| tree.absorb(&answers));
        }
    }
}

impl<E: Evaluator> Agent for Guided<E> {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        self.act_while(state, rng, &|| true)
    }

    fn act_while(&self, state: &State, _: &mut Rng, go_on: &(dyn Fn() -> bool + Sync)) -> Result<Action> {
        let is_done = |tree: &Tree| tree.is_decided() || (tree.has_opinion() && !go_on());
        Ok(self.search(&[state], is_done)?[0].best_action())
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        let states: Vec<&State> = turns.iter().map(|(state, _)| *state).collect();
        let mut actions = Vec::new();
        for group in states.chunks(TREES_AT_ONCE) {
            actions.extend(self.search(group, Tree::is_decided)?.iter().map(Tree::best_action));
        }
        Ok(actions)
    }

    fn is_deterministic(&self) -> bool {
        true
    }

    fn values(&self, state: &State) -> Option<Vec<(Action, f32)>> {
        self.values_while(state, &|| true)
    }

    fn values_while(&self, state: &State, go_on: &(dyn Fn() -> bool + Sync)) -> Option<Vec<(Action, f32)>> {
        Some(self.search(&[state], |tree| tree.has_opinion() && !go_on()).ok()?[0].root_values())
    }
}
