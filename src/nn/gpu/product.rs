//! One tiled matrix product, which is a convolution, a dense layer, either of their gradients, or a step of Muon.
//!
//! A convolution's left matrix has a row for each cell, with the channels of the nine cells around it. That matrix is
//! never stored: tiles are gathered straight from the images.

use burn::cubecl::{self, prelude::*};

use super::{Buffer, UNITS, client, grid, units};

const TILE_ROWS: usize = 64;
const TILE_DEPTH: usize = 16;
const COLUMNS_PER_UNIT: usize = 4;
/// An odd step keeps a tile's columns out of each other's memory banks.
const LEFT_STEP: usize = TILE_ROWS + 1;

/// A 3×3 convolution, or with one tap a dense layer. Its biases follow its weights as one more row.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Linear {
    pub board: [usize; 2],
    pub taps: usize,
    pub inputs: usize,
    pub outputs: usize,
    pub has_bias: bool,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Wanted {
    /// From the input on the left and the weights on the right.
    Output,
    /// From the output's gradient and the weights.
    InputGradient,
    /// From the input and the output's gradient.
    WeightGradient,
}

/// All that a kernel is compiled for.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
struct Form {
    layer: Linear,
    wanted: Wanted,
    relu: bool,
    adds: bool,
    is_gated: bool,
}

impl Linear {
    pub fn dense(inputs: usize, outputs: usize) -> Self {
        Self { board: [1, 1], taps: 1, inputs, outputs, has_bias: true }
    }

    pub fn weights(self) -> usize {
        self.taps * self.inputs * self.outputs
    }

    pub fn parameters(self) -> usize {
        self.weight_rows() * self.outputs
    }

    fn weight_rows(self) -> usize {
        self.taps * self.inputs + usize::from(self.has_bias)
    }

    /// The cubes that one part of the weights' gradient takes.
    pub fn weight_tiles(self) -> usize {
        self.weight_rows().div_ceil(TILE_ROWS) * self.outputs.div_ceil(tile_columns(self.outputs))
    }
}

fn tile_columns(columns: usize) -> usize {
    if columns > 32 { 64 } else { 32 }
}

impl Form {
    fn columns(self) -> usize {
        if self.wanted == Wanted::InputGradient { self.layer.inputs } else { self.layer.outputs }
    }

    fn left_channels(self) -> usize {
        if self.wanted == Wanted::InputGradient { self.layer.outputs } else { self.layer.inputs }
    }
}

/// A product's operands. Each `usize` beside a buffer says where in it the matrix starts.
pub struct Product<'a> {
    pub layer: Linear,
    pub wanted: Wanted,
    /// The rows of the input and of the output.
    pub cells: usize,
    pub left: (&'a Buffer, usize),
    pub right: (&'a Buffer, usize),
    /// The cells are cut into so many parts. Each gives a gradient of the weights, or has weights, of its own.
    pub parts: usize,
    pub scale: f32,
    /// Added to the product, times a factor.
    pub addend: Option<(&'a Buffer, f32)>,
    pub relu: bool,
    /// The output of a ReLU that the result passes back through.
    pub gate: Option<&'a Buffer>,
}

impl<'a> Product<'a> {
    pub fn new(layer: Linear, wanted: Wanted, cells: usize, [left, right]: [(&'a Buffer, usize); 2]) -> Self {
        Self { layer, wanted, cells, left, right, parts: 1, scale: 1.0, addend: None, relu: false, gate: None }
    }

    fn form(&self) -> Form {
        let Self { layer, wanted, relu, .. } = *self;
        Form { layer, wanted, relu, adds: self.addend.is_some(), is_gated: self.gate.is_some() }
    }

    /// The result's rows for each part.
    fn rows(&self) -> usize {
        if self.wanted == Wanted::WeightGradient { self.layer.weight_rows() } else { self.cells.div_ceil(self.parts) }
    }

    pub fn result(&self) -> Buffer {
        let result = Buffer::unwritten(self.parts * self.rows() * self.form().columns());
        self.write(&result, 0);
        result
    }

    pub fn write(&self, result: &Buffer, result_at: usize) {
        let (form, row_tiles) = (self.form(), self.rows().div_ceil(TILE_ROWS));
        let cubes = self.parts * row_tiles * form.columns().div_ceil(tile_columns(form.columns()));
        // A kernel needs a buffer even for an operand that it never reads.
        let (addend, addend_scale) = self.addend.unwrap_or((self.left.0, 0.0));
        let [left, right, addend, gate, result] =
            [self.left.0, self.right.0, addend, self.gate.unwrap_or(self.left.0), result].map(Buffer::argument);
        let part_cells = self.cells.div_ceil(self.parts);
        let sizes =
            SizesLaunch::new(self.cells, self.parts, part_cells, row_tiles, self.left.1, self.right.1, result_at);
        let (grid, scale) = (grid(cubes), self.scale);
        multiply::launch(client(), grid, units(), left, right, addend, gate, result, sizes, scale, addend_scale, form);
    }
}

/// Equally large matrices, one after the other.
#[derive(Clone)]
pub struct Stack {
    pub values: Buffer,
    pub count: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Stack {
    fn product<'a>(&'a self, wanted: Wanted, right: &'a Self) -> Product<'a> {
        let layer = Linear { has_bias: false, ..Linear::dense(self.columns, self.columns) };
        let operands = [(&self.values, 0), (&right.values, 0)];
        Product { parts: self.count, ..Product::new(layer, wanted, self.count * self.rows, operands) }
    }

    /// XᵀX for each X.
    pub fn grams(&self) -> Self {
        Self { values: self.product(Wanted::WeightGradient, self).result(), rows: self.columns, ..*self }
    }

    /// `kept` X + `scale` X S, for each X and its square S.
    pub fn mixed(&self, kept: f32, scale: f32, squares: &Self) -> Self {
        let product = Product { scale, addend: Some((&self.values, kept)), ..self.product(Wanted::Output, squares) };
        Self { values: product.result(), ..*self }
    }
}

#[derive(CubeLaunch, CubeType)]
struct Sizes {
    cells: usize,
    parts: usize,
    part_cells: usize,
    row_tiles: usize,
    left_at: usize,
    right_at: usize,
    result_at: usize,
}

/// Entry `entry`, by tap and then channel, of what a filter sees around `cell`. Beyond the board it is 0.
#[cube]
fn seen(images: &[f32], start: usize, cell: usize, entry: usize, #[comptime] form: Form) -> f32 {
    let channels = comptime!(form.left_channels());
    let mut value = 0.0f32;
    if comptime!(form.layer.taps == 1) {
        value = images[start + cell * channels + entry];
    } else {
        let rows = comptime!(form.layer.board[0]);
        let columns = comptime!(form.layer.board[1]);
        let down = entry / channels / 3;
        let right = entry / channels % 3;
        // Both count from the border.
        let row = cell / columns % rows + down;
        let column = cell % columns + right;
        if row > 0 && row <= rows && column > 0 && column <= columns {
            value = images[start + (cell + down * columns + right - columns - 1) * channels + entry % channels];
        }
    }
    value
}

#[cube]
fn left_value(left: &[f32], start: usize, row: usize, inner: usize, #[comptime] form: Form) -> f32 {
    let mut value = 1.0f32;
    if comptime!(form.wanted != Wanted::WeightGradient) {
        value = seen(left, start, row, inner, form);
    } else if row < comptime!(form.layer.taps * form.layer.inputs) {
        value = seen(left, start, inner, row, form);
    }
    value
}

/// The input's gradient is a convolution with the filters turned round and transposed.
#[cube]
fn right_index(inner: usize, column: usize, #[comptime] form: Form) -> usize {
    let outputs = comptime!(form.layer.outputs);
    let mut index = inner * outputs + column;
    if comptime!(form.wanted == Wanted::InputGradient) {
        let tap = comptime!(form.layer.taps - 1) - inner / outputs;
        index = (tap * comptime!(form.layer.inputs) + column) * outputs + inner % outputs;
    }
    index
}

#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "each buffer is a binding of its own")]
fn multiply(
    left: &[f32],
    right: &[f32],
    addend: &[f32],
    gate: &[f32],
    result: &mut [f32],
    sizes: Sizes,
    scale: f32,
    addend_scale: f32,
    #[comptime] form: Form,
) {
    let columns = comptime!(form.columns());
    let width = comptime!(tile_columns(columns));
    let column_tiles = comptime!(columns.div_ceil(width));
    let units_across = comptime!(width / COLUMNS_PER_UNIT);
    let units_down = comptime!(UNITS / units_across);
    let rows_per_unit = comptime!(TILE_ROWS / units_down);
    let sums_cells = comptime!(form.wanted == Wanted::WeightGradient);

    let part = CUBE_POS / column_tiles / sizes.row_tiles;
    if part >= sizes.parts {
        terminate!();
    }
    let first_cell = part * sizes.part_cells;
    let cell_end = min(first_cell + sizes.part_cells, sizes.cells);
    let mut first_row = CUBE_POS / column_tiles % sizes.row_tiles * TILE_ROWS;
    let first_column = CUBE_POS % column_tiles * width;
    let mut row_end = cell_end;
    let mut inner = first_cell;
    let mut inner_end = cell_end;
    let mut right_at = sizes.right_at;
    let mut result_at = sizes.result_at;
    if sums_cells {
        row_end = comptime!(form.layer.weight_rows()).runtime();
        result_at += part * comptime!(form.layer.parameters());
    } else {
        first_row += first_cell;
        inner = 0;
        inner_end = comptime!(form.layer.taps * form.left_channels()).runtime();
        right_at += part * comptime!(form.layer.parameters());
    }

    let unit = UNIT_POS as usize;
    let unit_row = unit / units_across;
    let unit_column = unit % units_across;
    let mut left_tile = Shared::<[f32]>::new_slice(comptime!(TILE_DEPTH * LEFT_STEP));
    let mut right_tile = Shared::<[f32]>::new_slice(comptime!(TILE_DEPTH * width));
    let mut sums = Array::<f32>::new(comptime!(rows_per_unit * COLUMNS_PER_UNIT));
    #[unroll]
    for at in 0..comptime!(rows_per_unit * COLUMNS_PER_UNIT) {
        sums[at] = 0.0;
    }
    while inner < inner_end {
        for round in 0..comptime!(TILE_DEPTH * TILE_ROWS / UNITS) {
            // Neighbouring threads read neighbouring channels.
            let at = round * UNITS + unit;
            let row = if sums_cells { at % TILE_ROWS } else { at / TILE_DEPTH };
            let depth = if sums_cells { at / TILE_ROWS } else { at % TILE_DEPTH };
            let mut value = 0.0f32;
            if first_row + row < row_end && inner + depth < inner_end {
                value = left_value(left, sizes.left_at, first_row + row, inner + depth, form);
            }
            left_tile[depth * LEFT_STEP + row] = value;
        }
        for round in 0..comptime!(TILE_DEPTH * width / UNITS) {
            let at = round * UNITS + unit;
            let mut value = 0.0f32;
            if first_column + at % width < columns && inner + at / width < inner_end {
                value = right[right_at + right_index(inner + at / width, first_column + at % width, form)];
            }
            right_tile[at] = value;
        }
        sync_cube();
        for depth in 0..TILE_DEPTH {
            let mut factors = Array::<f32>::new(COLUMNS_PER_UNIT);
            #[unroll]
            for column in 0..COLUMNS_PER_UNIT {
                factors[column] = right_tile[depth * width + unit_column + column * units_across];
            }
            #[unroll]
            for row in 0..rows_per_unit {
                let factor = left_tile[depth * LEFT_STEP + unit_row + row * units_down];
                #[unroll]
                for column in 0..COLUMNS_PER_UNIT {
                    sums[row * COLUMNS_PER_UNIT + column] += factor * factors[column];
                }
            }
        }
        sync_cube();
        inner += TILE_DEPTH;
    }

    #[unroll]
    for own in 0..comptime!(rows_per_unit * COLUMNS_PER_UNIT) {
        let row = first_row + unit_row + own / COLUMNS_PER_UNIT * units_down;
        let column = first_column + unit_column + own % COLUMNS_PER_UNIT * units_across;
        if row < row_end && column < columns {
            let at = row * columns + column;
            let mut value = scale * sums[own];
            if comptime!(form.wanted == Wanted::Output && form.layer.has_bias) {
                value += right[right_at + comptime!(form.layer.weights()) + column];
            }
            if comptime!(form.adds) {
                value += addend_scale * addend[at];
            }
            if comptime!(form.relu) {
                value = select(value < 0.0, 0.0, value);
            }
            if comptime!(form.is_gated) {
                value = select(gate[at] > 0.0, value, 0.0);
            }
            result[result_at + at] = value;
        }
    }
}
