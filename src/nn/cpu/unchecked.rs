//! The kernels' `unsafe` code: matrix products, strided tiles, and arrays that threads zero themselves.
//!
//! The first two check their furthest index once, then leave the inner loops unchecked, where a check on
//! every access costs more than the arithmetic.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut, Range};

use pulp::Simd;
use rayon::prelude::*;

/// `last * step` for each pair, added to `extra`. It stops at `usize::MAX`, which no slice is as long as,
/// so a check against it cannot be passed by wrapping.
#[inline(always)]
fn reach<const N: usize>(parts: [(usize, usize); N], extra: usize) -> usize {
    parts.into_iter().fold(extra, |total, (last, step)| total.saturating_add(last.saturating_mul(step)))
}

/// Makes `N` arrays of `items` items of `sizes` values each, giving each `per_task` items to one call of
/// `fill(range of items, their values)`. The calls run in parallel, and their results come back in order.
pub fn fill_in_parts<const N: usize, T: Send>(
    items: usize,
    per_task: usize,
    sizes: [usize; N],
    fill: impl Fn(Range<usize>, [&mut Blank; N]) -> T + Sync,
) -> ([Vec<f32>; N], Vec<T>) {
    let mut arrays = sizes.map(|size| Vec::with_capacity(reach([(items, size)], 0)));
    let mut rests = arrays.each_mut().map(Vec::spare_capacity_mut);
    let tasks = (0..items).step_by(per_task).map(|first| {
        let range = first..items.min(first.saturating_add(per_task));
        let part = |at: usize| Blank(rests[at].split_off_mut(..range.len() * sizes[at]).expect("it was reserved"));
        (std::array::from_fn(part), range)
    });
    let run = |(mut parts, range): ([Blank; N], _)| {
        let result = fill(range, parts.each_mut());
        parts.iter_mut().for_each(|part| _ = part.rest());
        result
    };
    let results = tasks.collect::<Vec<_>>().into_par_iter().map(run).collect();
    for (array, size) in arrays.iter_mut().zip(sizes) {
        // SAFETY: the parts cover this length, and all of every one has been zeroed.
        unsafe { array.set_len(items * size) }
    }
    (arrays, results)
}

/// Memory that is zeroed as it is handed out. Zeroing it up front would keep the other threads waiting,
/// and pass it through the cache twice.
pub struct Blank<'a>(&'a mut [MaybeUninit<f32>]);

impl<'a> Blank<'a> {
    /// The next `count` values, or as many as are left.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> &'a mut [f32] {
        let values = self.0.split_off_mut(..count.min(self.0.len())).expect("so many are left");
        values.fill(MaybeUninit::new(0.0));
        // SAFETY: every value has just been written.
        unsafe { values.assume_init_mut() }
    }

    pub fn rest(&mut self) -> &'a mut [f32] {
        self.take(usize::MAX)
    }

    /// The next `count` values, to be fetched.
    #[inline(always)]
    pub fn upcoming(&self, count: usize) -> Upcoming {
        Upcoming::of(self.0, 0, count)
    }
}

/// Memory that will soon be needed. Fetching it while the products run hides the wait for the outer cache.
#[derive(Clone, Copy)]
pub struct Upcoming {
    start: *const u8,
    lines: usize,
}

const LINE_BYTES: usize = 64;

impl Upcoming {
    /// As many as there are of `count` values from `first` on.
    #[inline(always)]
    pub fn of<V>(values: &[V], first: usize, count: usize) -> Self {
        let values = &values[first.min(values.len())..(first + count).min(values.len())];
        Self { start: values.as_ptr().cast(), lines: size_of_val(values) / LINE_BYTES }
    }

    #[inline(always)]
    pub fn fetch_part(self, part: usize, parts: usize) {
        for line in part * self.lines / parts..(part + 1) * self.lines / parts {
            let _address = self.start.wrapping_add(line * LINE_BYTES);
            // SAFETY: a hint reads nothing, whatever its address.
            #[cfg(target_arch = "x86_64")]
            unsafe {
                std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast())
            }
        }
    }
}

/// `SIDE` × `SIDE` runs of `depth` values, whose rows and columns lie `steps` apart in a slice.
pub struct Tile<Slice, const SIDE: usize> {
    values: Slice,
    steps: [usize; 2],
    depth: usize,
}

impl<V: Copy, Slice: Deref<Target = [V]>, const SIDE: usize> Tile<Slice, SIDE> {
    #[inline(always)]
    pub fn new(values: Slice, steps: [usize; 2], depth: usize) -> Self {
        const { assert!(SIDE > 0 && size_of::<V>() > 0) };
        assert!(reach(steps.map(|step| (SIDE - 1, step)), depth) <= values.len());
        Self { values, steps, depth }
    }

    /// The compiler drops this assertion, since callers loop over exactly these ranges.
    #[inline(always)]
    fn offset(&self, row: usize, column: usize, at: usize) -> usize {
        assert!(row < SIDE && column < SIDE && at < self.depth);
        row * self.steps[0] + column * self.steps[1] + at
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize, at: usize) -> V {
        // SAFETY: `new` checked the greatest offset that `offset` can give.
        unsafe { *self.values.get_unchecked(self.offset(row, column, at)) }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, column: usize, at: usize, value: V)
    where
        Slice: DerefMut,
    {
        let offset = self.offset(row, column, at);
        // SAFETY: as in `get`.
        unsafe { *self.values.get_unchecked_mut(offset) = value }
    }
}

/// A view of `values` whose element (row, column) is at `row * row_step + column * column_step`.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    pub row_step: usize,
    pub column_step: usize,
}

impl<'a> Matrix<'a> {
    pub fn row_major(values: &'a [f32], columns: usize) -> Self {
        Self { values, rows: values.len() / columns, columns, row_step: columns, column_step: 1 }
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_step: self.column_step, column_step: self.row_step, ..self }
    }

    /// Up to `count` rows from `first` on.
    pub fn rows_from(self, first: usize, count: usize) -> Self {
        Self {
            values: &self.values[reach([(first, self.row_step)], 0)..],
            rows: count.min(self.rows.saturating_sub(first)),
            ..self
        }
    }

    #[inline(always)]
    fn assert_in_bounds(&self) {
        assert!(self.rows > 0 && self.columns > 0);
        assert!(reach([(self.rows - 1, self.row_step), (self.columns - 1, self.column_step)], 0) < self.values.len());
    }
}

/// `product = left × right`, row-major, by the `gemm` crate on up to `threads` threads.
pub fn multiply(product: &mut [f32], left: Matrix, right: Matrix, threads: usize) {
    left.assert_in_bounds();
    right.assert_in_bounds();
    assert!(left.columns == right.rows && product.len() == reach([(left.rows, right.columns)], 0));
    let parallelism = if threads > 1 { gemm::Parallelism::Rayon(threads) } else { gemm::Parallelism::None };
    let steps = |matrix: Matrix| (matrix.values.as_ptr(), matrix.column_step as isize, matrix.row_step as isize);
    let ((lhs, lhs_column, lhs_row), (rhs, rhs_column, rhs_row)) = (steps(left), steps(right));
    // SAFETY: the assertions keep every element of the three matrices within its slice, and `product` is exclusive.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            left.rows, right.columns, left.columns,
            product.as_mut_ptr(), 1, right.columns as isize, false,
            lhs, lhs_column, lhs_row,
            rhs, rhs_column, rhs_row,
            0.0, 1.0, false, false, false, parallelism,
        );
    };
}

/// A panel is two vectors wide. Six rows of one fill the 16 registers of AVX2.
pub const PANEL_VECTORS: usize = 2;

/// Where row `row` of panel `panel` starts, in vectors: `row * row_step + panel * panel_step`.
#[derive(Clone, Copy)]
pub struct Panels {
    pub count: usize,
    pub row_step: usize,
    pub panel_step: usize,
}

impl Panels {
    #[inline(always)]
    fn end(&self, rows: usize) -> usize {
        reach([(rows - 1, self.row_step), (self.count - 1, self.panel_step)], PANEL_VECTORS)
    }
}

/// `product = left × right`, or `+=` if `ADD`.
///
/// Winograd's products are many and small, and their operands are already laid out in panels.
/// On narrow layers this beats a library, which must pack them first: see `examples/kernel_peak.rs`.
#[inline(always)]
pub fn multiply_panels<S: Simd, const ADD: bool>(
    simd: S,
    product: (&mut [S::f32s], Panels),
    left: Matrix,
    right: (&[S::f32s], Panels),
) {
    multiply_panels_by::<S, ADD>(
        simd,
        #[inline(always)]
        |left, right, sum| simd.mul_add_e_f32s(left, right, sum),
        product,
        left,
        right,
    );
}

/// The same with any `multiply_add(left, right, sum)`.
#[inline(always)]
pub fn multiply_panels_by<S: Simd, const ADD: bool>(
    simd: S,
    multiply_add: impl Fn(S::f32s, S::f32s, S::f32s) -> S::f32s + Copy,
    (product, product_panels): (&mut [S::f32s], Panels),
    left: Matrix,
    (right, right_panels): (&[S::f32s], Panels),
) {
    left.assert_in_bounds();
    assert!(product_panels.count == right_panels.count && right_panels.count > 0);
    assert!(product_panels.end(left.rows) <= product.len() && right_panels.end(left.columns) <= right.len());
    for panel in 0..right_panels.count {
        let mut row = 0;
        while row < left.rows {
            let block = Block::<S> {
                product: product
                    .as_mut_ptr()
                    .wrapping_add(row * product_panels.row_step + panel * product_panels.panel_step),
                product_step: product_panels.row_step,
                left: left.rows_from(row, usize::MAX),
                right: right.as_ptr().wrapping_add(panel * right_panels.panel_step),
                right_step: right_panels.row_step,
            };
            // SAFETY: no block has more rows than are left, so the assertions cover all that it touches.
            row += unsafe {
                match left.rows - row {
                    1 => block.multiply::<1, ADD>(simd, multiply_add),
                    2 => block.multiply::<2, ADD>(simd, multiply_add),
                    3 => block.multiply::<3, ADD>(simd, multiply_add),
                    4 | 7 | 8 => block.multiply::<4, ADD>(simd, multiply_add),
                    5 | 9 => block.multiply::<5, ADD>(simd, multiply_add),
                    _ => block.multiply::<6, ADD>(simd, multiply_add),
                }
            };
        }
    }
}

/// The part of a product that is summed in registers.
struct Block<'a, S: Simd> {
    product: *mut S::f32s,
    product_step: usize,
    left: Matrix<'a>,
    right: *const S::f32s,
    right_step: usize,
}

impl<S: Simd> Block<'_, S> {
    /// Returns `ROWS`.
    ///
    /// # Safety
    /// `product` and `left` must have `ROWS` rows, and `right` as many as `left` has columns.
    #[inline(always)]
    unsafe fn multiply<const ROWS: usize, const ADD: bool>(
        self,
        simd: S,
        multiply_add: impl Fn(S::f32s, S::f32s, S::f32s) -> S::f32s,
    ) -> usize {
        let mut sums = [[simd.splat_f32s(0.0); PANEL_VECTORS]; ROWS];
        // SAFETY: the caller vouches for these rows.
        unsafe {
            if ADD {
                for (row, sums) in sums.iter_mut().enumerate() {
                    *sums = *self.product.add(row * self.product_step).cast();
                }
            }
            for inner in 0..self.left.columns {
                let right: [S::f32s; PANEL_VECTORS] = *self.right.add(inner * self.right_step).cast();
                let column = self.left.values.as_ptr().add(inner * self.left.column_step);
                for (row, sums) in sums.iter_mut().enumerate() {
                    let factor = simd.splat_f32s(*column.add(row * self.left.row_step));
                    sums[0] = multiply_add(factor, right[0], sums[0]);
                    sums[1] = multiply_add(factor, right[1], sums[1]);
                }
            }
            for (row, sums) in sums.into_iter().enumerate() {
                *self.product.add(row * self.product_step).cast() = sums;
            }
        }
        ROWS
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::*;

    #[test]
    fn sizes_that_would_wrap_to_small_ones_are_refused() {
        let (values, half) = ([0.0_f32; 8], usize::MAX / 2 + 1);
        assert!(catch_unwind(|| Tile::<_, 3>::new(&values[..], [half, 0], 1).depth).is_err());
        assert!(catch_unwind(|| Tile::<_, 2>::new(&values[..], [half, half], 1).depth).is_err());
        let matrix = Matrix { values: &values, rows: 3, columns: 1, row_step: half, column_step: 1 };
        assert!(catch_unwind(|| matrix.assert_in_bounds()).is_err());
        assert!(catch_unwind(|| fill_in_parts(2, 2, [half], |_, _| ())).is_err());
        assert_eq!(Panels { count: 3, row_step: 1, panel_step: half }.end(1), usize::MAX);
    }
}
