//! Positions and batches in PyTorch's layout, under the names that a user's loss sees.

use crate::dqn::{Batch, Labels, Steps, Term};
use crate::nn::{Encoder, Inputs};

/// Named arrays, each with a row for every position.
pub type Arrays = Vec<(&'static str, Array)>;

/// Its values are laid out with the last index changing fastest.
#[derive(Clone)]
pub struct Array {
    /// The length of each dimension.
    pub shape: Vec<usize>,
    /// They are handed over whole, so that a tensor can be made of them without a copy.
    pub values: Values,
}

/// The contents of an [`Array`].
#[derive(Clone)]
pub enum Values {
    /// Planes, rewards and values.
    Floats(Vec<f32>),
    /// Masks.
    Booleans(Vec<bool>),
    /// Actions.
    Integers(Vec<i64>),
}

fn floats(shape: &[usize], values: Vec<f32>) -> Array {
    Array { shape: shape.to_vec(), values: Values::Floats(values) }
}

/// The observations and the masks of these rows of `inputs`.
fn observations_and_masks(encoder: &Encoder, inputs: &Inputs, rows: &[usize]) -> (Array, Array) {
    let shape = encoder.shape;
    let actions = encoder.outputs();
    let mut observations = Vec::with_capacity(rows.len() * shape.size());
    let mut masks = Vec::with_capacity(rows.len() * actions);
    for &row in rows {
        // Our networks take the planes last, and PyTorch's first.
        let by_cell = &inputs.planes[row * shape.size()..][..shape.size()];
        for plane in 0..shape.channels {
            observations.extend(by_cell.chunks_exact(shape.channels).map(|cell| cell[plane]));
        }
        masks.extend(inputs.legal[row * actions..][..actions].iter().map(|&legal| legal != 0.0));
    }
    (
        floats(&[rows.len(), shape.channels, shape.rows, shape.columns], observations),
        Array { shape: vec![rows.len(), actions], values: Values::Booleans(masks) },
    )
}

pub fn position_arrays(encoder: &Encoder, inputs: &Inputs) -> Arrays {
    let rows: Vec<usize> = (0..inputs.count).collect();
    let (observations, masks) = observations_and_masks(encoder, inputs, &rows);
    vec![("observation", observations), ("action_mask", masks)]
}

pub fn batch_arrays(encoder: &Encoder, batch: Batch) -> Arrays {
    let count = batch.positions.count;
    let by_action = [count, encoder.outputs()];
    let mut arrays = position_arrays(encoder, &batch.positions);
    let actions = Values::Integers(batch.taken.into_iter().map(i64::from).collect());
    arrays.push(("action", Array { shape: vec![count], values: actions }));
    for term in batch.terms {
        match term {
            Term::TemporalDifference(Steps { next, next_rows, rewards, discounts }) => {
                let rows: Vec<usize> = next_rows.into_iter().map(|row| row as usize).collect();
                let (observations, masks) = observations_and_masks(encoder, &next, &rows);
                arrays.push(("reward", floats(&[count], rewards)));
                arrays.push(("discount", floats(&[count], discounts)));
                arrays.push(("next_observation", observations));
                arrays.push(("next_action_mask", masks));
            }
            Term::Labels(Labels { values, weights }) => {
                arrays.push(("targets", floats(&by_action, values)));
                arrays.push(("weights", floats(&by_action, weights)));
            }
            Term::Ranking(weights) => arrays.push(("ranking", floats(&by_action, weights))),
        }
    }
    arrays
}
