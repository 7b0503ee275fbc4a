//! The transforms of Winograd's F(3×3, 3×3).
//!
//! A 3×3 tile of outputs takes 25 multiplications instead of 81. With the points 0, 1, −1, 2 and ∞,
//! `output = Aᵀ [(G filter Gᵀ) ⊙ (Bᵀ input B)] A`. The backward pass uses the same matrices, transposed.

use pulp::Simd;

use super::unchecked::Tile;

/// The points of a transformed tile.
pub const POINTS: usize = 25;
/// At the point (1, 1), the transposed [`Output`] gives the plain sum of a tile.
pub const SUM_POINT: usize = 6;

/// A matrix that is known at compile time, so that its zeros and ones cost nothing.
pub trait Transform<const TO: usize, const FROM: usize> {
    const MATRIX: [[f32; FROM]; TO];
}

pub struct Input;
pub struct Filter;
pub struct Output;
pub struct Transposed<T>(T);

impl Transform<5, 5> for Input {
    const MATRIX: [[f32; 5]; 5] = [
        [2.0, -1.0, -2.0, 1.0, 0.0],
        [0.0, -2.0, -1.0, 1.0, 0.0],
        [0.0, 2.0, -3.0, 1.0, 0.0],
        [0.0, -1.0, 0.0, 1.0, 0.0],
        [0.0, 2.0, -1.0, -2.0, 1.0],
    ];
}

impl Transform<5, 3> for Filter {
    const MATRIX: [[f32; 3]; 5] = [
        [0.5, 0.0, 0.0],
        [-0.5, -0.5, -0.5],
        [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
        [1.0 / 6.0, 1.0 / 3.0, 2.0 / 3.0],
        [0.0, 0.0, 1.0],
    ];
}

impl Transform<3, 5> for Output {
    const MATRIX: [[f32; 5]; 3] = [[1.0, 1.0, 1.0, 1.0, 0.0], [0.0, 1.0, -1.0, 2.0, 0.0], [0.0, 1.0, 1.0, 4.0, 1.0]];
}

impl<T: Transform<FROM, TO>, const TO: usize, const FROM: usize> Transform<TO, FROM> for Transposed<T> {
    const MATRIX: [[f32; FROM]; TO] = {
        let mut matrix = [[0.0; FROM]; TO];
        let mut at = 0;
        while at < TO * FROM {
            matrix[at / FROM][at % FROM] = T::MATRIX[at % FROM][at / FROM];
            at += 1;
        }
        matrix
    };
}

/// Repeats `$body` for each index below `$bound`, which is at most 5. A loop might not be unrolled.
macro_rules! unrolled {
    ($index:ident < $bound:expr, $body:block) => {
        unrolled!(@ $index, $bound, $body, 0 1 2 3 4)
    };
    (@ $index:ident, $bound:expr, $body:block, $($value:literal)*) => {{
        $(if let Some($index) = ($value < $bound).then_some($value) $body)*
    }};
}

/// An unoptimised build gives each inlined copy its own stack slots, which with AVX-512 outgrow a thread's stack.
#[cfg_attr(not(debug_assertions), inline(always))]
fn dot<S: Simd, const FROM: usize>(simd: S, factors: [f32; FROM], values: &[S::f32s; FROM]) -> S::f32s {
    let mut one = None;
    unrolled!(at < FROM, {
        if factors[at] == 1.0 {
            one = Some(at);
        }
    });
    // Adding to −0 is exact, so the compiler drops it.
    let mut sum = if let Some(at) = one { values[at] } else { simd.splat_f32s(-0.0) };
    unrolled!(at < FROM, {
        sum = match factors[at] {
            0.0 => sum,
            _ if one == Some(at) => sum,
            1.0 => simd.add_f32s(sum, values[at]),
            -1.0 => simd.sub_f32s(sum, values[at]),
            factor => simd.mul_add_e_f32s(simd.splat_f32s(factor), values[at], sum),
        };
    });
    sum
}

/// The steps, in vectors, between a tile's rows and between its columns.
pub type Steps = [usize; 2];

/// Writes `T X Tᵀ` for one vector of channels, where `read(row, column)` gives X.
#[inline(always)]
pub fn transform<S: Simd, T: Transform<TO, FROM>, const TO: usize, const FROM: usize>(
    simd: S,
    mut read: impl FnMut(usize, usize) -> S::f32s,
    mut write: impl FnMut(usize, usize, S::f32s),
) {
    let zero = simd.splat_f32s(0.0);
    let mut half = [[zero; FROM]; TO];
    unrolled!(column < FROM, {
        let mut values = [zero; FROM];
        unrolled!(row < FROM, {
            values[row] = read(row, column);
        });
        unrolled!(row < TO, {
            half[row][column] = dot(simd, T::MATRIX[row], &values);
        });
    });
    unrolled!(row < TO, {
        unrolled!(column < TO, {
            write(row, column, dot(simd, T::MATRIX[column], &half[row]));
        });
    });
}

/// A closure that is part of its caller, and so has its vector instructions. See [`dot`] for unoptimised builds.
macro_rules! inlined {
    ($closure:expr) => {
        std::convert::identity(
            #[cfg_attr(not(debug_assertions), inline(always))]
            $closure,
        )
    };
}
pub(super) use inlined;

/// `to = T from Tᵀ` on one tile, or `+=` if `ADD`, for each of its first `vectors` vectors.
#[inline(always)]
pub fn transform_all<S: Simd, T: Transform<TO, FROM>, const TO: usize, const FROM: usize, const ADD: bool>(
    simd: S,
    vectors: usize,
    (to, to_steps): (&mut [S::f32s], Steps),
    (from, from_steps): (&[S::f32s], Steps),
) {
    let (from, mut to) = (Tile::<_, FROM>::new(from, from_steps, vectors), Tile::<_, TO>::new(to, to_steps, vectors));
    for vector in 0..vectors {
        let write = inlined!(|row, column, value| {
            let value = if ADD { simd.add_f32s(to.get(row, column, vector), value) } else { value };
            to.set(row, column, vector, value);
        });
        transform::<S, T, TO, FROM>(simd, inlined!(|row, column| from.get(row, column, vector)), write);
    }
}
