//! The gradients of the weights. A thread takes one weight, and sums over every `parts`-th position.

use burn::cubecl::{self, prelude::*};

use super::layout::{Layout, Slot, cells_at, slot_at, sum_over_cells};
use crate::nn::gpu::UNITS;
use crate::nn::lines::{BIASES, KINDS, Matrix};

/// The sum over so many rows of the products of two channels, which the first rows have at `left_at` and `right_at`.
#[cube]
fn paired(
    left: &[f32],
    left_at: usize,
    right: &[f32],
    right_at: usize,
    rows: usize,
    #[comptime] channels: usize,
) -> f32 {
    let mut sum = 0.0f32;
    for row in 0..rows {
        sum += left[left_at + row * channels] * right[right_at + row * channels];
    }
    sum
}

#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "each buffer is a binding of its own")]
pub fn layer(
    input: &[f32],
    tape: &[f32],
    of_output: &[f32],
    of_tape: &[f32],
    partials: &mut [f32],
    layer: usize,
    count: usize,
    parts: usize,
    #[comptime] layout: Layout,
) {
    let thread = CUBE_POS * UNITS + UNIT_POS as usize;
    let part = thread / comptime!(layout.layer_weights());
    if part >= parts {
        terminate!();
    }
    let channels = comptime!(layout.sizes.channels);
    let cells = comptime!(layout.cells);
    // The layer's weights count as its matrices, then its kinds, then its biases.
    let weight = thread % comptime!(layout.layer_weights());
    let kinds_start = comptime!(layout.layer_matrices());
    let biases_start = comptime!(kinds_start + KINDS * channels);
    let matrix = weight / comptime!(channels * channels);
    let inner = weight / channels % channels;
    let channel = weight % channels;

    let mut sum = 0.0f32;
    for position in range_stepped(part, count, parts) {
        let input_at = cells_at(position, layout);
        let hidden_at = slot_at(position, Slot::Hidden, layout);
        let of_shared = of_tape[slot_at(position, Slot::Shared, layout) + channel];
        if weight >= biases_start + channels {
            sum += sum_over_cells(of_output, input_at + channel, layout);
        } else if weight >= biases_start {
            sum += of_shared;
        } else if weight >= kinds_start {
            let kind = f32::cast_from((weight - kinds_start) / channels);
            let kind_at = slot_at(position, Slot::Kind, layout);
            let lines_at = slot_at(position, Slot::Lines, layout) + channel;
            for line in 0..comptime!(layout.lines) {
                sum += select(tape[kind_at + line] == kind, of_tape[lines_at + line * channels], 0.0);
            }
        } else if matrix == comptime!(Matrix::ToLines as usize) {
            let to_lines_at = slot_at(position, Slot::ToLines, layout);
            sum += paired(input, input_at + inner, of_tape, to_lines_at + channel, cells, channels);
        } else if matrix == comptime!(Matrix::Mix as usize) {
            sum += paired(tape, hidden_at + inner, of_output, input_at + channel, cells, channels);
        } else if matrix == comptime!(Matrix::Own as usize) {
            sum += paired(input, input_at + inner, of_tape, hidden_at + channel, cells, channels);
        } else if matrix == comptime!(Matrix::FromLines as usize) {
            let from_lines_at = slot_at(position, Slot::FromLines, layout);
            sum += paired(tape, from_lines_at + inner, of_tape, hidden_at + channel, cells, channels);
        } else if matrix == comptime!(Matrix::Pooled as usize) {
            sum += tape[slot_at(position, Slot::Top, layout) + inner] * of_shared;
        } else {
            let above_at = input_at + comptime!(layout.columns * channels);
            let cells_below = comptime!(layout.cells - layout.columns);
            sum += paired(input, above_at + inner, of_tape, hidden_at + channel, cells_below, channels);
        }
    }

    let mut at = comptime!(layout.matrices_at()) + layer * kinds_start + weight;
    if weight >= biases_start {
        at = comptime!(layout.biases_at()) + layer * comptime!(BIASES * channels) + weight - biases_start;
    } else if weight >= kinds_start {
        at = comptime!(layout.kinds_at()) + layer * comptime!(KINDS * channels) + weight - kinds_start;
    }
    partials[part * comptime!(layout.sizes.weight_count()) + at] = sum;
}

#[cube(launch)]
pub fn stem_and_head(
    planes: &[f32],
    of_stem: &[f32],
    of_head: &[f32],
    partials: &mut [f32],
    count: usize,
    parts: usize,
    #[comptime] layout: Layout,
) {
    let channels = comptime!(layout.sizes.channels);
    let stem_length = comptime!(layout.matrices_at());
    let head_length = comptime!(layout.head_length());
    let thread = CUBE_POS * UNITS + UNIT_POS as usize;
    let part = thread / comptime!(stem_length + head_length);
    let weight = thread % comptime!(stem_length + head_length);
    if part >= parts {
        terminate!();
    }
    let mut sum = 0.0f32;
    for position in range_stepped(part, count, parts) {
        if weight < stem_length {
            for cell in position * comptime!(layout.cells)..(position + 1) * comptime!(layout.cells) {
                let value = planes[cell * comptime!(layout.sizes.planes) + weight / channels];
                sum += value * of_stem[cell * channels + weight % channels];
            }
        } else {
            sum += of_head[position * head_length + weight - stem_length];
        }
    }
    let at = select(weight < stem_length, weight, comptime!(layout.head_at() - stem_length) + weight);
    partials[part * comptime!(layout.sizes.weight_count()) + at] = sum;
}
