//! `trainer import`

use std::path::PathBuf;

use serde_json::json;

use super::{Context, output};
use crate::export::from_safetensors;
use crate::nn::Model;
use crate::store::{SavedAgent, require_replaceable, write_output};
use crate::{Error, Result};

/// A network of the most weights, as 64-bit floats.
const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer import tuned.safetensors --out tuned.ckpt")]
pub struct Arguments {
    /// A .safetensors file of `trainer export` or `boardgym.pytorch.save`
    file: PathBuf,
    /// The checkpoint to write [default: as the file, ending in .ckpt]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(Arguments { file, out }: &Arguments, context: &Context) -> Result<()> {
    if file.metadata().is_ok_and(|facts| facts.len() > MAX_FILE_BYTES) {
        return Err(Error::input(format!(
            "{} is larger than the limit of {} MiB",
            file.display(),
            MAX_FILE_BYTES >> 20
        )));
    }
    if let Some(out) = out {
        require_replaceable(out, std::slice::from_ref(file))?;
    }
    let bytes = std::fs::read(file).map_err(|cause| Error::reading(file, cause))?;
    let network = from_safetensors(&bytes, &context.device).map_err(|error| error.at(file.display()))?;
    let game = network.encoder.game.clone();
    let weights = network.to_bytes()?;
    let agent = SavedAgent { game: game.clone(), config: network.config, smoke: false, transitions: None, weights };
    let out = write_output(out.as_deref(), &file.with_extension("ckpt"), &agent.into_container()?.to_bytes())?;
    output::print(if context.json {
        json!({ "agent": out.to_string_lossy(), "game": game.name() }).to_string()
    } else {
        format!("Wrote {}, an agent for {game}.", out.display())
    })
}
