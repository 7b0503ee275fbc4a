//! A batch's way through a network, and its gradients' way back.

use super::norm::Norm;
use super::plan::{Operation, Step};
use super::product::{Product, Wanted};
use super::{Buffer, Resident};

/// Positions that are on the device.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub network: &'a Resident,
    pub upload: &'a Buffer,
    pub count: usize,
    pub planes_at: usize,
    pub legal_at: usize,
}

impl Pass<'_> {
    /// The Q-values, in inference.
    pub fn values(&self) -> Buffer {
        let mut activations = Vec::new();
        for at in 0..self.network.plan.steps.len() {
            activations.push(Some(self.forward(at, &activations, None)));
            // A skip reaches no further back, so the device may use that memory again.
            at.checked_sub(2).into_iter().for_each(|old| activations[old] = None);
        }
        self.head(&activations)
    }

    /// Asks `loss` for the gradient of the Q-values, and gives what that finds for each segment of the parameters.
    pub fn learn(&self, loss: impl FnOnce(&Buffer) -> Buffer) -> Buffer {
        let (plan, mut activations) = (&self.network.plan, Vec::new());
        let findings = Buffer::unwritten(plan.findings);
        for at in 0..plan.steps.len() {
            activations.push(Some(self.forward(at, &activations, Some(&findings))));
        }
        // Each gradient is that of a step's sum, before its ReLU.
        let mut gradient =
            plan.head.backward(&loss(&self.head(&activations)), (self.upload, self.legal_at), self.count);
        let mut skipped: Option<Buffer> = None;
        for (at, step) in plan.steps.iter().enumerate().rev() {
            let (input, cells) = (self.input(at, &activations), self.count * step.rows_per_position);
            gradient = match step.operation {
                Operation::Norm { columns } => {
                    self.norm(step, input.0, columns).backward(&gradient, (&findings, step.findings_at))
                }
                Operation::Linear { layer, skips, .. } => {
                    let weights = Product::new(layer, Wanted::WeightGradient, cells, [input, (&gradient, 0)]);
                    Product { parts: step.parts, ..weights }.write(&findings, step.findings_at);
                    let Some(before) = plan.steps[..at].last() else { break };
                    let addend = std::mem::replace(&mut skipped, skips.then(|| gradient.clone()));
                    let product =
                        Product::new(layer, Wanted::InputGradient, cells, [(&gradient, 0), self.parameters(step)]);
                    let (addend, gate) =
                        (addend.as_ref().map(|all| (all, 1.0)), before.ends_in_relu().then_some(input.0));
                    Product { addend, gate, ..product }.result()
                }
            };
        }
        findings
    }

    fn forward(&self, at: usize, activations: &[Option<Buffer>], findings: Option<&Buffer>) -> Buffer {
        let (step, input) = (&self.network.plan.steps[at], self.input(at, activations));
        match step.operation {
            Operation::Norm { columns } => {
                self.norm(step, input.0, columns).forward(findings.map(|findings| (findings, step.findings_at)))
            }
            Operation::Linear { layer, relu, skips } => {
                let (cells, addend) =
                    (self.count * step.rows_per_position, skips.then(|| (self.input(at - 1, activations).0, 1.0)));
                Product { relu, addend, ..Product::new(layer, Wanted::Output, cells, [input, self.parameters(step)]) }
                    .result()
            }
        }
    }

    fn head(&self, activations: &[Option<Buffer>]) -> Buffer {
        let raw = self.input(activations.len(), activations).0;
        self.network.plan.head.forward(raw, (self.upload, self.legal_at), self.count)
    }

    fn input<'a>(&'a self, step: usize, activations: &'a [Option<Buffer>]) -> (&'a Buffer, usize) {
        match activations[..step].last() {
            Some(output) => (output.as_ref().expect("it is kept while it is needed"), 0),
            None => (self.upload, self.planes_at),
        }
    }

    fn parameters(&self, step: &Step) -> (&Buffer, usize) {
        (&self.network.parameters, step.parameters_at)
    }

    fn norm<'a>(&'a self, step: &Step, input: &'a Buffer, columns: usize) -> Norm<'a> {
        Norm { input, rows: self.count * step.rows_per_position, columns, parameters: self.parameters(step) }
    }
}
