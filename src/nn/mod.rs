//! The Q-networks. Activations are channels-last throughout: batch, row, column, channel.

mod agent;
pub mod architecture;
mod config;
pub mod cpu;
mod device;
mod encoder;
#[cfg(feature = "gpu-untuned")]
pub mod gpu;
mod layer;
mod layers;
pub mod lines;
mod memory;
mod model;
mod module;
mod network;
mod own;
mod stock;
#[cfg(test)]
pub mod tests;

pub use agent::NetworkAgent;
pub use config::{Head, Kind, NetworkConfig, TORCH_PREFIX};
pub use device::DeviceName;
pub use encoder::{Encoder, Inputs};
pub use layer::{BATCH_NORM_EPSILON, ExportedTensor};
pub use layers::Layers;
pub use memory::require_memory;
pub use model::Model;
#[cfg(test)]
pub use module::Erased;
pub use module::{FlatGradients, filled};
pub use network::{Network, floats};
pub use own::{QNetwork, register_network};
