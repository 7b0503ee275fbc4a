//! Winograd's products in bfloat16, of which AVX-512 multiplies twice as many. Sums stay in 32 bits.
//!
//! Two neighbours along the product's inner dimension share the place of one float.
#![allow(unsafe_code)]

pub use instructions::{is_available, multiply};

/// `second` may be empty, for zeros.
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

#[cfg(target_arch = "x86_64")]
mod instructions {
    use std::arch::x86_64::{__m512, __m512bh, _mm512_cvtne2ps_pbh, _mm512_dpbf16_ps};
    use std::mem::transmute;

    use bytemuck::{cast, cast_slice, cast_slice_mut};
    use pulp::{f32x16, x86::V4};

    use crate::nn::cpu::unchecked::{Matrix, Panels, multiply_panels_by};

    pub fn is_available() -> bool {
        V4::is_available() && is_x86_feature_detected!("avx512bf16")
    }

    /// `product = left × right`, where `right` is already in pairs. Each row of `left` must be padded to whole panels.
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
        let width = left.columns.div_ceil(32) * 16;
        scratch.resize(left.rows * width, 0.0);
        for (pairs, row) in scratch.chunks_exact_mut(width).zip(left.values.chunks(left.row_step)) {
            for (pairs, values) in pairs.as_chunks_mut::<16>().0.iter_mut().zip(row.as_chunks::<32>().0) {
                let [low, high]: [__m512; 2] = cast(*values);
                // SAFETY: any 512 bits are a value of either type.
                *pairs = unsafe { transmute::<__m512bh, [f32; 16]>(_mm512_cvtne2ps_pbh(high, low)) };
            }
        }
        let left = Matrix { columns: left.columns.div_ceil(2), ..Matrix::row_major(scratch, width) };
        let multiply_add = |left: f32x16, right: f32x16, sum: f32x16| {
            // SAFETY: as above.
            let (left, right) = unsafe { (transmute::<f32x16, __m512bh>(left), transmute::<f32x16, __m512bh>(right)) };
            cast(_mm512_dpbf16_ps(cast(sum), left, right))
        };
        multiply_panels_by::<V4, false>(
            simd,
            multiply_add,
            (cast_slice_mut(product.0), product.1),
            left,
            (cast_slice(right.0), right.1),
        );
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod instructions {
    use crate::nn::cpu::unchecked::{Matrix, Panels};

    pub fn is_available() -> bool {
        false
    }

    pub fn multiply(_: (&mut [f32], Panels), _: Matrix, _: (&[f32], Panels), _: &mut Vec<f32>) {
        unreachable!("the CPU has no bfloat16");
    }
}
