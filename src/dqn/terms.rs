//! The terms of the loss: the data that each needs, and its formula.

use burn::tensor::Tensor;

use super::loss::{self, matrix};
use crate::nn::Inputs;

#[derive(Clone, Debug)]
pub enum Term {
    /// The squared error of each action taken, against its reward plus the discounted value of the next state.
    TemporalDifference(Steps),
    /// The squared error against values that are already known: proofs and search targets.
    Labels(Labels),
    /// For each position and output, the weight with which that move should rank first.
    Ranking(Vec<f32>),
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

/// What the networks say of a batch, with a row for each position.
pub struct Predictions {
    pub values: Tensor<2>,
    /// The values before a bounded network's tanh.
    pub unbounded: Tensor<2>,
    pub is_bounded: bool,
    /// One column: the value of the action taken.
    pub taken_values: Tensor<2>,
    pub legal: Tensor<2>,
    /// The Double-DQN targets of the actions taken, if the batch has [`Steps`].
    pub step_targets: Option<Tensor<2>>,
}

impl Predictions {
    /// A target that a tanh cannot reach would push the weights on without end.
    fn reachable(&self, targets: Tensor<2>) -> Tensor<2> {
        if self.is_bounded { targets.clamp(-1.0, 1.0) } else { targets }
    }

    fn matrix(&self, values: Vec<f32>) -> Tensor<2> {
        matrix(values, self.values.dims()[0], &self.values.device())
    }
}

impl Term {
    /// The mean over the positions.
    pub fn loss(self, predictions: &Predictions) -> Tensor<1> {
        match self {
            Self::TemporalDifference(_) => {
                let targets = predictions.step_targets.clone().expect("the steps were bootstrapped");
                let targets = Tensor::from_inner(predictions.reachable(targets));
                loss::squared_error(predictions.taken_values.clone(), targets, None)
            }
            Self::Labels(Labels { values, weights }) => {
                let targets = predictions.reachable(predictions.matrix(values));
                loss::squared_error(predictions.values.clone(), targets, Some(predictions.matrix(weights)))
            }
            Self::Ranking(weights) => {
                loss::ranking(predictions.unbounded.clone(), predictions.legal.clone(), predictions.matrix(weights))
            }
        }
    }

    pub fn steps(&self) -> Option<&Steps> {
        if let Self::TemporalDifference(steps) = self { Some(steps) } else { None }
    }

    #[cfg(test)]
    pub(super) fn rows(&self, rows: &super::test_batches::Rows) -> Self {
        match self {
            Self::TemporalDifference(steps) => Self::TemporalDifference(Steps {
                next: rows.of_inputs(&steps.next),
                next_rows: (0..rows.range.len() as i32).collect(),
                rewards: rows.of(&steps.rewards),
                discounts: rows.of(&steps.discounts),
            }),
            Self::Labels(labels) => {
                Self::Labels(Labels { values: rows.of(&labels.values), weights: rows.of(&labels.weights) })
            }
            Self::Ranking(weights) => Self::Ranking(rows.of(weights)),
        }
    }
}
