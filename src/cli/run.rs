//! `trainer run`

use super::progress::Display;
use super::{Context, config, output, seeds};
use crate::{Error, Result, Summary};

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
    /// Move an existing run of this name aside instead of resuming it
    #[arg(long)]
    fresh: bool,
    /// Train a run NAME-seedN for each, and report the mean and spread of their win rates
    #[arg(long, value_name = "N,N,…", value_delimiter = ',', value_parser = super::parse_seed)]
    seeds: Vec<u64>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let mut training = arguments.config.training(context)?;
    if let Some(name) = &arguments.name {
        training = training.name(name);
    }
    if arguments.fresh {
        training = training.fresh();
    }
    if arguments.seeds.is_empty() {
        report(&training.run_with(&mut Display::new())?, context)
    } else {
        seeds::run(training, &arguments.seeds, context)
    }
}

fn report(summary: &Summary, context: &Context) -> Result<()> {
    if context.json {
        return output::print(serde_json::to_string(summary).map_err(Error::failure)?);
    }
    let cut_off = match summary.cut_off {
        0 => String::new(),
        games => format!(" The ply limit ended {games} of those games."),
    };
    output::print(format!(
        "Trained {}: {} games and {} updates in {:.0} s.{cut_off}\nWeights SHA-256: {}\nNext: {} eval --agent {}",
        summary.agent.display(),
        summary.games,
        summary.updates,
        summary.seconds,
        summary.weights_sha256,
        context.command(),
        output::quoted(&summary.agent.to_string_lossy())
    ))
}
