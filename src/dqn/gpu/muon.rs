//! Muon for all its matrices at once. They are padded to one size with zeros, which stay zeros.

use burn::cubecl::{self, prelude::*};

use crate::dqn::learner::MuonStep;
use crate::dqn::muon::{COEFFICIENTS, NORM_GUARD, ROUNDS};
use crate::nn::gpu::{Buffer, Plan, Role, Segment, Stack, UNITS, client, cube_sum, grid, units};

pub struct Muon {
    /// Each matrix's start among the parameters, rows and columns.
    table: Buffer,
    count: usize,
    rows: usize,
    columns: usize,
}

impl Muon {
    pub fn new(plan: &Plan) -> Self {
        let matrix = |Segment { role, start, length, .. }| match role {
            Role::Matrix { columns } => Some([start, length / columns, columns]),
            _ => None,
        };
        let table: Vec<[usize; 3]> = plan.segments().into_iter().filter_map(matrix).collect();
        let [rows, columns] =
            [1, 2].map(|side| table.iter().map(|matrix| matrix[side]).max().expect("there is a stem"));
        Self { count: table.len(), rows, columns, table: Buffer::indices(table.into_iter().flatten()) }
    }

    /// Moves `parameters` in place.
    pub fn step(&self, parameters: &Buffer, momenta: &Buffer, MuonStep { kept, size }: MuonStep) {
        let Self { count, rows, columns, .. } = *self;
        let [a, b, c] = COEFFICIENTS;
        let mut matrices = Stack { values: Buffer::unwritten(count * rows * columns), count, rows, columns };
        let [table, momenta, result] = [&self.table, momenta, &matrices.values].map(Buffer::argument);
        stack::launch(client(), grid(count), units(), table, momenta, result, rows, columns);
        for _ in 0..ROUNDS {
            let grams = matrices.grams();
            matrices = matrices.mixed(a, 1.0, &grams.mixed(b, c, &grams));
        }
        let [table, directions, parameters] = [&self.table, &matrices.values, parameters].map(Buffer::argument);
        let cubes = grid((count * rows * columns).div_ceil(UNITS));
        descend::launch(client(), cubes, units(), table, directions, parameters, count, rows, columns, kept, size);
    }
}

/// Pads each matrix, and scales it to a norm of 1.
#[cube(launch)]
fn stack(table: &[u32], momenta: &[f32], matrices: &mut [f32], padded_rows: usize, padded_columns: usize) {
    let start = table[3 * CUBE_POS] as usize;
    let rows = table[3 * CUBE_POS + 1] as usize;
    let columns = table[3 * CUBE_POS + 2] as usize;
    let mut squares = 0.0f32;
    for at in range_stepped(start + UNIT_POS as usize, start + rows * columns, UNITS) {
        squares += momenta[at] * momenta[at];
    }
    let norm = cube_sum(squares).sqrt() + comptime!(NORM_GUARD as f32);
    for at in range_stepped(UNIT_POS as usize, padded_rows * padded_columns, UNITS) {
        let mut value = 0.0f32;
        if at / padded_columns < rows && at % padded_columns < columns {
            value = momenta[start + at / padded_columns * columns + at % padded_columns] / norm;
        }
        matrices[CUBE_POS * padded_rows * padded_columns + at] = value;
    }
}

/// A thread takes one entry of the padded matrices.
#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "each buffer is a binding of its own")]
fn descend(
    table: &[u32],
    directions: &[f32],
    parameters: &mut [f32],
    count: usize,
    padded_rows: usize,
    padded_columns: usize,
    kept: f32,
    size: f32,
) {
    let entry = CUBE_POS * UNITS + UNIT_POS as usize;
    let matrix = entry / (padded_rows * padded_columns);
    let row = entry / padded_columns % padded_rows;
    let column = entry % padded_columns;
    if matrix < count {
        let rows = table[3 * matrix + 1] as usize;
        let columns = table[3 * matrix + 2] as usize;
        if row < rows && column < columns {
            let at = table[3 * matrix] as usize + row * columns + column;
            let scale = size * f32::cast_from(max(rows, columns)).sqrt();
            parameters[at] = kept * parameters[at] - scale * directions[entry];
        }
    }
}
