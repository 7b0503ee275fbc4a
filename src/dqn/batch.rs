//! What an update learns from, as numbers.

use super::Term;
use crate::nn::Inputs;

/// All values are for the mover in `positions`.
#[derive(Clone, Debug)]
pub struct Batch {
    pub positions: Inputs,
    /// The network output of each action taken.
    pub taken: Vec<i32>,
    /// The loss is their sum. There is at least one, and at most one of each kind.
    pub terms: Vec<Term>,
}
