//! Arithmetic on rows of `W` channels. The width is a constant, so that a row fits a few registers.

use pulp::Simd;

use crate::nn::cpu::at_least;

pub type Row<const W: usize> = [f32; W];

/// A product's tile has so many rows of two vectors. With its operands, that fills AVX2's 16 registers.
const TILE_ROWS: usize = 6;
/// The rows of a tile of a matrix's gradient. Every width is a multiple of it.
const GRADIENT_TILE_ROWS: usize = 4;

/// `rows` rounded up to whole tiles. The further rows are computed like the others, and never pooled.
pub fn padded(rows: usize) -> usize {
    rows.next_multiple_of(TILE_ROWS)
}

/// In vector operations, since at some widths the compiler would keep a row as single numbers.
#[inline(always)]
pub fn add<S: Simd, const W: usize>(simd: S, sum: &mut Row<W>, row: &Row<W>) {
    for (sum, &values) in S::as_mut_simd_f32s(sum).0.iter_mut().zip(S::as_simd_f32s(row).0) {
        *sum = simd.add_f32s(*sum, values);
    }
}

#[inline(always)]
pub fn scale<S: Simd, const W: usize>(simd: S, row: &mut Row<W>, factor: f32) {
    for values in S::as_mut_simd_f32s(row).0 {
        *values = simd.mul_f32s(simd.splat_f32s(factor), *values);
    }
}

#[inline(always)]
pub fn add_scaled<const W: usize>(sum: &mut Row<W>, row: &Row<W>, factor: f32) {
    for (sum, value) in sum.iter_mut().zip(row) {
        *sum += factor * value;
    }
}

#[inline(always)]
pub fn dot<const W: usize>(first: &Row<W>, second: &Row<W>) -> f32 {
    let mut sums = [0.0; 8];
    for at in 0..W {
        sums[at % 8] += first[at] * second[at];
    }
    ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]))
}

#[inline(always)]
pub fn sum<S: Simd, const W: usize>(simd: S, rows: &[Row<W>]) -> Row<W> {
    let mut total = [0.0; W];
    for row in rows {
        add(simd, &mut total, row);
    }
    total
}

/// Of rows that a ReLU gave.
#[inline(always)]
pub fn max<const W: usize>(rows: &[Row<W>]) -> Row<W> {
    let mut top = [0.0; W];
    for row in rows {
        for (top, &value) in top.iter_mut().zip(row) {
            *top = at_least(*top, value);
        }
    }
    top
}

/// In vector operations, since the compiler would store only the negative values, and masked stores are slow.
#[inline(always)]
pub fn relu<S: Simd, const W: usize>(simd: S, rows: &mut [Row<W>]) {
    for values in S::as_mut_simd_f32s(rows.as_flattened_mut()).0 {
        *values = simd.max_f32s(simd.splat_f32s(0.0), *values);
    }
}

/// Takes gradients back through the ReLU that gave `outputs`.
#[inline(always)]
pub fn gate<S: Simd, const W: usize>(simd: S, gradients: &mut [Row<W>], outputs: &[Row<W>]) {
    let zero = simd.splat_f32s(0.0);
    let gradients = S::as_mut_simd_f32s(gradients.as_flattened_mut()).0;
    for (gradient, &output) in gradients.iter_mut().zip(S::as_simd_f32s(outputs.as_flattened()).0) {
        *gradient = simd.select_f32s(simd.greater_than_f32s(output, zero), *gradient, zero);
    }
}

/// `sum += row · matrix`.
#[inline(always)]
pub fn add_row_product<const W: usize>(sum: &mut Row<W>, row: &Row<W>, matrix: &[Row<W>]) {
    let mut total = *sum;
    for (&factor, weights) in row.iter().zip(matrix) {
        add_scaled(&mut total, weights, factor);
    }
    *sum = total;
}

/// `sums += left · matrix`, for [`padded`] rows. The matrix has a row for each of the left's channels, or fewer.
#[inline(always)]
pub fn add_product<S: Simd, const K: usize, const W: usize>(
    simd: S,
    sums: &mut [Row<W>],
    left: &[Row<K>],
    matrix: &[Row<W>],
) {
    if W.is_multiple_of(2 * S::F32_LANES) {
        product_in_tiles::<S, K, W, TILE_ROWS, 2>(simd, sums, left, matrix);
    } else if W == 3 * S::F32_LANES {
        product_in_tiles::<S, K, W, TILE_ROWS, 3>(simd, sums, left, matrix);
    } else {
        product_in_tiles::<S, K, W, TILE_ROWS, 1>(simd, sums, left, matrix);
    }
}

/// `matrix += leftᵀ · right`, which is the gradient of a product's matrix.
#[inline(always)]
pub fn add_outer_products<S: Simd, const K: usize, const W: usize>(
    simd: S,
    matrix: &mut [Row<W>],
    left: &[Row<K>],
    right: &[Row<W>],
) {
    if W.is_multiple_of(2 * S::F32_LANES) {
        outer_products_in_tiles::<S, K, W, GRADIENT_TILE_ROWS, 2>(simd, matrix, left, right);
    } else if W == 3 * S::F32_LANES {
        outer_products_in_tiles::<S, K, W, GRADIENT_TILE_ROWS, 3>(simd, matrix, left, right);
    } else {
        outer_products_in_tiles::<S, K, W, GRADIENT_TILE_ROWS, 1>(simd, matrix, left, right);
    }
}

#[inline(always)]
fn load<S: Simd, const W: usize, const VECTORS: usize>(row: &Row<W>, panel: usize) -> [S::f32s; VECTORS] {
    S::as_simd_f32s(row).0.as_chunks().0[panel]
}

#[inline(always)]
fn store<S: Simd, const W: usize, const VECTORS: usize>(row: &mut Row<W>, panel: usize, values: [S::f32s; VECTORS]) {
    S::as_mut_simd_f32s(row).0.as_chunks_mut().0[panel] = values;
}

#[inline(always)]
fn add_multiple<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [S::f32s; VECTORS],
    factor: f32,
    vectors: &[S::f32s; VECTORS],
) {
    let factor = simd.splat_f32s(factor);
    for at in 0..VECTORS {
        sums[at] = simd.mul_add_e_f32s(factor, vectors[at], sums[at]);
    }
}

#[inline(always)]
fn product_in_tiles<S: Simd, const K: usize, const W: usize, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [Row<W>],
    left: &[Row<K>],
    matrix: &[Row<W>],
) {
    let matrix = &matrix[..matrix.len().min(K)];
    for (sums, left) in sums.as_chunks_mut::<ROWS>().0.iter_mut().zip(left.as_chunks::<ROWS>().0) {
        for panel in 0..W / (VECTORS * S::F32_LANES) {
            let mut tile = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
            for row in 0..ROWS {
                tile[row] = load::<S, W, VECTORS>(&sums[row], panel);
            }
            for (inner, weights) in matrix.iter().enumerate() {
                let weights = load::<S, W, VECTORS>(weights, panel);
                for row in 0..ROWS {
                    add_multiple(simd, &mut tile[row], left[row][inner], &weights);
                }
            }
            for row in 0..ROWS {
                store::<S, W, VECTORS>(&mut sums[row], panel, tile[row]);
            }
        }
    }
}

#[inline(always)]
fn outer_products_in_tiles<S: Simd, const K: usize, const W: usize, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    matrix: &mut [Row<W>],
    left: &[Row<K>],
    right: &[Row<W>],
) {
    for (index, sums) in matrix[..K].as_chunks_mut::<ROWS>().0.iter_mut().enumerate() {
        for panel in 0..W / (VECTORS * S::F32_LANES) {
            let mut tile = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
            for row in 0..ROWS {
                tile[row] = load::<S, W, VECTORS>(&sums[row], panel);
            }
            for (left, right) in left.iter().zip(right) {
                let factors = &left.as_chunks::<ROWS>().0[index];
                let right = load::<S, W, VECTORS>(right, panel);
                for row in 0..ROWS {
                    add_multiple(simd, &mut tile[row], factors[row], &right);
                }
            }
            for row in 0..ROWS {
                store::<S, W, VECTORS>(&mut sums[row], panel, tile[row]);
            }
        }
    }
}
