//! What the line games tell the searches and the solver.

use super::{LineGame, Placement, Position, forcing, tactics};
use crate::rules::{Proof, Rules, SearchHints, Solver, SolverOptions};
use crate::{Action, Result};

impl<B: Placement> SearchHints<Position<B>> for LineGame<B> {
    fn candidate_actions(&self, position: &Position<B>) -> Option<Vec<Action>> {
        Some(position.board.candidate_actions(&self.grid))
    }

    fn sufficient_actions(&self, position: &Position<B>) -> Option<Vec<Action>> {
        let first_winning = |side| self.reaching(position, side, self.grid.length).next();
        Some(tactics::sufficient_actions(self, position, first_winning))
    }

    fn most_plies_left(&self, position: &Position<B>) -> Option<usize> {
        Some(self.grid.cells() - usize::from(position.stones_down))
    }

    fn most_positions(&self) -> Option<usize> {
        4_usize.checked_pow(self.grid.cells() as u32)
    }

    fn threat_search(&self, position: &Position<B>) -> Vec<Proof> {
        let any_empty_cell_is_playable = self.spec.actions == self.grid.cells();
        if any_empty_cell_is_playable && self.grid.length > 2 {
            forcing::proofs(&self.grid, position.board.stones(), self.mover(position))
        } else {
            Vec::new()
        }
    }

    fn solver(&self, options: SolverOptions) -> Option<Result<Box<dyn Solver<Position<B>>>>> {
        B::solver(&self.grid, options)
    }
}
