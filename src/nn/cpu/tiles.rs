//! How images pass into and out of Winograd's domain.

use std::ops::{Deref, DerefMut};
use std::{borrow::Cow, cell::RefCell};

use pulp::Simd;

use super::unchecked::{Blank, Matrix, PANEL_VECTORS, Panels, Tile};
use super::winograd::{POINTS, Steps, Transform, inlined, transform};
use super::with_instructions;

/// Vectors that start on a cache line.
pub struct Buffer<S: Simd> {
    values: Vec<f32>,
    range: std::ops::Range<usize>,
    simd: std::marker::PhantomData<S>,
}

const LINE_FLOATS: usize = 16;

thread_local! {
    /// The memory of earlier [`Points`]. In a small batch, zeroing new memory would cost as much as the products.
    static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) };
}

impl<S: Simd> Buffer<S> {
    pub fn new(vectors: usize) -> Self {
        Self::within(Vec::new(), vectors)
    }

    /// What `values` holds is kept.
    fn within(mut values: Vec<f32>, vectors: usize) -> Self {
        values.resize(values.len().max(vectors * S::F32_LANES + LINE_FLOATS), 0.0);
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

/// An offset that no image reaches, even when added to itself.
const OUTSIDE: usize = usize::MAX / 4;

/// Where the tiles lie in images whose cells are whole vectors.
pub struct Tiling {
    /// For each tile, the offsets of the five rows and the five columns around it.
    windows: Vec<[[usize; 5]; 2]>,
    vectors: usize,
    /// The vectors in an image.
    pub size: usize,
}

impl Tiling {
    pub fn new<S: Simd>(rows: usize, columns: usize, channels: usize) -> Self {
        let vectors = channels.div_ceil(S::F32_LANES);
        let spans = |side: usize, step: usize| {
            let offset = move |at: usize| if (1..=side).contains(&at) { (at - 1) * step } else { OUTSIDE };
            (0..side).step_by(3).map(move |first| std::array::from_fn(|at| offset(first + at)))
        };
        let windows =
            spans(rows, columns * vectors).flat_map(|down| spans(columns, vectors).map(move |right| [down, right]));
        Self { windows: windows.collect(), vectors, size: rows * columns * vectors }
    }

    #[inline(always)]
    pub fn next_image<'a, S: Simd>(&self, images: &mut Blank<'a>) -> &'a mut [S::f32s] {
        S::as_mut_simd_f32s(images.take(self.size * S::F32_LANES)).0
    }

    /// Transforms each tile of image number `image` into `points`. A tile of side 5 takes in the cells around its 3.
    ///
    /// `read` is given an offset in the image, which is past its end for a cell beyond the board.
    #[inline(always)]
    pub fn scatter<S: Simd, T: Transform<5, SIDE>, const SIDE: usize>(
        &self,
        simd: S,
        (points, image): (&mut Points<S>, usize),
        mut read: impl FnMut(usize) -> S::f32s,
    ) {
        let (steps, inset) = (points.steps(), (5 - SIDE) / 2);
        for (tile, &[down, right]) in (image * self.windows.len()..).zip(&self.windows) {
            let mut to = Tile::<_, 5>::new(&mut points.buffer[tile * points.tile_step..], steps, self.vectors);
            for vector in 0..self.vectors {
                transform::<S, T, 5, SIDE>(
                    simd,
                    inlined!(|row: usize, column: usize| read(down[row + inset] + right[column + inset] + vector)),
                    inlined!(|row, column, value| to.set(row, column, vector, value)),
                );
            }
        }
    }

    /// The reverse of [`Self::scatter`]. `write` is also told which of its cell's vectors it has. Tiles of side 5 overlap.
    #[inline(always)]
    pub fn gather<S: Simd, T: Transform<SIDE, 5>, const SIDE: usize>(
        &self,
        simd: S,
        (points, image): (&Points<S>, usize),
        mut write: impl FnMut(usize, usize, S::f32s),
    ) {
        let inset = (5 - SIDE) / 2;
        for (tile, &[down, right]) in (image * self.windows.len()..).zip(&self.windows) {
            let from = Tile::<_, 5>::new(&points.buffer[tile * points.tile_step..], points.steps(), self.vectors);
            for vector in 0..self.vectors {
                transform::<S, T, SIDE, 5>(
                    simd,
                    inlined!(|row, column| from.get(row, column, vector)),
                    inlined!(|row: usize, column: usize, value| write(
                        down[row + inset] + right[column + inset] + vector,
                        vector,
                        value
                    )),
                );
            }
        }
    }
}

/// Cells of `channels` values, each padded with zeros to whole vectors.
pub fn widened<S: Simd>(simd: S, cells: &[f32], channels: usize) -> Cow<'_, [S::f32s]> {
    if channels.is_multiple_of(S::F32_LANES) {
        return Cow::Borrowed(S::as_simd_f32s(cells).0);
    }
    let mut vectors = Vec::with_capacity(cells.len() / channels * channels.div_ceil(S::F32_LANES));
    with_instructions(
        simd,
        inlined!(|| for cell in cells.chunks_exact(channels) {
            for part in cell.chunks(S::F32_LANES) {
                vectors.push(simd.partial_load_f32s(part));
            }
        }),
    );
    Cow::Owned(vectors)
}

/// The reverse of [`widened`].
pub fn narrowed<S: Simd>(cells: Vec<f32>, channels: usize) -> Vec<f32> {
    match channels.next_multiple_of(S::F32_LANES) {
        width if width == channels => cells,
        width => cells.chunks_exact(width).flat_map(|cell| &cell[..channels]).copied().collect(),
    }
}

/// Transformed tiles, laid out as tile, point, channel. For each point they form a matrix with a row a tile.
/// The padding beyond the channels may hold anything: it only ever reaches more padding.
pub struct Points<S: Simd> {
    buffer: Buffer<S>,
    channels: usize,
    vectors: usize,
    tile_step: usize,
}

impl<S: Simd> Drop for Points<S> {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.buffer.values)));
    }
}

impl<S: Simd> Points<S> {
    pub fn new(tiles: usize, channels: usize) -> Self {
        let vectors = vectors_for::<S>(channels);
        // An odd number of cache lines spreads a matrix's rows over all the cache's sets.
        let lines = (POINTS * vectors * S::F32_LANES).div_ceil(LINE_FLOATS) | 1;
        let tile_step = lines * LINE_FLOATS / S::F32_LANES;
        Self {
            buffer: Buffer::within(SPARE.with_borrow_mut(Vec::pop).unwrap_or_default(), tiles * tile_step),
            channels,
            vectors,
            tile_step,
        }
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
    pub fn add_rows(&self, simd: S, point: usize, tiles: usize, sums: &mut [S::f32s]) {
        for row in self.panels(point).0.chunks(self.tile_step).take(tiles) {
            for (sum, &value) in sums.iter_mut().zip(row) {
                *sum = simd.add_f32s(*sum, value);
            }
        }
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
