//! One position's backward pass, which adds to the gradients of the weights.

use pulp::Simd;

use super::OUTPUTS;
use super::forward::{Activations, LayerActivations, MOST_PLANES, Weights, copy_from_above, fill};
use super::graph::Graph;
use super::rows::{self, Row, add, add_outer_products, add_product, add_row_product, add_scaled, gate};
use crate::nn::lines::{BIASES, KINDS, LINE_SCALE, Matrix};

pub struct Backward<'a, const W: usize> {
    weights: Weights<'a, W>,
    /// Each of the matrices, transposed.
    transposed: Vec<Row<W>>,

    // The gradients of the weights.
    stem: Vec<Row<W>>,
    matrices: Vec<Row<W>>,
    kinds: Vec<Row<W>>,
    biases: Vec<Row<W>>,
    head: Vec<Row<W>>,

    /// The gradient of the current layer's output, which becomes that of its input.
    upstream: Vec<Row<W>>,
    hidden: Vec<Row<W>>,
    spare: Vec<Row<W>>,
}

/// Gives the gradient of each channel's maximum to the first row that has it.
#[inline(always)]
fn unpool<S: Simd, const W: usize>(simd: S, mut left: Row<W>, top: &Row<W>, rows: &[Row<W>], gradients: &mut [Row<W>]) {
    for (row, gradient) in rows.iter().zip(gradients) {
        let mut taken = [0.0; W];
        for at in 0..W {
            taken[at] = if row[at] == top[at] { left[at] } else { 0.0 };
        }
        add(simd, gradient, &taken);
        add_scaled(&mut left, &taken, -1.0);
    }
}

impl<'a, const W: usize> Backward<'a, W> {
    pub fn new(weights: Weights<'a, W>) -> Self {
        let mut transposed = Vec::with_capacity(weights.matrices.len());
        for matrix in weights.matrices.as_chunks::<W>().0 {
            transposed.extend((0..W).map(|column| std::array::from_fn(|row| matrix[row][column])));
        }
        let zeros = |like: &[Row<W>]| vec![[0.0; W]; like.len()];
        Self {
            weights,
            transposed,
            stem: vec![[0.0; W]; MOST_PLANES],
            matrices: zeros(weights.matrices),
            kinds: zeros(weights.kinds),
            biases: zeros(weights.biases),
            head: zeros(weights.head),
            upstream: Vec::new(),
            hidden: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// In the order of the module's tensors.
    pub fn into_gradients(mut self) -> [Vec<f32>; 5] {
        self.stem.truncate(self.weights.sizes.planes);
        [self.stem, self.matrices, self.kinds, self.biases, self.head].map(Vec::into_flattened)
    }

    /// `gradient` is that of the position's outputs.
    #[inline(always)]
    pub fn add_position<S: Simd>(&mut self, simd: S, activations: &Activations<W>, gradient: &[f32]) {
        self.through_head(simd, activations, gradient.as_chunks().0);
        let mut output = &activations.output;
        for (index, layer) in activations.layers.iter().enumerate().rev() {
            gate(simd, &mut self.upstream, output);
            self.through_layer(simd, index, layer, &activations.graph);
            output = &layer.input;
        }
        gate(simd, &mut self.upstream, output);
        add_outer_products(simd, &mut self.stem, &activations.planes, &self.upstream);
    }

    #[inline(always)]
    fn through_head<S: Simd>(&mut self, simd: S, activations: &Activations<W>, gradient: &[[f32; OUTPUTS]]) {
        let head = self.weights.head;
        let last = activations.last_rows();
        let top = rows::max(last);
        let of_value: f32 = gradient.iter().map(|[_, of_value]| of_value).sum();
        let of_sum = of_value / last.len().max(1) as f32;
        add_scaled(&mut self.head[1], &top, of_value);
        add_scaled(&mut self.head[2], &rows::sum(simd, last), of_sum);

        fill(&mut self.upstream, activations.output.len(), [0.0; W]);
        for ((upstream, row), &cell) in self.upstream.iter_mut().zip(last).zip(&activations.graph.cells) {
            let [of_advantage, _] = gradient[usize::from(cell)];
            add_scaled(&mut self.head[0], row, of_advantage);
            add_scaled(upstream, &head[0], of_advantage);
            add_scaled(upstream, &head[2], of_sum);
        }
        unpool(simd, head[1].map(|weight| weight * of_value), &top, last, &mut self.upstream);
    }

    #[inline(always)]
    fn through_layer<S: Simd>(&mut self, simd: S, layer: usize, seen: &LayerActivations<W>, graph: &Graph) {
        let Self { weights, transposed, matrices, kinds, biases, upstream, hidden, spare, .. } = self;
        let rows_of = |matrix| {
            let first = weights.sizes.matrix(layer, matrix) * W;
            first..first + W
        };
        let padded = upstream.len();
        let input = &seen.input[..graph.cells.len()];

        add(simd, &mut biases[layer * BIASES + 1], &rows::sum(simd, upstream));
        add_outer_products(simd, &mut matrices[rows_of(Matrix::Mix)], &seen.hidden, upstream);
        fill(hidden, padded, [0.0; W]);
        add_product(simd, hidden, upstream, &transposed[rows_of(Matrix::Mix)]);
        gate(simd, hidden, &seen.hidden);

        let shared = rows::sum(simd, hidden);
        let top = rows::max(input);
        add(simd, &mut biases[layer * BIASES], &shared);
        for (gradient, &factor) in matrices[rows_of(Matrix::Pooled)].iter_mut().zip(&top) {
            add_scaled(gradient, &shared, factor);
        }
        let mut of_top = [0.0; W];
        add_row_product(&mut of_top, &shared, &transposed[rows_of(Matrix::Pooled)]);
        unpool(simd, of_top, &top, input, upstream);

        add_outer_products(simd, &mut matrices[rows_of(Matrix::Own)], input, hidden);
        add_product(simd, upstream, hidden, &transposed[rows_of(Matrix::Own)]);

        if weights.sizes.has_gravity {
            copy_from_above(graph, &seen.input, spare);
            add_outer_products(simd, &mut matrices[rows_of(Matrix::Above)], spare, hidden);
            fill(spare, padded, [0.0; W]);
            add_product(simd, spare, hidden, &transposed[rows_of(Matrix::Above)]);
            for &(row, row_above) in &graph.above {
                add(simd, &mut upstream[usize::from(row_above)], &spare[usize::from(row)]);
            }
        }

        add_outer_products(simd, &mut matrices[rows_of(Matrix::FromLines)], &seen.from_lines, hidden);
        let from_lines = spare;
        fill(from_lines, padded, [0.0; W]);
        add_product(simd, from_lines, hidden, &transposed[rows_of(Matrix::FromLines)]);
        let to_lines = hidden;
        fill(to_lines, padded, [0.0; W]);
        let kinds = &mut kinds[layer * KINDS..][..KINDS];
        let (from_lines, sums) = (&from_lines[..padded], &mut to_lines[..padded]);
        graph.for_each_line(
            #[inline(always)]
            |index, kind, rows| {
                let mut line = [0.0; W];
                for &row in rows {
                    add(simd, &mut line, &from_lines[usize::from(row)]);
                }
                rows::scale(simd, &mut line, LINE_SCALE);
                gate(simd, std::slice::from_mut(&mut line), &seen.lines[index..=index]);
                add(simd, &mut kinds[kind], &line);
                for &row in rows {
                    add(simd, &mut sums[usize::from(row)], &line);
                }
            },
        );
        add_outer_products(simd, &mut matrices[rows_of(Matrix::ToLines)], input, to_lines);
        add_product(simd, upstream, to_lines, &transposed[rows_of(Matrix::ToLines)]);
    }
}
