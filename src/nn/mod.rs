//! The Q-networks. Activations are channels-last throughout: batch, row, column, channel.

mod agent;
mod config;
pub mod cpu;
mod device;
mod encoder;
#[cfg(feature = "gpu-untuned")]
pub mod gpu;
mod layers;
mod memory;
mod module;
mod network;
mod own;
mod portable;
mod stock;
#[cfg(test)]
pub mod tests;

pub use agent::NetworkAgent;
pub use config::{Head, Kind, NetworkConfig};
pub use device::DeviceName;
pub use encoder::{Encoder, Inputs};
pub use memory::require_memory;
pub use module::{FlatGradients, filled};
pub use network::{Network, floats};
pub use own::{QNetwork, register_network};
pub use portable::{Operation, Weights};
#[cfg(test)]
pub use {layers::Layers, module::Erased};
