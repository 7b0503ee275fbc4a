//! The kernels against Burn's stock operations, over random shapes.

use burn::module::{Module, Param};
use burn::nn::BatchNormConfig;
use burn::tensor::{Device, Tensor, TensorData};
use pulp::Simd;

use super::convolution::{Backward, Convolution, Forward};
use super::operation::Operation;
use crate::Rng;
use crate::nn::{floats, stock};
use crate::testing::assert_close;

const TOLERANCE: f32 = 2e-4;

fn values(count: usize, rng: &mut Rng) -> Vec<f32> {
    (0..count).map(|_| rng.unit() as f32 - 0.5).collect()
}

fn leaf<const D: usize>(shape: [usize; D], rng: &mut Rng) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values(shape.iter().product(), rng), shape), &Device::flex().autodiff())
        .require_grad()
}

/// A sum of the outputs with random weights. They fade to 0 at ReLU's kink, where rounding decides the side.
fn probe<const D: usize>(output: Tensor<D>, rng: &mut Rng) -> Tensor<1> {
    let weights = (leaf(output.dims(), rng) * output.clone().abs().clamp_max(1.0)).detach();
    (output * weights).sum()
}

/// Runs each case under the kernels and under the stock operations, on 1 to 5 threads.
fn compare(cases: u64, run: impl Fn(bool, &mut Rng) -> Vec<Vec<f32>> + Sync) {
    for case in 0..cases {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1 + case as usize % 5).build().unwrap();
        let [fast, stock] = [true, false].map(|fast| pool.install(|| run(fast, &mut Rng::new(case))));
        assert_eq!(fast.len(), stock.len());
        fast.iter().zip(&stock).for_each(|(fast, stock)| assert_close(fast, stock, TOLERANCE));
    }
}

#[test]
fn convolutions_match() {
    compare(80, |fast, rng| {
        let [images, rows, columns, inputs, outputs] = [21, 11, 11, 70, 70].map(|most| 1 + rng.below(most));
        let [inputs, outputs] =
            [inputs, outputs].map(|channels| if rng.chance(0.3) { channels.next_multiple_of(32) } else { channels });
        let (input, weight) = (leaf([images, rows, columns, inputs], rng), leaf([3, 3, inputs, outputs], rng));
        let input = input.set_require_grad(rng.chance(0.8));
        let (bias, skip) = (leaf([outputs], rng), rng.chance(0.5).then(|| leaf([images, rows, columns, outputs], rng)));
        let convolve = if fast { super::convolve } else { stock::convolve };
        let output = convolve(input.clone(), weight.clone(), bias.clone(), skip.clone(), rng.chance(0.5));
        let gradients = probe(output.clone(), rng).backward();
        let of_tensors =
            [input, weight].into_iter().chain(skip).filter_map(|tensor| tensor.grad(&gradients)).map(floats);
        of_tensors.chain([floats(bias.grad(&gradients).unwrap()), floats(output)]).collect()
    });
}

#[test]
fn bfloat16_is_close_and_is_used_where_the_cpu_has_it() {
    let rng = &mut Rng::new(0);
    for [inputs, outputs] in [[3, 32], [32, 32], [17, 5], [70, 48]] {
        let (input, weight, bias) =
            (leaf([5, 6, 7, inputs], rng), leaf([3, 3, inputs, outputs], rng), leaf([outputs], rng));
        let [coarse, exact] = [super::convolve_in_bfloat16, super::convolve]
            .map(|convolve| floats(convolve(input.clone(), weight.clone(), bias.clone(), None, false)));
        assert_close(&coarse, &exact, 0.05);
        assert_eq!(coarse != exact, super::bfloat16::is_available());
    }
}

#[test]
fn dense_layers_match() {
    compare(60, |fast, rng| {
        let [rows, inputs, outputs] =
            [(); 3].map(|()| rng.pick(&[2, 40, 400]).map(|most| 1 + rng.below(most)).unwrap());
        let (input, weight, bias) = (leaf([rows, inputs], rng), leaf([inputs, outputs], rng), leaf([outputs], rng));
        let dense = if fast { super::dense } else { stock::dense };
        let output = dense(input.clone(), weight.clone(), bias.clone(), rng.chance(0.5));
        let gradients = probe(output.clone(), rng).backward();
        let [input, weight] = [input, weight].map(|tensor| floats(tensor.grad(&gradients).unwrap()));
        vec![input, weight, floats(bias.grad(&gradients).unwrap()), floats(output)]
    });
}

#[test]
fn batch_norm_matches_in_training_and_in_inference() {
    compare(30, |fast, rng| {
        let (rows, channels) = (4 + rng.below(3000), 1 + rng.below(70));
        let mut norm = BatchNormConfig::new(channels).init(&Device::flex().autodiff());
        [norm.gamma, norm.beta] = [(); 2].map(|()| Param::from_tensor(leaf([channels], rng)));
        let (input, normalise) = (leaf([rows, channels], rng), if fast { super::normalise } else { stock::normalise });
        let output = normalise(input.clone() + 3.0, &norm);
        let gradients = probe(output.clone(), rng).backward();
        let [gamma, beta] = [&norm.gamma, &norm.beta].map(|param| floats(param.grad(&gradients).unwrap()));
        let inferred = normalise(input.clone().without_autodiff(), &norm.valid());
        vec![floats(input.grad(&gradients).unwrap()), gamma, beta, floats(output), floats(inferred)]
    });
}

#[test]
fn a_strided_operand_is_read_in_its_logical_order() {
    compare(1, |fast, rng| {
        let dense = if fast { super::dense } else { stock::dense };
        vec![floats(dense(leaf([5, 7], rng).transpose(), leaf([9, 3], rng).narrow(0, 2, 5), leaf([3], rng), false))]
    });
}

/// `.ci/run` runs this unoptimised too, where the kernels' stack frames are at their largest.
#[test]
fn every_vector_width_gives_the_same_convolution_on_a_quarter_of_a_threads_stack() {
    fn check(simd: impl Simd) {
        let (layer, rng) = (
            Convolution { rows: 6, columns: 7, inputs: 13, outputs: 35, relu: false, in_bfloat16: false },
            &mut Rng::new(1),
        );
        let [input, weight, bias, gradient] =
            [5 * 42 * 13, 9 * 13 * 35, 35, 5 * 42 * 35].map(|count| values(count, rng));
        let operands: &[&[f32]] = &[&input, &weight, &bias];
        let output = layer.forward(operands);
        assert_close(&simd.vectorize(Forward { layer, operands }), &output, TOLERANCE);
        let found =
            simd.vectorize(Backward { layer, operands, output: &output, gradient: &gradient, needs_input: true });
        for (found, expected) in found.iter().zip(layer.backward(operands, &output, &gradient, true)) {
            assert_close(found, &expected, TOLERANCE);
        }
    }
    rayon::ThreadPoolBuilder::new().stack_size(512 << 10).build().unwrap().install(|| {
        check(pulp::Scalar);
        check(pulp::Scalar128b);
        check(pulp::Scalar512b);
    });
}
