//! Winograd's products in bfloat16, of which AVX-512 multiplies twice as many. Sums stay in 32 bits.
//!
//! Two neighbours along the product's inner dimension share the place of one float: a *pair*.
#![allow(unsafe_code)]

use super::unchecked::{Matrix, Panels};

/// `product = left × right`, for vectors of 16 floats. `right` is already in pairs, and `left` is put into pairs in
/// `scratch`. Each row of `left` must be padded to whole panels.
pub type Multiply = fn(product: (&mut [f32], Panels), left: Matrix, right: (&[f32], Panels), scratch: &mut Vec<f32>);

/// The product in this CPU's own bfloat16 instructions, if it has them.
pub fn native() -> Option<Multiply> {
    #[cfg(target_arch = "x86_64")]
    if avx512::is_available() {
        return Some(avx512::multiply);
    }
    None
}

/// Rounds two rows to bfloat16, and packs them into one row of pairs. `second` may be empty, for zeros.
#[inline(always)]
pub fn pair_up(pairs: &mut [f32], first: &[f32], second: &[f32]) {
    let rounded = |value: f32| value.to_bits().saturating_add(1 << 15) >> 16;
    for (pair, &first) in pairs.iter_mut().zip(first) {
        *pair = f32::from_bits(rounded(first));
    }
    for (pair, &second) in pairs.iter_mut().zip(second) {
        *pair = f32::from_bits(pair.to_bits() | rounded(second) << 16);
    }
}

/// All of a [`Multiply`] but its two instructions. `round_to_pairs` packs neighbours, and
/// `multiply_add(left, right, sum)` adds the dot product of two pairs to each lane of `sum`.
#[cfg(any(target_arch = "x86_64", test))]
#[inline(always)]
fn multiply_by<S: pulp::Simd<f32s = pulp::f32x16>>(
    simd: S,
    round_to_pairs: impl Fn([f32; 32]) -> [f32; 16],
    multiply_add: impl Fn(S::f32s, S::f32s, S::f32s) -> S::f32s + Copy,
    (product, product_panels): (&mut [f32], Panels),
    left: Matrix,
    (right, right_panels): (&[f32], Panels),
    scratch: &mut Vec<f32>,
) {
    let width = left.columns.div_ceil(32) * 16;
    scratch.resize(left.rows * width, 0.0);
    for (pairs, row) in scratch.chunks_exact_mut(width).zip(left.values.chunks(left.row_step)) {
        for (pairs, &values) in pairs.as_chunks_mut::<16>().0.iter_mut().zip(row.as_chunks::<32>().0) {
            *pairs = round_to_pairs(values);
        }
    }
    let left = Matrix { columns: left.columns.div_ceil(2), ..Matrix::row_major(scratch, width) };
    let product = (bytemuck::cast_slice_mut(product), product_panels);
    let right = (bytemuck::cast_slice(right), right_panels);
    super::unchecked::multiply_panels_by::<S, false>(simd, multiply_add, product, left, right);
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::{__m512, __m512bh, _mm512_cvtne2ps_pbh, _mm512_dpbf16_ps};
    use std::mem::transmute;

    use bytemuck::cast;
    use pulp::{f32x16, x86::V4};

    use super::{Matrix, Panels, multiply_by};

    pub fn is_available() -> bool {
        V4::is_available() && is_x86_feature_detected!("avx512bf16")
    }

    pub fn multiply(product: (&mut [f32], Panels), left: Matrix, right: (&[f32], Panels), scratch: &mut Vec<f32>) {
        let simd = V4::try_new().filter(|_| is_available()).expect("the CPU has bfloat16");
        // SAFETY: the instructions are there.
        unsafe { multiply_with(simd, product, left, right, scratch) }
    }

    #[target_feature(enable = "avx512f,avx512bf16")]
    fn multiply_with(
        simd: V4,
        product: (&mut [f32], Panels),
        left: Matrix,
        right: (&[f32], Panels),
        scratch: &mut Vec<f32>,
    ) {
        let round_to_pairs = |values: [f32; 32]| {
            let [low, high]: [__m512; 2] = cast(values);
            // SAFETY: any 512 bits are a value of either type.
            unsafe { transmute::<__m512bh, [f32; 16]>(_mm512_cvtne2ps_pbh(high, low)) }
        };
        let multiply_add = |left: f32x16, right: f32x16, sum: f32x16| {
            // SAFETY: as above.
            let (left, right) = unsafe { (transmute::<f32x16, __m512bh>(left), transmute::<f32x16, __m512bh>(right)) };
            cast(_mm512_dpbf16_ps(cast(sum), left, right))
        };
        multiply_by(simd, round_to_pairs, multiply_add, product, left, right, scratch);
    }
}

/// A [`Multiply`] with AVX-512's two instructions written out, so that any CPU tests all the code around them.
#[cfg(test)]
pub fn emulated(product: (&mut [f32], Panels), left: Matrix, right: (&[f32], Panels), scratch: &mut Vec<f32>) {
    use burn::tensor::bf16;
    use bytemuck::cast;
    use pulp::f32x16;

    let round_to_pairs = |values: [f32; 32]| cast(values.map(bf16::from_f32));
    let multiply_add = |left: f32x16, right: f32x16, sum: f32x16| {
        let left: [bf16; 32] = cast(left);
        let right: [bf16; 32] = cast(right);
        let mut sums: [f32; 16] = cast(sum);
        for (lane, sum) in sums.iter_mut().enumerate() {
            // The instruction adds a pair's second product first.
            for at in [2 * lane + 1, 2 * lane] {
                *sum += left[at].to_f32() * right[at].to_f32();
            }
        }
        cast(sums)
    };
    multiply_by(pulp::Scalar512b, round_to_pairs, multiply_add, product, left, right, scratch);
}
