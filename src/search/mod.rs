//! Alpha-beta, Monte Carlo tree search and exact solving, for any game.
//!
//! A value is negated, and a window swapped, only when the mover changes.

mod general_solver;
mod labels;
mod mcts;
mod minimax;
mod solver;
mod table;
mod time_limit;

pub(crate) use labels::solved_proofs;
pub(crate) use mcts::mcts_action;
#[cfg(test)]
pub(crate) use minimax::tests::assert_pruning_changes_nothing;
pub(crate) use minimax::{minimax_action, resisting_action};
pub(crate) use solver::solver_for;
pub use solver::{Solution, Solver, SolverOptions, Unsolved, Watch};
pub(crate) use table::{Bounds, Table};
pub use time_limit::TimeLimit;
