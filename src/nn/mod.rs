//! The Q-networks. Activations are channels-last throughout: batch, row, column, channel.

mod agent;
mod config;
pub mod cpu;
mod device;
mod encoder;
mod layers;
mod network;
mod portable;
mod stock;
#[cfg(test)]
pub mod tests;

pub use agent::NetworkAgent;
pub use config::{Head, Kind, NetworkConfig};
pub use device::DeviceName;
pub use encoder::{Encoder, Inputs};
pub use network::{Network, floats};
pub use portable::{Operation, Weights};
