//! A Q-network for one game, in Burn.

use std::any::Any;
use std::sync::Arc;

use burn::tensor::{Device, Tensor, TensorData};
use sha2::{Digest, Sha256};

use super::architecture::{Architecture, Shape};
use super::model::POSITIONS_PER_SHARD;
use super::module::{AnyModule, Erased};
use super::{Encoder, Head, Inputs, Layers, Model, NetworkConfig, cpu, own, require_memory};
use crate::text::hexadecimal;
use crate::{Error, Game, Result, Rng};

/// Loading holds the file, its record, the first weights and the loaded ones.
const COPIES_TO_LOAD: usize = 4;
/// With a dense head and so many weights, a gradient for each shard costs more than sharding saves.
const TOO_MANY_WEIGHTS_TO_SHARD: usize = 1 << 19;

/// Not `Clone`, because clones of a Burn module share batch norm's statistics: see [`Self::snapshot`].
#[derive(Debug)]
pub struct Network {
    pub layers: Box<dyn AnyModule>,
    pub config: NetworkConfig,
    /// `None` for a user's own module.
    pub architecture: Option<Arc<Architecture>>,
    pub encoder: Encoder,
    pub device: Device,
}

pub fn floats<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.try_into_vec_as().expect("the device returns its tensors")
}

/// A new built-in network: in our GPU kernels if the device is a GPU and they can run it, and otherwise a Burn module.
#[cfg_attr(not(feature = "gpu-untuned"), expect(unused_variables, reason = "only the GPU's kernels include the head"))]
pub(super) fn built_in(
    architecture: &Arc<Architecture>,
    dueling: bool,
    rng: &mut Rng,
    device: &Device,
) -> Box<dyn AnyModule> {
    let mut burn_module = |device: &Device| {
        Box::new(Erased { module: Layers::new(architecture.clone(), rng, device), forward: Layers::forward })
    };
    #[cfg(feature = "gpu-untuned")]
    if super::gpu::adapter::is_gpu(device)
        && let Some(plan) = super::gpu::Plan::new(architecture, dueling, super::gpu::Buffer::most_values())
    {
        return Box::new(super::gpu::GpuNetwork::new(Arc::new(plan), burn_module(&Device::flex())));
    }
    burn_module(device)
}

impl Network {
    pub fn new(game: &Game, config: &NetworkConfig, rng: &mut Rng, device: &Device) -> Result<Self> {
        config.check(game)?;
        require_memory(COPIES_TO_LOAD * size_of::<f32>() * Self::weight_count(game, config), "the network")?;
        let architecture = Architecture::for_game(game, config).map(Arc::new);
        let layers = match &architecture {
            Some(architecture) => built_in(architecture, config.dueling, rng, device),
            None => {
                let observation_shape = game.observation_shape(config.planes);
                own::build(&config.own, observation_shape, game.action_count(), rng.seed(), device)?
            }
        };
        let encoder = Encoder::new(game, config);
        Ok(Self { layers, config: config.clone(), architecture, encoder, device: device.clone() })
    }

    /// About how many parameters such a network has, without making one. It is 0 for a user's own module.
    pub fn weight_count(game: &Game, config: &NetworkConfig) -> usize {
        Architecture::for_game(game, config).map_or(0, |architecture| architecture.weight_count())
    }

    /// A copy of the layers. It fails for a user's own module.
    pub fn built_in_layers(&self) -> Result<Layers> {
        let module: Box<dyn Any> = self.layers.in_burn();
        match module.downcast::<Erased<Layers>>() {
            Ok(erased) => Ok(erased.module),
            Err(_) => Err(Error::input(format!("only Burn knows the layers of the network `{}`", self.config.own))),
        }
    }

    /// The fewest positions of a batch that a thread may learn from by itself, or `usize::MAX` to keep it whole.
    pub fn least_training_shard(&self) -> usize {
        // Batch norm needs the whole batch, and a user's own module may have it.
        let Some(architecture) = &self.architecture else { return usize::MAX };
        let is_large = self.config.head == Head::Dense && architecture.weight_count() >= TOO_MANY_WEIGHTS_TO_SHARD;
        if architecture.has_batch_norm() || is_large || !cpu::serves(&self.device) {
            return usize::MAX;
        }
        2 * POSITIONS_PER_SHARD
    }

    /// An independent copy for inference.
    pub fn snapshot(&self) -> Self {
        self.with_layers(self.layers.snapshot(), self.device.clone().without_autodiff())
    }

    /// Sets whether built-in convolutions multiply in bfloat16, on a CPU that can. Copies inherit it, and files do not.
    pub fn in_bfloat16(mut self, wanted: bool) -> Self {
        if let Some(layers) = (&mut *self.layers as &mut dyn Any).downcast_mut::<Erased<Layers>>() {
            layers.forward = if wanted { Layers::forward_in_bfloat16 } else { Layers::forward };
        }
        self
    }

    /// An independent copy that records gradients, with batch norm in training mode.
    pub fn tracked(&self) -> Self {
        self.with_layers(self.layers.tracked(), self.device.clone().autodiff())
    }

    fn with_layers(&self, layers: Box<dyn AnyModule>, device: Device) -> Self {
        Self {
            layers,
            config: self.config.clone(),
            architecture: self.architecture.clone(),
            encoder: self.encoder.clone(),
            device,
        }
    }

    /// The planes and the legal mask, on this network's device.
    pub fn upload(&self, inputs: Inputs) -> (Tensor<4>, Tensor<2>) {
        let Shape { rows, columns, channels } = self.encoder.shape;
        let planes = TensorData::new(inputs.planes, [inputs.count, rows, columns, channels]);
        let legal = TensorData::new(inputs.legal, [inputs.count, self.encoder.outputs()]);
        (Tensor::from_data(planes, &self.device), Tensor::from_data(legal, &self.device))
    }

    /// For each position and output, the Q-value for the mover. Those of illegal actions are finite but meaningless.
    pub fn forward(&self, planes: Tensor<4>, legal: Tensor<2>) -> Tensor<2> {
        let values = self.unbounded(planes, legal);
        if self.config.bounded { values.tanh() } else { values }
    }

    /// The Q-values before any tanh.
    pub fn unbounded(&self, planes: Tensor<4>, legal: Tensor<2>) -> Tensor<2> {
        let raw = self.layers.forward(planes);
        let [count, outputs] = legal.dims();
        if !self.config.dueling {
            return raw.reshape([count, outputs]);
        }
        // The last column is the state's value, which a convolutional head gives once for each cell.
        let [rows, width] = raw.dims();
        let advantages = raw.clone().narrow(1, 0, width - 1).reshape([count, outputs]);
        let value = raw.narrow(1, width - 1, 1).reshape([count, rows / count]).mean_dim(1);
        let mean_legal = (advantages.clone() * legal.clone()).sum_dim(1) / legal.sum_dim(1).clamp_min(1.0);
        advantages + (value - mean_legal)
    }

    fn unbounded_values(&self, inputs: Inputs) -> Vec<f32> {
        #[cfg(feature = "gpu-untuned")]
        if let Some(network) = super::gpu::GpuNetwork::of(self) {
            return network.q_values(inputs);
        }
        let (planes, legal) = self.upload(inputs);
        floats(self.unbounded(planes, legal))
    }

    /// Every parameter and running statistic, flattened, in a fixed order.
    pub fn tensors(&self) -> Vec<Tensor<1>> {
        self.layers.tensors()
    }

    pub fn is_finite(&self) -> bool {
        self.tensors().into_iter().all(|tensor| floats(tensor).iter().all(|value| value.is_finite()))
    }

    pub fn from_bytes(game: &Game, config: &NetworkConfig, bytes: &[u8], device: &Device) -> Result<Self> {
        let network = Self::new(game, config, &mut Rng::new(0), device)?;
        Ok(Self { layers: network.layers.loaded(bytes)?, ..network })
    }
}

impl Model for Network {
    fn config(&self) -> &NetworkConfig {
        &self.config
    }

    fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    fn is_on_host(&self) -> bool {
        cpu::serves(&self.device)
    }

    fn q_values(&self, inputs: Inputs) -> Vec<f32> {
        let values = self.unbounded_values(inputs);
        if self.config.bounded { values.into_iter().map(f32::tanh).collect() } else { values }
    }

    /// In Burn's own format, which any device reads.
    fn to_bytes(&self) -> Result<Vec<u8>> {
        self.layers.to_bytes()
    }

    fn with_weights(&self, weights: &[u8], is_bounded: bool) -> Result<Box<dyn Model>> {
        let config = NetworkConfig { bounded: is_bounded, ..self.config.clone() };
        Ok(Box::new(Self::from_bytes(&self.encoder.game, &config, weights, &self.device)?))
    }

    fn frozen(&self) -> Result<Box<dyn Model>> {
        Ok(Box::new(self.snapshot()))
    }

    /// Of [`Self::tensors`] as little-endian floats.
    fn sha256(&self) -> String {
        let mut hasher = Sha256::new();
        for tensor in self.tensors() {
            hasher.update(floats(tensor).into_iter().flat_map(f32::to_le_bytes).collect::<Vec<u8>>());
        }
        hexadecimal(&hasher.finalize())
    }
}
