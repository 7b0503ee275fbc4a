//! A batch in one upload, and the targets, the loss and its gradient in one kernel. `dqn::loss` defines them.

use burn::cubecl::{self, prelude::*};

use crate::dqn::loss::{ILLEGAL, RANKING_TEMPERATURE};
use crate::dqn::{Batch, UpdateSettings};
use crate::nn::gpu::{Buffer, Pass, Resident, UNITS, client, cube_max, cube_sum, grid, units};

const BELOW_ALL: f32 = -4.0 * ILLEGAL;

/// Where each array starts. Only the planes start at 0, which for the others means that the batch has none.
#[derive(Clone, Copy, Default, CubeLaunch, CubeType)]
struct Layout {
    legal: usize,
    taken: usize,
    next_legal: usize,
    /// The next rows, then the rewards, then the discounts.
    steps: usize,
    /// The values, then their weights.
    labels: usize,
    ranking: usize,
}

pub struct Packed {
    upload: Buffer,
    layout: Layout,
    count: usize,
    outputs: usize,
    /// The next positions' count, and where their planes start.
    next: Option<(usize, usize)>,
}

impl Packed {
    pub fn new(Batch { now, taken, steps, labels, ranking }: Batch) -> Self {
        let (count, outputs, mut all) = (now.count, now.legal.len() / now.count, now.planes);
        let mut put = |arrays: &[&[f32]]| {
            let start = all.len();
            arrays.iter().for_each(|array| all.extend_from_slice(array));
            start
        };
        let as_floats = |indices: Vec<i32>| indices.into_iter().map(|index| index as f32).collect::<Vec<_>>();
        let mut layout = Layout { legal: put(&[&now.legal]), taken: put(&[&as_floats(taken)]), ..Layout::default() };
        layout.labels = labels.map_or(0, |labels| put(&[&labels.values, &labels.weights]));
        layout.ranking = ranking.map_or(0, |ranking| put(&[&ranking]));
        let next = steps.map(|steps| {
            layout.steps = put(&[&as_floats(steps.next_rows), &steps.rewards, &steps.discounts]);
            layout.next_legal = put(&[&steps.next.legal]);
            (steps.next.count, put(&[&steps.next.planes]))
        });
        Self { upload: Buffer::floats(all), layout, count, outputs, next }
    }

    pub fn now<'a>(&'a self, network: &'a Resident) -> Pass<'a> {
        Pass { network, upload: &self.upload, count: self.count, planes_at: 0, legal_at: self.layout.legal }
    }

    pub fn next<'a>(&'a self, network: &'a Resident) -> Option<Pass<'a>> {
        self.next.map(|(count, planes_at)| Pass {
            count,
            planes_at,
            legal_at: self.layout.next_legal,
            ..self.now(network)
        })
    }

    /// The gradient of the Q-values before any tanh. Those of the next positions choose an action and judge it.
    /// `measures` takes each position's loss and the value of its action.
    pub fn loss(
        &self,
        [values, choosing, judging]: [&Buffer; 3],
        measures: &Buffer,
        settings: UpdateSettings,
        is_bounded: bool,
    ) -> Buffer {
        let (gradient, Layout { legal, taken, next_legal, steps, labels, ranking }) =
            (Buffer::unwritten(self.count * self.outputs), self.layout);
        let layout = LayoutLaunch::new(legal, taken, next_legal, steps, labels, ranking);
        let [batch, values, choosing, judging, result, measures] =
            [&self.upload, values, choosing, judging, &gradient, measures].map(Buffer::argument);
        let bound = if settings.clamp_bootstrap { 1.0 } else { f32::MAX };
        let (count, outputs) = (self.count, self.outputs);
        loss::launch(
            client(),
            grid(count),
            units(),
            batch,
            values,
            choosing,
            judging,
            result,
            measures,
            layout,
            count,
            outputs,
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
    value + (legal - 1.0) * ILLEGAL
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
        own_top = max(own_top, masked(values[at] / RANKING_TEMPERATURE, batch[layout.legal + at]));
        own_weight += batch[layout.ranking + at];
    }
    let top = cube_max(own_top);
    let ranking_weight = cube_sum(own_weight);
    let mut own_odds = 0.0f32;
    for at in range_stepped(first, ranked_end, UNITS) {
        own_odds += (masked(values[at] / RANKING_TEMPERATURE, batch[layout.legal + at]) - top).exp();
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
            let log_chance = masked(values[at] / RANKING_TEMPERATURE, batch[layout.legal + at]) - top - odds.ln();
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
