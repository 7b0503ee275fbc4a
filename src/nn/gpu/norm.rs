//! Batch norm over columns, fused with ReLU. Training takes three kernels each way: sums over slabs of rows, their
//! totals, and then each value by itself.

use burn::cubecl::{self, prelude::*};

use super::reduce::lane_sum;
use super::{Buffer, UNITS, client, cube_sum, grid, units};
use crate::nn::layer::BATCH_NORM_EPSILON;

/// A cube sums a slab of this many columns and [`SLAB_ROWS`] rows.
const SLAB_COLUMNS: usize = 32;
const ROWS_AT_ONCE: usize = UNITS / SLAB_COLUMNS;
const SLAB_ROWS: usize = 256;
const EPSILON: f32 = BATCH_NORM_EPSILON as f32;

/// Its parameters are γ, β, the running mean and the running variance. In their places among the gradients, training
/// leaves the gradients of γ and β, and the batch's mean and variance.
pub struct Norm<'a> {
    pub input: &'a Buffer,
    pub rows: usize,
    pub columns: usize,
    pub parameters: (&'a Buffer, usize),
}

impl Norm<'_> {
    /// Given the network's gradients and its place in them, it trains: it uses the batch's statistics and leaves them there.
    pub fn forward(&self, gradients: Option<(&Buffer, usize)>) -> Buffer {
        if let Some(gradients) = gradients {
            self.sum_columns(None, gradients);
        }
        let (statistics, statistics_at) = gradients.unwrap_or(self.parameters);
        let output = Buffer::unwritten(self.rows * self.columns);
        normalise::launch(
            client(),
            grid((self.rows * self.columns).div_ceil(UNITS)),
            units(),
            self.input.argument(),
            self.parameters.0.argument(),
            statistics.argument(),
            output.argument(),
            self.places(statistics_at),
        );
        output
    }

    /// The input's gradient, from one that has already passed back through the ReLU.
    pub fn backward(&self, output_gradient: &Buffer, (gradients, gradients_at): (&Buffer, usize)) -> Buffer {
        self.sum_columns(Some(output_gradient), (gradients, gradients_at));
        let input_gradient = Buffer::unwritten(self.rows * self.columns);
        pass_back::launch(
            client(),
            grid((self.rows * self.columns).div_ceil(UNITS)),
            units(),
            self.input.argument(),
            output_gradient.argument(),
            self.parameters.0.argument(),
            gradients.argument(),
            input_gradient.argument(),
            self.places(gradients_at),
        );
        input_gradient
    }

    /// Writes the gradients of γ and β if it has the output's gradient, and otherwise the batch's mean and variance.
    fn sum_columns(&self, output_gradient: Option<&Buffer>, (gradients, gradients_at): (&Buffer, usize)) {
        let slabs = self.rows.div_ceil(SLAB_ROWS);
        let sums = Buffer::unwritten(2 * slabs * self.columns);
        let is_backward = output_gradient.is_some();
        sum_slabs::launch(
            client(),
            grid(slabs * self.columns.div_ceil(SLAB_COLUMNS)),
            units(),
            self.input.argument(),
            output_gradient.unwrap_or(self.input).argument(),
            gradients.argument(),
            sums.argument(),
            self.places(gradients_at),
            is_backward,
        );
        total_slabs::launch(
            client(),
            grid(self.columns),
            units(),
            self.input.argument(),
            sums.argument(),
            gradients.argument(),
            self.places(gradients_at),
            is_backward,
        );
    }

    fn places(&self, statistics_at: usize) -> PlacesLaunch {
        PlacesLaunch::new(self.rows, self.columns, self.rows.div_ceil(SLAB_ROWS), self.parameters.1, statistics_at)
    }
}

#[derive(CubeLaunch, CubeType)]
struct Places {
    rows: usize,
    columns: usize,
    slabs: usize,
    parameters_at: usize,
    /// Where the layer starts in the buffer that has its statistics.
    statistics_at: usize,
}

#[cube]
fn mean(statistics: &[f32], places: &Places, column: usize) -> f32 {
    statistics[places.statistics_at + 2 * places.columns + column]
}

#[cube]
fn deviation(statistics: &[f32], places: &Places, column: usize) -> f32 {
    (statistics[places.statistics_at + 3 * places.columns + column] + EPSILON).sqrt()
}

/// Two sums for each slab and column. Forwards they are of the distances from the first row and of their squares,
/// which keeps the variance accurate however large the mean is. Backwards they are the gradients of γ and β.
#[cube(launch)]
fn sum_slabs(
    input: &[f32],
    output_gradient: &[f32],
    statistics: &[f32],
    sums: &mut [f32],
    places: Places,
    #[comptime] is_backward: bool,
) {
    let columns = places.columns;
    let slab = CUBE_POS % places.slabs;
    let column = CUBE_POS / places.slabs * SLAB_COLUMNS + UNIT_POS as usize % SLAB_COLUMNS;
    let first_row = slab * SLAB_ROWS + UNIT_POS as usize / SLAB_COLUMNS;
    let row_end = min((slab + 1) * SLAB_ROWS, places.rows);
    let mut first_sum = 0.0f32;
    let mut second_sum = 0.0f32;
    if column < columns {
        for row in range_stepped(first_row, row_end, ROWS_AT_ONCE) {
            let at = row * columns + column;
            if is_backward {
                let standard = (input[at] - mean(statistics, &places, column)) / deviation(statistics, &places, column);
                first_sum += output_gradient[at] * standard;
                second_sum += output_gradient[at];
            } else {
                let distance = input[at] - input[column];
                first_sum += distance;
                second_sum += distance * distance;
            }
        }
    }
    let first_total = lane_sum(first_sum, SLAB_COLUMNS);
    let second_total = lane_sum(second_sum, SLAB_COLUMNS);
    if column < columns && (UNIT_POS as usize) < SLAB_COLUMNS {
        sums[2 * (column * places.slabs + slab)] = first_total;
        sums[2 * (column * places.slabs + slab) + 1] = second_total;
    }
}

/// A cube takes a column.
#[cube(launch)]
fn total_slabs(input: &[f32], sums: &[f32], gradients: &mut [f32], places: Places, #[comptime] is_backward: bool) {
    let columns = places.columns;
    let column = CUBE_POS;
    if column >= columns {
        terminate!();
    }
    let mut first_sum = 0.0f32;
    let mut second_sum = 0.0f32;
    for slab in range_stepped(UNIT_POS as usize, places.slabs, UNITS) {
        first_sum += sums[2 * (column * places.slabs + slab)];
        second_sum += sums[2 * (column * places.slabs + slab) + 1];
    }
    let first_total = cube_sum(first_sum);
    let second_total = cube_sum(second_sum);
    if UNIT_POS == 0 {
        let at = places.statistics_at + column;
        if is_backward {
            gradients[at] = first_total;
            gradients[at + columns] = second_total;
        } else {
            let mean_distance = first_total / f32::cast_from(places.rows);
            let variance = second_total / f32::cast_from(places.rows) - mean_distance * mean_distance;
            gradients[at + 2 * columns] = input[column] + mean_distance;
            gradients[at + 3 * columns] = select(variance < 0.0, 0.0, variance);
        }
    }
}

#[cube(launch)]
fn normalise(input: &[f32], parameters: &[f32], statistics: &[f32], output: &mut [f32], places: Places) {
    let at = CUBE_POS * UNITS + UNIT_POS as usize;
    if at < places.rows * places.columns {
        let column = at % places.columns;
        let gamma = parameters[places.parameters_at + column];
        let beta = parameters[places.parameters_at + places.columns + column];
        let standard = (input[at] - mean(statistics, &places, column)) / deviation(statistics, &places, column);
        let value = standard * gamma + beta;
        output[at] = select(value < 0.0, 0.0, value);
    }
}

#[cube(launch)]
fn pass_back(
    input: &[f32],
    output_gradient: &[f32],
    parameters: &[f32],
    gradients: &[f32],
    input_gradient: &mut [f32],
    places: Places,
) {
    let at = CUBE_POS * UNITS + UNIT_POS as usize;
    if at < places.rows * places.columns {
        let column = at % places.columns;
        let gamma = parameters[places.parameters_at + column];
        let gamma_gradient = gradients[places.statistics_at + column];
        let beta_gradient = gradients[places.statistics_at + places.columns + column];
        let spread = deviation(gradients, &places, column);
        let standard = (input[at] - mean(gradients, &places, column)) / spread;
        let through_statistics = (beta_gradient + standard * gamma_gradient) / f32::cast_from(places.rows);
        input_gradient[at] = gamma / spread * (output_gradient[at] - through_statistics);
    }
}
