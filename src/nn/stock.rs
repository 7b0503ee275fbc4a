//! The layers in Burn's own operations. They run on any device, and define what the CPU kernels must compute.

use burn::nn::BatchNorm;
use burn::tensor::{Tensor, activation, module::conv2d, ops::ConvOptions};

fn finish<const D: usize>(sum: Tensor<D>, relu: bool) -> Tensor<D> {
    if relu { activation::relu(sum) } else { sum }
}

pub fn convolve(
    input: Tensor<4>,
    weight: Tensor<4>,
    bias: Tensor<1>,
    skip: Option<Tensor<4>>,
    relu: bool,
) -> Tensor<4> {
    let options = ConvOptions::new([1, 1], [1, 1], [1, 1], 1);
    let output = conv2d(input.permute([0, 3, 1, 2]), weight.permute([3, 2, 0, 1]), Some(bias), options);
    let mut sum = output.permute([0, 2, 3, 1]);
    if let Some(skip) = skip {
        sum = sum + skip;
    }
    finish(sum, relu)
}

pub fn dense(input: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, relu: bool) -> Tensor<2> {
    finish(input.matmul(weight) + bias.unsqueeze(), relu)
}

pub fn normalise(input: Tensor<2>, norm: &BatchNorm) -> Tensor<2> {
    activation::relu(norm.forward(input))
}
