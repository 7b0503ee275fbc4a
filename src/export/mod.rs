//! Trained networks for other frameworks, and back. `docs/python.md` describes both files.

mod import;
mod onnx;
mod onnx_messages;

use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde_json::{Value, json};

use crate::nn::{Head, Network, Operation, Weights};
use crate::rules::Slots;
use crate::{Error, Result};

pub use import::from_safetensors;
pub use onnx::as_onnx;

/// Raised when a reader of the metadata would go wrong.
const EXPORT_FORMAT: u32 = 1;

fn operations(network: &Network) -> Result<Vec<Operation>> {
    Ok(network.built_in_layers()?.portable(network.encoder.game.spec().cells()))
}

/// Whether an action's value is that of the cell on which its disc lands.
fn reads_landing_cells(network: &Network) -> bool {
    network.config.head == Head::Convolutional && network.encoder.game.spec().slots == Slots::Landing
}

/// Which output holds each action's value, where a convolutional head has them in another order than the actions'.
fn listed_slots(network: &Network) -> Option<&[usize]> {
    let Slots::Listed { slots, .. } = &network.encoder.game.spec().slots else { return None };
    (network.config.head == Head::Convolutional).then_some(slots)
}

fn metadata(network: &Network) -> Vec<(String, String)> {
    let (game, encoding) = (&network.encoder.game, json!(network.config.planes));
    let entries = [
        ("format", "pt".to_owned()),
        ("boardgym_format", EXPORT_FORMAT.to_string()),
        ("game", game.to_string()),
        ("encoding", encoding.as_str().unwrap_or_default().to_owned()),
        ("architecture", json!(network.config).to_string()),
        ("observation_shape", json!(game.observation_shape(network.config.planes)).to_string()),
        ("actions", game.action_count().to_string()),
        ("reads_landing_cells", reads_landing_cells(network).to_string()),
    ];
    let per_cell = || ("outputs_per_cell", game.spec().slots_per_cell.to_string());
    let slots = listed_slots(network).map(|slots| [("action_outputs", json!(slots).to_string()), per_cell()]);
    entries.into_iter().chain(slots.into_iter().flatten()).map(|(key, value)| (key.to_owned(), value)).collect()
}

fn little_endian(weights: &Weights) -> Vec<u8> {
    weights.values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn as_safetensors(network: &Network) -> Result<Vec<u8>> {
    let operations = operations(network)?;
    let tensors: Vec<_> =
        operations.iter().flat_map(Operation::weights).map(|weights| (weights, little_endian(weights))).collect();
    let views = tensors.iter().map(|(weights, bytes)| {
        Ok((weights.name.as_str(), TensorView::new(Dtype::F32, weights.shape.clone(), bytes)?))
    });
    let views = views.collect::<Result<Vec<_>, _>>();
    let bytes = views.and_then(|views| safetensors::serialize(views, Some(metadata(network).into_iter().collect())));
    with_sorted_header(bytes.map_err(Error::failure)?)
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
