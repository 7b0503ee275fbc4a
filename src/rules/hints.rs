//! What a game may tell the searches and the solver, so that they skip work.

use super::{Action, Outcome, Proof, Solver, SolverOptions};
use crate::Result;

/// Pruning that only the game can justify. [`Rules::search_hints`](super::Rules::search_hints) hands it over.
///
/// Every method is optional, and is only asked about unfinished positions. A list of actions holds at least one,
/// and only legal ones.
pub trait SearchHints<Position> {
    /// The actions that `minimax` considers. By default, all legal ones.
    fn candidate_actions(&self, _position: &Position) -> Option<Vec<Action>> {
        None
    }

    /// Candidates that include a best one at the last ply of `minimax`, where the heuristic judges the move.
    /// By default, all candidates.
    fn horizon_actions(&self, _position: &Position) -> Option<Vec<Action>> {
        None
    }

    /// Actions that include a best one under perfect play, the likeliest first. By default, all legal ones.
    fn sufficient_actions(&self, _position: &Position) -> Option<Vec<Action>> {
        None
    }

    /// The result under perfect play, if it is certain without a search.
    fn evident_outcome(&self, _position: &Position) -> Option<Outcome> {
        None
    }

    /// The most plies that the game can still last.
    fn most_plies_left(&self, _position: &Position) -> Option<usize> {
        None
    }

    /// About how many positions the solver can meet in the whole game. Its table is no larger than they need.
    fn most_positions(&self) -> Option<usize> {
        None
    }

    /// What a short search of forcing moves proves about actions that [`Rules::proofs`](super::Rules::proofs) leaves
    /// open. The search on a network asks at every node, so it should take far less than a forward pass.
    fn threat_search(&self, _position: &Position) -> Vec<Proof> {
        Vec::new()
    }

    /// An exact solver for this game alone, which takes the place of the general one.
    fn solver(&self, _options: SolverOptions) -> Option<Result<Box<dyn Solver<Position>>>> {
        None
    }
}

/// The hints of a game that gives none.
pub(super) struct NoHints;

impl<Position> SearchHints<Position> for NoHints {}
