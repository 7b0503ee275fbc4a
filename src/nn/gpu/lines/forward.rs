//! The kernels of the forward pass. A thread takes one channel of a row at a time.

use burn::cubecl::{self, prelude::*};

use super::layout::{Layout, Slot, cells_at, matrix_at, plane, product, slot_at, sum_over, sum_over_cells, top_cell};
use crate::nn::gpu::{UNITS, cube_sum};
use crate::nn::lines::{BIASES, KINDS, LINE_SCALE, Matrix};
use crate::rules::line_planes::{EMPTY, ENEMY, MOST_LACKING, OWN};

/// It keeps NaN, so that a diverged network shows in the loss.
#[cube]
fn relu(value: f32) -> f32 {
    select(value < 0.0, 0.0, value)
}

#[cube(launch)]
pub fn stem(weights: &[f32], planes: &[f32], output: &mut [f32], count: usize, #[comptime] layout: Layout) {
    if CUBE_POS >= count {
        terminate!();
    }
    let channels = comptime!(layout.sizes.channels);
    for entry in range_stepped(UNIT_POS as usize, comptime!(layout.cells * channels), UNITS) {
        let cell = entry / channels;
        let mut sum = 0.0f32;
        #[unroll]
        for index in 0..comptime!(layout.sizes.planes) {
            sum += plane(planes, cell, index, layout) * weights[index * channels + entry % channels];
        }
        output[cells_at(CUBE_POS, layout) + entry] = relu(sum) * plane(planes, cell, EMPTY, layout);
    }
}

/// [`KINDS`] for a dead line.
#[cube]
#[allow(clippy::needless_range_loop, reason = "a kernel has no iterators")]
fn kind_of(geometry: &[u32], planes: &[f32], line: usize, #[comptime] layout: Layout) -> usize {
    let mut own = 0.0f32;
    let mut enemy = 0.0f32;
    let mut empty = 0.0f32;
    for at in geometry[line] as usize..geometry[line + 1] as usize {
        let cell = geometry[at] as usize;
        own += plane(planes, cell, OWN, layout);
        enemy += plane(planes, cell, ENEMY, layout);
        empty += plane(planes, cell, EMPTY, layout);
    }
    let lacking = min(usize::cast_from(empty), MOST_LACKING);
    let without_enemy = select(own > 0.0, lacking, 0usize);
    let with_enemy = select(own > 0.0, KINDS, MOST_LACKING + lacking);
    select(enemy > 0.0, with_enemy, without_enemy)
}

#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "each buffer is a binding of its own")]
pub fn layer(
    weights: &[f32],
    geometry: &[u32],
    planes: &[f32],
    input: &[f32],
    tape: &mut [f32],
    output: &mut [f32],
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
    let shared_at = slot_at(CUBE_POS, Slot::Shared, layout);
    let kind_at = slot_at(CUBE_POS, Slot::Kind, layout);
    let matrices_at = comptime!(layout.matrices_at());
    let biases_at = comptime!(layout.biases_at()) + layer * comptime!(BIASES * channels);

    let to_lines = matrices_at + matrix_at(layer, comptime!(Matrix::ToLines as usize), layout);
    for entry in range_stepped(unit, entries, UNITS) {
        let channel = entry % channels;
        tape[to_lines_at + entry] = product(input, input_at + entry - channel, weights, to_lines + channel, channels);
    }
    for line in range_stepped(unit, comptime!(layout.lines), UNITS) {
        tape[kind_at + line] = f32::cast_from(kind_of(geometry, planes, line, layout));
    }
    if unit < channels {
        let cell = top_cell(input, input_at + unit, layout);
        tape[top_at + unit] = input[input_at + cell * channels + unit];
        tape[slot_at(CUBE_POS, Slot::TopCell, layout) + unit] = f32::cast_from(cell);
    }
    sync_storage();

    let kinds = comptime!(layout.kinds_at()) + layer * comptime!(KINDS * channels);
    for entry in range_stepped(unit, comptime!(layout.lines * channels), UNITS) {
        let line = entry / channels;
        let channel = entry % channels;
        let kind = usize::cast_from(tape[kind_at + line]);
        let mut value = 0.0f32;
        if kind < KINDS {
            let sum = sum_over(geometry, line, &*tape, to_lines_at + channel, channels);
            value = LINE_SCALE * relu(sum + weights[kinds + kind * channels + channel]);
        }
        tape[lines_at + entry] = value;
    }
    if unit < channels {
        let pooled = matrices_at + matrix_at(layer, comptime!(Matrix::Pooled as usize), layout);
        let sum = product(&*tape, top_at, weights, pooled + unit, channels);
        tape[shared_at + unit] = sum + weights[biases_at + unit];
    }
    sync_storage();

    for entry in range_stepped(unit, entries, UNITS) {
        let list = comptime!(layout.lines) + entry / channels;
        let sum = sum_over(geometry, list, &*tape, lines_at + entry % channels, channels);
        tape[from_lines_at + entry] = sum;
    }
    sync_storage();

    let own = matrices_at + matrix_at(layer, comptime!(Matrix::Own as usize), layout);
    let from_lines = matrices_at + matrix_at(layer, comptime!(Matrix::FromLines as usize), layout);
    let above = matrices_at + matrix_at(layer, comptime!(Matrix::Above as usize), layout);
    let level = comptime!(layout.columns * channels);
    for entry in range_stepped(unit, entries, UNITS) {
        let channel = entry % channels;
        let row = entry - channel;
        let mut sum = tape[shared_at + channel];
        sum += product(input, input_at + row, weights, own + channel, channels);
        sum += product(&*tape, from_lines_at + row, weights, from_lines + channel, channels);
        if row + level < entries {
            sum += product(input, input_at + row + level, weights, above + channel, channels);
        }
        tape[hidden_at + entry] = relu(sum);
    }
    sync_storage();

    let mix = matrices_at + matrix_at(layer, comptime!(Matrix::Mix as usize), layout);
    for entry in range_stepped(unit, entries, UNITS) {
        let channel = entry % channels;
        let mixed = product(&*tape, hidden_at + entry - channel, weights, mix + channel, channels);
        let sum = input[input_at + entry] + mixed + weights[biases_at + channels + channel];
        output[input_at + entry] = relu(sum) * plane(planes, entry / channels, EMPTY, layout);
    }
}

/// How many empty cells this cube's position has, and at least 1. Every thread must call it.
#[cube]
pub fn empty_cells(planes: &[f32], #[comptime] layout: Layout) -> f32 {
    let mut own = 0.0f32;
    for cell in range_stepped(UNIT_POS as usize, comptime!(layout.cells), UNITS) {
        own += plane(planes, cell, EMPTY, layout);
    }
    max(cube_sum(own), 1.0)
}

#[cube(launch)]
pub fn head(weights: &[f32], planes: &[f32], last: &[f32], raw: &mut [f32], count: usize, #[comptime] layout: Layout) {
    if CUBE_POS >= count {
        terminate!();
    }
    let channels = comptime!(layout.sizes.channels);
    let head_at = comptime!(layout.head_at());
    let unit = UNIT_POS as usize;
    let last_at = cells_at(CUBE_POS, layout);
    let empty = empty_cells(planes, layout);
    let mut of_channel = 0.0f32;
    if unit < channels {
        let top = last[last_at + top_cell(last, last_at + unit, layout) * channels + unit];
        let mean = sum_over_cells(last, last_at + unit, layout) / empty;
        of_channel = top * weights[head_at + channels + unit] + mean * weights[head_at + 2 * channels + unit];
    }
    let value = cube_sum(of_channel);
    for cell in range_stepped(unit, comptime!(layout.cells), UNITS) {
        let mut advantage = 0.0f32;
        for channel in 0..channels {
            advantage += last[last_at + cell * channels + channel] * weights[head_at + channel];
        }
        let at = 2 * (CUBE_POS * comptime!(layout.cells) + cell);
        raw[at] = advantage;
        raw[at + 1] = value;
    }
}
