//! Trained networks for other frameworks, and back. `docs/python.md` describes both files.

mod import;
mod metadata;
mod onnx;
mod onnx_lines;
mod onnx_messages;
mod onnx_planes;

use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde_json::Value;

use crate::nn::{ExportedTensor, Head, Network};
use crate::rules::Slots;
use crate::{Error, Result};

pub use import::from_safetensors;
pub use metadata::{describe_exported_network, metadata};
pub use onnx::as_onnx;

fn has_convolutional_head(network: &Network) -> bool {
    network.config.head == Head::Convolutional && !network.config.is_on_lines()
}

/// Whether an action's value is that of the cell on which its disc lands.
fn reads_landing_cells(network: &Network) -> bool {
    has_convolutional_head(network) && network.encoder.game.spec().slots == Slots::Landing
}

/// Which output holds each action's value, where a convolutional head has them in another order than the actions'.
fn listed_slots(network: &Network) -> Option<&[usize]> {
    let Slots::Listed { slots, .. } = &network.encoder.game.spec().slots else { return None };
    has_convolutional_head(network).then_some(slots)
}

fn little_endian(tensor: &ExportedTensor) -> Vec<u8> {
    tensor.values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn as_safetensors(network: &Network) -> Result<Vec<u8>> {
    let tensors = network.built_in_layers()?.exported_tensors();
    let contents: Vec<Vec<u8>> = tensors.iter().map(little_endian).collect();
    let mut views = Vec::new();
    for (tensor, bytes) in tensors.iter().zip(&contents) {
        let view = TensorView::new(Dtype::F32, tensor.shape.clone(), bytes).map_err(Error::failure)?;
        views.push((tensor.name.as_str(), view));
    }
    let metadata = metadata(network, network.config.planes).into_iter().collect();
    with_sorted_header(safetensors::serialize(views, Some(metadata)).map_err(Error::failure)?)
}

/// The library writes the metadata in the order of a hash map, which differs each time.
fn with_sorted_header(mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    let (length, _) = SafeTensors::read_metadata(&bytes).map_err(Error::failure)?;
    let header = &mut bytes[size_of::<u64>()..][..length];
    let mut entries: Value = serde_json::from_slice(header).map_err(Error::failure)?;
    entries["__metadata__"].sort_all_objects();
    let sorted = entries.to_string();
    header[..sorted.len()].copy_from_slice(sorted.as_bytes());
    Ok(bytes)
}
