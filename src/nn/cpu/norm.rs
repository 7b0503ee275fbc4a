//! Batch norm over columns, fused with ReLU.

use burn::module::RunningState;
use burn::nn::BatchNorm;
use burn::tensor::{Tensor, TensorData};
use rayon::prelude::*;

use super::kernel::{CpuKernel, Operand, apply};
use super::unchecked::fill_in_parts;
use super::{at_least, share, sum_parts, through_relu, vectorised};
use crate::nn::floats;

/// Fewer values than this are not worth another thread.
const VALUES_PER_TASK: usize = 1 << 15;

/// On an autodiff device it uses the batch's statistics and moves the running ones, as Burn's module does.
pub fn normalise(input: Tensor<2>, norm: &BatchNorm) -> Tensor<2> {
    let shape = input.dims();
    let device = input.device();
    let (mean, variance) = if device.is_autodiff() {
        let (mean, variance) = statistics(Operand::from(input.clone()).into_values().storage(), shape[1]);
        let follow = |running: &RunningState<Tensor<1>>, batch: &[f32]| {
            let batch = Tensor::from_data(TensorData::new(batch.to_vec(), [shape[1]]), &device);
            running.update((running.value_sync() * (1.0 - norm.momentum) + batch * norm.momentum).detach());
        };
        follow(&norm.running_mean, &mean);
        follow(&norm.running_var, &variance);
        (mean, variance)
    } else {
        (floats(norm.running_mean.value()), floats(norm.running_var.value()))
    };
    let scale = variance.iter().map(|variance| (variance + norm.epsilon as f32).sqrt().recip()).collect();
    apply(Norm { mean, scale }, [input.into(), norm.gamma.val().into(), norm.beta.val().into()], shape)
}

/// How many values each thread takes: whole rows.
fn part_size(values: usize, columns: usize) -> usize {
    share(values / columns, VALUES_PER_TASK / columns) * columns
}

/// Calls `add(sums, start of a row)` for every row, and gives the `count` sums.
fn sum_rows(values: usize, columns: usize, count: usize, add: impl Fn(&mut [f32], usize) + Sync) -> Vec<f32> {
    let part = part_size(values, columns);
    let sum_part = |first: usize| {
        let mut sums = vec![0.0; count];
        vectorised(
            #[inline(always)]
            || (first..values.min(first + part)).step_by(columns).for_each(|start| add(&mut sums, start)),
        );
        sums
    };
    sum_parts((0..values).into_par_iter().step_by(part).map(sum_part).collect())
}

/// Calls `write(row, its start)` for every row of a new array.
fn write_rows(values: usize, columns: usize, write: impl Fn(&mut [f32], usize) + Sync) -> Vec<f32> {
    let ([result], _) =
        fill_in_parts(values / columns, part_size(values, columns) / columns, [columns], |rows, [part]| {
            vectorised(
                #[inline(always)]
                || {
                    for (index, row) in rows.zip(part.rest().chunks_exact_mut(columns)) {
                        write(row, index * columns);
                    }
                },
            );
        });
    result
}

/// Each column's mean and biased variance.
fn statistics(input: &[f32], columns: usize) -> (Vec<f32>, Vec<f32>) {
    let average = |sums: Vec<f32>| sums.iter().map(|sum| sum / (input.len() / columns) as f32).collect::<Vec<f32>>();
    let mean = average(sum_rows(input.len(), columns, columns, |sums, start| {
        sums.iter_mut().zip(&input[start..]).for_each(|(sum, value)| *sum += value);
    }));
    let variance = average(sum_rows(input.len(), columns, columns, |sums, start| {
        for ((sum, value), mean) in sums.iter_mut().zip(&input[start..]).zip(&mean) {
            *sum += (value - mean) * (value - mean);
        }
    }));
    (mean, variance)
}

/// Its operands are the input, γ and β. The backward pass takes the statistics to be the input's own.
#[derive(Debug)]
struct Norm {
    mean: Vec<f32>,
    /// One over the standard deviation.
    scale: Vec<f32>,
}

impl Norm {
    /// The standardised values of the row at `start`.
    #[inline(always)]
    fn standardised(&self, input: &[f32], start: usize) -> impl Iterator<Item = f32> {
        input[start..].iter().zip(&self.mean).zip(&self.scale).map(|((value, mean), scale)| (value - mean) * scale)
    }
}

impl CpuKernel for Norm {
    fn forward(&self, operands: &[&[f32]]) -> Vec<f32> {
        let input = operands[0];
        let gamma = operands[1];
        let beta = operands[2];
        write_rows(input.len(), gamma.len(), |row, start| {
            for (((value, standard), gamma), beta) in
                row.iter_mut().zip(self.standardised(input, start)).zip(gamma).zip(beta)
            {
                *value = at_least(standard * gamma + beta, 0.0);
            }
        })
    }

    fn backward(&self, operands: &[&[f32]], output: &[f32], gradient: &[f32], _: bool) -> Vec<Vec<f32>> {
        let input = operands[0];
        let gamma = operands[1];
        let columns = self.mean.len();
        let terms = |start: usize| {
            let passed = gradient[start..]
                .iter()
                .zip(&output[start..])
                .map(|(&gradient, &output)| through_relu(gradient, output));
            passed.zip(self.standardised(input, start))
        };
        let sums = sum_rows(input.len(), columns, 2 * columns, |sums, start| {
            let (gammas, betas) = sums.split_at_mut(columns);
            for ((gamma, beta), (passed, standard)) in gammas.iter_mut().zip(betas).zip(terms(start)) {
                *gamma += passed * standard;
                *beta += passed;
            }
        });
        let (gammas, betas) = sums.split_at(columns);
        let per_row = columns as f32 / input.len() as f32;
        let gains: Vec<f32> = gamma.iter().zip(&self.scale).map(|(gamma, scale)| gamma * scale).collect();
        let inputs = write_rows(input.len(), columns, |row, start| {
            let per_column = gains.iter().zip(gammas).zip(betas);
            for ((value, (passed, standard)), ((gain, gamma), beta)) in row.iter_mut().zip(terms(start)).zip(per_column)
            {
                *value = gain * (passed - per_row * (beta + standard * gamma));
            }
        });
        vec![inputs, gammas.to_vec(), betas.to_vec()]
    }
}
