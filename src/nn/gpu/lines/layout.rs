//! Where things lie in the buffers.
//!
//! The parameters are the module's tensors, one after another. A *tape* holds what a layer makes of each position on
//! its way, and a second one the gradients of the same. The geometry is a list for each line and then for each cell:
//! entry `i` says where list `i` starts, and entry `i + 1` where it ends.

use burn::cubecl::{self, prelude::*};

use crate::nn::lines::{BIASES, HEAD_ROWS, KINDS, Sizes};

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Layout {
    pub sizes: Sizes,
    pub cells: usize,
    pub columns: usize,
    pub lines: usize,
}

/// The parts of one position's tape, in their order.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Slot {
    ToLines,
    FromLines,
    Hidden,
    Lines,
    /// Each channel's maximum over the cells.
    Top,
    /// The first cell that has it.
    TopCell,
    /// The part of `h` that all cells share.
    Shared,
    /// One value for each line.
    Kind,
}

impl Layout {
    fn tensor_at(self, tensor: usize) -> usize {
        self.sizes.tensor_rows()[..tensor].iter().sum::<usize>() * self.sizes.channels
    }

    pub fn matrices_at(self) -> usize {
        self.tensor_at(1)
    }

    pub fn kinds_at(self) -> usize {
        self.tensor_at(2)
    }

    pub fn biases_at(self) -> usize {
        self.tensor_at(3)
    }

    pub fn head_at(self) -> usize {
        self.tensor_at(4)
    }

    pub fn head_length(self) -> usize {
        HEAD_ROWS * self.sizes.channels
    }

    /// How many values the matrices of one layer have.
    pub fn layer_matrices(self) -> usize {
        self.sizes.matrices_per_layer() * self.sizes.channels * self.sizes.channels
    }

    pub fn layer_weights(self) -> usize {
        self.layer_matrices() + (KINDS + BIASES) * self.sizes.channels
    }

    fn slot_at(self, slot: Slot) -> usize {
        let rows = [self.cells, self.cells, self.cells, self.lines, 1, 1, 1];
        rows[..slot as usize].iter().sum::<usize>() * self.sizes.channels
    }

    pub fn tape_length(self) -> usize {
        self.slot_at(Slot::Kind) + self.lines
    }
}

#[cube]
pub fn slot_at(position: usize, #[comptime] slot: Slot, #[comptime] layout: Layout) -> usize {
    position * comptime!(layout.tape_length()) + comptime!(layout.slot_at(slot))
}

/// Where a position starts in a buffer with a row for each cell.
#[cube]
pub fn cells_at(position: usize, #[comptime] layout: Layout) -> usize {
    position * comptime!(layout.cells * layout.sizes.channels)
}

/// Where a layer's matrix starts among all matrices.
#[cube]
pub fn matrix_at(layer: usize, #[comptime] matrix: usize, #[comptime] layout: Layout) -> usize {
    layer * comptime!(layout.layer_matrices()) + comptime!(matrix * layout.sizes.channels * layout.sizes.channels)
}

/// One plane's value on a cell of this cube's position.
#[cube]
pub fn plane(planes: &[f32], cell: usize, #[comptime] index: usize, #[comptime] layout: Layout) -> f32 {
    planes[(CUBE_POS * comptime!(layout.cells) + cell) * comptime!(layout.sizes.planes) + index]
}

/// The row at `row_at` times the matrix column whose first entry is at `column_at`.
#[cube]
pub fn product(rows: &[f32], row_at: usize, matrices: &[f32], column_at: usize, #[comptime] channels: usize) -> f32 {
    let mut sum = 0.0f32;
    #[unroll]
    for inner in 0..channels {
        sum += rows[row_at + inner] * matrices[column_at + inner * channels];
    }
    sum
}

/// One channel's sum over the rows that a list of the geometry names. The first row has it at `channel_at`.
#[cube]
pub fn sum_over(geometry: &[u32], list: usize, rows: &[f32], channel_at: usize, #[comptime] channels: usize) -> f32 {
    let mut sum = 0.0f32;
    for at in geometry[list] as usize..geometry[list + 1] as usize {
        sum += rows[channel_at + geometry[at] as usize * channels];
    }
    sum
}

/// The first cell on which a channel is greatest. The first cell has that channel at `channel_at`.
#[cube]
pub fn top_cell(rows: &[f32], channel_at: usize, #[comptime] layout: Layout) -> usize {
    let mut best_cell = 0usize;
    let mut best = 0.0f32;
    for cell in 0..comptime!(layout.cells) {
        let value = rows[channel_at + cell * comptime!(layout.sizes.channels)];
        if value > best {
            best = value;
            best_cell = cell;
        }
    }
    best_cell
}

#[cube]
pub fn sum_over_cells(rows: &[f32], channel_at: usize, #[comptime] layout: Layout) -> f32 {
    let mut sum = 0.0f32;
    for cell in 0..comptime!(layout.cells) {
        sum += rows[channel_at + cell * comptime!(layout.sizes.channels)];
    }
    sum
}
