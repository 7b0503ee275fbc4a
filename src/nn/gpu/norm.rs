//! Batch norm over columns, fused with ReLU. A cube takes a few columns.

use burn::cubecl::{self, prelude::*};

use super::reduce::lane_sum;
use super::{Buffer, UNITS, client, grid, units};

const LANES: usize = 4;
const ROWS_AT_ONCE: usize = UNITS / LANES;
/// Burn's default, which the layers use.
const EPSILON: f32 = 1e-5;

/// Its parameters are γ, β, the mean and the variance. Its findings are the gradients of the first two, and the batch's
/// own values of the others.
pub struct Norm<'a> {
    pub input: &'a Buffer,
    pub rows: usize,
    pub columns: usize,
    pub parameters: (&'a Buffer, usize),
}

impl Norm<'_> {
    /// It trains if it has somewhere to put its findings.
    pub fn forward(&self, findings: Option<(&Buffer, usize)>) -> Buffer {
        let (output, (found, found_at)) =
            (Buffer::unwritten(self.rows * self.columns), findings.unwrap_or(self.parameters));
        let [input, parameters, found, result] = [self.input, self.parameters.0, found, &output].map(Buffer::argument);
        let (cubes, places) = (grid(self.columns.div_ceil(LANES)), self.places(found_at));
        if findings.is_some() {
            train::launch(client(), cubes, units(), input, parameters, found, result, places);
        } else {
            infer::launch(
                client(),
                grid((self.rows * self.columns).div_ceil(UNITS)),
                units(),
                input,
                parameters,
                result,
                places,
            );
        }
        output
    }

    /// The input's gradient, from one that has already passed back through the ReLU.
    pub fn backward(&self, gradient: &Buffer, (found, found_at): (&Buffer, usize)) -> Buffer {
        let (output, cubes) = (Buffer::unwritten(self.rows * self.columns), grid(self.columns.div_ceil(LANES)));
        let [input, gradient, parameters, found, result] =
            [self.input, gradient, self.parameters.0, found, &output].map(Buffer::argument);
        pass_back::launch(client(), cubes, units(), input, gradient, parameters, found, result, self.places(found_at));
        output
    }

    fn places(&self, findings_at: usize) -> PlacesLaunch {
        PlacesLaunch::new(self.rows, self.columns, self.parameters.1, findings_at)
    }
}

#[derive(CubeLaunch, CubeType)]
struct Places {
    rows: usize,
    columns: usize,
    parameters_at: usize,
    findings_at: usize,
}

#[cube]
fn normalised(value: f32, mean: f32, variance: f32, gamma: f32, beta: f32) -> f32 {
    let result = (value - mean) / (variance + EPSILON).sqrt() * gamma + beta;
    select(result < 0.0, 0.0, result)
}

#[cube(launch)]
fn infer(input: &[f32], parameters: &[f32], output: &mut [f32], places: Places) {
    let columns = places.columns;
    let at = CUBE_POS * UNITS + UNIT_POS as usize;
    if at < places.rows * columns {
        let own = places.parameters_at + at % columns;
        let mean = parameters[own + 2 * columns];
        output[at] =
            normalised(input[at], mean, parameters[own + 3 * columns], parameters[own], parameters[own + columns]);
    }
}

#[cube(launch)]
fn train(input: &[f32], parameters: &[f32], findings: &mut [f32], output: &mut [f32], places: Places) {
    let columns = places.columns;
    let column = CUBE_POS * LANES + UNIT_POS as usize % LANES;
    let first = UNIT_POS as usize / LANES * columns + column;
    let end = select(column < columns, places.rows * columns, 0);
    let step = ROWS_AT_ONCE * columns;
    let mut sum = 0.0f32;
    for at in range_stepped(first, end, step) {
        sum += input[at];
    }
    let mean = lane_sum(sum, LANES) / f32::cast_from(places.rows);
    let mut squares = 0.0f32;
    for at in range_stepped(first, end, step) {
        squares += (input[at] - mean) * (input[at] - mean);
    }
    let variance = lane_sum(squares, LANES) / f32::cast_from(places.rows);
    let own = places.parameters_at + column;
    for at in range_stepped(first, end, step) {
        output[at] = normalised(input[at], mean, variance, parameters[own], parameters[own + columns]);
    }
    if first < columns {
        findings[places.findings_at + 2 * columns + column] = mean;
        findings[places.findings_at + 3 * columns + column] = variance;
    }
}

#[cube(launch)]
fn pass_back(
    input: &[f32],
    gradient: &[f32],
    parameters: &[f32],
    findings: &mut [f32],
    output: &mut [f32],
    places: Places,
) {
    let columns = places.columns;
    let column = CUBE_POS * LANES + UNIT_POS as usize % LANES;
    let first = UNIT_POS as usize / LANES * columns + column;
    let end = select(column < columns, places.rows * columns, 0);
    let step = ROWS_AT_ONCE * columns;
    let own = places.findings_at + min(column, columns - 1);
    let mean = findings[own + 2 * columns];
    let scale = 1.0 / (findings[own + 3 * columns] + EPSILON).sqrt();
    let mut own_gamma = 0.0f32;
    let mut own_beta = 0.0f32;
    for at in range_stepped(first, end, step) {
        own_gamma += gradient[at] * (input[at] - mean) * scale;
        own_beta += gradient[at];
    }
    let gamma = lane_sum(own_gamma, LANES);
    let beta = lane_sum(own_beta, LANES);
    for at in range_stepped(first, end, step) {
        let through_statistics = (beta + (input[at] - mean) * scale * gamma) / f32::cast_from(places.rows);
        output[at] = parameters[places.parameters_at + column] * scale * (gradient[at] - through_statistics);
    }
    if first < columns {
        findings[own] = gamma;
        findings[own + columns] = beta;
    }
}
