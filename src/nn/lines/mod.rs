//! The network on lines. Its rows are the empty cells, which exchange values along the lines that a side can still
//! complete. No weight belongs to a place, so it is the same under every symmetry and on every size of board.
//!
//! ```text
//! x = relu(planes · stem)
//! each layer:
//!     line = relu(the sum of x · ToLines over its empty cells + kinds[its kind]) / 4
//!     h    = relu(x · Own + (the sum of the cell's lines) · FromLines + (the max of x over cells) · Pooled
//!                 + (x of the cell above) · Above + bias)
//!     x    = relu(x + h · Mix + bias)
//! advantage = x · head[0]
//! value     = (the max of x over cells) · head[1] + (the mean of x) · head[2]
//! ```

mod stock;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor};

use super::cpu;
use super::layer::uniform;
use crate::Rng;
use crate::rules::Lines;
use crate::rules::line_planes::MOST_LACKING;

/// The widths that the kernels are compiled for.
pub const WIDTHS: [usize; 4] = [16, 32, 48, 64];
/// A cell lies on up to twenty lines, whose sum would drown its own values.
pub const LINE_SCALE: f32 = 0.25;
/// A live line is empty, which is kind 0; or the viewer's, or the other side's, by the stones that it lacks.
pub const KINDS: usize = 1 + 2 * MOST_LACKING;
/// Those of `h`, then those of `x`.
pub const BIASES: usize = 2;
pub const HEAD_ROWS: usize = 3;

/// A layer's square matrices, in their order. Only a game with gravity has the last.
#[derive(Clone, Copy)]
pub enum Matrix {
    ToLines,
    Mix,
    Own,
    FromLines,
    Pooled,
    Above,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Sizes {
    pub planes: usize,
    pub layers: usize,
    pub channels: usize,
    pub has_gravity: bool,
}

impl Sizes {
    pub fn new(lines: &Lines, layers: usize, channels: usize) -> Self {
        Self { planes: lines.planes(), layers, channels, has_gravity: lines.has_gravity() }
    }

    pub fn matrices_per_layer(self) -> usize {
        Matrix::Above as usize + usize::from(self.has_gravity)
    }

    /// The index of a layer's matrix among those of all layers.
    pub fn matrix(self, layer: usize, matrix: Matrix) -> usize {
        layer * self.matrices_per_layer() + matrix as usize
    }

    /// The rows of each of the module's tensors, in their order. Every row has `channels` values.
    pub fn tensor_rows(self) -> [usize; 5] {
        let matrices = self.layers * self.matrices_per_layer();
        [self.planes, matrices * self.channels, self.layers * KINDS, self.layers * BIASES, HEAD_ROWS]
    }

    pub fn weight_count(self) -> usize {
        self.tensor_rows().iter().sum::<usize>() * self.channels
    }
}

/// The layers' weights are stacked, so that an update handles five tensors and not fifty.
#[derive(Module, Debug)]
pub struct LineNetwork {
    pub stem: Param<Tensor<2>>,
    /// Laid out as matrix, input, output.
    pub matrices: Param<Tensor<3>>,
    pub kinds: Param<Tensor<2>>,
    pub biases: Param<Tensor<2>>,
    pub head: Param<Tensor<2>>,
    #[module(skip)]
    pub lines: Arc<Lines>,
    #[module(skip)]
    pub sizes: Sizes,
}

impl LineNetwork {
    pub fn new(lines: Arc<Lines>, sizes: Sizes, rng: &mut Rng, device: &Device) -> Self {
        let Sizes { planes, layers, channels, .. } = sizes;
        // A kind should count for as much as the cells of its line from the start, and the first values be near 0.
        let fan_in_of_kinds = 4;
        let fan_in_of_head = channels * channels;
        Self {
            stem: uniform([planes, channels], channels, rng, device),
            matrices: uniform([layers * sizes.matrices_per_layer(), channels, channels], channels, rng, device),
            kinds: uniform([layers * KINDS, channels], fan_in_of_kinds, rng, device),
            biases: uniform([layers * BIASES, channels], channels, rng, device),
            head: uniform([HEAD_ROWS, channels], fan_in_of_head, rng, device),
            lines,
            sizes,
        }
    }

    /// From the encoding `lines` to each cell's advantage and the position's value, laid out as position, level,
    /// column, channel. A cell with a stone has the advantage 0.
    pub fn forward(&self, planes: Tensor<4>) -> Tensor<4> {
        if cpu::serves(&planes.device()) { cpu::on_lines(self, planes) } else { self.stock_forward(planes) }
    }
}
