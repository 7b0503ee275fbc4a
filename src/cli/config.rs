//! `trainer config`

use std::path::PathBuf;

use serde_json::json;

use super::{Context, output};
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
}

impl Arguments {
    pub fn training(&self, context: &Context) -> Result<Training> {
        let mut training = Training::new(&self.config).runs(&context.runs).roster(context.roster.clone());
        for text in &self.overrides {
            let (key, value) =
                text.split_once('=').ok_or_else(|| Error::input(format!("--set {text}: write KEY=VALUE")))?;
            if key.trim() == "seed" && context.seed.is_some() {
                tracing::warn!("--set {text} has no effect beside --seed");
            }
            training = training.set(key, value);
        }
        Ok(context.seed.into_iter().fold(training, Training::seed))
    }
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let Resolved { game, stages, settings, warnings, .. } = arguments.training(context)?.resolve()?;
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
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
