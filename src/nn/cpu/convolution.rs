//! A padded 3×3 convolution fused with its bias, skip connection and ReLU.
//!
//! Each thread takes a share of the images, and carries a few at a time through the transform,
//! the 25 products and the transform back, so that what lies between stays in its cache.

use burn::tensor::Tensor;
use pulp::{Simd, WithSimd};

use super::filters::Filters;
use super::operation::{Operation, apply};
use super::tiles::{Points, Stage};
use super::unchecked::{Matrix, fill_in_parts, multiply_panels};
use super::winograd::{Input, Output, POINTS, Transposed};
use super::{at_least, floor, share, sum_parts, through_relu, with_instructions};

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
    let ([images, rows, columns, inputs], [.., outputs]) = (input.dims(), weight.dims());
    let operation = Convolution { rows, columns, inputs, outputs, relu };
    let shape = [images, rows, columns, outputs];
    match skip {
        Some(skip) => apply(operation, [input.into(), weight.into(), bias.into(), skip.into()], shape),
        None => apply(operation, [input.into(), weight.into(), bias.into()], shape),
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
}

impl Operation for Convolution {
    fn forward(&self, operands: &[&[f32]]) -> Vec<f32> {
        pulp::Arch::new().dispatch(Forward { layer: *self, operands })
    }

    fn backward(&self, operands: &[&[f32]], output: &[f32], gradient: &[f32], needs_input: bool) -> Vec<Vec<f32>> {
        pulp::Arch::new().dispatch(Backward { layer: *self, operands, output, gradient, needs_input })
    }
}

impl Convolution {
    fn tiles(&self) -> usize {
        self.rows.div_ceil(3) * self.columns.div_ceil(3)
    }

    /// The values in one image of the input and of the output.
    fn image_sizes(&self) -> (usize, usize) {
        (self.rows * self.columns * self.inputs, self.rows * self.columns * self.outputs)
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

    fn stage<S: Simd>(&self, channels: usize) -> Stage<S> {
        Stage::new(self.rows, self.columns, channels)
    }

    #[inline(always)]
    fn transform_inputs<S: Simd>(&self, simd: S, images: &[f32], stage: &mut Stage<S>, points: &mut Points<S>) {
        for (index, image) in images.chunks_exact(self.image_sizes().0).enumerate() {
            stage.load(image, self.columns, self.inputs);
            stage.scatter::<Input, 5>(simd, points, index);
        }
    }
}

pub(super) struct Forward<'a> {
    pub layer: Convolution,
    pub operands: &'a [&'a [f32]],
}

impl WithSimd for Forward<'_> {
    type Output = Vec<f32>;

    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        let (input_size, output_size) = self.layer.image_sizes();
        let images = self.operands[0].len() / input_size;
        let per_thread = self.layer.images_per_thread(images);
        let filters = Filters::new(simd, self.layer.taps(self.operands[1]));
        let row_of_biases = self.operands[2].repeat(self.layer.columns);
        let ([output], _) = fill_in_parts(images, per_thread, [output_size], |images, [output]| {
            with_instructions(
                simd,
                #[inline(always)]
                || self.run(simd, &filters, &row_of_biases, images.start, output),
            );
        });
        output
    }
}

impl Forward<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, filters: &Filters<S>, biases: &[f32], mut first: usize, output: &mut [f32]) {
        let layer = &self.layer;
        let ((input_size, output_size), floor) = (layer.image_sizes(), floor(layer.relu));
        let at_once = layer.images_at_once(output.len() / output_size);
        let (mut input_stage, mut output_stage) = (layer.stage::<S>(layer.inputs), layer.stage::<S>(layer.outputs));
        let mut before = Points::new(at_once * layer.tiles(), layer.inputs);
        let mut after = Points::new(at_once * layer.tiles(), layer.outputs);
        for output in output.chunks_mut(at_once * output_size) {
            let images = output.len() / output_size;
            let input = &self.operands[0][first * input_size..][..images * input_size];
            layer.transform_inputs(simd, input, &mut input_stage, &mut before);
            for point in 0..POINTS {
                let left = before.matrix(point, images * layer.tiles());
                multiply_panels::<S, false>(simd, after.panels_mut(point), left, filters.panels(point));
            }
            for (index, image) in output.chunks_exact_mut(output_size).enumerate() {
                output_stage.gather::<Output, 3, false>(simd, &after, index);
                output_stage.unload(image, layer.columns, layer.outputs);
                if let Some(skip) = self.operands.get(3) {
                    for (value, skip) in image.iter_mut().zip(&skip[(first + index) * output_size..]) {
                        *value += skip;
                    }
                }
                for row in image.chunks_exact_mut(biases.len()) {
                    for (value, bias) in row.iter_mut().zip(biases) {
                        *value = at_least(*value + bias, floor);
                    }
                }
            }
            first += images;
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
struct Share<'a> {
    images: std::ops::Range<usize>,
    input_gradient: &'a mut [f32],
    skip_gradient: &'a mut [f32],
}

impl WithSimd for Backward<'_> {
    type Output = Vec<Vec<f32>>;

    fn with_simd<S: Simd>(self, simd: S) -> Vec<Vec<f32>> {
        let layer = &self.layer;
        let (input_size, output_size) = layer.image_sizes();
        let images = self.output.len() / output_size;
        let per_thread = layer.images_per_thread(images);
        let reversed =
            self.needs_input.then(|| Filters::new(simd, layer.taps(self.operands[1]).map(Matrix::transposed)));
        let sizes = [usize::from(self.needs_input) * input_size, self.operands.get(3).map_or(0, |_| output_size)];
        let ([input_gradient, skip_gradient], sums) =
            fill_in_parts(images, per_thread, sizes, |images, [input_gradient, skip_gradient]| {
                with_instructions(
                    simd,
                    #[inline(always)]
                    || self.run(simd, reversed.as_ref(), Share { images, input_gradient, skip_gradient }),
                )
            });
        let (weights, biases): (Vec<_>, Vec<_>) = sums.into_iter().unzip();
        let by_column = sum_parts(biases).chunks(layer.outputs).map(<[f32]>::to_vec).collect();
        vec![input_gradient, Filters::weight_gradient(simd, &weights), sum_parts(by_column), skip_gradient]
    }
}

impl Backward<'_> {
    /// Gives this share's part of the weight's gradient, and of the bias's for each column of the board.
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, reversed: Option<&Filters<S>>, share: Share) -> (Filters<S>, Vec<f32>) {
        let layer = &self.layer;
        let (input_size, output_size) = layer.image_sizes();
        let at_once = layer.images_at_once(share.images.len());
        let (mut input_stage, mut sum_stage) = (layer.stage::<S>(layer.inputs), layer.stage::<S>(layer.inputs));
        let mut output_stage = layer.stage::<S>(layer.outputs);
        let mut before = Points::new(at_once * layer.tiles(), layer.inputs);
        let mut after = Points::new(at_once * layer.tiles(), layer.outputs);
        let (mut weights, mut biases) =
            (Filters::zeros(layer.inputs, layer.outputs), vec![0.0; layer.columns * layer.outputs]);
        let mut unwanted = vec![0.0; output_size];
        let mut skip_gradients = share.skip_gradient.chunks_exact_mut(output_size);
        let mut input_gradients = share.input_gradient.chunks_exact_mut(input_size);
        for first in share.images.clone().step_by(at_once) {
            let images = at_once.min(share.images.end - first);
            for index in 0..images {
                let gradient = self.before_relu(first + index, skip_gradients.next().unwrap_or(&mut unwanted));
                for row in gradient.chunks_exact(biases.len()) {
                    for (sum, value) in biases.iter_mut().zip(row) {
                        *sum += value;
                    }
                }
                output_stage.load(gradient, layer.columns, layer.outputs);
                output_stage.scatter::<Transposed<Output>, 3>(simd, &mut after, index);
            }
            let input = &self.operands[0][first * input_size..][..images * input_size];
            layer.transform_inputs(simd, input, &mut input_stage, &mut before);
            let tiles = images * layer.tiles();
            for point in 0..POINTS {
                let left = before.matrix(point, tiles).transposed();
                multiply_panels::<S, true>(simd, weights.panels_mut(point), left, after.panels(point));
                if let Some(reversed) = reversed {
                    multiply_panels::<S, false>(
                        simd,
                        before.panels_mut(point),
                        after.matrix(point, tiles),
                        reversed.panels(point),
                    );
                }
            }
            for (index, image) in input_gradients.by_ref().take(images).enumerate() {
                sum_stage.clear();
                sum_stage.gather::<Transposed<Input>, 5, true>(simd, &before, index);
                sum_stage.unload(image, layer.columns, layer.inputs);
            }
        }
        (weights, biases)
    }

    /// Writes one image's gradient with respect to the sum that enters the ReLU.
    #[inline(always)]
    fn before_relu<'b>(&self, image: usize, result: &'b mut [f32]) -> &'b [f32] {
        let range = image * result.len()..(image + 1) * result.len();
        if self.layer.relu {
            for ((result, &gradient), &output) in
                result.iter_mut().zip(&self.gradient[range.clone()]).zip(&self.output[range])
            {
                *result = through_relu(gradient, output);
            }
        } else {
            result.copy_from_slice(&self.gradient[range]);
        }
        result
    }
}
