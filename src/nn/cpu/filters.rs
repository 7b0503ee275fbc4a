//! A convolution's weights, or their gradient, in Winograd's domain.

use pulp::Simd;
use rayon::prelude::*;

use super::tiles::{Buffer, vectors_for};
use super::unchecked::{Matrix, PANEL_VECTORS, Panels};
use super::winograd::{Filter, POINTS, Transposed, inlined, transform_all};
use super::{bfloat16, with_instructions};
use crate::threads::least_per_task;

/// Fewer filters than this are not worth another thread.
const FILTERS_PER_TASK: usize = 4096;

/// For each point a matrix of `rows` × `columns`, laid out as panel, point, row, column within the panel.
pub struct Filters<S: Simd> {
    buffer: Buffer<S>,
    rows: usize,
    columns: usize,
}

impl<S: Simd> Filters<S> {
    const WIDTH: usize = PANEL_VECTORS * S::F32_LANES;

    pub fn zeros(rows: usize, columns: usize) -> Self {
        let panels = vectors_for::<S>(columns) / PANEL_VECTORS;
        Self { buffer: Buffer::new(panels * POINTS * Self::point_step(rows)), rows, columns }
    }

    /// An odd number of rows keeps the 25 points of a filter out of each other's cache sets.
    #[inline(always)]
    fn point_step(rows: usize) -> usize {
        (rows | 1) * PANEL_VECTORS
    }

    #[inline(always)]
    fn layout(&self) -> Panels {
        let count = self.columns.div_ceil(Self::WIDTH);
        Panels { count, row_step: PANEL_VECTORS, panel_step: POINTS * Self::point_step(self.rows) }
    }

    #[inline(always)]
    pub fn panels(&self, point: usize) -> (&[S::f32s], Panels) {
        (&self.buffer[point * Self::point_step(self.rows)..], self.layout())
    }

    #[inline(always)]
    pub fn panels_mut(&mut self, point: usize) -> (&mut [S::f32s], Panels) {
        let layout = self.layout();
        (&mut self.buffer[point * Self::point_step(self.rows)..], layout)
    }

    /// Transforms the nine matrices of a 3×3 filter bank.
    pub fn new(simd: S, taps: [Matrix; 9]) -> Self {
        let Matrix { rows, columns, .. } = taps[0];
        let mut filters = Self::zeros(rows, columns);
        let (step, panel_step) = (Self::point_step(rows), filters.layout().panel_step);
        let panels = filters.buffer.par_chunks_mut(panel_step).enumerate();
        panels.with_min_len(least_per_task(FILTERS_PER_TASK / (rows * Self::WIDTH))).for_each(|(index, panel)| {
            let first = index * Self::WIDTH;
            let mut gathered = Buffer::<S>::new(9 * step);
            for (tap, gathered) in taps.iter().zip(gathered.floats_mut().chunks_mut(step * S::F32_LANES)) {
                for (row, values) in gathered.chunks_mut(Self::WIDTH).take(rows).enumerate() {
                    let from = &tap.values[row * tap.row_step + first * tap.column_step..];
                    match from.get(..Self::WIDTH) {
                        Some(whole) if tap.column_step == 1 && first + Self::WIDTH <= columns => {
                            values.copy_from_slice(whole)
                        }
                        _ => {
                            (0..Self::WIDTH.min(columns - first)).for_each(|at| values[at] = from[at * tap.column_step])
                        }
                    }
                }
            }
            with_instructions(
                simd,
                #[inline(always)]
                || {
                    transform_all::<S, Filter, 5, 3, false>(
                        simd,
                        step,
                        (panel, [5 * step, step]),
                        (&gathered, [3 * step, step]),
                    )
                },
            );
        });
        filters
    }

    /// The same in bfloat16, with two rows in each row: see [`bfloat16`].
    pub fn paired(&self, simd: S) -> Self {
        let mut pairs = Self::zeros(self.rows.div_ceil(2), self.columns);
        let [from_step, to_step] = [self.rows, pairs.rows].map(|rows| Self::point_step(rows) * S::F32_LANES);
        let matrices = self.buffer.floats().chunks(from_step).zip(pairs.buffer.floats_mut().chunks_mut(to_step));
        with_instructions(
            simd,
            inlined!(|| for (from, to) in matrices {
                for (rows, pairs) in
                    from[..self.rows * Self::WIDTH].chunks(2 * Self::WIDTH).zip(to.chunks_mut(Self::WIDTH))
                {
                    let (first, second) = rows.split_at(Self::WIDTH);
                    bfloat16::pair_up(pairs, first, second);
                }
            }),
        );
        pairs
    }

    /// The gradient of the nine matrices, from the parts of the gradient that the threads summed.
    pub fn weight_gradient(simd: S, parts: &[Self]) -> Vec<f32> {
        let Self { rows, columns, .. } = parts[0];
        let (step, layout) = (Self::point_step(rows), parts[0].layout());
        let untransform = |panel: usize| {
            let mut taps = Buffer::<S>::new(9 * step);
            for part in parts {
                let from = (&part.buffer[panel * layout.panel_step..], [5 * step, step]);
                with_instructions(
                    simd,
                    #[inline(always)]
                    || {
                        transform_all::<S, Transposed<Filter>, 3, 5, true>(
                            simd,
                            step,
                            (&mut taps, [3 * step, step]),
                            from,
                        )
                    },
                );
            }
            taps
        };
        let panels =
            (0..layout.count).into_par_iter().with_min_len(least_per_task(FILTERS_PER_TASK / (rows * Self::WIDTH)));
        let panels: Vec<Buffer<S>> = panels.map(untransform).collect();
        let mut gradient = Vec::with_capacity(9 * rows * columns);
        for start in (0..9).flat_map(|tap| (0..rows).map(move |row| tap * step * S::F32_LANES + row * Self::WIDTH)) {
            for (index, panel) in panels.iter().enumerate() {
                gradient.extend_from_slice(&panel.floats()[start..][..Self::WIDTH.min(columns - index * Self::WIDTH)]);
            }
        }
        gradient
    }
}
