//! The optimiser's two passes over memory: the gradient's norm, then clipping and Adam together.

use burn::backend::Flex;
use burn::tensor::Tensor;
use rayon::prelude::*;

use super::kernel::Operand;
use super::vectorised;

/// Fixed, so that the sum of squares does not depend on how threads are scheduled. Flex's own `sum` does.
const CHUNK: usize = 1 << 15;

/// Moments below this become zero: an idle weight's would decay into denormals, which many CPUs handle slowly.
const NEGLIGIBLE: f32 = 1e-30;

pub fn squared_norm(tensor: Tensor<1>) -> f64 {
    let sum_chunk = |chunk: &[f32]| {
        let mut sums = [0.0_f32; 32];
        vectorised(
            #[inline(always)]
            || {
                for values in chunk.chunks(sums.len()) {
                    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
                }
            },
        );
        sums.into_iter().map(f64::from).sum::<f64>()
    };
    let values = Operand::from(tensor).into_values();
    values.storage().par_chunks(CHUNK).map(sum_chunk).collect::<Vec<f64>>().iter().sum()
}

/// The numbers of one Adam step, with the bias corrections folded in.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    pub betas: [f32; 2],
    pub step_size: f32,
    pub epsilon: f32,
}

impl AdamStep {
    /// Moves a weight and its two moments, in place unless something else holds them.
    pub fn apply(self, state: [Tensor<1>; 3], gradient: Tensor<1>, clip: f32) -> [Tensor<1>; 3] {
        let gradient = Operand::from(gradient).into_values();
        let mut state = state.map(|tensor| Operand::from(tensor).into_values());
        let [weights, means, squares] = state.each_mut().map(|tensor| tensor.storage_mut().par_chunks_mut(CHUNK));
        (weights, means, squares, gradient.storage().par_chunks(CHUNK)).into_par_iter().for_each(|chunks| {
            vectorised(
                #[inline(always)]
                || self.apply_to_chunk(chunks, clip),
            );
        });
        state.map(Tensor::from_primitive::<Flex>)
    }

    #[inline(always)]
    fn apply_to_chunk(
        self,
        (weights, means, squares, gradients): (&mut [f32], &mut [f32], &mut [f32], &[f32]),
        clip: f32,
    ) {
        let [first, second] = self.betas;
        let flush = |moment: f32| if moment.abs() < NEGLIGIBLE { 0.0 } else { moment };
        for (((weight, mean), square), gradient) in weights.iter_mut().zip(means).zip(squares).zip(gradients) {
            let gradient = gradient * clip;
            *mean = flush(first * *mean + (1.0 - first) * gradient);
            *square = flush(second * *square + (1.0 - second) * gradient * gradient);
            *weight -= self.step_size * *mean / (square.sqrt() + self.epsilon);
        }
    }
}
