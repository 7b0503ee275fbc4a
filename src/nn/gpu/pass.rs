//! The forward and the backward pass of a batch, as launches of the kernels in a network's plan.

use super::norm::Norm;
use super::plan::{GpuKernel, GpuStep};
use super::product::{Product, Wanted};
use super::{Buffer, GpuNetwork};

/// A batch of positions that has been uploaded, and the network that is to value them.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub network: &'a GpuNetwork,
    pub count: usize,
    pub planes: &'a Buffer,
    /// The buffer that has the legal masks, and where in it they start.
    pub legal: (&'a Buffer, usize),
}

impl Pass<'_> {
    /// The Q-values, in inference.
    pub fn values(&self) -> Buffer {
        let mut activations = Vec::new();
        for index in 0..self.network.plan.steps.len() {
            activations.push(Some(self.forward(index, &activations, None)));
            if index >= 2 {
                // A skip connection reaches no further back, so the device may use that memory again.
                activations[index - 2] = None;
            }
        }
        self.head(&activations)
    }

    /// A training pass. `loss` turns the Q-values into their gradient.
    /// The result holds the parameters' gradients, where the plan's segments say.
    pub fn learn(&self, loss: impl FnOnce(&Buffer) -> Buffer) -> Buffer {
        let plan = &self.network.plan;
        let gradients = Buffer::unwritten(plan.gradients);
        let mut activations = Vec::new();
        for index in 0..plan.steps.len() {
            activations.push(Some(self.forward(index, &activations, Some(&gradients))));
        }
        let values_gradient = loss(&self.head(&activations));

        // The gradient of the current step's output before its ReLU, and that of the open skip connection.
        let mut upstream = plan.head.backward(&values_gradient, self.legal, self.count);
        let mut skip_gradient: Option<Buffer> = None;
        for (index, step) in plan.steps.iter().enumerate().rev() {
            let input = self.input(index, &activations);
            let cells = self.count * step.rows_per_position;
            match step.kernel {
                GpuKernel::Norm { columns } => {
                    upstream = self.norm(step, input, columns).backward(&upstream, (&gradients, step.gradients_at));
                }
                GpuKernel::Linear { layer, adds_skip, .. } => {
                    let operands = [(input, 0), (&upstream, 0)];
                    let weight_gradient = Product::new(layer, Wanted::WeightGradient, cells, operands);
                    Product { parts: step.parts, ..weight_gradient }.write(&gradients, step.gradients_at);
                    if index == 0 {
                        // The planes need no gradient.
                        break;
                    }
                    let operands = [(&upstream, 0), self.parameters(step)];
                    let input_gradient = Product {
                        addend: skip_gradient.as_ref().map(|gradient| (gradient, 1.0)),
                        gate: plan.steps[index - 1].kernel.ends_in_relu().then_some(input),
                        ..Product::new(layer, Wanted::InputGradient, cells, operands)
                    }
                    .result();
                    skip_gradient = adds_skip.then_some(upstream);
                    upstream = input_gradient;
                }
            }
        }
        gradients
    }

    /// The output of a step. Batch norm trains if it has `gradients` to write the batch's statistics to.
    fn forward(&self, index: usize, activations: &[Option<Buffer>], gradients: Option<&Buffer>) -> Buffer {
        let step = &self.network.plan.steps[index];
        let input = self.input(index, activations);
        match step.kernel {
            GpuKernel::Norm { columns } => {
                self.norm(step, input, columns).forward(gradients.map(|gradients| (gradients, step.gradients_at)))
            }
            GpuKernel::Linear { layer, relu, adds_skip } => {
                let cells = self.count * step.rows_per_position;
                let addend = adds_skip.then(|| (self.input(index - 1, activations), 1.0));
                let operands = [(input, 0), self.parameters(step)];
                Product { relu, addend, ..Product::new(layer, Wanted::Output, cells, operands) }.result()
            }
        }
    }

    fn head(&self, activations: &[Option<Buffer>]) -> Buffer {
        let last_output = self.input(activations.len(), activations);
        self.network.plan.head.forward(last_output, self.legal, self.count)
    }

    fn input<'a>(&'a self, index: usize, activations: &'a [Option<Buffer>]) -> &'a Buffer {
        match activations[..index].last() {
            Some(output) => output.as_ref().expect("it is kept while it is needed"),
            None => self.planes,
        }
    }

    fn parameters(&self, step: &GpuStep) -> (&Buffer, usize) {
        (&self.network.parameters, step.parameters_at)
    }

    fn norm<'a>(&'a self, step: &GpuStep, input: &'a Buffer, columns: usize) -> Norm<'a> {
        Norm { input, rows: self.count * step.rows_per_position, columns, parameters: self.parameters(step) }
    }
}
