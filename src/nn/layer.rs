//! Each operation of an architecture as a Burn module: its weights, their first values and its forward pass.
//!
//! A layer uses our kernels on the CPU, and Burn's own operations on any other device.
//! The names of the weights' fields are stored in checkpoints.

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::nn::{BatchNorm, BatchNormConfig};
use burn::tensor::{Device, Tensor, TensorData};

use super::architecture::{Architecture, Operation, Step};
use super::lines::{LineNetwork, Sizes};
use super::{cpu, floats, stock};
use crate::Rng;

/// The default of both Burn and PyTorch.
pub const BATCH_NORM_EPSILON: f64 = 1e-5;

/// How convolutions multiply in the forward pass.
#[derive(Clone, Copy)]
pub enum Precision {
    Float32,
    /// Only on a CPU that has the instructions. Elsewhere it is [`Self::Float32`].
    Bfloat16,
}

#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "a network has few layers")]
pub enum Layer {
    Convolution(Convolution),
    Pointwise(Dense),
    Dense(Dense),
    BatchNormRelu(BatchNorm),
    Lines(LineNetwork),
}

#[derive(Module, Debug)]
pub struct Convolution {
    /// Laid out as row, column, input, output.
    weight: Param<Tensor<4>>,
    bias: Param<Tensor<1>>,
    adds_skip: bool,
    relu: bool,
}

#[derive(Module, Debug)]
pub struct Dense {
    /// Laid out as input, output.
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<1>>,
    relu: bool,
}

/// A tensor under its name in exported files, in PyTorch's layout: channels before rows and columns.
pub struct ExportedTensor {
    pub name: String,
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Layer {
    /// Draws the weights from `rng`, because Burn's generator is shared by the whole process.
    pub fn new(step: &Step, architecture: &Architecture, rng: &mut Rng, device: &Device) -> Self {
        let inputs = step.input.channels;
        match step.operation {
            Operation::Convolution { channels, adds_skip, relu } => Self::Convolution(Convolution {
                weight: uniform([3, 3, inputs, channels], 9 * inputs, rng, device),
                bias: uniform([channels], 9 * inputs, rng, device),
                adds_skip,
                relu,
            }),
            Operation::Pointwise { channels, relu } => Self::Pointwise(Dense::new(inputs, channels, relu, rng, device)),
            Operation::Dense { units, relu } => Self::Dense(Dense::new(step.input.size(), units, relu, rng, device)),
            Operation::BatchNormRelu => {
                Self::BatchNormRelu(BatchNormConfig::new(inputs).with_epsilon(BATCH_NORM_EPSILON).init(device))
            }
            Operation::Lines { layers, channels } => {
                let lines = architecture.lines().expect("a network on lines has them");
                Self::Lines(LineNetwork::new(lines.clone(), Sizes::new(lines, layers, channels), rng, device))
            }
        }
    }

    /// `skip` is the open skip connection, which the layer takes if it adds it.
    /// Batch norm trains only on an autodiff device.
    pub fn forward(&self, input: Tensor<4>, skip: &mut Option<Tensor<4>>, precision: Precision) -> Tensor<4> {
        let on_cpu = cpu::serves(&input.device());
        let [positions, rows, columns, channels] = input.dims();
        match self {
            Self::Convolution(Convolution { weight, bias, adds_skip, relu }) => {
                let convolve = match precision {
                    _ if !on_cpu => stock::convolve,
                    Precision::Float32 => cpu::convolve,
                    Precision::Bfloat16 => cpu::convolve_in_bfloat16,
                };
                let skip = adds_skip.then(|| skip.take().expect("an earlier step has opened a skip connection"));
                convolve(input, weight.val(), bias.val(), skip, *relu)
            }
            Self::Pointwise(dense) => {
                let cells = input.reshape([positions * rows * columns, channels]);
                dense.forward(cells, on_cpu).reshape([positions, rows, columns, dense.outputs()])
            }
            Self::Dense(dense) => {
                let flattened = input.reshape([positions, rows * columns * channels]);
                dense.forward(flattened, on_cpu).reshape([positions, 1, 1, dense.outputs()])
            }
            Self::BatchNormRelu(norm) => {
                let normalise = if on_cpu { cpu::normalise } else { stock::normalise };
                let cells = input.reshape([positions * rows * columns, channels]);
                normalise(cells, norm).reshape([positions, rows, columns, channels])
            }
            Self::Lines(network) => network.forward(input),
        }
    }

    /// In the order in which ONNX's operator takes them.
    pub fn exported_tensors(&self, step: &Step) -> Vec<ExportedTensor> {
        let (inputs, outputs) = (step.input.channels, step.output.channels);
        match self {
            Self::Convolution(Convolution { weight, bias, .. }) => {
                vec![exported(step, "weight", weight.val().permute([3, 2, 0, 1])), exported(step, "bias", bias.val())]
            }
            Self::Pointwise(Dense { weight, bias, .. }) => {
                let filters = weight.val().transpose().reshape([outputs, inputs, 1, 1]);
                vec![exported(step, "weight", filters), exported(step, "bias", bias.val())]
            }
            Self::Dense(Dense { weight, bias, .. }) => {
                // We flatten cell by cell, and PyTorch channel by channel.
                let by_cell = weight.val().reshape([step.input.cells(), inputs, outputs]);
                let by_channel = by_cell.permute([2, 1, 0]).reshape([outputs, step.input.size()]);
                vec![exported(step, "weight", by_channel), exported(step, "bias", bias.val())]
            }
            Self::BatchNormRelu(norm) => vec![
                exported(step, "weight", norm.gamma.val()),
                exported(step, "bias", norm.beta.val()),
                exported(step, "running_mean", norm.running_mean.value()),
                exported(step, "running_var", norm.running_var.value()),
            ],
            Self::Lines(network) => {
                let Sizes { layers, channels, .. } = network.sizes;
                let (layers, channels) = (layers as i32, channels as i32);
                vec![
                    exported(step, "stem", network.stem.val()),
                    exported(step, "matrices", network.matrices.val().reshape([layers, -1, channels, channels])),
                    exported(step, "kinds", network.kinds.val().reshape([layers, -1, channels])),
                    exported(step, "biases", network.biases.val().reshape([layers, -1, channels])),
                    exported(step, "head", network.head.val()),
                ]
            }
        }
    }

    /// Like [`Module::visit`], which would put the variant's name into each weight's stored name.
    pub fn visit_weights(&self, visitor: &mut impl ModuleVisitor) {
        match self {
            Self::Convolution(convolution) => convolution.visit(visitor),
            Self::Pointwise(dense) | Self::Dense(dense) => dense.visit(visitor),
            Self::BatchNormRelu(norm) => norm.visit(visitor),
            Self::Lines(network) => network.visit(visitor),
        }
    }

    /// Like [`Module::map`], with the names of [`Self::visit_weights`].
    pub fn map_weights(self, mapper: &mut impl ModuleMapper) -> Self {
        match self {
            Self::Convolution(convolution) => Self::Convolution(convolution.map(mapper)),
            Self::Pointwise(dense) => Self::Pointwise(dense.map(mapper)),
            Self::Dense(dense) => Self::Dense(dense.map(mapper)),
            Self::BatchNormRelu(norm) => Self::BatchNormRelu(norm.map(mapper)),
            Self::Lines(network) => Self::Lines(network.map(mapper)),
        }
    }
}

impl Dense {
    fn new(inputs: usize, outputs: usize, relu: bool, rng: &mut Rng, device: &Device) -> Self {
        let weight = uniform([inputs, outputs], inputs, rng, device);
        let bias = uniform([outputs], inputs, rng, device);
        Self { weight, bias, relu }
    }

    fn outputs(&self) -> usize {
        self.bias.dims()[0]
    }

    fn forward(&self, input: Tensor<2>, on_cpu: bool) -> Tensor<2> {
        let dense = if on_cpu { cpu::dense } else { stock::dense };
        dense(input, self.weight.val(), self.bias.val(), self.relu)
    }
}

/// Uniform within ±1/√`fan_in`, as in PyTorch.
pub(super) fn uniform<const D: usize>(
    shape: [usize; D],
    fan_in: usize,
    rng: &mut Rng,
    device: &Device,
) -> Param<Tensor<D>> {
    let bound = (fan_in as f64).sqrt().recip();
    let count: usize = shape.iter().product();
    let values = (0..count).map(|_| ((2.0 * rng.unit() - 1.0) * bound) as f32).collect();
    Param::from_data(TensorData::new(values, shape), device)
}

fn exported<const D: usize>(step: &Step, name: &str, tensor: Tensor<D>) -> ExportedTensor {
    ExportedTensor { name: format!("{}.{name}", step.name), shape: tensor.dims().to_vec(), values: floats(tensor) }
}
