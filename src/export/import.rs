//! A safetensors file of `trainer export`, perhaps with other weights, as an agent again.

use std::collections::HashMap;

use burn::tensor::{Device, bf16, f16};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::{EXPORT_FORMAT, operations};
use crate::nn::{self, Network, NetworkConfig, Operation, Weights};
use crate::{Error, Game, Result, Rng};

/// 32-bit floats count exactly up to here.
const EXACT_NUMBERS: usize = 1 << 24;

pub fn from_safetensors(bytes: &[u8], device: &Device) -> Result<Network> {
    let unreadable = |cause| Error::input(format!("this is no safetensors file: {cause}"));
    let metadata = SafeTensors::read_metadata(bytes).map_err(unreadable)?.1.metadata().clone().unwrap_or_default();
    let (game, config) = describe(&metadata)?;
    let (file, network) =
        (SafeTensors::deserialize(bytes).map_err(unreadable)?, Network::new(&game, &config, &mut Rng::new(0), device)?);
    // Exporting numbered weights shows where each goes, so the layout is written down only once.
    let total: usize = network.tensors().iter().map(|tensor| tensor.dims()[0]).sum();
    let [high, low] = [|at| at / EXACT_NUMBERS, |at| at % EXACT_NUMBERS]
        .map(|part: fn(usize) -> usize| operations(&filled(network.snapshot(), (0..total).map(|at| part(at) as f32))));
    let (high, low, mut values) = (high?, low?, vec![0.0; total]);
    for (high, low) in high.iter().flat_map(Operation::weights).zip(low.iter().flat_map(Operation::weights)) {
        let places =
            high.values.iter().zip(&low.values).map(|(&high, &low)| high as usize * EXACT_NUMBERS + low as usize);
        places.zip(read(&file, low)?).for_each(|(at, value)| values[at] = value);
    }
    let is_known = |name: &str| low.iter().flat_map(Operation::weights).any(|weights| weights.name == name);
    if let Some(name) = file.names().into_iter().find(|name| !is_known(name) && !name.ends_with("num_batches_tracked"))
    {
        return Err(Error::input(format!("the network has no place for the tensor `{name}`")));
    }
    Ok(filled(network, values.into_iter()))
}

fn describe(metadata: &HashMap<String, String>) -> Result<(Game, NetworkConfig)> {
    let lacking = |key: &str| {
        Error::input(format!("its metadata lacks `{key}`: save it with boardgym.pytorch.save, which keeps that"))
    };
    let entry = |key: &str| metadata.get(key).ok_or_else(|| lacking(key));
    if *entry("boardgym_format")? != EXPORT_FORMAT.to_string() {
        return Err(Error::input("it needs a newer boardgym"));
    }
    let config =
        serde_json::from_str(entry("architecture")?).map_err(|cause| Error::input(format!("architecture: {cause}")))?;
    Ok((Game::new(entry("game")?)?, config))
}

fn filled(network: Network, values: impl Iterator<Item = f32>) -> Network {
    Network { layers: nn::filled(network.layers, values), ..network }
}

fn read(file: &SafeTensors, Weights { name, shape, .. }: &Weights) -> Result<Vec<f32>> {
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
