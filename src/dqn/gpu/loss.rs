//! A batch on the device, and the targets, the loss and its gradient in one kernel. `dqn::loss` defines them.

use burn::cubecl::{self, prelude::*};

use crate::Error;
use crate::dqn::loss::{ILLEGAL, RANKING_TEMPERATURE};
use crate::dqn::{Batch, Term, UpdateSettings};
use crate::nn::gpu::{Buffer, GpuNetwork, Pass, UNITS, client, cube_max, cube_sum, grid, units};

const BELOW_ALL: f32 = -4.0 * ILLEGAL;

/// Where each array starts. Only the legal masks start at 0, which for the others means that the batch has none.
#[derive(Clone, Copy, Default, CubeLaunch, CubeType)]
struct Layout {
    taken: usize,
    next_legal: usize,
    /// The next rows, then the rewards, then the discounts.
    steps: usize,
    /// The values, then their weights.
    labels: usize,
    ranking: usize,
}

/// A batch on the device. The planes, which are most of it, are uploaded as they are, and the rest in one buffer.
pub struct GpuBatch {
    count: usize,
    outputs: usize,
    planes: Buffer,
    next: Option<NextPositions>,
    arrays: Buffer,
    layout: Layout,
}

struct NextPositions {
    count: usize,
    planes: Buffer,
}

/// The Q-values that the loss needs, before any tanh.
pub struct Values<'a> {
    pub positions: &'a Buffer,
    /// Those of the next positions that choose an action, and those that judge it.
    pub choosing: &'a Buffer,
    pub judging: &'a Buffer,
}

impl GpuBatch {
    pub fn new(Batch { positions, taken, terms }: Batch) -> Self {
        let count = positions.count;
        let outputs = positions.legal.len() / count;
        let mut arrays = positions.legal;
        let mut append = |parts: &[&[f32]]| {
            let start = arrays.len();
            for part in parts {
                arrays.extend_from_slice(part);
            }
            start
        };
        let as_floats = |indices: Vec<i32>| indices.into_iter().map(|index| index as f32).collect::<Vec<_>>();
        let mut layout = Layout { taken: append(&[&as_floats(taken)]), ..Layout::default() };
        let mut next = None;
        for term in terms {
            match term {
                Term::TemporalDifference(steps) => {
                    layout.steps = append(&[&as_floats(steps.next_rows), &steps.rewards, &steps.discounts]);
                    layout.next_legal = append(&[&steps.next.legal]);
                    next = Some(NextPositions { count: steps.next.count, planes: Buffer::floats(steps.next.planes) });
                }
                Term::Labels(labels) => layout.labels = append(&[&labels.values, &labels.weights]),
                Term::Ranking(weights) => layout.ranking = append(&[&weights]),
                #[allow(unreachable_patterns, reason = "a new term can be tried on the CPU before it has a kernel")]
                _ => Error::input("a term of this loss has no GPU kernel: use `--device cpu`").raise(),
            }
        }
        Self { count, outputs, planes: Buffer::floats(positions.planes), next, arrays: Buffer::floats(arrays), layout }
    }

    pub fn positions<'a>(&'a self, network: &'a GpuNetwork) -> Pass<'a> {
        Pass { network, count: self.count, planes: &self.planes, legal: (&self.arrays, 0) }
    }

    /// The Q-values of the next positions, if the batch has any.
    pub fn next_values(&self, network: &GpuNetwork) -> Option<Buffer> {
        let next = self.next.as_ref()?;
        let legal = (&self.arrays, self.layout.next_legal);
        Some(Pass { network, count: next.count, planes: &next.planes, legal }.values())
    }

    /// The gradient of the positions' Q-values. `measures` takes each position's loss and the value of its action.
    pub fn loss(&self, values: Values, measures: &Buffer, settings: UpdateSettings, is_bounded: bool) -> Buffer {
        let gradient = Buffer::unwritten(self.count * self.outputs);
        let Layout { taken, next_legal, steps, labels, ranking } = self.layout;
        let bound = if settings.clamp_bootstrap { 1.0 } else { f32::MAX };
        loss::launch(
            client(),
            grid(self.count),
            units(),
            self.arrays.argument(),
            values.positions.argument(),
            values.choosing.argument(),
            values.judging.argument(),
            gradient.argument(),
            measures.argument(),
            LayoutLaunch::new(taken, next_legal, steps, labels, ranking),
            self.count,
            self.outputs,
            bound,
            is_bounded,
        );
        gradient
    }
}

/// Adds the means of the two measures to `sums`.
pub fn add_means(measures: &Buffer, count: usize, sums: &Buffer) {
    average::launch(client(), grid(2), units(), measures.argument(), sums.argument(), count);
}

#[cube(launch)]
fn average(measures: &[f32], sums: &mut [f32], count: usize) {
    let mut own = 0.0f32;
    for position in range_stepped(UNIT_POS as usize, count, UNITS) {
        own += measures[2 * position + CUBE_POS];
    }
    let total = cube_sum(own);
    if UNIT_POS == 0 {
        sums[CUBE_POS] += total / f32::cast_from(count);
    }
}

#[cube]
fn masked(value: f32, legal: f32) -> f32 {
    // Fast math may turn `value + (legal - 1) * ILLEGAL` into 0.
    select(legal > 0.0, value, -ILLEGAL)
}

#[cube]
fn q_value(value: f32, #[comptime] is_bounded: bool) -> f32 {
    // Some adapters' tanh overflows to NaN, far beyond where it rounds to 1.
    if is_bounded { clamp(value, -10.0, 10.0).tanh() } else { value }
}

#[cube]
fn miss(value: f32, target: f32, #[comptime] is_bounded: bool) -> f32 {
    q_value(value, is_bounded) - if is_bounded { clamp(target, -1.0, 1.0) } else { target }
}

/// The first of the best legal outputs of the row at `start`.
#[cube]
fn best_output(values: &[f32], start: usize, outputs: usize, legal: &[f32], legal_at: usize) -> usize {
    let mut own_best = BELOW_ALL.runtime();
    let mut own_output = 0usize;
    for output in range_stepped(UNIT_POS as usize, outputs, UNITS) {
        let value = masked(values[start + output], legal[legal_at + start + output]);
        if value > own_best {
            own_best = value;
            own_output = output;
        }
    }
    let best = cube_max(own_best);
    usize::cast_from(-cube_max(-f32::cast_from(select(own_best == best, own_output, outputs))))
}

#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "each buffer is a binding of its own")]
fn loss(
    batch: &[f32],
    values: &[f32],
    choosing: &[f32],
    judging: &[f32],
    gradient: &mut [f32],
    measures: &mut [f32],
    layout: Layout,
    count: usize,
    outputs: usize,
    bound: f32,
    #[comptime] is_bounded: bool,
) {
    if CUBE_POS >= count {
        terminate!();
    }
    let row = CUBE_POS * outputs;
    let taken = row + usize::cast_from(batch[layout.taken + CUBE_POS]);

    // All threads must reach the reductions, so a term that the batch lacks runs over no outputs.
    let has_steps = layout.steps > 0;
    let next_row = select(has_steps, usize::cast_from(batch[layout.steps + CUBE_POS]) * outputs, 0);
    let chosen = best_output(choosing, next_row, select(has_steps, outputs, 0), batch, layout.next_legal);
    let mut step_error = 0.0f32;
    if has_steps {
        let next_value = clamp(q_value(judging[next_row + chosen], is_bounded), -bound, bound);
        let reward = batch[layout.steps + count + CUBE_POS];
        step_error = miss(values[taken], reward + batch[layout.steps + 2 * count + CUBE_POS] * next_value, is_bounded);
    }

    let first = row + UNIT_POS as usize;
    let ranked_end = select(layout.ranking > 0, row + outputs, 0);
    let mut own_top = BELOW_ALL.runtime();
    let mut own_weight = 0.0f32;
    for at in range_stepped(first, ranked_end, UNITS) {
        own_top = max(own_top, masked(values[at] / RANKING_TEMPERATURE, batch[at]));
        own_weight += batch[layout.ranking + at];
    }
    let top = cube_max(own_top);
    let ranking_weight = cube_sum(own_weight);
    let mut own_odds = 0.0f32;
    for at in range_stepped(first, ranked_end, UNITS) {
        own_odds += (masked(values[at] / RANKING_TEMPERATURE, batch[at]) - top).exp();
    }
    let odds = cube_sum(own_odds);

    let mut own_loss = 0.0f32;
    for at in range_stepped(first, row + outputs, UNITS) {
        let error = select(at == taken, step_error, 0.0);
        let mut slope = 2.0 * error;
        own_loss += error * error;
        if layout.labels > 0 {
            let label_error = miss(values[at], batch[layout.labels + at], is_bounded);
            let weight = batch[layout.labels + count * outputs + at];
            slope += 2.0 * weight * label_error;
            own_loss += weight * label_error * label_error;
        }
        if layout.ranking > 0 {
            let log_chance = masked(values[at] / RANKING_TEMPERATURE, batch[at]) - top - odds.ln();
            slope += (ranking_weight * log_chance.exp() - batch[layout.ranking + at]) / RANKING_TEMPERATURE;
            own_loss -= batch[layout.ranking + at] * log_chance;
        }
        gradient[at] = slope / f32::cast_from(count);
    }
    let total = cube_sum(own_loss);
    if UNIT_POS == 0 {
        measures[2 * CUBE_POS] = total;
        measures[2 * CUBE_POS + 1] = q_value(values[taken], is_bounded);
    }
}
