//! The Burn modules that networks are made of. Their field names are the paths in weight files.

use burn::module::{Module, Param};
use burn::nn::{BatchNorm, BatchNormConfig};
use burn::tensor::{Device, Tensor, TensorData};

use super::{Head, Kind, NetworkConfig, Operation, Weights, cpu, stock};
use crate::Rng;

/// Draws initial weights from our own generator, because Burn's is shared by the whole process.
pub struct Initialiser<'a> {
    pub rng: &'a mut Rng,
    pub device: &'a Device,
}

impl Initialiser<'_> {
    /// Uniform within ±1/√`fan_in`, as in PyTorch.
    fn uniform<const D: usize>(&mut self, shape: [usize; D], fan_in: usize) -> Param<Tensor<D>> {
        let bound = (fan_in as f64).sqrt().recip();
        let values = (0..shape.iter().product()).map(|_: usize| ((2.0 * self.rng.unit() - 1.0) * bound) as f32);
        Param::from_data(TensorData::new(values.collect(), shape), self.device)
    }

    fn convolution(&mut self, inputs: usize, outputs: usize) -> Convolution {
        Convolution {
            weight: self.uniform([3, 3, inputs, outputs], 9 * inputs),
            bias: self.uniform([outputs], 9 * inputs),
        }
    }

    fn dense(&mut self, inputs: usize, outputs: usize) -> Dense {
        Dense { weight: self.uniform([inputs, outputs], inputs), bias: self.uniform([outputs], inputs) }
    }

    fn norm(&self, channels: usize) -> BatchNorm {
        BatchNormConfig::new(channels).init(self.device)
    }
}

type Convolve = fn(Tensor<4>, Tensor<4>, Tensor<1>, Option<Tensor<4>>, bool) -> Tensor<4>;

/// 3×3, padded. The weight is laid out as row, column, input, output.
#[derive(Module, Debug)]
struct Convolution {
    weight: Param<Tensor<4>>,
    bias: Param<Tensor<1>>,
}

impl Convolution {
    fn forward(&self, convolve: Convolve, input: Tensor<4>, skip: Option<Tensor<4>>, relu: bool) -> Tensor<4> {
        convolve(input, self.weight.val(), self.bias.val(), skip, relu)
    }
}

/// Applied to each cell's channels, it is a 1×1 convolution.
#[derive(Module, Debug)]
struct Dense {
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<1>>,
}

impl Dense {
    /// Cuts `input` into rows of as many values as the layer takes.
    fn forward<const D: usize>(&self, input: Tensor<D>, relu: bool) -> Tensor<2> {
        let dense = if cpu::serves(&input.device()) { cpu::dense } else { stock::dense };
        dense(rows_of(input, self.weight.dims()[0]), self.weight.val(), self.bias.val(), relu)
    }
}

fn rows_of<const D: usize>(tensor: Tensor<D>, width: usize) -> Tensor<2> {
    let rows = tensor.shape().num_elements() / width;
    tensor.reshape([rows, width])
}

/// Batch norm over the last dimension, then ReLU. It trains only on an autodiff device.
fn normalise<const D: usize>(input: Tensor<D>, norm: &BatchNorm) -> Tensor<D> {
    let normalise = if cpu::serves(&input.device()) { cpu::normalise } else { stock::normalise };
    let shape = input.dims();
    normalise(rows_of(input, shape[D - 1]), norm).reshape(shape)
}

#[derive(Module, Debug)]
struct Simple {
    convolutions: Vec<Convolution>,
    norms: Vec<BatchNorm>,
    hidden: Option<(Dense, BatchNorm)>,
}

impl Simple {
    fn forward(&self, convolve: Convolve, planes: Tensor<4>) -> Tensor<2> {
        let layers = self.convolutions.iter().zip(&self.norms);
        let features =
            layers.fold(planes, |input, (layer, norm)| normalise(layer.forward(convolve, input, None, false), norm));
        match &self.hidden {
            Some((dense, norm)) => normalise(dense.forward(features, false), norm),
            None => features.flatten(0, 2),
        }
    }
}

#[derive(Module, Debug)]
struct Residual {
    stem: Convolution,
    blocks: Vec<(Convolution, Convolution)>,
    squeeze: Option<Dense>,
}

impl Residual {
    fn forward(&self, convolve: Convolve, planes: Tensor<4>) -> Tensor<2> {
        let features =
            self.blocks.iter().fold(self.stem.forward(convolve, planes, None, true), |input, (first, second)| {
                second.forward(convolve, first.forward(convolve, input.clone(), None, true), Some(input), true)
            });
        match &self.squeeze {
            Some(squeeze) => squeeze.forward(features, true),
            None => features.flatten(0, 2),
        }
    }
}

#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one for each network")]
enum Body {
    Simple(Simple),
    Residual(Residual),
}

#[derive(Module, Debug)]
pub struct Layers {
    body: Body,
    output: Dense,
}

impl Layers {
    /// The last layer gives `outputs` values for each cell or, with a dense head, for each position.
    pub fn new(config: &NetworkConfig, planes: usize, cells: usize, outputs: usize, init: &mut Initialiser) -> Self {
        let dense_head = config.head == Head::Dense;
        let widths = config.convolution_widths();
        let mut features = planes;
        let convolutions: Vec<Convolution> =
            widths.iter().map(|&width| init.convolution(std::mem::replace(&mut features, width), width)).collect();
        let (body, dense_features) = match config.kind {
            Kind::Simple => {
                let units = config.simple.dense_units;
                let norms = widths.iter().map(|&width| init.norm(width)).collect();
                let hidden = dense_head.then(|| (init.dense(cells * features, units), init.norm(units)));
                (Body::Simple(Simple { convolutions, norms, hidden }), units)
            }
            Kind::Residual => {
                let channels = config.residual.dense_head_channels;
                let blocks = convolutions[1..].chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
                let squeeze = dense_head.then(|| init.dense(features, channels));
                (Body::Residual(Residual { stem: convolutions[0].clone(), blocks, squeeze }), cells * channels)
            }
        };
        Self { body, output: init.dense(if dense_head { dense_features } else { features }, outputs) }
    }

    /// The weights that [`Self::new`] would make, biases and norms aside, without making them.
    pub fn weight_count(config: &NetworkConfig, planes: usize, cells: usize, outputs: usize) -> usize {
        let widths = config.convolution_widths();
        let convolutions: usize = [planes].iter().chain(&widths).zip(&widths).map(|(from, to)| 9 * from * to).sum();
        let features = widths.last().copied().unwrap_or(planes);
        convolutions
            + match (config.head, config.kind) {
                (Head::Convolutional, _) => features * outputs,
                (Head::Dense, Kind::Simple) => (cells * features + outputs) * config.simple.dense_units,
                (Head::Dense, Kind::Residual) => (features + cells * outputs) * config.residual.dense_head_channels,
            }
    }

    pub fn forward(&self, planes: Tensor<4>) -> Tensor<2> {
        self.forward_by(cpu::convolve, planes)
    }

    pub fn forward_in_bfloat16(&self, planes: Tensor<4>) -> Tensor<2> {
        self.forward_by(cpu::convolve_in_bfloat16, planes)
    }

    fn forward_by(&self, on_cpu: Convolve, planes: Tensor<4>) -> Tensor<2> {
        let convolve = if cpu::serves(&planes.device()) { on_cpu } else { stock::convolve };
        let features = match &self.body {
            Body::Simple(body) => body.forward(convolve, planes),
            Body::Residual(body) => body.forward(convolve, planes),
        };
        self.output.forward(features, false)
    }
}

impl Convolution {
    fn portable(&self, name: &str) -> Operation {
        Operation::Convolution([
            Weights::new(name, "weight", self.weight.val().permute([3, 2, 0, 1])),
            Weights::new(name, "bias", self.bias.val()),
        ])
    }
}

impl Dense {
    fn as_convolution(&self, name: &str) -> Operation {
        let [inputs, outputs] = self.weight.dims();
        let weight = self.weight.val().transpose().reshape([outputs, inputs, 1, 1]);
        Operation::Convolution([Weights::new(name, "weight", weight), Weights::new(name, "bias", self.bias.val())])
    }

    /// Our inputs come cell by cell, and PyTorch's channel by channel.
    fn as_linear(&self, name: &str, cells: usize) -> Operation {
        let [inputs, outputs] = self.weight.dims();
        let weight =
            self.weight.val().reshape([cells, inputs / cells, outputs]).permute([2, 1, 0]).reshape([outputs, inputs]);
        Operation::Linear([Weights::new(name, "weight", weight), Weights::new(name, "bias", self.bias.val())])
    }
}

fn portable_norm(norm: &BatchNorm, name: &str) -> Operation {
    let parts = [
        ("weight", norm.gamma.val()),
        ("bias", norm.beta.val()),
        ("running_mean", norm.running_mean.value()),
        ("running_var", norm.running_var.value()),
    ];
    Operation::BatchNorm(parts.map(|(part, tensor)| Weights::new(name, part, tensor)), norm.epsilon)
}

impl Layers {
    /// What [`Self::forward`] does in inference, on a board of `cells`. Exported files have these names.
    pub fn portable(&self, cells: usize) -> Vec<Operation> {
        use Operation::{AddSkip, BeginSkip, Relu};
        let mut all = Vec::new();
        let flattened_cells = match &self.body {
            Body::Simple(Simple { convolutions, norms, hidden }) => {
                for (at, (layer, norm)) in convolutions.iter().zip(norms).enumerate() {
                    all.extend([
                        layer.portable(&format!("convolutions.{at}")),
                        portable_norm(norm, &format!("norms.{at}")),
                        Relu,
                    ]);
                }
                all.extend(hidden.iter().flat_map(|(dense, norm)| {
                    [dense.as_linear("hidden", cells), portable_norm(norm, "hidden_norm"), Relu]
                }));
                hidden.as_ref().map(|_| 1)
            }
            Body::Residual(Residual { stem, blocks, squeeze }) => {
                all.extend([stem.portable("stem"), Relu]);
                for (at, (first, second)) in blocks.iter().enumerate() {
                    let [first, second] =
                        [(first, 0), (second, 1)].map(|(layer, part)| layer.portable(&format!("blocks.{at}.{part}")));
                    all.extend([BeginSkip, first, Relu, second, AddSkip, Relu]);
                }
                all.extend(squeeze.iter().flat_map(|squeeze| [squeeze.as_convolution("squeeze"), Relu]));
                squeeze.as_ref().map(|_| cells)
            }
        };
        all.push(
            flattened_cells
                .map_or_else(|| self.output.as_convolution("output"), |cells| self.output.as_linear("output", cells)),
        );
        all
    }
}
