//! The kernels that take gradients back through the activations. A buffer named `of_x` holds the gradient of `x`.

use burn::cubecl::{self, prelude::*};

use super::forward::empty_cells;
use super::layout::{Layout, Slot, cells_at, matrix_at, product, slot_at, sum_over, sum_over_cells, top_cell};
use crate::nn::gpu::{UNITS, cube_sum};
use crate::nn::lines::{LINE_SCALE, Matrix};

#[cube]
fn through_relu(gradient: f32, output: f32) -> f32 {
    select(output > 0.0, gradient, 0.0)
}

/// With a transposed copy, neighbouring threads read neighbouring weights on the way back too.
#[cube(launch)]
pub fn transpose(weights: &[f32], transposed: &mut [f32], #[comptime] layout: Layout) {
    let channels = comptime!(layout.sizes.channels);
    let entry = CUBE_POS * UNITS + UNIT_POS as usize;
    let matrix_at = comptime!(layout.matrices_at()) + entry - entry % comptime!(channels * channels);
    transposed[entry] = weights[matrix_at + entry % channels * channels + entry / channels % channels];
}

/// `of_head` takes each position's gradient of the head's weights.
#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "each buffer is a binding of its own")]
pub fn head(
    weights: &[f32],
    planes: &[f32],
    last: &[f32],
    of_raw: &[f32],
    of_head: &mut [f32],
    of_last: &mut [f32],
    count: usize,
    #[comptime] layout: Layout,
) {
    if CUBE_POS >= count {
        terminate!();
    }
    let channels = comptime!(layout.sizes.channels);
    let cells = comptime!(layout.cells);
    let channel = UNIT_POS as usize;
    let raw_at = 2 * CUBE_POS * cells;
    let mut of_own_values = 0.0f32;
    for cell in range_stepped(UNIT_POS as usize, cells, UNITS) {
        of_own_values += of_raw[raw_at + 2 * cell + 1];
    }
    let of_value = cube_sum(of_own_values);
    let of_sum = of_value / empty_cells(planes, layout);
    if channel < channels {
        let first = cells_at(CUBE_POS, layout) + channel;
        let head_at = comptime!(layout.head_at()) + channel;
        let top = top_cell(last, first, layout);
        let mut of_advantage_weight = 0.0f32;
        for cell in 0..cells {
            let value = last[first + cell * channels];
            let of_advantage = of_raw[raw_at + 2 * cell];
            of_advantage_weight += of_advantage * value;
            let gradient = of_advantage * weights[head_at]
                + select(cell == top, of_value * weights[head_at + channels], 0.0)
                + of_sum * weights[head_at + 2 * channels];
            of_last[first + cell * channels] = through_relu(gradient, value);
        }
        let at = CUBE_POS * comptime!(layout.head_length()) + channel;
        of_head[at] = of_advantage_weight;
        of_head[at + channels] = of_value * last[first + top * channels];
        of_head[at + 2 * channels] = of_sum * sum_over_cells(last, first, layout);
    }
}

/// `of_output` and `of_input` are gradients before the ReLU, and so are 0 on the stones.
#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "each buffer is a binding of its own")]
pub fn layer(
    transposed: &[f32],
    geometry: &[u32],
    input: &[f32],
    tape: &[f32],
    of_output: &[f32],
    of_tape: &mut [f32],
    of_input: &mut [f32],
    layer: usize,
    count: usize,
    #[comptime] layout: Layout,
) {
    if CUBE_POS >= count {
        terminate!();
    }
    let channels = comptime!(layout.sizes.channels);
    let entries = comptime!(layout.cells * channels);
    let unit = UNIT_POS as usize;
    let input_at = cells_at(CUBE_POS, layout);
    let to_lines_at = slot_at(CUBE_POS, Slot::ToLines, layout);
    let lines_at = slot_at(CUBE_POS, Slot::Lines, layout);
    let from_lines_at = slot_at(CUBE_POS, Slot::FromLines, layout);
    let hidden_at = slot_at(CUBE_POS, Slot::Hidden, layout);
    let top_at = slot_at(CUBE_POS, Slot::Top, layout);
    let top_cell_at = slot_at(CUBE_POS, Slot::TopCell, layout);
    let shared_at = slot_at(CUBE_POS, Slot::Shared, layout);

    let mix = matrix_at(layer, comptime!(Matrix::Mix as usize), layout);
    for entry in range_stepped(unit, entries, UNITS) {
        let channel = entry % channels;
        let gradient = product(of_output, input_at + entry - channel, transposed, mix + channel, channels);
        of_tape[hidden_at + entry] = through_relu(gradient, tape[hidden_at + entry]);
    }
    sync_storage();

    let from_lines = matrix_at(layer, comptime!(Matrix::FromLines as usize), layout);
    for entry in range_stepped(unit, entries, UNITS) {
        let channel = entry % channels;
        let gradient = product(&*of_tape, hidden_at + entry - channel, transposed, from_lines + channel, channels);
        of_tape[from_lines_at + entry] = gradient;
    }
    if unit < channels {
        let gradient = sum_over_cells(&*of_tape, hidden_at + unit, layout);
        of_tape[shared_at + unit] = gradient;
    }
    sync_storage();

    for entry in range_stepped(unit, comptime!(layout.lines * channels), UNITS) {
        let sum = sum_over(geometry, entry / channels, &*of_tape, from_lines_at + entry % channels, channels);
        of_tape[lines_at + entry] = through_relu(LINE_SCALE * sum, tape[lines_at + entry]);
    }
    if unit < channels {
        let pooled = matrix_at(layer, comptime!(Matrix::Pooled as usize), layout);
        let gradient = product(&*of_tape, shared_at, transposed, pooled + unit, channels);
        of_tape[top_at + unit] = gradient;
    }
    sync_storage();

    for entry in range_stepped(unit, entries, UNITS) {
        let list = comptime!(layout.lines) + entry / channels;
        let gradient = sum_over(geometry, list, &*of_tape, lines_at + entry % channels, channels);
        of_tape[to_lines_at + entry] = gradient;
    }
    sync_storage();

    let to_lines = matrix_at(layer, comptime!(Matrix::ToLines as usize), layout);
    let own = matrix_at(layer, comptime!(Matrix::Own as usize), layout);
    let above = matrix_at(layer, comptime!(Matrix::Above as usize), layout);
    let level = comptime!(layout.columns * channels);
    for entry in range_stepped(unit, entries, UNITS) {
        let channel = entry % channels;
        let row = entry - channel;
        let mut gradient = of_output[input_at + entry];
        gradient += product(&*of_tape, hidden_at + row, transposed, own + channel, channels);
        gradient += product(&*of_tape, to_lines_at + row, transposed, to_lines + channel, channels);
        if row >= level {
            gradient += product(&*of_tape, hidden_at + row - level, transposed, above + channel, channels);
        }
        if entry / channels == usize::cast_from(tape[top_cell_at + channel]) {
            gradient += of_tape[top_at + channel];
        }
        of_input[input_at + entry] = through_relu(gradient, input[input_at + entry]);
    }
}
