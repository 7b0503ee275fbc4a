//! Muon for all convolutions at once. Their matrices are padded to one size with zeros, which stay zeros.

use burn::cubecl::{self, prelude::*};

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
            Role::Filters { columns } => Some([start, length / columns, columns]),
            _ => None,
        };
        let table: Vec<[usize; 3]> = plan.segments().filter_map(matrix).collect();
        let [rows, columns] =
            [1, 2].map(|side| table.iter().map(|matrix| matrix[side]).max().expect("there is a stem"));
        Self { count: table.len(), rows, columns, table: Buffer::indices(table.into_iter().flatten()) }
    }

    /// Moves `parameters` in place.
    pub fn step(&self, parameters: &Buffer, momenta: &Buffer, [kept, size]: [f32; 2]) {
        let (&Self { count, rows, columns, .. }, [a, b, c]) = (self, COEFFICIENTS);
        let mut matrices = Stack { values: Buffer::unwritten(count * rows * columns), count, rows, columns };
        let [table, momenta, result] = [&self.table, momenta, &matrices.values].map(Buffer::argument);
        stack::launch(client(), grid(count), units(), table, momenta, result, rows, columns);
        for _ in 0..ROUNDS {
            let grams = matrices.grams();
            matrices = matrices.mixed(a, 1.0, &grams.mixed(b, c, &grams));
        }
        let [table, directions, parameters] = [&self.table, &matrices.values, parameters].map(Buffer::argument);
        descend::launch(client(), grid(count), units(), table, directions, parameters, rows, columns, kept, size);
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

#[cube(launch)]
fn descend(
    table: &[u32],
    directions: &[f32],
    parameters: &mut [f32],
    padded_rows: usize,
    padded_columns: usize,
    kept: f32,
    size: f32,
) {
    let start = table[3 * CUBE_POS] as usize;
    let rows = table[3 * CUBE_POS + 1] as usize;
    let columns = table[3 * CUBE_POS + 2] as usize;
    let scale = size * f32::cast_from(max(rows, columns)).sqrt();
    for at in range_stepped(UNIT_POS as usize, rows * columns, UNITS) {
        let direction = directions[(CUBE_POS * padded_rows + at / columns) * padded_columns + at % columns];
        parameters[start + at] = kept * parameters[start + at] - scale * direction;
    }
}
