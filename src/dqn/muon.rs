//! Muon's step: the momentum with all its singular values brought near 1, so that rare directions learn as fast
//! as common ones. The method and its coefficients are from Jordan et al., 2024.

use burn::tensor::Tensor;

use crate::nn::cpu;

/// Of the polynomial a·x + b·x³ + c·x⁵ that each Newton-Schulz round applies to the singular values.
pub const COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
pub const ROUNDS: usize = 5;
pub const NORM_GUARD: f64 = 1e-12;

/// The direction for a matrix with `columns` columns, with a root mean square of about 1 at full rank.
pub fn direction(momentum: Tensor<1>, columns: usize) -> Tensor<1> {
    let (rows, [a, b, c]) = (momentum.dims()[0] / columns, COEFFICIENTS);
    let unit = if cpu::serves(&momentum.device()) {
        momentum.clone() / (cpu::squared_norm(momentum).sqrt() + NORM_GUARD)
    } else {
        momentum.clone() / ((momentum.clone() * momentum).sum().sqrt() + NORM_GUARD)
    };
    let mut matrix = unit.reshape([rows, columns]);
    for _ in 0..ROUNDS {
        let gram = matrix.clone().transpose().matmul(matrix.clone());
        matrix = matrix.clone() * a + matrix.matmul(gram.clone() * b + gram.clone().matmul(gram) * c);
    }
    matrix.reshape([-1]) * (rows.max(columns) as f32).sqrt()
}

/// The same for a matrix with `rows` rows and many more columns.
pub fn direction_by_rows(momentum: Tensor<1>, rows: usize) -> Tensor<1> {
    let columns = momentum.dims()[0] / rows;
    let flipped = |values: Tensor<1>, shape: [usize; 2]| values.reshape(shape).transpose().reshape([-1]);
    flipped(direction(flipped(momentum, [rows, columns]), rows), [columns, rows])
}
