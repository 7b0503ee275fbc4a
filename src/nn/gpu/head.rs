//! From the last layer's values to Q-values, and their gradients back. A cube takes a position.

use burn::cubecl::{self, prelude::*};

use super::{Buffer, UNITS, client, cube_sum, grid, units};

/// For each position the last layer gives `rows` rows: the advantages, then a value if the head is dueling.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct HeadShape {
    pub rows: usize,
    pub advantages: usize,
    pub dueling: bool,
}

impl HeadShape {
    pub fn outputs(self) -> usize {
        self.rows * self.advantages
    }

    pub fn width(self) -> usize {
        self.advantages + usize::from(self.dueling)
    }

    pub(super) fn forward(self, raw: &Buffer, (legal, legal_at): (&Buffer, usize), count: usize) -> Buffer {
        if !self.dueling {
            return raw.clone();
        }
        let values = Buffer::unwritten(count * self.outputs());
        let [raw, legal, result] = [raw, legal, &values].map(Buffer::argument);
        duel::launch(client(), grid(count), units(), raw, legal, result, legal_at, count, self);
        values
    }

    pub(super) fn backward(self, gradient: &Buffer, (legal, legal_at): (&Buffer, usize), count: usize) -> Buffer {
        if !self.dueling {
            return gradient.clone();
        }
        let raw = Buffer::unwritten(count * self.rows * self.width());
        let [gradient, legal, result] = [gradient, legal, &raw].map(Buffer::argument);
        pass_back::launch(client(), grid(count), units(), gradient, legal, result, legal_at, count, self);
        raw
    }
}

#[cube]
fn advantage_at(output: usize, #[comptime] shape: HeadShape) -> usize {
    let advantages = comptime!(shape.advantages);
    (CUBE_POS * comptime!(shape.rows) + output / advantages) * comptime!(shape.width()) + output % advantages
}

#[cube]
fn value_at(row: usize, #[comptime] shape: HeadShape) -> usize {
    (CUBE_POS * comptime!(shape.rows) + row) * comptime!(shape.width()) + comptime!(shape.advantages)
}

#[cube(launch)]
fn duel(raw: &[f32], legal: &[f32], values: &mut [f32], legal_at: usize, count: usize, #[comptime] shape: HeadShape) {
    if CUBE_POS >= count {
        terminate!();
    }
    let outputs = comptime!(shape.outputs());
    let rows = comptime!(shape.rows);
    let mut moves = 0.0f32;
    let mut advantage = 0.0f32;
    let mut value = 0.0f32;
    for output in range_stepped(UNIT_POS as usize, outputs, UNITS) {
        let is_legal = legal[legal_at + CUBE_POS * outputs + output];
        moves += is_legal;
        advantage += is_legal * raw[advantage_at(output, shape)];
    }
    for row in range_stepped(UNIT_POS as usize, rows, UNITS) {
        value += raw[value_at(row, shape)];
    }
    let shift = cube_sum(value) / f32::cast_from(rows) - cube_sum(advantage) / max(cube_sum(moves), 1.0);
    for output in range_stepped(UNIT_POS as usize, outputs, UNITS) {
        values[CUBE_POS * outputs + output] = raw[advantage_at(output, shape)] + shift;
    }
}

#[cube(launch)]
fn pass_back(
    gradient: &[f32],
    legal: &[f32],
    raw: &mut [f32],
    legal_at: usize,
    count: usize,
    #[comptime] shape: HeadShape,
) {
    if CUBE_POS >= count {
        terminate!();
    }
    let outputs = comptime!(shape.outputs());
    let rows = comptime!(shape.rows);
    let mut moves = 0.0f32;
    let mut own_total = 0.0f32;
    for output in range_stepped(UNIT_POS as usize, outputs, UNITS) {
        moves += legal[legal_at + CUBE_POS * outputs + output];
        own_total += gradient[CUBE_POS * outputs + output];
    }
    let total = cube_sum(own_total);
    let per_move = total / max(cube_sum(moves), 1.0);
    for output in range_stepped(UNIT_POS as usize, outputs, UNITS) {
        let at = CUBE_POS * outputs + output;
        raw[advantage_at(output, shape)] = gradient[at] - per_move * legal[legal_at + at];
    }
    for row in range_stepped(UNIT_POS as usize, rows, UNITS) {
        raw[value_at(row, shape)] = total / f32::cast_from(rows);
    }
}
