//! What an update learns from, as numbers.

use std::ops::Range;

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

impl Batch {
    /// A copy of some positions. Each one's next state must be in the row of the same number.
    pub fn rows(&self, rows: Range<usize>) -> Self {
        let rows = Rows { range: rows, count: self.positions.count };
        Self {
            positions: rows.of_inputs(&self.positions),
            taken: rows.of(&self.taken),
            terms: self.terms.iter().map(|term| term.rows(&rows)).collect(),
        }
    }
}

/// Some of the rows of arrays that have `count` rows.
pub struct Rows {
    pub range: Range<usize>,
    count: usize,
}

impl Rows {
    pub fn of<T: Clone>(&self, array: &[T]) -> Vec<T> {
        let width = array.len() / self.count;
        array[self.range.start * width..self.range.end * width].to_vec()
    }

    pub fn of_inputs(&self, inputs: &Inputs) -> Inputs {
        Inputs { count: self.range.len(), planes: self.of(&inputs.planes), legal: self.of(&inputs.legal) }
    }
}
