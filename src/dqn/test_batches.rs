//! Training samples each thread's share of a batch by itself. Tests cut theirs out of a whole one.

use std::ops::Range;

use super::Batch;
use crate::nn::Inputs;

impl Batch {
    /// A copy of some positions. Each one's next state must be in the row of the same number.
    pub fn rows(&self, range: Range<usize>) -> Self {
        let rows = Rows { range, count: self.positions.count };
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
