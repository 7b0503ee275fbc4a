//! What an update learns from, as numbers. All values are for the mover in `now`.

use std::ops::Range;

use crate::nn::Inputs;

#[derive(Clone, Debug)]
pub struct Batch {
    pub now: Inputs,
    /// The network output of each action taken.
    pub taken: Vec<i32>,
    /// Where the targets of those actions have yet to be made.
    pub steps: Option<Steps>,
    pub labels: Option<Labels>,
    /// For each position and output, the weight with which that move should rank first.
    pub ranking: Option<Vec<f32>>,
}

/// What came of each action taken.
#[derive(Clone, Debug)]
pub struct Steps {
    pub next: Inputs,
    /// Each transition's row in `next`; any row where the discount is 0.
    pub next_rows: Vec<i32>,
    pub rewards: Vec<f32>,
    /// −γ if the other side moves in `next`, +γ if the same side does, 0 if the game is over.
    pub discounts: Vec<f32>,
}

/// Known values for some outputs of each position. The others have the weight 0.
#[derive(Clone, Debug)]
pub struct Labels {
    pub values: Vec<f32>,
    pub weights: Vec<f32>,
}

impl Batch {
    /// A copy of some positions. Each one's next state must be in the row of the same number.
    pub fn rows(&self, rows: Range<usize>) -> Self {
        let part = |all: &[f32]| {
            let width = all.len() / self.now.count;
            all[rows.start * width..rows.end * width].to_vec()
        };
        let inputs = |all: &Inputs| Inputs { count: rows.len(), planes: part(&all.planes), legal: part(&all.legal) };
        Self {
            now: inputs(&self.now),
            taken: self.taken[rows.clone()].to_vec(),
            steps: self.steps.as_ref().map(|steps| Steps {
                next: inputs(&steps.next),
                next_rows: (0..rows.len() as i32).collect(),
                rewards: part(&steps.rewards),
                discounts: part(&steps.discounts),
            }),
            labels: self.labels.as_ref().map(|all| Labels { values: part(&all.values), weights: part(&all.weights) }),
            ranking: self.ranking.as_deref().map(part),
        }
    }
}
