//! A dense layer fused with its bias and ReLU.

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::kernel::{CpuKernel, apply};
use super::unchecked::{Matrix, fill_in_parts, multiply};
use super::{at_least, floor, share, sum_parts, through_relu};

/// Fewer multiplications than this are not worth another thread.
const WORK_PER_TASK: usize = 1 << 17;

pub fn dense(input: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, relu: bool) -> Tensor<2> {
    let [rows, inputs] = input.dims();
    let [_, outputs] = weight.dims();
    apply(Dense { inputs, outputs, relu }, [input.into(), weight.into(), bias.into()], [rows, outputs])
}

#[derive(Debug)]
struct Dense {
    inputs: usize,
    outputs: usize,
    relu: bool,
}

impl CpuKernel for Dense {
    fn forward(&self, operands: &[&[f32]]) -> Vec<f32> {
        let mut output =
            product(Matrix::row_major(operands[0], self.inputs), Matrix::row_major(operands[1], self.outputs));
        let floor = floor(self.relu);
        for row in output.chunks_exact_mut(self.outputs) {
            for (value, bias) in row.iter_mut().zip(operands[2]) {
                *value = at_least(*value + bias, floor);
            }
        }
        output
    }

    fn backward(&self, operands: &[&[f32]], output: &[f32], gradient: &[f32], needs_input: bool) -> Vec<Vec<f32>> {
        let masked: Option<Vec<f32>> = self
            .relu
            .then(|| gradient.iter().zip(output).map(|(&gradient, &output)| through_relu(gradient, output)).collect());
        let gradient = Matrix::row_major(masked.as_deref().unwrap_or(gradient), self.outputs);
        let input = Matrix::row_major(operands[0], self.inputs);
        let weight = Matrix::row_major(operands[1], self.outputs);
        let mut biases = vec![0.0; self.outputs];
        for row in gradient.values.chunks_exact(self.outputs) {
            biases.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        let (inputs, weights) = crate::threads::join(
            || if needs_input { product(gradient, weight.transposed()) } else { Vec::new() },
            || product(input.transposed(), gradient),
        );
        vec![inputs, weights, biases]
    }
}

/// Splits the longest of the three dimensions between the threads, so that none reads all of a large operand.
fn product(left: Matrix, right: Matrix) -> Vec<f32> {
    let (rows, inner, columns) = (left.rows, left.columns, right.columns);
    let longest = rows.max(inner).max(columns);
    let part = share(longest, WORK_PER_TASK / (rows * inner * columns / longest));
    if inner == longest {
        let partial = |first: usize| {
            let mut product = vec![0.0; rows * columns];
            let left = left.transposed().rows_from(first, part).transposed();
            multiply(&mut product, left, right.rows_from(first, part), 1);
            product
        };
        return sum_parts((0..inner).into_par_iter().step_by(part).map(partial).collect());
    }
    // We split the rows ourselves, and leave the columns to the library's threads.
    let rows_per_task = if rows == longest { part } else { rows };
    let threads = if rows == longest { 1 } else { columns.div_ceil(part) };
    let ([product], _) = fill_in_parts(rows, rows_per_task, [columns], |rows, [product]| {
        multiply(product.rest(), left.rows_from(rows.start, rows.len()), right, threads);
    });
    product
}
