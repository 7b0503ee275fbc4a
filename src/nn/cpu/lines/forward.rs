//! One position's forward pass.

use pulp::Simd;

use super::OUTPUTS;
use super::graph::Graph;
use super::rows::{self, Row, add, add_product, add_row_product, dot, relu};
use crate::nn::lines::{BIASES, KINDS, LINE_SCALE, Matrix, Sizes};
use crate::rules::Lines;

/// A cell's planes are padded to so many.
pub const MOST_PLANES: usize = 32;

#[derive(Clone, Copy)]
pub struct Weights<'a, const W: usize> {
    pub sizes: Sizes,
    pub stem: &'a [Row<W>],
    pub matrices: &'a [Row<W>],
    pub kinds: &'a [Row<W>],
    pub biases: &'a [Row<W>],
    pub head: &'a [Row<W>],
}

impl<'a, const W: usize> Weights<'a, W> {
    pub fn new(sizes: Sizes, tensors: &[&'a [f32]]) -> Self {
        let [stem, matrices, kinds, biases, head] = std::array::from_fn(|at| tensors[at].as_chunks().0);
        Self { sizes, stem, matrices, kinds, biases, head }
    }

    #[inline(always)]
    pub fn matrix(&self, layer: usize, matrix: Matrix) -> &'a [Row<W>] {
        &self.matrices[self.sizes.matrix(layer, matrix) * W..][..W]
    }
}

/// What a layer takes and makes on its way. All but `lines` have a row for each empty cell, and padding.
#[derive(Debug, Default)]
pub struct LayerActivations<const W: usize> {
    pub input: Vec<Row<W>>,
    pub lines: Vec<Row<W>>,
    pub from_lines: Vec<Row<W>>,
    pub hidden: Vec<Row<W>>,
}

#[derive(Debug, Default)]
pub struct Activations<const W: usize> {
    pub graph: Graph,
    pub planes: Vec<Row<MOST_PLANES>>,
    /// Without learning, all layers use the first.
    pub layers: Vec<LayerActivations<W>>,
    /// That of the last layer so far.
    pub output: Vec<Row<W>>,
}

#[inline(always)]
pub fn fill<const W: usize>(rows: &mut Vec<Row<W>>, count: usize, row: Row<W>) {
    rows.clear();
    rows.resize(count, row);
}

/// Gives each row the values of the cell above it, or zeros.
#[inline(always)]
pub fn copy_from_above<const W: usize>(graph: &Graph, rows: &[Row<W>], above: &mut Vec<Row<W>>) {
    fill(above, rows.len(), [0.0; W]);
    for &(row, row_above) in &graph.above {
        above[usize::from(row)] = rows[usize::from(row_above)];
    }
}

impl<const W: usize> Activations<W> {
    #[inline(always)]
    pub fn forward<S: Simd>(
        &mut self,
        simd: S,
        weights: &Weights<W>,
        lines: &Lines,
        planes: &[f32],
        is_learning: bool,
    ) {
        let sizes = weights.sizes;
        self.graph.read(lines, planes);
        let padded = rows::padded(self.graph.cells.len());
        fill(&mut self.planes, padded, [0.0; MOST_PLANES]);
        for (row, &cell) in self.planes.iter_mut().zip(&self.graph.cells) {
            row[..sizes.planes].copy_from_slice(&planes[usize::from(cell) * sizes.planes..][..sizes.planes]);
        }
        fill(&mut self.output, padded, [0.0; W]);
        add_product(simd, &mut self.output, &self.planes, weights.stem);
        relu(simd, &mut self.output);

        self.layers.resize_with(if is_learning { sizes.layers } else { 1 }, LayerActivations::default);
        for index in 0..sizes.layers {
            let layer = &mut self.layers[if is_learning { index } else { 0 }];
            std::mem::swap(&mut layer.input, &mut self.output);
            layer.forward(simd, weights, index, &self.graph, is_learning, &mut self.output);
        }
    }

    /// The rows of the last layer, without padding.
    #[inline(always)]
    pub fn last_rows(&self) -> &[Row<W>] {
        &self.output[..self.graph.cells.len()]
    }

    #[inline(always)]
    pub fn write_outputs<S: Simd>(&self, simd: S, weights: &Weights<W>, outputs: &mut [f32]) {
        let last = self.last_rows();
        let by_mean = dot(&rows::sum(simd, last), &weights.head[2]) / last.len().max(1) as f32;
        let value = dot(&rows::max(last), &weights.head[1]) + by_mean;
        let outputs = outputs.as_chunks_mut::<OUTPUTS>().0;
        outputs.fill([0.0, value]);
        for (row, &cell) in last.iter().zip(&self.graph.cells) {
            outputs[usize::from(cell)][0] = dot(row, &weights.head[0]);
        }
    }
}

impl<const W: usize> LayerActivations<W> {
    #[inline(always)]
    fn forward<S: Simd>(
        &mut self,
        simd: S,
        weights: &Weights<W>,
        layer: usize,
        graph: &Graph,
        is_learning: bool,
        output: &mut Vec<Row<W>>,
    ) {
        let Self { input, lines, from_lines, hidden } = self;
        let padded = input.len();

        // Until it is written, `output` has room for what is needed only once.
        let to_lines = &mut *output;
        fill(to_lines, padded, [0.0; W]);
        add_product(simd, to_lines, input, weights.matrix(layer, Matrix::ToLines));
        fill(from_lines, padded, [0.0; W]);
        lines.clear();
        lines.reserve(if is_learning { graph.line_count() } else { 0 });
        let kinds = &weights.kinds[layer * KINDS..][..KINDS];
        let (to_lines, sums) = (&to_lines[..padded], &mut from_lines[..padded]);
        graph.for_each_line(
            #[inline(always)]
            |_, kind, rows| {
                let mut line = kinds[kind];
                for &row in rows {
                    add(simd, &mut line, &to_lines[usize::from(row)]);
                }
                relu(simd, std::slice::from_mut(&mut line));
                rows::scale(simd, &mut line, LINE_SCALE);
                for &row in rows {
                    add(simd, &mut sums[usize::from(row)], &line);
                }
                if is_learning {
                    lines.push(line);
                }
            },
        );

        let mut shared = weights.biases[layer * BIASES];
        add_row_product(&mut shared, &rows::max(&input[..graph.cells.len()]), weights.matrix(layer, Matrix::Pooled));
        fill(hidden, padded, shared);
        add_product(simd, hidden, input, weights.matrix(layer, Matrix::Own));
        add_product(simd, hidden, from_lines, weights.matrix(layer, Matrix::FromLines));
        if weights.sizes.has_gravity {
            let above = &mut *output;
            copy_from_above(graph, input, above);
            add_product(simd, hidden, above, weights.matrix(layer, Matrix::Above));
        }
        relu(simd, hidden);

        let bias = weights.biases[layer * BIASES + 1];
        for (output, input) in output.iter_mut().zip(&*input) {
            *output = *input;
            add(simd, output, &bias);
        }
        add_product(simd, output, hidden, weights.matrix(layer, Matrix::Mix));
        relu(simd, output);
    }
}
