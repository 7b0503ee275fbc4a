//! A padded 3×3 convolution fused with its bias, skip connection and ReLU.
//!
//! Each thread takes a share of the images, and carries a few at a time through the transform,
//! the 25 products and the transform back, so that what lies between stays in its cache.

use std::{borrow::Cow, ops::Range};

use burn::tensor::Tensor;
use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::filters::Filters;
use super::kernel::{CpuKernel, apply};
use super::recent::recall;
use super::tiles::{Points, Tiling, narrowed, widened};
use super::unchecked::{Blank, Matrix, Upcoming, fill_in_parts, multiply_panels};
use super::winograd::{Input, Output, POINTS, SUM_POINT, Transposed, inlined};
use super::{bfloat16, floor, share, sum_parts, with_instructions};

/// About how many tiles are carried through together.
const TILES_AT_ONCE: usize = 36;
/// Fewer multiplications than this are not worth another thread.
const WORK_PER_TASK: usize = 1 << 20;

pub fn convolve(
    input: Tensor<4>,
    weight: Tensor<4>,
    bias: Tensor<1>,
    skip: Option<Tensor<4>>,
    relu: bool,
) -> Tensor<4> {
    convolve_with(input, weight, bias, skip, relu, None)
}

/// The same, but the forward pass multiplies in bfloat16 if the CPU can.
pub fn convolve_in_bfloat16(
    input: Tensor<4>,
    weight: Tensor<4>,
    bias: Tensor<1>,
    skip: Option<Tensor<4>>,
    relu: bool,
) -> Tensor<4> {
    convolve_with(input, weight, bias, skip, relu, bfloat16::native())
}

pub(super) fn convolve_with(
    input: Tensor<4>,
    weight: Tensor<4>,
    bias: Tensor<1>,
    skip: Option<Tensor<4>>,
    relu: bool,
    bfloat16: Option<bfloat16::Multiply>,
) -> Tensor<4> {
    let [images, rows, columns, inputs] = input.dims();
    let [.., outputs] = weight.dims();
    let kernel = Convolution { rows, columns, inputs, outputs, relu, bfloat16 };
    let shape = [images, rows, columns, outputs];
    match skip {
        Some(skip) => apply(kernel, [input.into(), weight.into(), bias.into(), skip.into()], shape),
        None => apply(kernel, [input.into(), weight.into(), bias.into()], shape),
    }
}

/// Its operands are the input, the weight, the bias and perhaps the skip.
#[derive(Clone, Copy, Debug)]
pub(super) struct Convolution {
    pub rows: usize,
    pub columns: usize,
    pub inputs: usize,
    pub outputs: usize,
    pub relu: bool,
    /// The forward pass's product, if it is to be in bfloat16.
    pub bfloat16: Option<bfloat16::Multiply>,
}

impl CpuKernel for Convolution {
    fn forward(&self, operands: &[&[f32]]) -> Vec<f32> {
        let forward = Forward { layer: *self, operands };
        // The bfloat16 product needs vectors of 16 floats, also where tests emulate it.
        #[cfg(test)]
        if self.bfloat16.is_some() && bfloat16::native().is_none() {
            return pulp::Scalar512b.vectorize(forward);
        }
        pulp::Arch::new().dispatch(forward)
    }

    fn backward(&self, operands: &[&[f32]], output: &[f32], gradient: &[f32], needs_input: bool) -> Vec<Vec<f32>> {
        pulp::Arch::new().dispatch(Backward { layer: *self, operands, output, gradient, needs_input })
    }
}

impl Convolution {
    fn tiles(&self) -> usize {
        self.rows.div_ceil(3) * self.columns.div_ceil(3)
    }

    fn cells(&self) -> usize {
        self.rows * self.columns
    }

    fn images_per_thread(&self, images: usize) -> usize {
        share(images, WORK_PER_TASK / (self.tiles() * POINTS * self.inputs.max(16) * self.outputs.max(16)))
    }

    fn images_at_once(&self, images: usize) -> usize {
        TILES_AT_ONCE.div_ceil(self.tiles()).min(images)
    }

    fn taps<'a>(&self, weight: &'a [f32]) -> [Matrix<'a>; 9] {
        let size = self.inputs * self.outputs;
        std::array::from_fn(|tap| Matrix::row_major(&weight[tap * size..][..size], self.outputs))
    }

    /// Some images of an operand with so many channels.
    fn share<'a, S: Simd>(
        &self,
        simd: S,
        all: &'a [f32],
        images: &Range<usize>,
        channels: usize,
    ) -> Cow<'a, [S::f32s]> {
        let size = self.cells() * channels;
        widened(simd, &all[images.start * size..images.end * size], channels)
    }

    /// Of the input and of the output.
    fn tilings<S: Simd>(&self) -> [Tiling; 2] {
        [self.inputs, self.outputs].map(|channels| Tiling::new::<S>(self.rows, self.columns, channels))
    }

    fn points<S: Simd>(&self, images: usize) -> [Points<S>; 2] {
        [self.inputs, self.outputs].map(|channels| Points::new(images * self.tiles(), channels))
    }
}

#[inline(always)]
fn transform_inputs<S: Simd>(simd: S, tiling: &Tiling, images: &[S::f32s], points: &mut Points<S>) {
    let zero = simd.splat_f32s(0.0);
    for (index, image) in images.chunks_exact(tiling.size).enumerate() {
        tiling.scatter::<S, Input, 5>(simd, (points, index), inlined!(|at: usize| *image.get(at).unwrap_or(&zero)));
    }
}

pub(super) struct Forward<'a> {
    pub layer: Convolution,
    pub operands: &'a [&'a [f32]],
}

impl WithSimd for Forward<'_> {
    type Output = Vec<f32>;

    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        let layer = &self.layer;
        let images = self.operands[0].len() / (layer.cells() * layer.inputs);
        let tilings = layer.tilings::<S>();
        let in_bfloat16 = layer.bfloat16.is_some();
        let filters = recall(self.operands[1], (layer.outputs, in_bfloat16), || {
            let filters = Filters::new(simd, layer.taps(self.operands[1]));
            if in_bfloat16 { filters.paired(simd) } else { filters }
        });
        let ([output], _) = fill_in_parts(
            images,
            layer.images_per_thread(images),
            [tilings[1].size * S::F32_LANES],
            |images, [output]| {
                with_instructions(simd, inlined!(|| self.run(simd, &filters, &tilings, images, output)));
            },
        );
        narrowed::<S>(output, layer.outputs)
    }
}

impl Forward<'_> {
    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        filters: &Filters<S>,
        tilings: &[Tiling; 2],
        images: Range<usize>,
        output: &mut Blank,
    ) {
        let layer = &self.layer;
        let [input_tiling, output_tiling] = tilings;
        let input = layer.share(simd, self.operands[0], &images, layer.inputs);
        let bias = widened(simd, self.operands[2], layer.outputs);
        let skip = self.operands.get(3).map_or(Cow::default(), |skip| layer.share(simd, skip, &images, layer.outputs));
        let mut skips = skip.chunks_exact(output_tiling.size);
        let mut bfloat16_scratch = Vec::new();
        let at_once = layer.images_at_once(images.len());
        let floor = simd.splat_f32s(floor(layer.relu));
        let [mut before, mut after] = layer.points::<S>(at_once);
        let [input_step, output_step] = tilings.each_ref().map(|tiling| at_once * tiling.size);
        for (round, inputs) in input.chunks(input_step).enumerate() {
            let upcoming = [
                Upcoming::of(&input, (round + 1) * input_step, input_step),
                Upcoming::of(&skip, round * output_step, output_step),
                output.upcoming(output_step * S::F32_LANES),
            ];
            let images = inputs.len() / input_tiling.size;
            transform_inputs(simd, input_tiling, inputs, &mut before);
            for point in 0..POINTS {
                let left = before.matrix(point, images * layer.tiles());
                upcoming.iter().for_each(|memory| memory.fetch_part(point, POINTS));
                let right = filters.panels(point);
                let product = after.panels_mut(point);
                if let Some(multiply) = layer.bfloat16 {
                    let right = (cast_slice(right.0), right.1);
                    let product = (cast_slice_mut(product.0), product.1);
                    multiply(product, left, right, &mut bfloat16_scratch);
                } else {
                    multiply_panels::<S, false>(simd, product, left, right);
                }
            }
            for index in 0..images {
                let image = output_tiling.next_image::<S>(output);
                let skip = skips.next().unwrap_or_default();
                let bias = &*bias;
                let finish = inlined!(|at: usize, vector: usize, product| if let Some(value) = image.get_mut(at) {
                    let sum = simd.add_f32s(product, bias[vector]);
                    let sum = if let Some(&skip) = skip.get(at) { simd.add_f32s(sum, skip) } else { sum };
                    // Unlike a maximum, this keeps NaN.
                    *value = simd.select_f32s(simd.less_than_f32s(sum, floor), floor, sum);
                });
                output_tiling.gather::<S, Output, 3>(simd, (&after, index), finish);
            }
        }
    }
}

pub(super) struct Backward<'a> {
    pub layer: Convolution,
    pub operands: &'a [&'a [f32]],
    pub output: &'a [f32],
    pub gradient: &'a [f32],
    pub needs_input: bool,
}

/// One thread's images, and where their gradients go. A gradient that nobody needs is empty.
struct Share<'a, 'b, 'c> {
    images: Range<usize>,
    input_gradient: &'a mut Blank<'b>,
    skip_gradient: &'a mut Blank<'c>,
}

impl WithSimd for Backward<'_> {
    type Output = Vec<Vec<f32>>;

    fn with_simd<S: Simd>(self, simd: S) -> Vec<Vec<f32>> {
        let layer = &self.layer;
        let tilings = layer.tilings::<S>();
        let images = self.output.len() / (layer.cells() * layer.outputs);
        let reversed =
            self.needs_input.then(|| Filters::new(simd, layer.taps(self.operands[1]).map(Matrix::transposed)));
        let has_skip = self.operands.len() > 3;
        let input_size = if self.needs_input { tilings[0].size } else { 0 };
        let skip_size = if has_skip { tilings[1].size } else { 0 };
        let ([input, skip], sums) = fill_in_parts(
            images,
            layer.images_per_thread(images),
            [input_size * S::F32_LANES, skip_size * S::F32_LANES],
            |images, [input_gradient, skip_gradient]| {
                let share = Share { images, input_gradient, skip_gradient };
                with_instructions(simd, inlined!(|| self.run(simd, reversed.as_ref(), &tilings, share)))
            },
        );
        let (weights, biases): (Vec<_>, Vec<_>) = sums.into_iter().unzip();
        let [bias, skip] = [sum_parts(biases), skip].map(|values| narrowed::<S>(values, layer.outputs));
        vec![narrowed::<S>(input, layer.inputs), Filters::weight_gradient(simd, &weights), bias, skip]
    }
}

impl Backward<'_> {
    /// Gives this share's part of the weight's gradient and of the bias's.
    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        reversed: Option<&Filters<S>>,
        tilings: &[Tiling; 2],
        share: Share,
    ) -> (Filters<S>, Vec<f32>) {
        let layer = &self.layer;
        let [input_tiling, output_tiling] = tilings;
        let zero = simd.splat_f32s(0.0);
        let input = layer.share(simd, self.operands[0], &share.images, layer.inputs);
        let [output, gradient] =
            [self.output, self.gradient].map(|all| layer.share(simd, all, &share.images, layer.outputs));
        let at_once = layer.images_at_once(share.images.len());
        let floor = simd.splat_f32s(floor(layer.relu));
        let [mut before, mut after] = layer.points::<S>(at_once);
        let mut weights = Filters::zeros(layer.inputs, layer.outputs);
        let mut biases = vec![zero; layer.outputs.div_ceil(S::F32_LANES)];
        let mut outputs = output.chunks_exact(output_tiling.size).zip(gradient.chunks_exact(output_tiling.size));
        let [input_step, output_step] = tilings.each_ref().map(|tiling| at_once * tiling.size);
        for (round, inputs) in input.chunks(input_step).enumerate() {
            let [next_input, next_output, next_gradient] =
                [(&input, input_step), (&output, output_step), (&gradient, output_step)]
                    .map(|(all, step)| Upcoming::of(all, (round + 1) * step, step));
            let images = inputs.len() / input_tiling.size;
            for (index, (output, gradient)) in outputs.by_ref().take(images).enumerate() {
                let skip = output_tiling.next_image::<S>(share.skip_gradient);
                let gradient = &gradient[..output.len()];
                let through_relu = inlined!(|at: usize| {
                    let Some(&output) = output.get(at) else { return zero };
                    let passed = simd.select_f32s(simd.greater_than_f32s(output, floor), gradient[at], zero);
                    if let Some(skip) = skip.get_mut(at) {
                        *skip = passed;
                    }
                    passed
                });
                output_tiling.scatter::<S, Transposed<Output>, 3>(simd, (&mut after, index), through_relu);
            }
            let tiles = images * layer.tiles();
            after.add_rows(simd, SUM_POINT, tiles, &mut biases);
            transform_inputs(simd, input_tiling, inputs, &mut before);
            let [to_input, to_skip] = [
                share.input_gradient.upcoming(input_step * S::F32_LANES),
                share.skip_gradient.upcoming(output_step * S::F32_LANES),
            ];
            for point in 0..POINTS {
                [next_input, next_output, next_gradient].iter().for_each(|memory| memory.fetch_part(point, POINTS));
                let left = before.matrix(point, tiles).transposed();
                multiply_panels::<S, true>(simd, weights.panels_mut(point), left, after.panels(point));
                [to_input, to_skip].iter().for_each(|memory| memory.fetch_part(point, POINTS));
                if let Some(reversed) = reversed {
                    let left = after.matrix(point, tiles);
                    multiply_panels::<S, false>(simd, before.panels_mut(point), left, reversed.panels(point));
                }
            }
            if reversed.is_none() {
                continue;
            }
            for index in 0..images {
                let image = input_tiling.next_image::<S>(share.input_gradient);
                let add = inlined!(|at: usize, _, part| if let Some(sum) = image.get_mut(at) {
                    *sum = simd.add_f32s(*sum, part);
                });
                input_tiling.gather::<S, Transposed<Input>, 5>(simd, (&before, index), add);
            }
        }
        (weights, cast_slice(&biases).to_vec())
    }
}
