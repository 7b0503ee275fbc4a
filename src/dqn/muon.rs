//! Muon's step: the momentum with all its singular values brought near 1, so that rare directions learn as fast
//! as common ones. The method and its coefficients are from Jordan et al., 2024.

use burn::tensor::Tensor;

use crate::nn::cpu;
use crate::threads;

/// Of the polynomial a·x + b·x³ + c·x⁵ that each Newton-Schulz round applies to the singular values.
pub const COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
pub const ROUNDS: usize = 5;
pub const NORM_GUARD: f64 = 1e-12;
/// Fewer matrices than this are not worth another thread.
const MATRICES_PER_SHARD: usize = 4;

/// The direction for each matrix of a stack, with a root mean square of about 1 at full rank.
pub fn directions(momenta: Tensor<3>) -> Tensor<1> {
    let [count, rows, columns] = momenta.dims();
    let least = if cpu::serves(&momenta.device()) { MATRICES_PER_SHARD } else { usize::MAX };
    let shards =
        threads::in_shards(count, least, |shard| orthogonalised(momenta.clone().narrow(0, shard.start, shard.len())));
    Tensor::cat(shards, 0).reshape([-1]) * (rows.max(columns) as f32).sqrt()
}

fn orthogonalised(momenta: Tensor<3>) -> Tensor<3> {
    let [a, b, c] = COEFFICIENTS;
    // Row by row, since Burn's sum of a whole tensor has no fixed order on the CPU.
    let norms = (momenta.clone() * momenta.clone()).sum_dim(2).sum_dim(1).sqrt();
    let mut matrices = momenta / (norms + NORM_GUARD);
    for _ in 0..ROUNDS {
        let grams = matrices.clone().transpose().matmul(matrices.clone());
        matrices = matrices.clone() * a + matrices.matmul(grams.clone() * b + grams.clone().matmul(grams) * c);
    }
    matrices
}

/// The direction for one matrix with `columns` columns.
pub fn direction(momentum: Tensor<1>, columns: usize) -> Tensor<1> {
    let rows = momentum.dims()[0] / columns;
    directions(momentum.reshape([1, rows, columns]))
}

/// The same for a matrix with `rows` rows and many more columns.
pub fn direction_by_rows(momentum: Tensor<1>, rows: usize) -> Tensor<1> {
    let columns = momentum.dims()[0] / rows;
    let flipped = |values: Tensor<1>, shape: [usize; 2]| values.reshape(shape).transpose().reshape([-1]);
    flipped(direction(flipped(momentum, [rows, columns]), rows), [columns, rows])
}
