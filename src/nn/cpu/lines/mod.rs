//! The network on lines as one kernel. A position goes through all layers by itself, so its activations stay in the
//! cache, and only its empty cells and live lines cost anything.

mod backward;
mod forward;
mod graph;
mod rows;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use burn::tensor::Tensor;
use pulp::{Simd, WithSimd};

use super::kernel::{CpuKernel, apply};
use crate::nn::lines::{LineNetwork, Sizes};
use crate::rules::Lines;
use backward::Backward;
use forward::{Activations, Weights};

/// Each cell's advantage, and the position's value.
const OUTPUTS: usize = 2;

pub fn on_lines(network: &LineNetwork, planes: Tensor<4>) -> Tensor<4> {
    match network.sizes.channels {
        16 => of_width::<16>(network, planes),
        32 => of_width::<32>(network, planes),
        48 => of_width::<48>(network, planes),
        64 => of_width::<64>(network, planes),
        _ => network.stock_forward(planes),
    }
}

fn of_width<const W: usize>(network: &LineNetwork, planes: Tensor<4>) -> Tensor<4> {
    let [count, levels, columns, _] = planes.dims();
    let kernel = Kernel::<W> {
        lines: network.lines.clone(),
        sizes: network.sizes,
        is_learning: planes.device().is_autodiff(),
        kept: OnceLock::new(),
    };
    let operands = [
        planes.into(),
        network.stem.val().into(),
        network.matrices.val().into(),
        network.kinds.val().into(),
        network.biases.val().into(),
        network.head.val().into(),
    ];
    apply(kernel, operands, [count, levels, columns, OUTPUTS])
}

#[derive(Debug)]
struct Kernel<const W: usize> {
    lines: Arc<Lines>,
    sizes: Sizes,
    is_learning: bool,
    /// Each position's activations, from the forward pass to the backward one.
    kept: OnceLock<Vec<Activations<W>>>,
}

impl<const W: usize> CpuKernel for Kernel<W> {
    fn forward(&self, operands: &[&[f32]]) -> Vec<f32> {
        pulp::Arch::new().dispatch(ForwardPass { kernel: self, operands })
    }

    fn backward(&self, operands: &[&[f32]], _: &[f32], gradient: &[f32], needs_planes: bool) -> Vec<Vec<f32>> {
        assert!(!needs_planes, "the planes decide which cells and lines there are, so they have no gradient");
        pulp::Arch::new().dispatch(BackwardPass { kernel: self, operands, gradient })
    }
}

struct ForwardPass<'a, const W: usize> {
    kernel: &'a Kernel<W>,
    operands: &'a [&'a [f32]],
}

impl<const W: usize> WithSimd for ForwardPass<'_, W> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        let Kernel { lines, sizes, is_learning, kept } = self.kernel;
        let weights = Weights::new(*sizes, &self.operands[1..]);
        let positions = self.operands[0].chunks_exact(lines.cells() * sizes.planes);
        let mut outputs = vec![0.0; positions.len() * lines.cells() * OUTPUTS];
        let mut all = Vec::new();
        let mut activations = Activations::default();
        for (planes, outputs) in positions.zip(outputs.chunks_exact_mut(lines.cells() * OUTPUTS)) {
            activations.forward(simd, &weights, lines, planes, *is_learning);
            activations.write_outputs(simd, &weights, outputs);
            if *is_learning {
                all.push(std::mem::take(&mut activations));
            }
        }
        kept.get_or_init(|| all);
        outputs
    }
}

struct BackwardPass<'a, const W: usize> {
    kernel: &'a Kernel<W>,
    operands: &'a [&'a [f32]],
    gradient: &'a [f32],
}

impl<const W: usize> WithSimd for BackwardPass<'_, W> {
    type Output = Vec<Vec<f32>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Vec<f32>> {
        let Kernel { lines, sizes, kept, .. } = self.kernel;
        let mut backward = Backward::new(Weights::new(*sizes, &self.operands[1..]));
        let gradients = self.gradient.chunks_exact(lines.cells() * OUTPUTS);
        // The last positions of the forward pass are still in the cache.
        for (activations, gradient) in kept.get().expect("the forward pass has run").iter().zip(gradients).rev() {
            backward.add_position(simd, activations, gradient);
        }
        std::iter::once(Vec::new()).chain(backward.into_gradients()).collect()
    }
}
