//! What the general solver needs to know of the line games.

use std::sync::Arc;

use super::{EMPTY, LineGame, Placement, Position};
use crate::game::{Rules, Tactics};
use crate::search::{Solvable, Solver, SolverOptions, canonical_key};
use crate::{Action, Player};

impl<B: Placement> Solvable for LineGame<B> {
    fn is_tractable(&self) -> bool {
        B::is_tractable(&self.grid)
    }

    fn key(&self, position: &Position<B>) -> u128 {
        let stones = position.board.stones()[..self.grid.cells()].iter().enumerate();
        let held = stones.filter(|&(_, &held)| held != EMPTY).map(|(cell, &held)| (cell, u16::from(held)));
        canonical_key(&self.spec.symmetries, held, 0)
    }

    fn sufficient_actions(&self, position: &Position<B>) -> Vec<Action> {
        let mover = self.mover(position);
        let urgent = |side: Player| self.reaching(position, side, self.grid.length).next();
        if let Some(action) = urgent(mover).or_else(|| urgent(mover.opponent())) {
            return vec![action];
        }
        let mut actions = self.legal_actions(position);
        actions.sort_by_cached_key(|&action| -self.heuristic(&self.after(position, action), mover));
        actions
    }

    fn most_plies_left(&self, position: &Position<B>) -> usize {
        self.grid.cells() - usize::from(position.stones_down)
    }

    fn solver(self: Arc<Self>, options: SolverOptions) -> Box<dyn Solver<Position<B>>> {
        B::solver(self, options)
    }
}
