//! A built-in network as a list of steps over one buffer, in which its tensors lie in their usual order.

use super::HeadShape;
use super::product::Linear;
use crate::nn::{Encoder, Head, Kind, NetworkConfig};

/// About how many cubes keep a large GPU busy.
const BUSY_CUBES: usize = 512;
const MOST_PARTS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Linear {
        layer: Linear,
        relu: bool,
        /// Whether the input of the step before is added.
        skips: bool,
    },
    Norm {
        columns: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub operation: Operation,
    pub rows_per_position: usize,
    pub parameters_at: usize,
    /// A backward pass finds the step's gradients in so many parts, which are yet to be added up.
    pub parts: usize,
    pub findings_at: usize,
}

/// How an optimiser treats some parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// A convolution's weights, as a matrix.
    Filters {
        columns: usize,
    },
    /// What is found is no gradient, but the batch's own value.
    Statistics,
}

/// A stretch of the parameters, and where a backward pass leaves what it finds for them.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub role: Role,
    pub start: usize,
    pub length: usize,
    pub findings_at: usize,
    pub parts: usize,
    pub part_step: usize,
}

#[derive(Debug)]
pub struct Plan {
    pub(super) steps: Vec<Step>,
    pub head: HeadShape,
    pub parameters: usize,
    pub(super) findings: usize,
}

impl Step {
    fn parameters(&self) -> usize {
        match self.operation {
            Operation::Linear { layer, .. } => layer.parameters(),
            Operation::Norm { columns } => 4 * columns,
        }
    }

    pub fn ends_in_relu(&self) -> bool {
        !matches!(self.operation, Operation::Linear { relu: false, .. })
    }
}

impl Plan {
    /// It mirrors `Layers::new` and `Layers::forward`.
    pub fn new(config: &NetworkConfig, encoder: &Encoder) -> Self {
        let (spec, is_simple) = (encoder.game.spec(), config.kind == Kind::Simple);
        let (cells, board, widths) = (spec.cells(), [spec.rows, spec.columns], config.convolution_widths());
        let rows = if config.head == Head::Dense { 1 } else { cells };
        let head = HeadShape { rows, advantages: encoder.outputs() / rows, dueling: config.dueling };
        let mut plan = Self { steps: Vec::new(), head, parameters: 0, findings: 0 };
        let linear = |layer, relu, skips| Operation::Linear { layer, relu, skips };
        let mut features = encoder.planes();
        for (at, &outputs) in widths.iter().enumerate() {
            let layer = Linear { board, taps: 9, ..Linear::dense(std::mem::replace(&mut features, outputs), outputs) };
            plan.add(linear(layer, !is_simple, !is_simple && at > 0 && at % 2 == 0), cells);
        }
        if is_simple {
            // The norms are stored after all the convolutions, but each runs after its own.
            widths.iter().for_each(|&columns| plan.add(Operation::Norm { columns }, cells));
            let (convolutions, norms) = plan.steps.split_at(widths.len());
            plan.steps = convolutions.iter().zip(norms).flat_map(|(&convolution, &norm)| [convolution, norm]).collect();
        }
        if config.head == Head::Dense && is_simple {
            let columns = config.simple.dense_units;
            plan.add(linear(Linear::dense(cells * features, columns), false, false), 1);
            plan.add(Operation::Norm { columns }, 1);
            features = columns;
        } else if config.head == Head::Dense {
            let channels = config.residual.dense_head_channels;
            plan.add(linear(Linear::dense(features, channels), true, false), cells);
            features = cells * channels;
        }
        plan.add(linear(Linear::dense(features, head.width()), false, false), rows);
        plan
    }

    fn add(&mut self, operation: Operation, rows_per_position: usize) {
        let parts = match operation {
            Operation::Linear { layer, .. } => {
                (BUSY_CUBES / layer.weight_tiles()).clamp(1, MOST_PARTS.min(rows_per_position))
            }
            Operation::Norm { .. } => 1,
        };
        let step =
            Step { operation, rows_per_position, parameters_at: self.parameters, parts, findings_at: self.findings };
        self.parameters += step.parameters();
        self.findings += parts * step.parameters();
        self.steps.push(step);
    }

    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        self.steps.iter().flat_map(|step| {
            let (first, split, second) = match step.operation {
                Operation::Linear { layer, .. } if layer.taps > 1 => {
                    (Role::Filters { columns: layer.outputs }, layer.weights(), Role::Plain)
                }
                Operation::Linear { layer, .. } => (Role::Plain, layer.weights(), Role::Plain),
                Operation::Norm { columns } => (Role::Plain, 2 * columns, Role::Statistics),
            };
            [(first, 0..split), (second, split..step.parameters())].map(|(role, range)| Segment {
                role,
                start: step.parameters_at + range.start,
                length: range.len(),
                findings_at: step.findings_at + range.start,
                parts: step.parts,
                part_step: step.parameters(),
            })
        })
    }
}
