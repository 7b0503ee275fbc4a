//! `trainer run`

use std::path::PathBuf;

use super::progress::Display;
use super::{Context, output};
use crate::train::{self, Config, Request};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML file, such as configs/stage4_threeway.toml
    config: PathBuf,
    /// Override a key in every stage, or in one with stages.NAME.KEY=VALUE
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// The run's name [default: from the config's path]
    #[arg(long)]
    name: Option<String>,
    /// Fine-tune this run or checkpoint with the config's last stage
    #[arg(long, value_name = "AGENT")]
    from: Option<PathBuf>,
    /// Move an existing run of this name aside instead of resuming it
    #[arg(long)]
    fresh: bool,
}

pub fn run(arguments: Arguments, context: &Context) -> Result<()> {
    let Arguments { config: path, mut overrides, name, from, fresh } = arguments;
    overrides.extend(context.seed.map(|seed| format!("seed={seed}")));
    let config = Config::load(&path, &overrides, &context.roster)?;
    let name = train::run_name(&path, name.as_deref())?;
    let request = Request { config, runs: &context.runs, name: &name, from: from.as_deref(), fresh };
    let summary = train::run(request, &context.roster, &mut Display::new()?)?;
    if context.json {
        return output::print(serde_json::to_string(&summary).map_err(Error::failure)?);
    }
    output::print(format!(
        "Trained {}: {} games and {} updates in {:.0} s.\nWeights SHA-256: {}",
        summary.agent.display(),
        summary.games,
        summary.updates,
        summary.seconds,
        summary.weights_sha256
    ))
}
