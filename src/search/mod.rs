//! Alpha-beta, Monte Carlo tree search and exact solving, for any game.
//!
//! A value is negated, and a window swapped, only when the mover changes.

mod general_solver;
mod labels;
mod mcts;
mod minimax;
mod solver;
mod table;

pub(crate) use general_solver::GeneralSolver;
pub(crate) use labels::solved_proofs;
pub(crate) use mcts::mcts_action;
#[cfg(test)]
pub(crate) use minimax::tests::assert_pruning_changes_nothing;
pub(crate) use minimax::{minimax_action, resisting_action};
pub(crate) use solver::{Solution, Solver, SolverOptions, Unsolved, Watch};
pub(crate) use table::{Bounds, Table};
