//! Trained networks for other frameworks. `docs/python.md` describes both files.

mod onnx;
mod onnx_messages;

use safetensors::{Dtype, tensor::TensorView};
use serde_json::json;

use crate::game::Look;
use crate::nn::{Head, Network, Operation, Weights};
use crate::{Error, Result};

pub use onnx::as_onnx;

/// Raised when a reader of the metadata would go wrong.
const EXPORT_FORMAT: u32 = 1;

fn operations(network: &Network) -> Vec<Operation> {
    network.layers.portable(network.encoder.game.spec().cells())
}

/// Whether an action's value is that of the cell on which its disc lands.
fn reads_landing_cells(network: &Network) -> bool {
    network.config.head == Head::Convolutional && network.encoder.game.start().inner.scene().look == Look::Discs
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
    entries.map(|(key, value)| (key.to_owned(), value)).into()
}

fn little_endian(weights: &Weights) -> Vec<u8> {
    weights.values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn as_safetensors(network: &Network) -> Result<Vec<u8>> {
    let operations = operations(network);
    let tensors: Vec<_> =
        operations.iter().flat_map(Operation::weights).map(|weights| (weights, little_endian(weights))).collect();
    let views = tensors.iter().map(|(weights, bytes)| {
        Ok((weights.name.as_str(), TensorView::new(Dtype::F32, weights.shape.clone(), bytes)?))
    });
    let views = views.collect::<Result<Vec<_>, _>>();
    views
        .and_then(|views| safetensors::serialize(views, Some(metadata(network).into_iter().collect())))
        .map_err(Error::failure)
}
