//! `trainer run`

use std::path::PathBuf;

use super::progress::Display;
use super::{Context, config, output, seeds};
use crate::{Error, Result, Summary, Training};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  trainer run configs/stage4_threeway.toml\n  trainer run runs/stage4_threeway\n  trainer run configs/smoke.toml --set learner.gamma=0.9 --seeds 1,2,3"
)]
pub struct Arguments {
    #[command(flatten)]
    config: config::Arguments,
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
    let training = arguments.from.iter().fold(arguments.config.training(context)?, Training::fine_tune);
    let training = arguments.name.as_deref().into_iter().fold(training, Training::name);
    let training = if arguments.fresh { training.fresh() } else { training };
    if arguments.seeds.is_empty() {
        return report(&training.run_with(&mut Display::new())?, context);
    }
    if context.seed.is_some() {
        return Err(Error::input("--seeds must name each seed once, and takes the place of --seed"));
    }
    seeds::report(&training.run_seeds(&arguments.seeds, &mut Display::new())?, context)
}

fn report(summary: &Summary, context: &Context) -> Result<()> {
    if context.json {
        return output::print(serde_json::to_string(summary).map_err(Error::failure)?);
    }
    output::print(format!(
        "Trained {}: {} games and {} updates in {:.0} s.\nWeights SHA-256: {}\nNext: trainer eval --agent {}",
        summary.agent.display(),
        summary.games,
        summary.updates,
        summary.seconds,
        summary.weights_sha256,
        output::quoted(&summary.agent.to_string_lossy())
    ))
}
