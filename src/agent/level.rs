//! An agent of a chosen strength: it ranks its moves, and now and then slips past the best.

use super::{Agent, Evaluator, Guided};
use crate::{Action, Result, Rng, State};

/// Moves whose values are so near the best take turns, so that no line of play can be learnt by heart.
const NEAR_BEST: f32 = 0.05;

/// How the moves are ranked.
pub enum Ranking<E> {
    /// By the evaluator's values alone.
    Careless(E),
    /// The same, but it takes a win at once, and leaves out the moves that allow one.
    Careful(E),
    Searching(Guided<E>),
}

pub struct Level<E> {
    pub ranking: Ranking<E>,
    /// The probability of passing over the best move, and then over each next one in turn.
    pub slip: f64,
    /// It slips only while fewer pieces than this are on the board.
    pub slips_until: usize,
}

impl<E: Evaluator> Level<E> {
    /// Best first.
    fn ranked_actions(&self, state: &State) -> Result<Vec<(Action, f32)>> {
        let (evaluator, proofs) = match &self.ranking {
            Ranking::Careless(evaluator) => (evaluator, Vec::new()),
            Ranking::Careful(evaluator) => (evaluator, state.inner.proofs()),
            Ranking::Searching(search) => return search.ranked_actions(state),
        };
        let mut ranked = evaluator.action_values(&[state])?.remove(0);
        let proven = |action| proofs.iter().find(|proof| proof.action == action).map_or(0, |proof| proof.value);
        let best_proven = ranked.iter().map(|&(action, _)| proven(action)).max();
        ranked.retain(|&(action, _)| Some(proven(action)) == best_proven);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked)
    }
}

impl<E: Evaluator> Agent for Level<E> {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        state.mover()?;
        let mut ranked = self.ranked_actions(state)?;
        let best = ranked[0].1;
        // Values crowd together near a win or a loss, so there a smaller gap matters.
        let margin = NEAR_BEST * (1.0 - best * best).max(0.0);
        let near_best = ranked.partition_point(|&(_, value)| value >= best - margin);
        rng.shuffle(&mut ranked[..near_best]);
        let may_slip = state.scene().cells.iter().flatten().count() < self.slips_until;
        let mut rank = 0;
        while may_slip && rng.chance(self.slip) {
            rank += 1;
        }
        Ok(ranked[rank % ranked.len()].0)
    }
}
