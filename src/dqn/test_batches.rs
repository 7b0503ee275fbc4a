//! Training samples each thread's share of a batch by itself. Tests cut theirs out of a whole one.

use std::ops::Range;

use super::{Batch, Labels, Steps, Term};
use crate::nn::Inputs;

impl Batch {
    /// A copy of some positions. Each one's next state must be in the row of the same number.
    pub fn rows(&self, range: Range<usize>) -> Self {
        let rows = Rows { range, count: self.positions.count };
        Self {
            positions: rows.of_inputs(&self.positions),
            taken: rows.of(&self.taken),
            terms: self.terms.iter().map(|term| rows.of_term(term)).collect(),
        }
    }
}

/// Some of the rows of arrays that have `count` rows.
struct Rows {
    range: Range<usize>,
    count: usize,
}

impl Rows {
    fn of<T: Clone>(&self, array: &[T]) -> Vec<T> {
        let width = array.len() / self.count;
        array[self.range.start * width..self.range.end * width].to_vec()
    }

    fn of_inputs(&self, inputs: &Inputs) -> Inputs {
        Inputs { count: self.range.len(), planes: self.of(&inputs.planes), legal: self.of(&inputs.legal) }
    }

    fn of_term(&self, term: &Term) -> Term {
        match term {
            Term::TemporalDifference(steps) => Term::TemporalDifference(Steps {
                next: self.of_inputs(&steps.next),
                next_rows: (0..self.range.len() as i32).collect(),
                rewards: self.of(&steps.rewards),
                discounts: self.of(&steps.discounts),
            }),
            Term::Labels(labels) => {
                Term::Labels(Labels { values: self.of(&labels.values), weights: self.of(&labels.weights) })
            }
            Term::Ranking(weights) => Term::Ranking(self.of(weights)),
        }
    }
}
