//! Clipping and Adam over all parameters at once. A cube takes a block of them, which lies within one segment.

use burn::cubecl::{self, prelude::*};

use crate::dqn::optimiser::{NORM_GUARD, adam_step, state_bytes};
use crate::dqn::{Adam, UpdateSettings};
use crate::nn::gpu::{Buffer, Plan, Role, Segment, UNITS, client, cube_sum, grid, units};

const BLOCK: usize = UNITS;
/// A block's entries in the table: its role, start and length; where its partial gradients start, how many there
/// are, and the step between them.
const FIELDS: usize = 6;
const MATRIX: u32 = 1;
const STATISTICS: u32 = 2;
/// Burn's default, which the layers use.
const NORM_MOMENTUM: f32 = 0.1;

pub struct FlatAdam {
    steps: u64,
    pub means: Buffer,
    squares: Buffer,
    /// Of the tensors.
    sizes: Vec<usize>,
    table: Buffer,
    blocks: usize,
}

fn blocks_of(
    Segment { role, start, length, gradients_at, parts, part_step }: Segment,
) -> impl Iterator<Item = [usize; FIELDS]> {
    let role = match role {
        Role::Plain => 0,
        Role::Matrix { .. } => MATRIX as usize,
        Role::Statistics => STATISTICS as usize,
    };
    (0..length)
        .step_by(BLOCK)
        .map(move |at| [role, start + at, BLOCK.min(length - at), gradients_at + at, parts, part_step])
}

impl FlatAdam {
    pub fn new(plan: &Plan, adam: &Adam) -> Self {
        let (table, (steps, moments)): (Vec<_>, _) =
            (plan.segments().into_iter().flat_map(blocks_of).collect(), adam.state());
        let [means, squares] =
            [0, 1].map(|which| Buffer::floats(moments.iter().flat_map(|both| &both[which]).copied().collect()));
        let sizes = moments.iter().map(|[mean, _]| mean.len()).collect();
        Self { steps, means, squares, sizes, blocks: table.len(), table: Buffer::indices(table.into_iter().flatten()) }
    }

    fn parameters(&self) -> usize {
        self.sizes.iter().sum()
    }

    /// Adds up the partial gradients of a backward pass. Each block's sum of squares follows the parameters' values.
    pub fn gather(&self, partials: &Buffer) -> Buffer {
        let gradients = Buffer::unwritten(self.parameters() + self.blocks);
        let [table, partials, result] = [&self.table, partials, &gradients].map(Buffer::argument);
        gather::launch(client(), grid(self.blocks), units(), table, partials, result, self.blocks, self.parameters());
        gradients
    }

    /// The new parameters. Under Muon, its matrices are as they were.
    pub fn step(&mut self, old: &Buffer, gradients: &Buffer, settings: UpdateSettings) -> Buffer {
        self.steps += 1;
        let (step, clip, new) =
            (adam_step(self.steps, settings), Buffer::unwritten(1), Buffer::unwritten(self.parameters()));
        let (squares_at, most) = (self.parameters(), settings.max_gradient_norm as f32);
        clip_factor::launch(
            client(),
            grid(1),
            units(),
            gradients.argument(),
            clip.argument(),
            squares_at,
            self.blocks,
            most,
        );
        let matrices_step = if settings.muon_scale > 0.0 { 0.0 } else { step.step_size };
        let numbers = NumbersLaunch::new(step.betas[0], step.betas[1], step.step_size, matrices_step, step.epsilon);
        let [table, gradients, clip, old, result, means, squares] =
            [&self.table, gradients, &clip, old, &new, &self.means, &self.squares].map(Buffer::argument);
        adam::launch(
            client(),
            grid(self.blocks),
            units(),
            table,
            gradients,
            clip,
            old,
            result,
            means,
            squares,
            numbers,
            self.blocks,
        );
        new
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut moments = [&self.means, &self.squares].map(|all| all.read().into_iter());
        state_bytes(self.steps, self.sizes.iter().map(|&size| moments.each_mut().map(|all| all.take(size).collect())))
    }
}

#[cube]
fn field(table: &[u32], #[comptime] index: usize) -> usize {
    table[CUBE_POS * FIELDS + index] as usize
}

#[cube(launch)]
fn gather(table: &[u32], partials: &[f32], gradients: &mut [f32], blocks: usize, squares_at: usize) {
    if CUBE_POS >= blocks {
        terminate!();
    }
    let start = field(table, 1usize);
    let partials_at = field(table, 3usize);
    let part_step = field(table, 5usize);
    let mut squares = 0.0f32;
    for at in range_stepped(UNIT_POS as usize, field(table, 2usize), UNITS) {
        let mut sum = 0.0f32;
        for part in 0..field(table, 4usize) {
            sum += partials[partials_at + part * part_step + at];
        }
        gradients[start + at] = sum;
        squares += sum * sum;
    }
    let total = cube_sum(squares);
    if UNIT_POS == 0 {
        gradients[squares_at + CUBE_POS] = select(table[CUBE_POS * FIELDS] == STATISTICS, 0.0, total);
    }
}

#[cube(launch)]
fn clip_factor(gradients: &[f32], factor: &mut [f32], squares_at: usize, blocks: usize, most: f32) {
    let mut squares = 0.0f32;
    for block in range_stepped(UNIT_POS as usize, blocks, UNITS) {
        squares += gradients[squares_at + block];
    }
    let norm = cube_sum(squares).sqrt();
    if UNIT_POS == 0 {
        factor[0] = min(most / (norm + comptime!(NORM_GUARD as f32)), 1.0);
    }
}

#[derive(CubeLaunch, CubeType)]
struct Numbers {
    mean_kept: f32,
    square_kept: f32,
    step_size: f32,
    matrices_step_size: f32,
    epsilon: f32,
}

#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "each buffer is a binding of its own")]
fn adam(
    table: &[u32],
    gradients: &[f32],
    clip: &[f32],
    old: &[f32],
    new: &mut [f32],
    means: &mut [f32],
    squares: &mut [f32],
    numbers: Numbers,
    blocks: usize,
) {
    if CUBE_POS >= blocks {
        terminate!();
    }
    let role = table[CUBE_POS * FIELDS];
    let start = field(table, 1usize);
    let step_size = select(role == MATRIX, numbers.matrices_step_size, numbers.step_size);
    for at in range_stepped(start + UNIT_POS as usize, start + field(table, 2usize), UNITS) {
        if role == STATISTICS {
            new[at] = old[at] + NORM_MOMENTUM * (gradients[at] - old[at]);
        } else {
            let gradient = gradients[at] * clip[0];
            let mean = numbers.mean_kept * means[at] + (1.0 - numbers.mean_kept) * gradient;
            let square = numbers.square_kept * squares[at] + (1.0 - numbers.square_kept) * gradient * gradient;
            means[at] = mean;
            squares[at] = square;
            new[at] = old[at] - step_size * mean / (square.sqrt() + numbers.epsilon);
        }
    }
}
