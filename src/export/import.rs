//! A safetensors file of `trainer export`, perhaps with other weights, as an agent again.

use burn::tensor::{Device, bf16, f16};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::metadata::Metadata;
use crate::nn::{self, ExportedTensor, Network};
use crate::{Error, Result, Rng};

/// 32-bit floats count exactly up to here.
const EXACT_NUMBERS: usize = 1 << 24;

pub fn from_safetensors(bytes: &[u8], device: &Device) -> Result<Network> {
    let unreadable = |cause| Error::input(format!("this is no safetensors file: {cause}"));
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
    let metadata = Metadata::new(header.metadata().clone().unwrap_or_default())?;
    let config = metadata.network_config()?;
    let game = metadata.game()?;
    let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
    let network = Network::new(&game, &config, &mut Rng::new(0), device)?;

    // Exporting a network whose parameters are their own indices shows where each exported value belongs, so the
    // layout is written down only once. One float cannot hold a large index, so it takes two such exports.
    let count: usize = network.tensors().iter().map(|tensor| tensor.dims()[0]).sum();
    let export_indices = |digit: fn(usize) -> usize| -> Result<Vec<ExportedTensor>> {
        let numbered = filled(network.snapshot(), (0..count).map(|index| digit(index) as f32));
        Ok(numbered.built_in_layers()?.exported_tensors())
    };
    let high_digits = export_indices(|index| index / EXACT_NUMBERS)?;
    let low_digits = export_indices(|index| index % EXACT_NUMBERS)?;

    let mut parameters = vec![0.0; count];
    for (high, low) in high_digits.iter().zip(&low_digits) {
        for (at, value) in read(&file, &low.name, &low.shape)?.into_iter().enumerate() {
            parameters[high.values[at] as usize * EXACT_NUMBERS + low.values[at] as usize] = value;
        }
    }
    for name in file.names() {
        // PyTorch's batch norm counts its batches, and ours has no use for that.
        let is_known = low_digits.iter().any(|tensor| tensor.name == name) || name.ends_with("num_batches_tracked");
        if !is_known {
            return Err(Error::input(format!("the network has no place for the tensor `{name}`")));
        }
    }
    Ok(filled(network, parameters.into_iter()))
}

fn filled(network: Network, values: impl Iterator<Item = f32>) -> Network {
    Network { layers: nn::filled(network.layers, values), ..network }
}

fn read(file: &SafeTensors, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
    let tensor: TensorView = file.tensor(name).map_err(|_| Error::input(format!("it lacks the tensor `{name}`")))?;
    if tensor.shape() != shape {
        return Err(Error::input(format!("`{name}` has the shape {:?}, and must have {shape:?}", tensor.shape())));
    }
    let bytes = tensor.data();
    let values: Vec<f32> = match tensor.dtype() {
        Dtype::F32 => bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
        Dtype::F64 => bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes) as f32).collect(),
        Dtype::F16 => bytes.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).into()).collect(),
        Dtype::BF16 => bytes.as_chunks().0.iter().map(|&bytes| bf16::from_le_bytes(bytes).into()).collect(),
        other => return Err(Error::input(format!("`{name}` holds {other:?}, and must hold floats"))),
    };
    if !values.iter().all(|value| value.is_finite()) {
        return Err(Error::input(format!("`{name}` has a value that is not finite")));
    }
    Ok(values)
}
