//! Adam with clipping by the global norm, and optionally Muon for the convolutions.
//! Burn's own optimisers clip each tensor by itself, and its Muon takes only matrices.

use burn::tensor::{Tensor, TensorData};

use super::{UpdateSettings, muon};
use crate::nn::cpu::{self, AdamStep};
use crate::nn::{FlatGradients, Network, floats};
use crate::{Error, Result};

/// PyTorch's defaults.
const BETAS: [f64; 2] = [0.9, 0.999];
const EPSILON: f64 = 1e-8;

const CONVOLUTION_RANK: usize = 4;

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
            Self::Host((max_norm / (norm + 1e-6)).min(1.0) as f32)
        } else {
            let squares = gradients.map(|gradient| (gradient.clone() * gradient).sum()).collect();
            Self::Device(((Tensor::cat(squares, 0).sum().sqrt() + 1e-6).recip() * max_norm).clamp_max(1.0))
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

impl Adam {
    pub fn new(network: &Network) -> Self {
        Self {
            steps: 0,
            moments: network.tensors().iter().map(|tensor| [tensor.zeros_like(), tensor.zeros_like()]).collect(),
        }
    }

    /// Takes the network by value so that its weights can change in place.
    pub fn step(&mut self, mut network: Network, gradients: FlatGradients, settings: UpdateSettings) -> Network {
        let UpdateSettings { learning_rate, muon_scale, max_gradient_norm, .. } = settings;
        self.steps += 1;
        let [first, second] = BETAS.map(|beta| 1.0 - beta.powf(self.steps as f64));
        let adam_step = AdamStep {
            betas: BETAS.map(|beta| beta as f32),
            step_size: (learning_rate * second.sqrt() / first) as f32,
            epsilon: (EPSILON * second.sqrt()) as f32,
        };
        let clip = Clip::new(&gradients, max_gradient_norm, cpu::serves(&network.device));
        let (mut pending, is_own) =
            (std::mem::take(&mut self.moments).into_iter().zip(gradients), !network.config.own.is_empty());
        network.layers = network.layers.changed(&mut |shape, weight| {
            let ([mean, square], gradient) = pending.next().expect("there are moments for every tensor");
            let Some(gradient) = gradient else {
                self.moments.push([mean, square]);
                return weight;
            };
            // Under Muon both moments are still kept up, so that a later stage can go back to Adam.
            let takes_muon = muon_scale > 0.0 && shape.len() == CONVOLUTION_RANK;
            let step = if takes_muon { AdamStep { step_size: 0.0, ..adam_step } } else { adam_step };
            let [mut weight, mean, square] = clip.step(step, [weight, mean, square], gradient);
            if takes_muon {
                // Burn's convolutions have their outputs first, and ours last.
                let direction = if is_own {
                    muon::direction_by_rows(mean.clone(), shape[0])
                } else {
                    muon::direction(mean.clone(), shape[CONVOLUTION_RANK - 1])
                };
                weight = weight - direction * (muon_scale * learning_rate) as f32;
            }
            self.moments.push([mean, square]);
            weight
        });
        network
    }

    /// The step count, then each tensor's two moments, all little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.steps.to_le_bytes().to_vec();
        for moment in self.moments.iter().flatten() {
            bytes.extend(floats(moment.clone()).into_iter().flat_map(f32::to_le_bytes));
        }
        bytes
    }

    pub fn from_bytes(network: &Network, bytes: &[u8]) -> Result<Self> {
        let sizes: Vec<usize> = network.tensors().iter().map(|tensor| tensor.dims()[0]).collect();
        let (steps, rest) = bytes
            .split_first_chunk()
            .filter(|(_, rest)| rest.len() == 2 * size_of::<f32>() * sizes.iter().sum::<usize>())
            .ok_or_else(|| Error::input("the optimiser's state does not fit the network"))?;
        let mut values = rest.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        let mut read =
            |size| Tensor::from_data(TensorData::new(values.by_ref().take(size).collect(), [size]), &network.device);
        Ok(Self {
            steps: u64::from_le_bytes(*steps),
            moments: sizes.into_iter().map(|size| [read(size), read(size)]).collect(),
        })
    }
}
