//! A network as a plain list of operations, with its weights in PyTorch's layout: channels before rows and columns.

use burn::tensor::Tensor;

use super::floats;

pub struct Weights {
    pub name: String,
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Weights {
    pub fn new<const D: usize>(layer: &str, part: &str, tensor: Tensor<D>) -> Self {
        Self { name: format!("{layer}.{part}"), shape: tensor.dims().to_vec(), values: floats(tensor) }
    }
}

pub enum Operation {
    /// The weight and the bias. Padding keeps the board's size.
    Convolution([Weights; 2]),
    /// The same, after flattening all but the batch.
    Linear([Weights; 2]),
    /// The weight, the bias, the running mean and the running variance; then epsilon.
    BatchNorm([Weights; 4], f64),
    Relu,
    /// Remembers the current value for the next [`Self::AddSkip`].
    BeginSkip,
    AddSkip,
}

impl Operation {
    pub fn weights(&self) -> &[Weights] {
        match self {
            Self::Convolution(weights) | Self::Linear(weights) => weights,
            Self::BatchNorm(weights, _) => weights,
            Self::Relu | Self::BeginSkip | Self::AddSkip => &[],
        }
    }
}
