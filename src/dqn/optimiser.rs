//! Adam with clipping by the global norm, and optionally Muon for the convolutions and the square matrices of `lines`.
//! Burn's own optimisers clip each tensor by itself, and its Muon takes only matrices.

use burn::tensor::{Tensor, TensorData};

use super::learner::MuonStep;
use super::{UpdateSettings, muon};
use crate::nn::cpu::{self, AdamStep};
use crate::nn::{FlatGradients, Network, floats};
use crate::{Error, Result, threads};

/// PyTorch's defaults.
const BETAS: [f64; 2] = [0.9, 0.999];
const EPSILON: f64 = 1e-8;

pub const NORM_GUARD: f64 = 1e-6;
const CONVOLUTION_RANK: usize = 4;
/// The network on lines keeps its square matrices in one such tensor.
const STACK_RANK: usize = 3;

pub struct Adam {
    steps: u64,
    /// The running mean and mean square of each tensor's gradient.
    moments: Vec<[Tensor<1>; 2]>,
}

/// The factor that brings the gradients within the norm. Off the CPU it stays on the device, to avoid a wait.
#[allow(clippy::large_enum_variant, reason = "there is one for each update")]
enum Clip {
    Host(f32),
    Device(Tensor<1>),
}

impl Clip {
    fn new(gradients: &FlatGradients, max_norm: f64, on_cpu: bool) -> Self {
        let gradients = gradients.iter().flatten().cloned();
        if on_cpu {
            let norm = gradients.map(cpu::squared_norm).sum::<f64>().sqrt();
            Self::Host((max_norm / (norm + NORM_GUARD)).min(1.0) as f32)
        } else {
            let squares = gradients.map(|gradient| (gradient.clone() * gradient).sum()).collect();
            Self::Device(((Tensor::cat(squares, 0).sum().sqrt() + NORM_GUARD).recip() * max_norm).clamp_max(1.0))
        }
    }

    fn step(&self, step: AdamStep, state: [Tensor<1>; 3], gradient: Tensor<1>) -> [Tensor<1>; 3] {
        match self {
            Self::Host(factor) => step.apply(state, gradient, *factor),
            Self::Device(factor) => {
                let ([weight, mean, square], [first, second]) = (state, step.betas);
                let gradient = gradient * factor.clone();
                let mean = mean * first + gradient.clone() * (1.0 - first);
                let square = square * second + gradient.clone() * gradient * (1.0 - second);
                [weight - mean.clone() * step.step_size / (square.clone().sqrt() + step.epsilon), mean, square]
            }
        }
    }
}

/// The numbers of the step with this count, which begins at 1.
pub fn adam_step(steps: u64, settings: UpdateSettings) -> AdamStep {
    let [first, second] = BETAS.map(|beta| 1.0 - beta.powf(steps as f64));
    AdamStep {
        betas: BETAS.map(|beta| beta as f32),
        step_size: (settings.learning_rate * second.sqrt() / first) as f32,
        epsilon: (EPSILON * second.sqrt()) as f32,
    }
}

/// The step count, then each tensor's two moments, all little-endian.
pub fn state_bytes(steps: u64, moments: impl Iterator<Item = [Vec<f32>; 2]>) -> Vec<u8> {
    steps.to_le_bytes().into_iter().chain(moments.flatten().flatten().flat_map(f32::to_le_bytes)).collect()
}

impl Adam {
    pub fn new(network: &Network) -> Self {
        Self {
            steps: 0,
            moments: network.tensors().iter().map(|tensor| [tensor.zeros_like(), tensor.zeros_like()]).collect(),
        }
    }

    /// Takes the network by value so that its weights can change in place.
    pub fn step(&mut self, mut network: Network, gradients: FlatGradients, settings: UpdateSettings) -> Network {
        let UpdateSettings { muon_scale, max_gradient_norm, .. } = settings;
        self.steps += 1;
        let adam_step = adam_step(self.steps, settings);
        let clip = Clip::new(&gradients, max_gradient_norm, cpu::serves(&network.device));
        let mut pending = std::mem::take(&mut self.moments).into_iter().zip(gradients);
        let mut momenta = Vec::new();
        let muon_rank = if network.config.is_on_lines() { STACK_RANK } else { CONVOLUTION_RANK };
        network.layers = network.layers.changed(&mut |shape, weight| {
            let ([mean, square], gradient) = pending.next().expect("there are moments for every tensor");
            // Under Muon both moments are still kept up, so that a later stage can go back to Adam.
            let takes_muon = muon_scale > 0.0 && shape.len() == muon_rank && gradient.is_some();
            let step = if takes_muon { AdamStep { step_size: 0.0, ..adam_step } } else { adam_step };
            let [weight, mean, square] = match gradient {
                Some(gradient) => clip.step(step, [weight, mean, square], gradient),
                None => [weight, mean, square],
            };
            momenta.push(takes_muon.then(|| Momentum { values: mean.clone(), shape: shape.to_vec() }));
            self.moments.push([mean, square]);
            weight
        });
        if muon_scale > 0.0 { muon_step(network, momenta, settings.muon_step()) } else { network }
    }

    /// The step count, and each tensor's two moments.
    pub fn state(&self) -> (u64, Vec<[Vec<f32>; 2]>) {
        (self.steps, self.moments.iter().map(|both| both.clone().map(floats)).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (steps, moments) = self.state();
        state_bytes(steps, moments.into_iter())
    }

    pub fn from_bytes(network: &Network, bytes: &[u8]) -> Result<Self> {
        let tensors = network.tensors();
        let sizes: Vec<usize> = tensors.iter().map(|tensor| tensor.dims()[0]).collect();
        let (steps, rest) = bytes
            .split_first_chunk()
            .filter(|(_, rest)| rest.len() == 2 * size_of::<f32>() * sizes.iter().sum::<usize>())
            .ok_or_else(|| Error::input("the optimiser's state does not fit the network"))?;
        let mut values = rest.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        let mut read = |size| {
            Tensor::from_data(TensorData::new(values.by_ref().take(size).collect(), [size]), &tensors[0].device())
        };
        Ok(Self {
            steps: u64::from_le_bytes(*steps),
            moments: sizes.into_iter().map(|size| [read(size), read(size)]).collect(),
        })
    }
}

/// The running mean of a tensor's gradient.
struct Momentum {
    values: Tensor<1>,
    shape: Vec<usize>,
}

/// `momenta` has an entry for each of the network's tensors. Those that Muon leaves alone have `None`.
fn muon_step(mut network: Network, momenta: Vec<Option<Momentum>>, MuonStep { kept, size }: MuonStep) -> Network {
    let is_users = !network.config.own.is_empty();
    let step_of = |momentum: Option<Momentum>| {
        let Momentum { values, shape } = momentum?;
        // Burn's convolutions have their outputs first, and ours last.
        let direction = if is_users {
            muon::direction_by_rows(values, shape[0])
        } else if let [count, rows, columns] = shape[..] {
            muon::directions(values.reshape([count, rows, columns]))
        } else {
            muon::direction(values, shape[CONVOLUTION_RANK - 1])
        };
        Some(direction * size)
    };
    // A network on lines has one such tensor, whose matrices are shared among the threads.
    let steps = if cpu::serves(&network.device) && !network.config.is_on_lines() {
        threads::each_alone(momenta, step_of)
    } else {
        momenta.into_iter().map(step_of).collect()
    };
    let mut steps = steps.into_iter();
    network.layers = network.layers.changed(&mut |_, weight| match steps.next().flatten() {
        Some(step) => weight * kept - step,
        None => weight,
    });
    network
}
