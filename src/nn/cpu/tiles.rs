//! The buffers that images pass through on their way into and out of Winograd's domain.

use std::ops::{Deref, DerefMut};

use pulp::Simd;

use super::unchecked::{Matrix, PANEL_VECTORS, Panels};
use super::winograd::{POINTS, Steps, Transform, transform};

/// Zeroed vectors that start on a cache line.
pub struct Buffer<S: Simd> {
    values: Vec<f32>,
    range: std::ops::Range<usize>,
    simd: std::marker::PhantomData<S>,
}

const LINE_FLOATS: usize = 16;

impl<S: Simd> Buffer<S> {
    pub fn new(vectors: usize) -> Self {
        let values = vec![0.0; vectors * S::F32_LANES + LINE_FLOATS];
        let start = values.as_ptr().addr().wrapping_neg() / size_of::<f32>() % LINE_FLOATS;
        Self { values, range: start..start + vectors * S::F32_LANES, simd: std::marker::PhantomData }
    }

    #[inline(always)]
    pub fn floats(&self) -> &[f32] {
        &self.values[self.range.clone()]
    }

    #[inline(always)]
    pub fn floats_mut(&mut self) -> &mut [f32] {
        &mut self.values[self.range.clone()]
    }
}

impl<S: Simd> Deref for Buffer<S> {
    type Target = [S::f32s];

    #[inline(always)]
    fn deref(&self) -> &[S::f32s] {
        bytemuck::cast_slice(self.floats())
    }
}

impl<S: Simd> DerefMut for Buffer<S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [S::f32s] {
        bytemuck::cast_slice_mut(self.floats_mut())
    }
}

/// How many vectors hold `channels`, rounded up to whole panels.
pub fn vectors_for<S: Simd>(channels: usize) -> usize {
    channels.div_ceil(PANEL_VECTORS * S::F32_LANES) * PANEL_VECTORS
}

/// One image with a border of zeros, padded to whole tiles and whole panels.
pub struct Stage<S: Simd> {
    buffer: Buffer<S>,
    vectors: usize,
    tile_rows: usize,
    tile_columns: usize,
}

impl<S: Simd> Stage<S> {
    pub fn new(rows: usize, columns: usize, channels: usize) -> Self {
        let (tile_rows, tile_columns, vectors) = (rows.div_ceil(3), columns.div_ceil(3), vectors_for::<S>(channels));
        Self {
            buffer: Buffer::new((3 * tile_rows + 2) * (3 * tile_columns + 2) * vectors),
            vectors,
            tile_rows,
            tile_columns,
        }
    }

    #[inline(always)]
    fn steps(&self) -> Steps {
        [(3 * self.tile_columns + 2) * self.vectors, self.vectors]
    }

    /// Calls `copy(staged, offset in the image)` for each stretch of the board that has no padding within it.
    #[inline(always)]
    fn for_each_stretch(
        &mut self,
        size: usize,
        columns: usize,
        channels: usize,
        mut copy: impl FnMut(&mut [f32], usize),
    ) {
        let [down, right] = self.steps().map(|step| step * S::F32_LANES);
        let cells = if right == channels { columns } else { 1 };
        let staged = self.buffer.floats_mut();
        for row in 0..size / (columns * channels) {
            for column in (0..columns).step_by(cells) {
                let start = (row + 1) * down + (column + 1) * right;
                copy(&mut staged[start..][..cells * channels], (row * columns + column) * channels);
            }
        }
    }

    #[inline(always)]
    pub fn load(&mut self, image: &[f32], columns: usize, channels: usize) {
        self.for_each_stretch(image.len(), columns, channels, |staged, at| {
            staged.copy_from_slice(&image[at..][..staged.len()])
        });
    }

    #[inline(always)]
    pub fn unload(&mut self, image: &mut [f32], columns: usize, channels: usize) {
        self.for_each_stretch(image.len(), columns, channels, |staged, at| {
            image[at..][..staged.len()].copy_from_slice(staged)
        });
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.buffer.floats_mut().fill(0.0);
    }

    /// Where a tile of side `SIDE` starts: one of 5 takes in the border round its 3.
    #[inline(always)]
    fn corner<const SIDE: usize>(&self, row: usize, column: usize) -> usize {
        let ([down, right], inset) = (self.steps(), (5 - SIDE) / 2);
        (3 * row + inset) * down + (3 * column + inset) * right
    }

    /// Transforms each tile into `points`, as the tiles of its image number `image`.
    #[inline(always)]
    pub fn scatter<T: Transform<5, SIDE>, const SIDE: usize>(&self, simd: S, points: &mut Points<S>, image: usize) {
        let steps = points.steps();
        for row in 0..self.tile_rows {
            for column in 0..self.tile_columns {
                let start = ((image * self.tile_rows + row) * self.tile_columns + column) * points.tile_step;
                let from = (&self.buffer[self.corner::<SIDE>(row, column)..], self.steps());
                transform::<S, T, 5, SIDE, false>(simd, self.vectors, (&mut points.buffer[start..], steps), from);
            }
        }
    }

    /// The reverse of [`Self::scatter`]. Tiles of side 5 overlap, so they must `ADD`.
    #[inline(always)]
    pub fn gather<T: Transform<SIDE, 5>, const SIDE: usize, const ADD: bool>(
        &mut self,
        simd: S,
        points: &Points<S>,
        image: usize,
    ) {
        let steps = self.steps();
        for row in 0..self.tile_rows {
            for column in 0..self.tile_columns {
                let start = ((image * self.tile_rows + row) * self.tile_columns + column) * points.tile_step;
                let (corner, from) = (self.corner::<SIDE>(row, column), (&points.buffer[start..], points.steps()));
                transform::<S, T, SIDE, 5, ADD>(simd, self.vectors, (&mut self.buffer[corner..], steps), from);
            }
        }
    }
}

/// Transformed tiles, laid out as tile, point, channel. For each point they form a matrix with a row a tile.
pub struct Points<S: Simd> {
    buffer: Buffer<S>,
    channels: usize,
    vectors: usize,
    tile_step: usize,
}

impl<S: Simd> Points<S> {
    pub fn new(tiles: usize, channels: usize) -> Self {
        let vectors = vectors_for::<S>(channels);
        // An odd number of cache lines spreads a matrix's rows over all the cache's sets.
        let lines = (POINTS * vectors * S::F32_LANES).div_ceil(LINE_FLOATS) | 1;
        let tile_step = lines * LINE_FLOATS / S::F32_LANES;
        Self { buffer: Buffer::new(tiles * tile_step), channels, vectors, tile_step }
    }

    #[inline(always)]
    fn steps(&self) -> Steps {
        [5 * self.vectors, self.vectors]
    }

    #[inline(always)]
    fn layout(&self) -> Panels {
        Panels { count: self.vectors / PANEL_VECTORS, row_step: self.tile_step, panel_step: PANEL_VECTORS }
    }

    #[inline(always)]
    pub fn matrix(&self, point: usize, tiles: usize) -> Matrix<'_> {
        let values = &self.buffer.floats()[point * self.vectors * S::F32_LANES..];
        Matrix { values, rows: tiles, columns: self.channels, row_step: self.tile_step * S::F32_LANES, column_step: 1 }
    }

    #[inline(always)]
    pub fn panels(&self, point: usize) -> (&[S::f32s], Panels) {
        (&self.buffer[point * self.vectors..], self.layout())
    }

    #[inline(always)]
    pub fn panels_mut(&mut self, point: usize) -> (&mut [S::f32s], Panels) {
        let layout = self.layout();
        (&mut self.buffer[point * self.vectors..], layout)
    }
}
