//! The forward and the backward pass of a batch, as launches of the kernels in a network's plan.

use super::lines::Operands;
use super::norm::Norm;
use super::plan::{Body, GpuKernel, GpuStep};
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
        match &self.network.plan.body {
            Body::Steps(steps) => self.values_by_steps(steps),
            Body::Lines(plan) => self.head(&plan.forward(self.operands(), false).0),
        }
    }

    /// A training pass. `loss` turns the Q-values into their gradient.
    /// The result holds the parameters' gradients, where the plan's segments say.
    pub fn learn(&self, loss: impl FnOnce(&Buffer) -> Buffer) -> Buffer {
        let through_head =
            |raw: &Buffer| self.network.plan.head.backward(&loss(&self.head(raw)), self.legal, self.count);
        match &self.network.plan.body {
            Body::Steps(steps) => self.learn_by_steps(steps, through_head),
            Body::Lines(plan) => {
                let (raw, kept) = plan.forward(self.operands(), true);
                plan.backward(self.operands(), &kept, &through_head(&raw))
            }
        }
    }

    fn operands(&self) -> Operands<'_> {
        Operands { parameters: &self.network.parameters, planes: self.planes, count: self.count }
    }

    fn values_by_steps(&self, steps: &[GpuStep]) -> Buffer {
        let mut activations = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            activations.push(Some(self.forward(step, &activations, None)));
            if index >= 2 {
                // A skip connection reaches no further back, so the device may use that memory again.
                activations[index - 2] = None;
            }
        }
        self.head(self.input(steps.len(), &activations))
    }

    /// `through_head` turns the last step's output into its gradient.
    fn learn_by_steps(&self, steps: &[GpuStep], through_head: impl FnOnce(&Buffer) -> Buffer) -> Buffer {
        let gradients = Buffer::unwritten(self.network.plan.gradients);
        let mut activations = Vec::new();
        for step in steps {
            activations.push(Some(self.forward(step, &activations, Some(&gradients))));
        }

        // The gradient of the current step's output before its ReLU, and that of the open skip connection.
        let mut upstream = through_head(self.input(steps.len(), &activations));
        let mut skip_gradient: Option<Buffer> = None;
        for (index, step) in steps.iter().enumerate().rev() {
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
                        gate: steps[index - 1].kernel.ends_in_relu().then_some(input),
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

    /// The output of the step after those that gave `activations`.
    /// Batch norm trains if it has `gradients` to write the batch's statistics to.
    fn forward(&self, step: &GpuStep, activations: &[Option<Buffer>], gradients: Option<&Buffer>) -> Buffer {
        let index = activations.len();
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

    fn head(&self, last_output: &Buffer) -> Buffer {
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
