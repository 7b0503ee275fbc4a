//! An architecture as a list of GPU kernels over one buffer, in which its tensors lie in their storage order.

use super::HeadShape;
use super::lines::LinesPlan;
use super::product::Linear;
use crate::nn::architecture::{Architecture, Operation, Step};
use crate::nn::lines::Sizes;

/// About how many cubes keep a large GPU busy.
const BUSY_CUBES: usize = 512;
const MOST_PARTS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum GpuKernel {
    Linear {
        layer: Linear,
        relu: bool,
        /// Whether the input of the step before is added.
        adds_skip: bool,
    },
    /// Batch norm, then a ReLU.
    Norm { columns: usize },
}

#[derive(Clone, Copy, Debug)]
pub struct GpuStep {
    pub kernel: GpuKernel,
    pub rows_per_position: usize,
    pub parameters_at: usize,
    /// A backward pass writes the step's gradients as so many partial sums, which the optimiser adds up.
    pub parts: usize,
    pub gradients_at: usize,
}

/// How an optimiser treats some parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// What Muon steps: a convolution's weights, or a square matrix of the network on lines.
    Matrix {
        columns: usize,
    },
    /// Batch norm's running statistics, which the optimiser averages instead of descending.
    /// In place of a gradient, a backward pass writes the batch's own statistics.
    Statistics,
}

/// A range of the parameters with one role, and where a backward pass writes their gradients.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub role: Role,
    pub start: usize,
    pub length: usize,
    pub gradients_at: usize,
    pub parts: usize,
    /// The distance from one partial sum of the gradients to the next.
    pub part_step: usize,
}

/// The kernels before the head.
#[derive(Debug)]
pub(super) enum Body {
    Steps(Vec<GpuStep>),
    Lines(LinesPlan),
}

#[derive(Debug)]
pub struct Plan {
    pub(super) body: Body,
    pub head: HeadShape,
    /// The length of the buffer of parameters.
    pub parameters: usize,
    /// The length of the buffer that a backward pass fills.
    pub(super) gradients: usize,
}

impl GpuKernel {
    fn for_step(step: &Step) -> Option<Self> {
        let Step { input, operation, .. } = *step;
        match operation {
            Operation::Convolution { channels, adds_skip, relu } => {
                let board = [input.rows, input.columns];
                let layer = Linear { board, taps: 9, ..Linear::dense(input.channels, channels) };
                Some(Self::Linear { layer, relu, adds_skip })
            }
            Operation::Pointwise { channels, relu } => {
                Some(Self::Linear { layer: Linear::dense(input.channels, channels), relu, adds_skip: false })
            }
            Operation::Dense { units, relu } => {
                Some(Self::Linear { layer: Linear::dense(input.size(), units), relu, adds_skip: false })
            }
            Operation::BatchNormRelu => Some(Self::Norm { columns: input.channels }),
            #[allow(unreachable_patterns, reason = "a new operation need not have a GPU kernel")]
            _ => None,
        }
    }

    fn parameters(self) -> usize {
        match self {
            Self::Linear { layer, .. } => layer.parameters(),
            Self::Norm { columns } => 4 * columns,
        }
    }

    pub fn ends_in_relu(self) -> bool {
        match self {
            Self::Linear { relu, .. } => relu,
            Self::Norm { .. } => true,
        }
    }

    fn gradient_parts(self, most_parts: usize) -> usize {
        match self {
            Self::Linear { layer, .. } => (BUSY_CUBES / layer.weight_tiles()).clamp(1, most_parts),
            Self::Norm { .. } => 1,
        }
    }
}

/// Whether a [`Pass`](super::Pass) can run these kernels in this order.
///
/// Only a linear kernel reads the uploaded planes, passes a gradient back through the ReLU before it, and adds
/// a skip connection's gradient. A skip connection spans exactly two of them.
fn can_chain(steps: &[Step], kernels: &[GpuKernel]) -> bool {
    let mut previous: Option<(&Step, GpuKernel)> = None;
    for (step, &kernel) in steps.iter().zip(kernels) {
        let fits = match (previous, kernel) {
            (Some((before, GpuKernel::Linear { .. })), GpuKernel::Linear { adds_skip: true, .. }) => {
                before.opens_skip && !step.opens_skip
            }
            (Some((_, before @ GpuKernel::Linear { .. })), GpuKernel::Norm { .. }) => !before.ends_in_relu(),
            (_, GpuKernel::Linear { adds_skip, .. }) => !adds_skip,
            (_, GpuKernel::Norm { .. }) => false,
        };
        if !fits {
            return false;
        }
        previous = Some((step, kernel));
    }
    let skips_from_planes = steps.first().is_some_and(|first| first.opens_skip);
    !skips_from_planes && kernels.last().is_some_and(|last| !last.ends_in_relu())
}

impl Plan {
    /// `None` if the kernels cannot compute this architecture, which must then run through Burn's own operations.
    /// `longest_buffer` is the most values that the device takes in one buffer.
    pub fn new(architecture: &Architecture, dueling: bool, longest_buffer: usize) -> Option<Self> {
        let output = architecture.output();
        let head = HeadShape { rows: output.cells(), advantages: output.channels - usize::from(dueling), dueling };
        if let [Step { operation: Operation::Lines { layers, channels }, .. }] = *architecture.steps() {
            let lines = architecture.lines()?;
            let sizes = Sizes::new(lines, layers, channels);
            let parameters = sizes.weight_count();
            let plan = LinesPlan::new(lines, sizes, (longest_buffer / parameters).clamp(1, MOST_PARTS));
            return Some(Self { gradients: plan.gradients(), body: Body::Lines(plan), head, parameters });
        }

        let kernels: Vec<GpuKernel> = architecture.steps().iter().map(GpuKernel::for_step).collect::<Option<_>>()?;
        if !can_chain(architecture.steps(), &kernels) {
            return None;
        }

        // All partial gradients share one buffer, so a large network gets fewer parts on a small device.
        let all_parameters: usize = kernels.iter().map(|kernel| kernel.parameters()).sum();
        let most_parts = (longest_buffer / all_parameters).clamp(1, MOST_PARTS);
        let mut steps = Vec::new();
        let mut gradients = 0;
        for (step, kernel) in architecture.steps().iter().zip(kernels) {
            let rows_per_position = step.output.cells();
            let parts = kernel.gradient_parts(most_parts.min(rows_per_position));
            steps.push(GpuStep { kernel, rows_per_position, parameters_at: 0, parts, gradients_at: gradients });
            gradients += parts * kernel.parameters();
        }

        let mut parameters = 0;
        for index in architecture.storage_order() {
            steps[index].parameters_at = parameters;
            parameters += steps[index].kernel.parameters();
        }

        Some(Self { body: Body::Steps(steps), head, parameters, gradients })
    }

    pub fn segments(&self) -> Vec<Segment> {
        match &self.body {
            Body::Steps(steps) => steps.iter().flat_map(GpuStep::segments).collect(),
            Body::Lines(plan) => plan.segments(),
        }
    }
}

impl GpuStep {
    /// The weights and the biases, or batch norm's γ and β and its running statistics.
    fn segments(&self) -> [Segment; 2] {
        let segment = |role, offset, length| Segment {
            role,
            start: self.parameters_at + offset,
            length,
            gradients_at: self.gradients_at + offset,
            parts: self.parts,
            part_step: self.kernel.parameters(),
        };
        match self.kernel {
            GpuKernel::Linear { layer, .. } => {
                let role = if layer.taps > 1 { Role::Matrix { columns: layer.outputs } } else { Role::Plain };
                [segment(role, 0, layer.weights()), segment(Role::Plain, layer.weights(), layer.outputs)]
            }
            GpuKernel::Norm { columns } => {
                [segment(Role::Plain, 0, 2 * columns), segment(Role::Statistics, 2 * columns, 2 * columns)]
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Game;
    use crate::nn::architecture::Shape;
    use crate::nn::tests::tiny_configs;
    use crate::nn::{Kind, NetworkConfig};

    const LINEAR: Operation = Operation::Convolution { channels: 4, adds_skip: false, relu: false };
    const RECTIFIED: Operation = Operation::Convolution { channels: 4, adds_skip: false, relu: true };
    const ADDS_SKIP: Operation = Operation::Convolution { channels: 4, adds_skip: true, relu: false };
    const NORM: Operation = Operation::BatchNormRelu;

    fn has_plan(operations: &[Operation], skip_from: Option<usize>) -> bool {
        let mut architecture = Architecture::empty(Shape { rows: 3, columns: 3, channels: 4 });
        for (index, &operation) in operations.iter().enumerate() {
            architecture.add("", &index.to_string(), operation).opens_skip = skip_from == Some(index);
        }
        Plan::new(&architecture, false, usize::MAX).is_some()
    }

    #[test]
    fn every_built_in_network_runs_in_our_kernels() {
        for config in tiny_configs() {
            let architecture = Architecture::for_game(&Game::new("connect4").unwrap(), &config).unwrap();
            assert!(Plan::new(&architecture, config.dueling, usize::MAX).is_some(), "{config:?}");
        }
    }

    #[test]
    fn the_partial_gradients_of_a_large_network_fit_a_small_devices_buffer() {
        const VALUES_IN_128_MB: usize = 32 << 20;
        let config = NetworkConfig::reference(Kind::Residual);
        let architecture = Architecture::for_game(&Game::new("gomoku").unwrap(), &config).unwrap();
        let gradients = |longest_buffer| Plan::new(&architecture, config.dueling, longest_buffer).unwrap().gradients;
        assert!(gradients(usize::MAX) > VALUES_IN_128_MB);
        assert!(gradients(VALUES_IN_128_MB) <= VALUES_IN_128_MB);
    }

    #[test]
    fn an_order_of_operations_that_the_kernels_would_get_wrong_has_no_plan() {
        assert!(has_plan(&[LINEAR, NORM, RECTIFIED, ADDS_SKIP], Some(2)));
        assert!(!has_plan(&[NORM, LINEAR], None));
        assert!(!has_plan(&[RECTIFIED, NORM, LINEAR], None));
        assert!(!has_plan(&[LINEAR, RECTIFIED], None));
        assert!(!has_plan(&[LINEAR, ADDS_SKIP], Some(0)));
        assert!(!has_plan(&[LINEAR, NORM, ADDS_SKIP], Some(1)));
        assert!(!has_plan(&[LINEAR, LINEAR, LINEAR, ADDS_SKIP], Some(1)));
    }
}
