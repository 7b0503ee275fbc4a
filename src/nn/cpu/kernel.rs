//! The bridge between kernels on slices and Burn's tensors and autodiff.

use std::fmt::Debug;

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::NoCheckpointing};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Flex, TensorMetadata};
use burn::tensor::{Tensor, TensorData};

/// A differentiable function of row-major arrays.
pub trait CpuKernel: Debug + Send + 'static {
    fn forward(&self, inputs: &[&[f32]]) -> Vec<f32>;

    /// The gradient of each input. That of the first, the costliest, may be left empty unless `needs_first`.
    fn backward(&self, inputs: &[&[f32]], output: &[f32], gradient: &[f32], needs_first: bool) -> Vec<Vec<f32>>;
}

/// A Flex tensor of any rank.
pub enum Operand {
    Plain(FlexTensor),
    Tracked(FloatTensor<Autodiff<Flex>>),
}

const ON_FLEX: &str = "the CPU kernels are only given Flex tensors";

impl<const D: usize> From<Tensor<D>> for Operand {
    fn from(tensor: Tensor<D>) -> Self {
        if tensor.device().is_autodiff() {
            Self::Tracked(tensor.try_into_primitive::<Autodiff<Flex>>().expect(ON_FLEX))
        } else {
            Self::Plain(tensor.try_into_primitive::<Flex>().expect(ON_FLEX))
        }
    }
}

impl Operand {
    /// The values, contiguous. They are shared, not copied, if they already were.
    pub fn into_values(self) -> FlexTensor {
        let tensor = match self {
            Self::Plain(tensor) => tensor,
            Self::Tracked(tensor) => tensor.into_primitive(),
        };
        contiguous(tensor)
    }
}

fn contiguous(tensor: FlexTensor) -> FlexTensor {
    let whole = tensor.as_slice::<f32>().is_some_and(|values| values.len() == tensor.storage::<f32>().len());
    if whole { tensor } else { FlexTensor::from_data(tensor.into_data()) }
}

/// Applies `kernel`, and records it for the backward pass if any operand is tracked.
pub fn apply<const N: usize, const D: usize>(
    kernel: impl CpuKernel,
    operands: [Operand; N],
    shape: [usize; D],
) -> Tensor<D> {
    let forward = |inputs: &[FlexTensor; N]| {
        FlexTensor::from_data(TensorData::new(kernel.forward(&inputs.each_ref().map(FlexTensor::storage)), shape))
    };
    if operands.iter().all(|operand| matches!(operand, Operand::Plain(_))) {
        return Tensor::from_primitive::<Flex>(forward(&operands.map(Operand::into_values)));
    }
    let tracked = operands.map(|operand| match operand {
        Operand::Tracked(tensor) => tensor,
        Operand::Plain(tensor) => FloatTensor::<Autodiff<Flex>>::new(tensor),
    });
    let inputs = tracked.each_ref().map(|tensor| contiguous(tensor.primitive().clone()));
    let output = forward(&inputs);
    let step = Recorded(kernel).prepare::<NoCheckpointing>(tracked.each_ref().map(|tensor| tensor.node()));
    Tensor::from_primitive::<Autodiff<Flex>>(match step.compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish((inputs, output.clone()), output),
        OpsKind::UnTracked(step) => step.finish(output),
    })
}

#[derive(Debug)]
struct Recorded<K>(K);

impl<K: CpuKernel, const N: usize> Backward<Flex, N> for Recorded<K> {
    type State = ([FlexTensor; N], FlexTensor);

    fn backward(self, step: Ops<Self::State, N>, all: &mut Gradients, _: &mut Checkpointer) {
        let (inputs, output) = step.state;
        let gradient = contiguous(all.consume::<Flex>(&step.node));
        let values = inputs.each_ref().map(FlexTensor::storage);
        let gradients = self.0.backward(&values, output.storage(), gradient.storage(), step.parents[0].is_some());
        for ((parent, input), gradient) in step.parents.into_iter().zip(inputs).zip(gradients) {
            if let Some(parent) = parent {
                all.register::<Flex>(parent.id, FlexTensor::from_data(TensorData::new(gradient, input.shape())));
            }
        }
    }
}
