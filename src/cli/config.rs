//! `trainer config`

use std::path::PathBuf;

use serde_json::json;

use super::{Context, output};
use crate::config::Override;
use crate::{Error, Resolved, Result, Setting, Training};

// `run` flattens these into its own `Arguments`, and two groups may not share a name.
#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A TOML file, such as configs/stage4_threeway.toml, or the folder of a run
    config: PathBuf,
    /// Override a key in every stage, or in one with stages.NAME.KEY=VALUE
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// Fine-tune this run or checkpoint with the config's last stage
    #[arg(long, value_name = "AGENT")]
    from: Option<PathBuf>,
}

impl Arguments {
    pub fn training(&self, context: &Context) -> Result<Training> {
        let mut training = Training::new(&self.config)
            .runs(&context.runs)
            .roster(context.agents.roster.clone())
            .on(context.device.clone());
        for text in &self.overrides {
            let setting = Override::parse(text)?;
            if setting.key == "seed" && context.seed.is_some() {
                return Err(Error::input(format!("{setting} has no effect beside --seed")));
            }
            if setting.key == "from" && self.from.is_some() {
                return Err(Error::input(format!("{setting} has no effect beside --from")));
            }
            training = training.with_override(setting);
        }
        if let Some(seed) = context.seed {
            training = training.seed(seed);
        }
        if let Some(parent) = &self.from {
            training = training.fine_tune(parent);
        }
        Ok(training)
    }
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let Resolved { game, stages, settings, warnings, .. } = arguments.training(context)?.resolve()?;
    for warning in &warnings {
        tracing::warn!("{warning}");
    }
    if context.json {
        return output::print(
            json!({ "game": game.name(), "stages": stages, "settings": settings, "warnings": warnings }),
        );
    }
    let line = |Setting { key, value, origin, .. }: &Setting| {
        let value = toml::Value::try_from(value).map_or(value.to_string(), |value| value.to_string());
        output::printable(&format!("{:<72}  # {origin}", format!("{key} = {value}")))
    };
    output::print(settings.iter().map(line).collect::<Vec<_>>().join("\n"))
}
