//! The seam through which the Python package trains and plays with PyTorch.
//!
//! The library keeps the games, the search, the replay and the checkpoints. The other side gets whole batches as
//! arrays, and gives back Q-values, losses and bytes. Nothing here depends on Python.

mod arrays;
mod model;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use arrays::{Array, Arrays, Values};
pub(crate) use arrays::{batch_arrays, position_arrays};
pub use model::{Blueprint, Loader, set_loader};
pub(crate) use model::{TorchModel, is_known, load, to_safetensors};

use crate::Result;
pub use crate::dqn::UpdateSettings;

/// A user's own network, loss and optimiser, or ours in PyTorch where one is not given.
pub trait Parts: Send + Sync {
    /// Which of them are the user's.
    fn own(&self) -> OwnParts;

    /// Builds the two networks and the optimiser.
    fn trainer(&self, blueprint: &Blueprint, start: Start) -> Result<Box<dyn Trainer>>;

    /// How each of the user's parts behaves on these batches, under its name in messages. An edit shows in that.
    fn answers(&self, blueprint: &Blueprint, batches: Vec<Arrays>) -> Result<BTreeMap<String, Vec<f32>>>;
}

/// Which parts of a run in PyTorch are the user's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OwnParts {
    /// The name of the module's class.
    pub network: Option<String>,
    /// Whether the loss is.
    pub loss: bool,
    /// Whether the optimiser is.
    pub optimizer: bool,
    /// Whether that has a learning rate of its own, in place of the peak of the config's.
    pub learning_rate: bool,
}

/// What a [`Trainer`] begins with. All bytes are safetensors files.
pub struct Start<'a> {
    /// For torch's generator, unless there is a `state`.
    pub seed: u64,
    /// The highest of all stages.
    pub peak_learning_rate: f64,
    /// `None` for a new network of the user's own.
    pub online: Option<&'a [u8]>,
    /// `None` for a copy of the online network.
    pub target: Option<&'a [u8]>,
    /// What [`Trainer::state`] gave.
    pub state: Option<&'a [u8]>,
}

/// Makes the updates.
pub trait Trainer: Send + Sync {
    /// It changes with every update.
    fn online(&self) -> Result<Arc<dyn Module>>;

    /// It changes with every [`Self::copy_to_target`].
    fn target(&self) -> Result<Arc<dyn Module>>;

    /// Learns from one batch.
    fn update(&mut self, batch: Arrays, settings: UpdateSettings) -> Result<Measures>;

    /// Gives the target network the online one's weights.
    fn copy_to_target(&mut self) -> Result<()>;

    /// Sets whether the config's network gives the tanh of its outputs.
    fn set_bounded(&mut self, is_bounded: bool) -> Result<()>;

    /// The optimiser's state and the generator's, as a safetensors file.
    fn state(&self) -> Result<Vec<u8>>;
}

/// What one update showed.
#[derive(Deserialize)]
pub struct Measures {
    /// The whole loss.
    pub loss: f32,
    /// Its terms, if the user has named them.
    pub terms: BTreeMap<String, f32>,
    /// The mean Q-value of the actions taken.
    pub mean_q: f32,
    /// The optimiser's learning rate, as a multiple of the config's.
    pub learning_rate_factor: f32,
}

/// A PyTorch module with its weights.
pub trait Module: Send + Sync {
    /// From `observation` and `action_mask` to a value for each position and action.
    fn q_values(&self, positions: Arrays) -> Result<Vec<f32>>;

    /// As a safetensors file.
    fn weights(&self) -> Result<Vec<u8>>;

    /// Another module of the same class.
    fn with_weights(&self, weights: &[u8]) -> Result<Arc<dyn Module>>;
}
