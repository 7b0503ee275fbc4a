//! Configs: reading, inheritance, overrides and checks. `docs/config.md` is the reference.

mod check;
mod files;
mod overrides;
mod schedule;
mod schema;
mod settings;
#[cfg(test)]
mod tests;
mod tree;

use std::path::Path;

use toml::{Table, Value};

pub use settings::{Budget, OpponentKind, Stage, Transitions};

use crate::nn::NetworkConfig;
use crate::{Error, Game, Result, Roster};
use files::Sources;

/// A whole curriculum, with every setting resolved.
#[derive(Clone, Debug)]
pub struct Config {
    pub game: Game,
    pub seed: u64,
    pub smoke: bool,
    pub network: NetworkConfig,
    /// In order; never empty.
    pub stages: Vec<Stage>,
}

/// A key and what is wrong with its value.
type Problem = (String, String);

impl Config {
    /// Reads a file and all that it extends, applies `KEY=VALUE` overrides, and reports every problem at once.
    pub fn load(path: &Path, overrides: &[String], roster: &Roster) -> Result<Self> {
        let mut sources = Sources::read(path)?;
        let (mut resolved, mut problems) = schema::resolve(std::mem::take(&mut sources.table));
        for text in overrides {
            match overrides::apply(&mut resolved, text) {
                Ok(keys) => sources.origins.extend(keys.into_iter().map(|key| (key, format!("--set {text}")))),
                Err(error) => problems.push((format!("--set {text}"), error.to_string())),
            }
        }
        let config = Self::from_table(resolved, &mut problems);
        if let Some(config) = &config {
            check::check(config, &roster.without_programs(), &mut problems);
        }
        config.filter(|_| problems.is_empty()).ok_or_else(|| sources.report(&problems))
    }

    /// Reads what [`Self::to_toml`] wrote, in this version or an earlier one.
    pub fn from_stored(text: &str) -> Result<Self> {
        let (resolved, mut problems) = schema::resolve(text.parse().map_err(Error::input)?);
        let config = Self::from_table(resolved, &mut problems).filter(|_| problems.is_empty());
        config.ok_or_else(|| {
            Error::input(format!("the stored config cannot be read: {}: {}", problems[0].0, problems[0].1))
        })
    }

    fn from_table(mut table: Table, problems: &mut Vec<Problem>) -> Option<Self> {
        schema::conform_resolved(&mut table, problems);
        let game =
            table["game"].as_str().map(Game::new)?.map_err(|error| problems.push(("game".into(), error.to_string())));
        let network = schema::typed(&table["network"], "network", problems);
        let stages = table["stages"].as_table()?.iter().map(|(name, stage)| {
            let stage: Stage = schema::typed(stage, &format!("stages.{name}"), problems)?;
            Some(Stage { name: name.clone(), ..stage })
        });
        let stages: Vec<Option<Stage>> = stages.collect();
        if stages.is_empty() {
            problems.push(("stages".into(), "a config needs at least one [stages.NAME] table".into()));
        }
        Some(Self {
            game: game.ok()?,
            seed: table["seed"].as_integer()? as u64,
            smoke: table["smoke"].as_bool()?,
            network: network?,
            stages: stages.into_iter().collect::<Option<_>>()?,
        })
    }

    fn to_table(&self) -> Table {
        let stages: Table = self.stages.iter().map(|stage| (stage.name.clone(), tree::value_of(stage))).collect();
        let entries = [
            ("game", self.game.name().into()),
            ("seed", Value::Integer(self.seed as i64)),
            ("smoke", self.smoke.into()),
            ("network", tree::value_of(&self.network)),
            ("stages", stages.into()),
        ];
        entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// A config that stands alone and gives the same run.
    pub fn to_toml(&self) -> String {
        toml::to_string(&self.to_table()).expect("a table can be written")
    }

    /// This curriculum cut off after the stage at `index`.
    pub fn through(&self, index: usize) -> Self {
        Self { stages: self.stages.iter().take(index + 1).cloned().collect(), ..self.clone() }
    }

    /// A line for each setting that `new` has otherwise.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        let names =
            |config: &Self| config.stages.iter().map(|stage| stage.name.as_str()).collect::<Vec<_>>().join(", ");
        let mut lines = Vec::new();
        if names(self) == names(new) {
            tree::differences("", &self.to_table(), &new.to_table(), &mut lines);
        } else {
            lines.push(format!("the stages were [{}] and are now [{}]", names(self), names(new)));
        }
        lines
    }
}
