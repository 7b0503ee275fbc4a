//! One matrix product, which is a convolution, a dense layer, either of their gradients, or a step of Muon.
#![allow(unsafe_code)]

use super::multiply::{Form, LANES, SizesLaunch, multiply};
use super::{Buffer, client, grid};

/// A 3×3 convolution, or with one tap a dense layer. Its biases follow its weights as one more row.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Linear {
    pub board: [usize; 2],
    pub taps: usize,
    pub inputs: usize,
    pub outputs: usize,
    pub has_bias: bool,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Wanted {
    /// From the input on the left and the weights on the right.
    Output,
    /// From the output's gradient and the weights.
    InputGradient,
    /// From the input and the output's gradient.
    WeightGradient,
}

impl Linear {
    pub fn dense(inputs: usize, outputs: usize) -> Self {
        Self { board: [1, 1], taps: 1, inputs, outputs, has_bias: true }
    }

    pub fn weights(self) -> usize {
        self.taps * self.inputs * self.outputs
    }

    pub fn parameters(self) -> usize {
        self.weights() + if self.has_bias { self.outputs } else { 0 }
    }

    /// The cubes that one part of the weights' gradient takes.
    pub fn weight_tiles(self) -> usize {
        let form = Form::new(self, Wanted::WeightGradient);
        (self.taps * self.inputs).div_ceil(form.tiling.rows()) * form.column_tiles()
    }
}

/// A product's operands. Each `usize` beside a buffer says where in it the matrix starts.
pub struct Product<'a> {
    pub layer: Linear,
    pub wanted: Wanted,
    /// The rows of the input and of the output.
    pub cells: usize,
    pub left: (&'a Buffer, usize),
    pub right: (&'a Buffer, usize),
    /// The cells are cut into so many parts. Each gives a gradient of the weights, or has weights, of its own.
    pub parts: usize,
    pub scale: f32,
    /// Added to the product, times a factor.
    pub addend: Option<(&'a Buffer, f32)>,
    pub relu: bool,
    /// The output of a ReLU that the result passes back through.
    pub gate: Option<&'a Buffer>,
}

impl<'a> Product<'a> {
    pub fn new(layer: Linear, wanted: Wanted, cells: usize, [left, right]: [(&'a Buffer, usize); 2]) -> Self {
        Self { layer, wanted, cells, left, right, parts: 1, scale: 1.0, addend: None, relu: false, gate: None }
    }

    pub fn result(&self) -> Buffer {
        let length = match self.wanted {
            Wanted::Output => self.cells * self.layer.outputs,
            Wanted::InputGradient => self.cells * self.layer.inputs,
            Wanted::WeightGradient => self.parts * self.layer.parameters(),
        };
        let result = Buffer::unwritten(length);
        self.write(&result, 0);
        result
    }

    pub fn write(&self, result: &Buffer, result_at: usize) {
        let form = Form::new(self.layer, self.wanted);
        let (left, left_at) = self.left;
        let (right, right_at) = self.right;
        let part_cells = self.cells.div_ceil(self.parts);
        let part_rows = if form.sums_over_cells() { self.layer.taps * self.layer.inputs } else { part_cells };
        let row_tiles = part_rows.div_ceil(form.tiling.rows());

        // A kernel needs a buffer even for an operand that it never reads.
        let (addend, addend_scale) = self.addend.unwrap_or((left, 0.0));
        let gate = self.gate.unwrap_or(left);
        let is_transposed = self.wanted == Wanted::InputGradient;
        let sizes = SizesLaunch::new(
            self.cells,
            self.parts,
            part_cells,
            row_tiles,
            left_at,
            right_at,
            result_at,
            self.scale,
            addend_scale,
            self.addend.is_some().into(),
            self.relu.into(),
            self.gate.is_some().into(),
        );
        // SAFETY: the kernel checks every row, column and inner index against the shape that the buffers were made for.
        unsafe {
            multiply::launch_unchecked(
                client(),
                grid(self.parts * row_tiles * form.column_tiles()),
                burn::cubecl::CubeDim::new_1d(form.tiling.units() as u32),
                vector_size(left_at, form.left_channels()),
                if is_transposed { 1 } else { vector_size(right_at, form.columns()) },
                vector_size(result_at, form.columns()),
                left.argument(),
                right.argument(),
                addend.argument(),
                gate.argument(),
                result.argument(),
                sizes,
                form,
            );
        }
    }
}

/// How many values of a matrix one instruction may move: a whole vector, if every row starts with one.
fn vector_size(start: usize, row_length: usize) -> usize {
    if start.is_multiple_of(LANES) && row_length.is_multiple_of(LANES) { LANES } else { 1 }
}

/// Equally large matrices, one after the other.
#[derive(Clone)]
pub struct Stack {
    pub values: Buffer,
    pub count: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Stack {
    fn product<'a>(&'a self, wanted: Wanted, right: &'a Self) -> Product<'a> {
        let layer = Linear { has_bias: false, ..Linear::dense(self.columns, self.columns) };
        let operands = [(&self.values, 0), (&right.values, 0)];
        Product { parts: self.count, ..Product::new(layer, wanted, self.count * self.rows, operands) }
    }

    /// XᵀX for each X.
    pub fn grams(&self) -> Self {
        Self { values: self.product(Wanted::WeightGradient, self).result(), rows: self.columns, ..*self }
    }

    /// `kept` X + `scale` X S, for each X and its square S.
    pub fn mixed(&self, kept: f32, scale: f32, squares: &Self) -> Self {
        let product = Product { scale, addend: Some((&self.values, kept)), ..self.product(Wanted::Output, squares) };
        Self { values: product.result(), ..*self }
    }
}
