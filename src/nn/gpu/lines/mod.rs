//! The network on lines. A cube takes one position through a whole layer, forwards or back.
//!
//! Every cell and line has a row, and those of stones and dead lines hold zeros: a GPU gains nothing by skipping them.

mod backward;
mod forward;
mod gradients;
mod layout;

use super::{Buffer, Role, Segment, UNITS, client, grid, units};
use crate::nn::lines::Sizes;
use crate::rules::Lines;
use layout::Layout;

#[derive(Debug)]
pub struct LinesPlan {
    layout: Layout,
    /// The cells of each line and the lines of each cell, where [`Layout`] says.
    geometry: Buffer,
    /// A backward pass writes the gradients as so many partial sums, each over some of the positions.
    parts: usize,
}

/// What a forward pass keeps for the backward one.
pub struct Kept {
    /// The stem's output, then each layer's.
    outputs: Vec<Buffer>,
    tapes: Vec<Buffer>,
}

/// Uploaded positions, and the weights to run on them.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub parameters: &'a Buffer,
    pub planes: &'a Buffer,
    pub count: usize,
}

impl LinesPlan {
    pub fn new(lines: &Lines, sizes: Sizes, parts: usize) -> Self {
        let layout = Layout { sizes, cells: lines.cells(), columns: lines.columns, lines: lines.lines.len() };
        let of_cells = lines.crossings.iter().map(|through| through.iter().map(|&line| line.into()).collect());
        let lists: Vec<Vec<usize>> = lines.as_cells().into_iter().chain(of_cells).collect();
        let mut starts = vec![lists.len() + 1];
        for list in &lists {
            starts.push(starts[starts.len() - 1] + list.len());
        }
        Self { layout, geometry: Buffer::indices(starts.into_iter().chain(lists.into_iter().flatten())), parts }
    }

    pub fn gradients(&self) -> usize {
        self.parts * self.layout.sizes.weight_count()
    }

    pub fn segments(&self) -> Vec<Segment> {
        let layout = self.layout;
        let channels = layout.sizes.channels;
        let part_step = layout.sizes.weight_count();
        let segment =
            |role, start, length| Segment { role, start, length, gradients_at: start, parts: self.parts, part_step };
        let mut segments = vec![segment(Role::Plain, 0, layout.matrices_at())];
        for start in (layout.matrices_at()..layout.kinds_at()).step_by(channels * channels) {
            segments.push(segment(Role::Matrix { columns: channels }, start, channels * channels));
        }
        segments.push(segment(Role::Plain, layout.kinds_at(), part_step - layout.kinds_at()));
        segments
    }

    fn rows_of_cells(&self, count: usize) -> Buffer {
        Buffer::unwritten(count * self.layout.cells * self.layout.sizes.channels)
    }

    /// Each cell's advantage and the position's value. In inference, the layers share their memory.
    pub fn forward(&self, Operands { parameters, planes, count }: Operands, is_learning: bool) -> (Buffer, Kept) {
        let layout = self.layout;
        let mut kept = Kept { outputs: Vec::new(), tapes: Vec::new() };
        let mut input = self.rows_of_cells(count);
        let [weights, of_cells, result] = [parameters, planes, &input].map(Buffer::argument);
        forward::stem::launch(client(), grid(count), units(), weights, of_cells, result, count, layout);
        for layer in 0..layout.sizes.layers {
            let tape = Buffer::unwritten(count * layout.tape_length());
            let output = self.rows_of_cells(count);
            forward::layer::launch(
                client(),
                grid(count),
                units(),
                parameters.argument(),
                self.geometry.argument(),
                planes.argument(),
                input.argument(),
                tape.argument(),
                output.argument(),
                layer,
                count,
                layout,
            );
            if is_learning {
                kept.outputs.push(input);
                kept.tapes.push(tape);
            }
            input = output;
        }
        let raw = Buffer::unwritten(count * layout.cells * 2);
        let [weights, of_cells, last, result] = [parameters, planes, &input, &raw].map(Buffer::argument);
        forward::head::launch(client(), grid(count), units(), weights, of_cells, last, result, count, layout);
        kept.outputs.push(input);
        (raw, kept)
    }

    /// From the gradient of what [`Self::forward`] gave to the partial gradients of the weights.
    pub fn backward(&self, Operands { parameters, planes, count }: Operands, kept: &Kept, of_raw: &Buffer) -> Buffer {
        let Self { layout, parts, .. } = *self;
        let partials = Buffer::unwritten(self.gradients());
        let matrix_values = layout.kinds_at() - layout.matrices_at();
        let transposed = Buffer::unwritten(matrix_values);
        let [weights, result] = [parameters, &transposed].map(Buffer::argument);
        backward::transpose::launch(client(), grid(matrix_values / UNITS), units(), weights, result, layout);

        // The gradient of the current layer's output, before its ReLU.
        let mut upstream = self.rows_of_cells(count);
        let of_head = Buffer::unwritten(count * layout.head_length());
        backward::head::launch(
            client(),
            grid(count),
            units(),
            parameters.argument(),
            planes.argument(),
            kept.outputs[layout.sizes.layers].argument(),
            of_raw.argument(),
            of_head.argument(),
            upstream.argument(),
            count,
            layout,
        );
        for (layer, (input, tape)) in kept.outputs.iter().zip(&kept.tapes).enumerate().rev() {
            let of_tape = Buffer::unwritten(count * layout.tape_length());
            let of_input = self.rows_of_cells(count);
            backward::layer::launch(
                client(),
                grid(count),
                units(),
                transposed.argument(),
                self.geometry.argument(),
                input.argument(),
                tape.argument(),
                upstream.argument(),
                of_tape.argument(),
                of_input.argument(),
                layer,
                count,
                layout,
            );
            gradients::layer::launch(
                client(),
                grid((parts * layout.layer_weights()).div_ceil(UNITS)),
                units(),
                input.argument(),
                tape.argument(),
                upstream.argument(),
                of_tape.argument(),
                partials.argument(),
                layer,
                count,
                parts,
                layout,
            );
            upstream = of_input;
        }
        let cubes = grid((parts * (layout.matrices_at() + layout.head_length())).div_ceil(UNITS));
        let [planes, of_stem, of_head, result] = [planes, &upstream, &of_head, &partials].map(Buffer::argument);
        gradients::stem_and_head::launch(
            client(),
            cubes,
            units(),
            planes,
            of_stem,
            of_head,
            result,
            count,
            parts,
            layout,
        );
        partials
    }
}
