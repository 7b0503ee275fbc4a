//! A Q-network for one game.

use std::any::Any;

use burn::tensor::{Device, Tensor, TensorData};
use sha2::{Digest, Sha256};

use super::layers::{Initialiser, Layers};
use super::module::{AnyModule, Erased};
use super::{Encoder, Head, Inputs, Kind, NetworkConfig, cpu, own, require_memory};
use crate::{Action, Error, Game, Result, Rng, State, threads};

/// Loading holds the file, its record, the first weights and the loaded ones.
const COPIES_TO_LOAD: usize = 4;
/// Each shard prepares the weights anew, which fewer positions than this do not repay.
const POSITIONS_PER_SHARD: usize = 4;

/// Not `Clone`, because clones of a Burn module share batch norm's statistics: see [`Self::snapshot`].
#[derive(Debug)]
pub struct Network {
    pub layers: Box<dyn AnyModule>,
    pub config: NetworkConfig,
    pub encoder: Encoder,
    pub device: Device,
}

/// The last layer's width: the advantages, then the state's value if the head is dueling.
fn output_width(game: &Game, config: &NetworkConfig) -> usize {
    let advantages = match config.head {
        Head::Dense => game.spec().actions,
        Head::Convolutional => game.spec().slots_per_cell,
    };
    advantages + usize::from(config.dueling)
}

pub fn floats<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.try_into_vec_as().expect("the device returns its tensors")
}

impl Network {
    pub fn new(game: &Game, config: &NetworkConfig, rng: &mut Rng, device: &Device) -> Result<Self> {
        config.check(game)?;
        require_memory(COPIES_TO_LOAD * size_of::<f32>() * Self::weight_count(game, config), "the network")?;
        let encoder = Encoder::new(game, config);
        let mut built_in = |device: &Device| {
            let init = &mut Initialiser { rng, device };
            let module = Layers::new(config, encoder.planes(), game.spec().cells(), output_width(game, config), init);
            Box::new(Erased { module, forward: Layers::forward })
        };
        let layers: Box<dyn AnyModule> = match config.own.as_str() {
            #[cfg(feature = "gpu-untuned")]
            "" if super::device::is_gpu(device) => {
                let plan = super::gpu::Plan::new(config, &encoder);
                Box::new(super::gpu::Resident::new(plan.into(), built_in(&Device::flex())))
            }
            "" => built_in(device),
            name => own::build(name, game.observation_shape(config.planes), game.action_count(), rng.seed(), device)?,
        };
        Ok(Self { layers, config: config.clone(), encoder, device: device.clone() })
    }

    /// About how many parameters such a network has, without making one. Nothing is known of a user's own.
    pub fn weight_count(game: &Game, config: &NetworkConfig) -> usize {
        let (planes, cells) = (game.spec().planes(config.planes), game.spec().cells());
        if config.own.is_empty() { Layers::weight_count(config, planes, cells, output_width(game, config)) } else { 0 }
    }

    /// The layers, unless they are a user's own.
    pub fn built_in_layers(&self) -> Result<Layers> {
        let layers =
            (self.layers.in_burn() as Box<dyn Any>).downcast::<Erased<Layers>>().ok().map(|erased| erased.module);
        layers.ok_or_else(|| Error::input(format!("only Burn knows the layers of the network `{}`", self.config.own)))
    }

    /// The fewest positions of a batch that a thread may learn from by itself. Batch norm, which a user's module may
    /// have too, needs the whole batch, and each shard of a dense head would make a large gradient of its own.
    pub fn least_training_shard(&self) -> usize {
        let NetworkConfig { kind, head, own, .. } = &self.config;
        let is_light = *head == Head::Convolutional || Self::weight_count(&self.encoder.game, &self.config) < 1 << 19;
        let splits = cpu::serves(&self.device) && *kind == Kind::Residual && own.is_empty() && is_light;
        if splits { 2 * POSITIONS_PER_SHARD } else { usize::MAX }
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
        Self { layers, config: self.config.clone(), encoder: self.encoder.clone(), device }
    }

    /// The planes and the legal mask, on this network's device.
    pub fn upload(&self, inputs: Inputs) -> (Tensor<4>, Tensor<2>) {
        let spec = self.encoder.game.spec();
        let planes = TensorData::new(inputs.planes, [inputs.count, spec.rows, spec.columns, self.encoder.planes()]);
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
        let ([count, outputs], [rows, width]) = (legal.dims(), raw.dims());
        if !self.config.dueling {
            return raw.reshape([count, outputs]);
        }
        let advantages = raw.clone().narrow(1, 0, width - 1).reshape([count, outputs]);
        let value = raw.narrow(1, width - 1, 1).reshape([count, rows / count]).mean_dim(1);
        let mean_legal = (advantages.clone() * legal.clone()).sum_dim(1) / legal.sum_dim(1).clamp_min(1.0);
        advantages + (value - mean_legal)
    }

    /// What [`Self::forward`] gives, on the host.
    pub fn q_values(&self, inputs: Inputs) -> Vec<f32> {
        let values = self.layers.q_values(&inputs).unwrap_or_else(|| {
            let (planes, legal) = self.upload(inputs);
            floats(self.unbounded(planes, legal))
        });
        if self.config.bounded { values.into_iter().map(f32::tanh).collect() } else { values }
    }

    /// For each state, each legal action with its Q-value for the mover.
    pub fn action_values(&self, states: &[&State]) -> Vec<Vec<(Action, f32)>> {
        let least = if cpu::serves(&self.device) { POSITIONS_PER_SHARD } else { usize::MAX };
        threads::in_shards(states.len(), least, |shard| self.values_of_shard(&states[shard]))
            .into_iter()
            .flatten()
            .collect()
    }

    fn values_of_shard(&self, states: &[&State]) -> Vec<Vec<(Action, f32)>> {
        let upright: Vec<_> = states.iter().map(|&state| (state, 0)).collect();
        let values = self.q_values(self.encoder.encode(&upright));
        let of_state = |(state, row): (&&State, &[f32])| {
            self.encoder.action_outputs(state, 0).into_iter().map(|(action, output)| (action, row[output])).collect()
        };
        states.iter().zip(values.chunks(self.encoder.outputs())).map(of_state).collect()
    }

    /// Every parameter and running statistic, flattened, in a fixed order.
    pub fn tensors(&self) -> Vec<Tensor<1>> {
        self.layers.tensors()
    }

    /// The SHA-256 of [`Self::tensors`] as little-endian floats, in hexadecimal.
    pub fn sha256(&self) -> String {
        let mut hasher = Sha256::new();
        for tensor in self.tensors() {
            hasher.update(floats(tensor).into_iter().flat_map(f32::to_le_bytes).collect::<Vec<u8>>());
        }
        hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn is_finite(&self) -> bool {
        self.tensors().into_iter().all(|tensor| floats(tensor).iter().all(|value| value.is_finite()))
    }

    /// The weights in Burn's own format, which any device reads.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.layers.to_bytes()
    }

    pub fn from_bytes(game: &Game, config: &NetworkConfig, bytes: &[u8], device: &Device) -> Result<Self> {
        let network = Self::new(game, config, &mut Rng::new(0), device)?;
        Ok(Self { layers: network.layers.loaded(bytes)?, ..network })
    }
}
