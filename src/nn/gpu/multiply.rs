//! The kernel of the matrix product. A cube makes one tile of the result, and each thread a block of it in registers.
//!
//! A convolution's left matrix has a row for each cell, with the channels of the nine cells around it. That matrix is
//! never stored: its tiles are gathered straight from the images.
#![allow(unsafe_code)]
#![allow(
    clippy::collapsible_if,
    reason = "an `if` of its own on a compile-time value leaves its body out of the kernel"
)]

use burn::cubecl::{self, prelude::*};

use super::product::{Linear, Wanted};

/// Values move, and are multiplied, four at a time.
pub const LANES: usize = 4;
type Quad = Vector<f32, Const<LANES>>;

/// How a cube shares its tile among its threads.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Tiling {
    pub units_down: usize,
    pub units_across: usize,
    pub rows_per_unit: usize,
    pub quads_per_unit: usize,
    /// How much of the inner dimension is in shared memory at once.
    pub depth: usize,
}

impl Tiling {
    fn for_columns(columns: usize) -> Self {
        let quads_per_unit = if columns > 32 { 2 } else { 1 };
        Self { units_down: 16, units_across: 8, rows_per_unit: 8, quads_per_unit, depth: 16 }
    }

    pub fn units(self) -> usize {
        self.units_down * self.units_across
    }

    pub fn rows(self) -> usize {
        self.units_down * self.rows_per_unit
    }

    fn quads_across(self) -> usize {
        self.units_across * self.quads_per_unit
    }
}

/// All that the kernel is compiled for.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Form {
    layer: Linear,
    wanted: Wanted,
    pub tiling: Tiling,
}

impl Form {
    pub fn new(layer: Linear, wanted: Wanted) -> Self {
        let columns = if wanted == Wanted::InputGradient { layer.inputs } else { layer.outputs };
        Self { layer, wanted, tiling: Tiling::for_columns(columns) }
    }

    /// Of the result.
    pub fn columns(self) -> usize {
        if self.wanted == Wanted::InputGradient { self.layer.inputs } else { self.layer.outputs }
    }

    pub fn column_tiles(self) -> usize {
        self.columns().div_ceil(LANES * self.tiling.quads_across())
    }

    pub fn left_channels(self) -> usize {
        if self.wanted == Wanted::InputGradient { self.layer.outputs } else { self.layer.inputs }
    }

    /// Whether the cells are the inner dimension. Otherwise they are the result's rows.
    pub fn sums_over_cells(self) -> bool {
        self.wanted == Wanted::WeightGradient
    }

    /// How many values a filter sees around a cell.
    fn patch(self) -> usize {
        self.layer.taps * self.left_channels()
    }

    /// The left tile has a line for each of its cells, as the images have, so nothing is transposed on the way in.
    fn left_lines(self) -> usize {
        if self.sums_over_cells() { self.tiling.depth } else { self.tiling.rows() }
    }

    fn left_quads(self) -> usize {
        (if self.sums_over_cells() { self.tiling.rows() } else { self.tiling.depth }) / LANES
    }

    /// An odd step keeps a tile's lines out of each other's memory banks.
    fn left_step(self) -> usize {
        self.left_quads() + 1
    }

    fn right_step(self) -> usize {
        self.tiling.quads_across() + 1
    }

    /// How many quads of the left tile each thread fetches.
    fn left_rounds(self) -> usize {
        self.left_lines() * self.left_quads() / self.tiling.units()
    }

    fn right_rounds(self) -> usize {
        self.tiling.depth * self.tiling.quads_across() / self.tiling.units()
    }
}

/// What may change from one launch to the next. The last three are flags: each value of its own would be one more
/// kernel to compile.
#[derive(CubeLaunch, CubeType)]
pub struct Sizes {
    cells: usize,
    parts: usize,
    part_cells: usize,
    row_tiles: usize,
    left_at: usize,
    right_at: usize,
    result_at: usize,
    scale: f32,
    addend_scale: f32,
    adds: u32,
    has_relu: u32,
    is_gated: u32,
}

/// A cube's share of the product.
#[derive(CubeType)]
struct Tile {
    first_row: usize,
    first_column: usize,
    /// One past the last cell of its part.
    cell_end: usize,
    inner_end: usize,
    left_at: usize,
    right_at: usize,
}

/// Four columns of the row that starts at `row_at`. Those beyond the matrix are 0.
#[cube]
fn read_quad<N: Size>(matrix: &[Vector<f32, N>], row_at: usize, column: usize, #[comptime] columns: usize) -> Quad {
    let size = N::value();
    let mut quad = Quad::new(0.0);
    #[unroll]
    for piece in 0..comptime!(LANES / size) {
        if column + piece * size < columns {
            let values = matrix[(row_at + column) / size + piece];
            #[unroll]
            for lane in 0..size {
                quad.insert(comptime!(piece * size + lane), values.extract(lane));
            }
        }
    }
    quad
}

#[cube]
fn write_quad<N: Size>(
    matrix: &mut [Vector<f32, N>],
    row_at: usize,
    column: usize,
    #[comptime] columns: usize,
    quad: Quad,
) {
    let size = N::value();
    #[unroll]
    for piece in 0..comptime!(LANES / size) {
        if column + piece * size < columns {
            let mut values = Vector::<f32, N>::new(0.0);
            #[unroll]
            for lane in 0..size {
                values.insert(lane, quad.extract(comptime!(piece * size + lane)));
            }
            matrix[(row_at + column) / size + piece] = values;
        }
    }
}

/// Four entries, by tap and then channel, of what a filter sees around `cell`. Beyond the board they are 0.
#[cube]
fn patch_quad<N: Size>(
    images: &[Vector<f32, N>],
    tile: &Tile,
    cell: usize,
    first_entry: usize,
    #[comptime] form: Form,
) -> Quad {
    let size = N::value();
    let channels = comptime!(form.left_channels());
    let mut quad = Quad::new(0.0);
    #[unroll]
    for piece in 0..comptime!(LANES / size) {
        let entry = first_entry + piece * size;
        let mut is_inside = cell < tile.cell_end && entry < comptime!(form.patch());
        let mut neighbour = cell;
        if comptime!(form.layer.taps > 1) {
            let rows = comptime!(form.layer.board[0]);
            let columns = comptime!(form.layer.board[1]);
            let down = entry / channels / 3;
            let right = entry / channels % 3;
            // Both count from the border.
            let row = cell / columns % rows + down;
            let column = cell % columns + right;
            is_inside = is_inside && row > 0 && row <= rows && column > 0 && column <= columns;
            neighbour = cell + down * columns + right - columns - 1;
        }
        if is_inside {
            let values = images[(tile.left_at + neighbour * channels + entry % channels) / size];
            #[unroll]
            for lane in 0..size {
                quad.insert(comptime!(piece * size + lane), values.extract(lane));
            }
        }
    }
    quad
}

/// Four columns of the filters turned round and transposed, by which a convolution gives its input's gradient.
#[cube]
fn turned_quad<N: Size>(
    weights: &[Vector<f32, N>],
    start: usize,
    inner: usize,
    column: usize,
    #[comptime] layer: Linear,
) -> Quad {
    let inputs = comptime!(layer.inputs);
    let outputs = comptime!(layer.outputs);
    let tap = comptime!(layer.taps - 1) - inner / outputs;
    let first = start + (tap * inputs + column) * outputs + inner % outputs;
    let mut quad = Quad::new(0.0);
    #[unroll]
    for lane in 0..LANES {
        if column + lane < inputs {
            quad.insert(lane, weights[first + lane * outputs].extract(0usize));
        }
    }
    quad
}

/// The line of the right tile and the quad in it that this thread fetches in `round`.
/// Neighbouring threads read neighbouring values.
#[cube]
fn right_place(#[comptime] round: usize, #[comptime] form: Form) -> (usize, usize) {
    let at = UNIT_POS as usize + comptime!(round * form.tiling.units());
    if comptime!(form.wanted == Wanted::InputGradient) {
        (at % comptime!(form.tiling.depth), at / comptime!(form.tiling.depth))
    } else {
        (at / comptime!(form.tiling.quads_across()), at % comptime!(form.tiling.quads_across()))
    }
}

#[cube]
fn left_place(#[comptime] round: usize, #[comptime] form: Form) -> (usize, usize) {
    let quads = comptime!(form.left_quads());
    (UNIT_POS as usize / quads + comptime!(round * form.tiling.units() / quads), UNIT_POS as usize % quads)
}

/// Reads this thread's share of both tiles at `inner` into registers: first the left's quads, then the right's.
#[cube]
fn fetch<L: Size, R: Size>(
    left: &[Vector<f32, L>],
    right: &[Vector<f32, R>],
    tile: &Tile,
    inner: usize,
    fetched: &mut Array<Quad>,
    #[comptime] form: Form,
) {
    let columns = comptime!(form.columns());
    #[unroll]
    for round in 0..comptime!(form.left_rounds()) {
        let (line, quad) = left_place(round, form);
        if comptime!(form.sums_over_cells()) {
            fetched[round] = patch_quad(left, tile, inner + line, tile.first_row + quad * LANES, form);
        } else {
            fetched[round] = patch_quad(left, tile, tile.first_row + line, inner + quad * LANES, form);
        }
    }
    #[unroll]
    for round in 0..comptime!(form.right_rounds()) {
        let (line, quad) = right_place(round, form);
        let column = tile.first_column + quad * LANES;
        let mut values = Quad::new(0.0);
        if inner + line < tile.inner_end {
            if comptime!(form.wanted == Wanted::InputGradient) {
                values = turned_quad(right, tile.right_at, inner + line, column, comptime!(form.layer));
            } else {
                values = read_quad(right, tile.right_at + (inner + line) * columns, column, columns);
            }
        }
        fetched[comptime!(form.left_rounds() + round)] = values;
    }
}

/// The row within the tile of this thread's sum number `row`.
#[cube]
fn tile_row(#[comptime] row: usize, #[comptime] form: Form) -> usize {
    let unit_row = UNIT_POS as usize / comptime!(form.tiling.units_across);
    if comptime!(form.sums_over_cells()) {
        unit_row * LANES + comptime!(row / LANES * LANES * form.tiling.units_down + row % LANES)
    } else {
        unit_row + comptime!(row * form.tiling.units_down)
    }
}

/// The same for its quads of columns.
#[cube]
fn tile_quad(#[comptime] quad: usize, #[comptime] form: Form) -> usize {
    UNIT_POS as usize % comptime!(form.tiling.units_across) + comptime!(quad * form.tiling.units_across)
}

/// Adds the products at four steps of the inner dimension, from `LANES * step` on.
#[cube]
fn accumulate(left: &[Quad], right: &[Quad], step: usize, sums: &mut Array<Quad>, #[comptime] form: Form) {
    let rows = comptime!(form.tiling.rows_per_unit);
    let quads = comptime!(form.tiling.quads_per_unit);
    let left_step = comptime!(form.left_step());
    // Blocks of 4 rows by 4 steps. A quad runs along the rows if the sum is over cells, and otherwise along the steps.
    let mut factors = Array::<Quad>::new(rows);
    #[unroll]
    for at in 0..rows {
        if comptime!(form.sums_over_cells()) {
            let first_row = tile_row(comptime!(at / LANES * LANES), form);
            factors[at] = left[(step * LANES + comptime!(at % LANES)) * left_step + first_row / LANES];
        } else {
            factors[at] = left[tile_row(at, form) * left_step + step];
        }
    }
    #[unroll]
    for lane in 0..LANES {
        #[unroll]
        for quad in 0..quads {
            let values = right[(step * LANES + lane) * comptime!(form.right_step()) + tile_quad(quad, form)];
            #[unroll]
            for row in 0..rows {
                let factor = if comptime!(form.sums_over_cells()) {
                    factors[comptime!(row / LANES * LANES + lane)].extract(comptime!(row % LANES))
                } else {
                    factors[row].extract(lane)
                };
                let at = comptime!(row * quads + quad);
                sums[at] = fma(Quad::new(factor), values, sums[at]);
            }
        }
    }
}

#[cube(launch_unchecked)]
pub fn multiply<L: Size, R: Size, O: Size>(
    left: &[Vector<f32, L>],
    right: &[Vector<f32, R>],
    addend: &[Vector<f32, O>],
    gate: &[Vector<f32, O>],
    result: &mut [Vector<f32, O>],
    sizes: Sizes,
    #[comptime] form: Form,
) {
    let columns = comptime!(form.columns());
    let column_tiles = comptime!(form.column_tiles());
    let rows_per_unit = comptime!(form.tiling.rows_per_unit);
    let quads_per_unit = comptime!(form.tiling.quads_per_unit);
    let quads_across = comptime!(form.tiling.quads_across());
    let depth = comptime!(form.tiling.depth);
    let right_step = comptime!(form.right_step());

    let part = CUBE_POS / column_tiles / sizes.row_tiles;
    if part >= sizes.parts {
        terminate!();
    }
    let first_cell = part * sizes.part_cells;
    let cell_end = min(first_cell + sizes.part_cells, sizes.cells);
    let mut first_row = CUBE_POS / column_tiles % sizes.row_tiles * comptime!(form.tiling.rows());
    let mut row_end = cell_end;
    let mut inner = first_cell;
    let mut inner_end = cell_end;
    let mut right_at = sizes.right_at;
    let mut result_at = sizes.result_at;
    if comptime!(form.sums_over_cells()) {
        row_end = comptime!(form.patch()).runtime();
        result_at += part * comptime!(form.layer.parameters());
    } else {
        first_row += first_cell;
        inner = 0;
        inner_end = comptime!(form.patch()).runtime();
        right_at += part * comptime!(form.layer.parameters());
    }
    let first_column = CUBE_POS % column_tiles * quads_across * LANES;
    let tile = Tile { first_row, first_column, cell_end, inner_end, left_at: sizes.left_at, right_at };

    let mut left_tile = Shared::<[Quad]>::new_slice(comptime!(form.left_lines() * form.left_step()));
    let mut right_tile = Shared::<[Quad]>::new_slice(comptime!(depth * right_step));
    let mut sums = Array::<Quad>::new(comptime!(rows_per_unit * quads_per_unit));
    #[unroll]
    for at in 0..comptime!(rows_per_unit * quads_per_unit) {
        sums[at] = Quad::new(0.0);
    }
    // The biases' gradient is the sum of the right matrix's rows, which the first threads of the top tiles take.
    let sums_biases = first_row == 0 && (UNIT_POS as usize) < quads_across;
    let mut bias_gradient = Quad::new(0.0);

    let mut fetched = Array::<Quad>::new(comptime!(form.left_rounds() + form.right_rounds()));
    fetch(left, right, &tile, inner, &mut fetched, form);
    while inner < inner_end {
        #[unroll]
        for round in 0..comptime!(form.left_rounds()) {
            let (line, quad) = left_place(round, form);
            left_tile[line * comptime!(form.left_step()) + quad] = fetched[round];
        }
        #[unroll]
        for round in 0..comptime!(form.right_rounds()) {
            let (line, quad) = right_place(round, form);
            right_tile[line * right_step + quad] = fetched[comptime!(form.left_rounds() + round)];
        }
        sync_cube();
        // The next tiles are on their way while these are multiplied.
        inner += depth;
        fetch(left, right, &tile, inner, &mut fetched, form);
        for step in 0..comptime!(depth / LANES) {
            accumulate(&left_tile, &right_tile, step, &mut sums, form);
        }
        if comptime!(form.sums_over_cells() && form.layer.has_bias) {
            if sums_biases {
                for line in 0..depth {
                    bias_gradient += right_tile[line * right_step + UNIT_POS as usize];
                }
            }
        }
        sync_cube();
    }

    let biases_at = comptime!(form.layer.weights());
    if comptime!(form.sums_over_cells() && form.layer.has_bias) {
        if sums_biases {
            write_quad(result, result_at + biases_at, first_column + UNIT_POS as usize * LANES, columns, bias_gradient);
        }
    }
    let zero = Quad::new(0.0);
    #[unroll]
    for quad in 0..quads_per_unit {
        let column = first_column + tile_quad(quad, form) * LANES;
        let mut bias = Quad::new(0.0);
        if comptime!(form.wanted == Wanted::Output && form.layer.has_bias) {
            bias = read_quad(right, right_at + biases_at, column, columns);
        }
        #[unroll]
        for own_row in 0..rows_per_unit {
            let row = first_row + tile_row(own_row, form);
            if row < row_end {
                let mut values = Quad::new(sizes.scale) * sums[comptime!(own_row * quads_per_unit + quad)] + bias;
                if comptime!(!form.sums_over_cells()) {
                    if sizes.adds != 0 {
                        values += Quad::new(sizes.addend_scale) * read_quad(addend, row * columns, column, columns);
                    }
                }
                if comptime!(form.wanted == Wanted::Output) {
                    if sizes.has_relu != 0 {
                        // Unlike `max`, this passes a NaN on, so that a diverged run is noticed.
                        values = select_many(values.less_than(&zero), zero, values);
                    }
                }
                if comptime!(form.wanted == Wanted::InputGradient) {
                    if sizes.is_gated != 0 {
                        let outputs = read_quad(gate, row * columns, column, columns);
                        values = select_many(outputs.greater_than(&zero), values, zero);
                    }
                }
                write_quad(result, result_at + row * columns, column, columns, values);
            }
        }
    }
}
