//! `trainer run`

use std::path::PathBuf;

use super::progress::Display;
use super::seeds::{self, Trial};
use super::{Context, output};
use crate::train::{self, Config, Request, Summary};
use crate::{Error, Result};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  trainer run configs/stage4_threeway.toml\n  trainer run configs/smoke.toml --set learner.gamma=0.9 --seeds 1,2,3"
)]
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
    /// Train a run NAME-seedN for each, and report the mean and spread of their win rates
    #[arg(long, value_name = "N,N,…", value_delimiter = ',', value_parser = super::parse_seed)]
    seeds: Vec<u64>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let load = |seed: Option<u64>| {
        let overrides: Vec<String> =
            arguments.overrides.iter().cloned().chain(seed.map(|seed| format!("seed={seed}"))).collect();
        Config::load(&arguments.config, &overrides, &context.roster)
    };
    let train = |config: Config, name: &str| {
        let request =
            Request { config, runs: &context.runs, name, from: arguments.from.as_deref(), fresh: arguments.fresh };
        train::run(request, &context.roster, &mut Display::new())
    };
    let config = load(context.seed)?;
    let name = train::run_name(&arguments.config, arguments.name.as_deref())?;
    let seeds = &arguments.seeds;
    if seeds.is_empty() {
        return report(&train(config, &name)?, context);
    }
    if context.seed.is_some() || (1..seeds.len()).any(|at| seeds[..at].contains(&seeds[at])) {
        return Err(Error::input("--seeds must name each seed once, and takes the place of --seed"));
    }
    let trial = |&seed: &u64| {
        let config = load(Some(seed))?;
        Trial::new(&config, train(config.clone(), &format!("{name}-seed{seed}"))?, context)
    };
    seeds::report(&config, &seeds.iter().map(trial).collect::<Result<Vec<_>>>()?, context)
}

fn report(summary: &Summary, context: &Context) -> Result<()> {
    if context.json {
        return output::print(serde_json::to_string(summary).map_err(Error::failure)?);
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
