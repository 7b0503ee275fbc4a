//! The one definition of each built-in network: a list of operations, with no weights and no device.
//!
//! `layer.rs` computes each operation, `gpu/plan.rs` turns the list into GPU kernels, and `export/onnx.rs` and
//! `python/boardgym/pytorch.py` rebuild it in other frameworks. None of them knows which network it has.

use std::sync::Arc;

use serde::Serialize;

use super::config::{MlpSizes, ResidualSizes, SimpleSizes};
use super::lines::Sizes;
use super::{Head, Kind, NetworkConfig};
use crate::Game;
use crate::rules::Lines;

/// The size of one position's activations. After a dense layer they are a single cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Shape {
    pub rows: usize,
    pub columns: usize,
    pub channels: usize,
}

impl Shape {
    pub fn cells(self) -> usize {
        self.rows * self.columns
    }

    pub fn size(self) -> usize {
        self.cells() * self.channels
    }
}

/// What a step computes. A ReLU or a skip connection is part of the operation before it, as the kernels fuse them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Operation {
    /// A padded 3×3 convolution. With `adds_skip`, the open skip connection is added before the ReLU.
    Convolution { channels: usize, adds_skip: bool, relu: bool },
    /// A 1×1 convolution: the same dense layer on each cell.
    Pointwise { channels: usize, relu: bool },
    /// A dense layer on all channels of all cells.
    Dense { units: usize, relu: bool },
    /// Batch norm of each channel, then a ReLU.
    BatchNormRelu,
    /// All of [the network on lines](super::lines), which the kernels run as one. It gives each cell's advantage,
    /// and the position's value.
    Lines { layers: usize, channels: usize },
}

impl Operation {
    fn output(self, input: Shape) -> Shape {
        match self {
            Self::Convolution { channels, .. } | Self::Pointwise { channels, .. } => Shape { channels, ..input },
            Self::Dense { units, .. } => Shape { rows: 1, columns: 1, channels: units },
            Self::BatchNormRelu => input,
            Self::Lines { .. } => Shape { channels: 2, ..input },
        }
    }

    fn weight_count(self, input: Shape) -> usize {
        match self {
            Self::Convolution { channels, .. } => 9 * input.channels * channels,
            Self::Pointwise { channels, .. } => input.channels * channels,
            Self::Dense { units, .. } => input.size() * units,
            Self::BatchNormRelu => 0,
            Self::Lines { layers, channels } => {
                Sizes { planes: input.channels, layers, channels, has_gravity: input.rows > 1 }.weight_count()
            }
        }
    }
}

/// An operation at its place in a network. Stored files depend on both of its names.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// Its name in exported files, which is that of its module in PyTorch.
    pub name: String,
    /// Its name in checkpoints.
    #[serde(skip)]
    pub stored_name: String,
    pub operation: Operation,
    pub input: Shape,
    pub output: Shape,
    /// Whether its input is kept as the skip connection that a later step adds.
    pub opens_skip: bool,
}

/// The steps from a position's planes to the last layer's values. Each step takes the output of the one before.
#[derive(Clone, Debug)]
pub struct Architecture {
    input: Shape,
    steps: Vec<Step>,
    /// Those that [`Operation::Lines`] works on.
    lines: Option<Arc<Lines>>,
}

impl Architecture {
    /// The network of `config` for `game`, or `None` for a user's own module.
    pub fn for_game(game: &Game, config: &NetworkConfig) -> Option<Self> {
        let spec = game.spec();
        if config.is_on_lines() {
            return Some(Self::on_lines(config, spec.lines.clone()?));
        }
        let planes = Shape { rows: spec.rows, columns: spec.columns, channels: spec.planes(config.planes) };
        let values = match config.head {
            Head::Dense => spec.actions,
            Head::Convolutional => spec.slots_per_cell,
        };
        config.own.is_empty().then(|| Self::convolutional(config, planes, values))
    }

    /// Its board has a row for each level, and a column for each action.
    pub fn on_lines(config: &NetworkConfig, lines: Arc<Lines>) -> Self {
        let mut network = Self::empty(Shape { rows: lines.levels, columns: lines.columns, channels: lines.planes() });
        network.add("", "lines", Operation::Lines { layers: config.lines.layers, channels: config.lines.channels });
        Self { lines: Some(lines), ..network }
    }

    /// The head gives so many action `values` for each cell or, if it is dense, for the whole position.
    /// A dueling head gives the state's value as one more.
    pub fn convolutional(config: &NetworkConfig, planes: Shape, values: usize) -> Self {
        let mut network = Self::empty(planes);
        match config.kind {
            Kind::Simple => network.simple_body(&config.simple, config.head),
            Kind::Mlp => network.mlp_body(&config.mlp),
            Kind::Residual | Kind::Lines => network.residual_body(&config.residual, config.head),
        }
        let outputs = values + usize::from(config.dueling);
        let head = match config.head {
            Head::Dense => Operation::Dense { units: outputs, relu: false },
            Head::Convolutional => Operation::Pointwise { channels: outputs, relu: false },
        };
        network.add("", "output", head);
        network
    }

    fn simple_body(&mut self, sizes: &SimpleSizes, head: Head) {
        const PREFIX: &str = "body.Simple.";
        for (index, &channels) in sizes.channels.iter().enumerate() {
            let convolution = Operation::Convolution { channels, adds_skip: false, relu: false };
            self.add(PREFIX, &format!("convolutions.{index}"), convolution);
            self.add(PREFIX, &format!("norms.{index}"), Operation::BatchNormRelu);
        }
        if head == Head::Dense {
            let hidden = Operation::Dense { units: sizes.dense_units, relu: false };
            self.add(PREFIX, "hidden", hidden).stored_name = format!("{PREFIX}hidden.0");
            self.add(PREFIX, "hidden_norm", Operation::BatchNormRelu).stored_name = format!("{PREFIX}hidden.1");
        }
    }

    fn mlp_body(&mut self, sizes: &MlpSizes) {
        for layer in 0..sizes.layers {
            self.add("", &format!("hidden.{layer}"), Operation::Dense { units: sizes.units, relu: true });
        }
    }

    fn residual_body(&mut self, sizes: &ResidualSizes, head: Head) {
        const PREFIX: &str = "body.Residual.";
        let convolution = |adds_skip| Operation::Convolution { channels: sizes.channels, adds_skip, relu: true };
        self.add(PREFIX, "stem", convolution(false));
        for block in 0..sizes.blocks {
            self.add(PREFIX, &format!("blocks.{block}.0"), convolution(false)).opens_skip = true;
            self.add(PREFIX, &format!("blocks.{block}.1"), convolution(true));
        }
        if head == Head::Dense {
            self.add(PREFIX, "squeeze", Operation::Pointwise { channels: sizes.dense_head_channels, relu: true });
        }
    }

    pub(super) fn empty(input: Shape) -> Self {
        Self { input, steps: Vec::new(), lines: None }
    }

    /// Appends a step, which checkpoints store as `stored_prefix` followed by `name`.
    pub(super) fn add(&mut self, stored_prefix: &str, name: &str, operation: Operation) -> &mut Step {
        let input = self.output();
        self.steps.push(Step {
            name: name.to_owned(),
            stored_name: format!("{stored_prefix}{name}"),
            operation,
            input,
            output: operation.output(input),
            opens_skip: false,
        });
        self.steps.last_mut().expect("a step has just been added")
    }

    /// In the order in which they run.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn lines(&self) -> Option<&Arc<Lines>> {
        self.lines.as_ref()
    }

    pub fn output(&self) -> Shape {
        self.steps.last().map_or(self.input, |step| step.output)
    }

    /// The indices of the steps, in the order of their tensors in the optimiser's state and in the weights' hash.
    ///
    /// Steps whose names begin with the same word, such as `norms.0` and `norms.1`, lie together at the first one's place.
    pub fn storage_order(&self) -> Vec<usize> {
        let groups: Vec<_> = self.steps.iter().map(|step| step.name.split('.').next()).collect();
        let mut order: Vec<usize> = (0..groups.len()).collect();
        order.sort_by_cached_key(|&index| groups.iter().position(|&group| group == groups[index]));
        order
    }

    /// Without biases and batch norm, which add little.
    pub fn weight_count(&self) -> usize {
        self.steps.iter().map(|step| step.operation.weight_count(step.input)).sum()
    }

    /// About how many values each layer keeps of one position.
    pub fn activation_sizes(&self) -> Vec<usize> {
        let mut sizes = Vec::new();
        for step in &self.steps {
            match (step.operation, &self.lines) {
                (Operation::Lines { layers, channels }, Some(lines)) => {
                    // Three rows for each cell and one for each line, of which about half are live.
                    sizes.extend(vec![(3 * lines.cells() + lines.lines.len()) * channels / 2; layers]);
                }
                _ => sizes.push(step.output.size()),
            }
        }
        sizes
    }

    pub fn has_batch_norm(&self) -> bool {
        self.steps.iter().any(|step| step.operation == Operation::BatchNormRelu)
    }
}
