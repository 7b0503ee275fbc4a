//! A PyTorch module as a [`Model`].
//!
//! A user's own module is stored as safetensors. The config's network is stored in Burn's format even if PyTorch has
//! trained it, so that every `trainer` can play and export it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use burn::tensor::Device;
use sha2::{Digest, Sha256};

use super::{Arrays, Module, position_arrays};
use crate::export::{as_safetensors, from_safetensors, metadata};
use crate::nn::{Encoder, Inputs, Model, Network, NetworkConfig};
use crate::text::hexadecimal;
use crate::{Error, Game, Result, Rng};

/// The samples are every so many of the first random moves. Stored weights depend on both numbers.
const SAMPLE_MOVES: usize = 40;
const SAMPLE_STEP: usize = 5;

/// Finds the user's classes.
pub trait Loader: Sync {
    /// Whether this process has been given a class of that name.
    fn knows(&self, class_name: &str) -> bool;

    /// A module with stored weights.
    fn load(&self, blueprint: &Blueprint, weights: &[u8]) -> Result<Arc<dyn Module>>;
}

static LOADER: OnceLock<&dyn Loader> = OnceLock::new();

/// What a module is built for.
pub struct Blueprint {
    /// The name of the user's class, or `None` for the config's network.
    pub class_name: Option<String>,
    /// For the config's network, the metadata of an exported file.
    pub metadata: BTreeMap<String, String>,
    /// A few positions. Their Q-values are stored with a user's weights, so that an edited class cannot pass for it.
    pub samples: Arrays,
}

/// Sets how this process finds the user's class for stored weights.
pub fn set_loader(loader: &'static dyn Loader) {
    LOADER.get_or_init(|| loader);
}

impl Blueprint {
    pub(crate) fn new(game: &Game, config: &NetworkConfig) -> Result<Self> {
        let class_name = config.torch_class().map(str::to_owned);
        let metadata = match class_name {
            Some(_) => BTreeMap::new(),
            None => metadata(&Network::new(game, config, &mut Rng::new(0), &Device::flex())?, config.planes)
                .into_iter()
                .collect(),
        };
        let moves = game.random_moves(SAMPLE_MOVES)?;
        let states: Vec<_> = moves.iter().step_by(SAMPLE_STEP).map(|one| (&one.before, 0)).collect();
        let encoder = Encoder::by_action(game, config.planes);
        Ok(Self { class_name, metadata, samples: position_arrays(&encoder, &encoder.encode(&states)) })
    }
}

/// `false` for a PyTorch module whose class this process has not been given.
pub fn is_known(config: &NetworkConfig) -> bool {
    config.torch_class().is_none_or(|name| LOADER.get().is_some_and(|loader| loader.knows(name)))
}

/// A user's own module with stored weights.
pub fn load(game: &Game, config: &NetworkConfig, weights: &[u8]) -> Result<TorchModel> {
    let Some(loader) = LOADER.get() else {
        let name = config.torch_class().unwrap_or_default();
        return Err(Error::input(format!(
            "its network is the PyTorch module {name}, which only Python can run. There, boardgym.load(run, \
             network={name}) opens it, and boardgym.main() after boardgym.register_network({name}) is a trainer that knows it"
        )));
    };
    Ok(TorchModel::new(game, config, loader.load(&Blueprint::new(game, config)?, weights)?))
}

/// From a checkpoint's weights to the module's.
pub fn to_safetensors(game: &Game, config: &NetworkConfig, weights: &[u8]) -> Result<Vec<u8>> {
    if config.torch_class().is_some() {
        return Ok(weights.to_vec());
    }
    as_safetensors(&Network::from_bytes(game, config, weights, &Device::flex())?)
}

/// Its clones share the module.
#[derive(Clone)]
pub struct TorchModel {
    module: Arc<dyn Module>,
    pub config: NetworkConfig,
    encoder: Encoder,
}

impl TorchModel {
    pub fn new(game: &Game, config: &NetworkConfig, module: Arc<dyn Module>) -> Self {
        Self { module, config: config.clone(), encoder: Encoder::by_action(game, config.planes) }
    }

    fn is_users(&self) -> bool {
        self.config.torch_class().is_some()
    }

    fn in_burn(&self) -> Result<Network> {
        from_safetensors(&self.module.weights()?, &Device::flex())
    }
}

impl Model for TorchModel {
    fn config(&self) -> &NetworkConfig {
        &self.config
    }

    fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    fn is_on_host(&self) -> bool {
        false
    }

    fn q_values(&self, inputs: Inputs) -> Vec<f32> {
        self.module.q_values(position_arrays(&self.encoder, &inputs)).unwrap_or_else(|error| error.raise())
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        if self.is_users() { self.module.weights() } else { self.in_burn()?.to_bytes() }
    }

    fn with_weights(&self, weights: &[u8], is_bounded: bool) -> Result<Box<dyn Model>> {
        if self.is_users() {
            return Ok(Box::new(Self { module: self.module.with_weights(weights)?, ..self.clone() }));
        }
        let config = NetworkConfig { bounded: is_bounded, ..self.config.clone() };
        Ok(Box::new(Network::from_bytes(&self.encoder.game, &config, weights, &Device::flex())?))
    }

    fn sha256(&self) -> String {
        let hash = if self.is_users() {
            self.module.weights().map(|weights| hexadecimal(&Sha256::digest(weights)))
        } else {
            self.in_burn().map(|network| network.sha256())
        };
        hash.unwrap_or_else(|error| error.raise())
    }
}
