//! The kernels against Burn's stock operations, over random shapes.

use burn::module::{Module, Param};
use burn::nn::BatchNormConfig;
use burn::tensor::{Device, Tensor, TensorData};
use pulp::Simd;

use super::bfloat16;
use super::convolution::{Backward, Convolution, Forward, convolve_with};
use super::kernel::CpuKernel;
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
fn convolutions_match_burns_in_values_and_gradients() {
    compare(80, |fast, rng| {
        let [images, rows, columns, inputs, outputs] = [21, 11, 11, 70, 70].map(|most| 1 + rng.below(most));
        let [inputs, outputs] =
            [inputs, outputs].map(|channels| if rng.chance(0.3) { channels.next_multiple_of(32) } else { channels });
        let input = leaf([images, rows, columns, inputs], rng);
        let weight = leaf([3, 3, inputs, outputs], rng);
        let input = input.set_require_grad(rng.chance(0.8));
        let bias = leaf([outputs], rng);
        let skip = rng.chance(0.5).then(|| leaf([images, rows, columns, outputs], rng));
        let convolve = if fast { super::convolve } else { stock::convolve };
        let output = convolve(input.clone(), weight.clone(), bias.clone(), skip.clone(), rng.chance(0.5));
        let gradients = probe(output.clone(), rng).backward();
        let of_tensors =
            [input, weight].into_iter().chain(skip).filter_map(|tensor| tensor.grad(&gradients)).map(floats);
        of_tensors.chain([floats(bias.grad(&gradients).unwrap()), floats(output)]).collect()
    });
}

/// The bfloat16 products that this CPU can run: the emulated one, and its own if it has one.
fn bfloat16_products() -> Vec<bfloat16::Multiply> {
    let mut products: Vec<bfloat16::Multiply> = vec![bfloat16::emulated];
    products.extend(bfloat16::native());
    products
}

/// Input and output channels: odd, one whole panel, and more than one.
const BFLOAT16_WIDTHS: [[usize; 2]; 4] = [[3, 32], [32, 32], [17, 5], [70, 48]];

/// The largest difference, as a share of the largest expected value.
fn relative_error(found: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().all(|value| value.is_finite()));
    let difference = found.iter().zip(expected).map(|(found, expected)| (found - expected).abs()).fold(0.0, f32::max);
    difference / expected.iter().map(|value| value.abs()).fold(0.0, f32::max)
}

#[test]
fn a_bfloat16_convolution_is_exact_on_numbers_that_need_no_rounding() {
    // Winograd's transforms turn such inputs and weights into whole numbers below 256, which bfloat16 holds.
    let rng = &mut Rng::new(0);
    for [inputs, outputs] in BFLOAT16_WIDTHS {
        let input = leaf([2, 6, 7, inputs], rng).sign().clamp_min(0.0);
        let weight = leaf([3, 3, inputs, outputs], rng).sign() * 36.0;
        let bias = leaf([outputs], rng);
        let expected = floats(stock::convolve(input.clone(), weight.clone(), bias.clone(), None, false));
        for product in bfloat16_products() {
            let found = convolve_with(input.clone(), weight.clone(), bias.clone(), None, false, Some(product));
            assert_close(&floats(found), &expected, 1e-5);
        }
    }
}

#[test]
fn a_residual_block_in_bfloat16_has_rounded_but_close_values_and_gradients() {
    for [channels, hidden] in BFLOAT16_WIDTHS {
        // The output, then the gradients of the input, both weights and both biases.
        let run = |product: Option<bfloat16::Multiply>| {
            let rng = &mut Rng::new(0);
            let convolve = |input, weight: &Tensor<4>, bias: &Tensor<1>, skip, relu| match product {
                Some(_) => convolve_with(input, weight.clone(), bias.clone(), skip, relu, product),
                None => stock::convolve(input, weight.clone(), bias.clone(), skip, relu),
            };
            let input = leaf([2, 6, 7, channels], rng);
            let weights = [leaf([3, 3, channels, hidden], rng), leaf([3, 3, hidden, channels], rng)];
            let biases = [leaf([hidden], rng), leaf([channels], rng)];
            // Squares fade the gradients to 0 at ReLU's kink, where rounding decides the side.
            let inner = convolve(input.clone(), &weights[0], &biases[0], None, true).square();
            let output = convolve(inner, &weights[1], &biases[1], Some(input.clone()), true);
            let gradients = output.clone().square().sum().backward();
            let mut results = vec![floats(output), floats(input.grad(&gradients).unwrap())];
            results.extend(weights.map(|weight| floats(weight.grad(&gradients).unwrap())));
            results.extend(biases.map(|bias| floats(bias.grad(&gradients).unwrap())));
            results
        };
        let exact = run(None);
        for product in bfloat16_products() {
            for (index, (found, exact)) in run(Some(product)).iter().zip(&exact).enumerate() {
                let error = relative_error(found, exact);
                // The lower bound fails if the pass was in 32 bits after all.
                assert!((TOLERANCE..0.05).contains(&error), "result {index} of {channels} channels is off by {error}");
            }
        }
    }
}

#[test]
fn the_backward_pass_of_a_bfloat16_convolution_is_in_32_bits() {
    let rng = &mut Rng::new(0);
    let input = leaf([2, 6, 7, 17], rng);
    let weight = leaf([3, 3, 17, 35], rng);
    let bias = leaf([35], rng);
    let upstream = leaf([2, 6, 7, 35], rng).detach();
    let gradients_of = |output: Tensor<4>| {
        let all = (output * upstream.clone()).sum().backward();
        [floats(input.grad(&all).unwrap()), floats(weight.grad(&all).unwrap()), floats(bias.grad(&all).unwrap())]
    };
    let expected = gradients_of(stock::convolve(input.clone(), weight.clone(), bias.clone(), None, false));
    for product in bfloat16_products() {
        let output = convolve_with(input.clone(), weight.clone(), bias.clone(), None, false, Some(product));
        for (found, expected) in gradients_of(output).iter().zip(&expected) {
            assert_close(found, expected, TOLERANCE);
        }
    }
}

#[test]
fn asking_for_bfloat16_gives_it_where_the_cpu_has_it_and_32_bits_elsewhere() {
    let rng = &mut Rng::new(0);
    let input = leaf([2, 6, 7, 17], rng);
    let weight = leaf([3, 3, 17, 35], rng);
    let bias = leaf([35], rng);
    let with = |product| floats(convolve_with(input.clone(), weight.clone(), bias.clone(), None, false, product));
    let expected = match bfloat16::native() {
        Some(_) => with(Some(bfloat16::emulated)),
        None => with(None),
    };
    let found = floats(super::convolve_in_bfloat16(input, weight, bias, None, false));
    assert_close(&found, &expected, 1e-5);
}

#[test]
fn dense_layers_match_burns_in_values_and_gradients() {
    compare(60, |fast, rng| {
        let [rows, inputs, outputs] =
            [(); 3].map(|()| rng.pick(&[2, 40, 400]).map(|most| 1 + rng.below(most)).unwrap());
        let input = leaf([rows, inputs], rng);
        let weight = leaf([inputs, outputs], rng);
        let bias = leaf([outputs], rng);
        let dense = if fast { super::dense } else { stock::dense };
        let output = dense(input.clone(), weight.clone(), bias.clone(), rng.chance(0.5));
        let gradients = probe(output.clone(), rng).backward();
        let [input, weight] = [input, weight].map(|tensor| floats(tensor.grad(&gradients).unwrap()));
        vec![input, weight, floats(bias.grad(&gradients).unwrap()), floats(output)]
    });
}

#[test]
fn batch_norm_matches_burns_in_training_and_in_inference() {
    compare(30, |fast, rng| {
        let rows = 4 + rng.below(3000);
        let channels = 1 + rng.below(70);
        let mut norm = BatchNormConfig::new(channels).init(&Device::flex().autodiff());
        [norm.gamma, norm.beta] = [(); 2].map(|()| Param::from_tensor(leaf([channels], rng)));
        let input = leaf([rows, channels], rng);
        let normalise = if fast { super::normalise } else { stock::normalise };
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
        let layer = Convolution { rows: 6, columns: 7, inputs: 13, outputs: 35, relu: false, bfloat16: None };
        let rng = &mut Rng::new(1);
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
