//! Configs: their settings, how files and overrides are layered, and what is checked. `docs/config.md` is the manual.

mod check;
mod compare;
mod files;
mod loading;
mod no_effect;
mod order;
mod overrides;
mod reader;
mod requirements;
mod resolve;
mod schedule;
mod settings;
mod shipped;
#[cfg(test)]
mod tests;
mod tree;

use toml::{Table, Value};

pub use files::{missing_config, read_toml};
pub use loading::{Loaded, Setting};
pub use no_effect::NoEffect;
pub use overrides::Override;
pub use requirements::UserParts;
#[cfg(test)]
pub use settings::Budget;
pub use settings::{LearnerSettings, OpponentKind, Stage, Transitions};
pub use shipped::{main_config, shipped_files};
pub use tree::leaves;

use crate::nn::NetworkConfig;
use crate::store::upgrade;
use crate::{Error, Game, Result};

/// A whole curriculum, with every setting resolved.
#[derive(Clone, Debug)]
pub struct Config {
    pub game: Game,
    pub seed: u64,
    pub smoke: bool,
    /// The run or checkpoint whose weights training begins with.
    pub from: Option<String>,
    pub network: NetworkConfig,
    /// In order; never empty.
    pub stages: Vec<Stage>,
}

/// What is wrong with the value at a key, such as `stages.one.learner.gamma`.
#[derive(Clone, Debug, PartialEq)]
struct Problem {
    key: String,
    complaint: String,
}

impl Problem {
    fn new(key: impl Into<String>, complaint: impl std::fmt::Display) -> Self {
        Self { key: key.into(), complaint: complaint.to_string() }
    }
}

impl Config {
    /// Each override is `KEY=VALUE`. Keys without an effect are let through.
    #[cfg(test)]
    pub fn load(path: &std::path::Path, overrides: &[String], roster: &crate::Roster) -> Result<Self> {
        let overrides: Vec<Override> = overrides.iter().map(|text| Override::parse(text)).collect::<Result<_>>()?;
        Ok(Loaded::read(path, &overrides, &crate::AgentLoader::new(roster.clone()))?.config)
    }

    /// Reads what [`Self::to_toml`] wrote, in this version or an earlier one.
    pub fn from_stored(text: &str) -> Result<Self> {
        let mut stored: Table = text.parse().map_err(Error::input)?;
        upgrade::config(&mut stored);
        let mut problems = Vec::new();
        let table = resolve::spread_over_stages(stored, &mut problems);
        match resolve::to_config(table, &mut problems) {
            Some(config) if problems.is_empty() => Ok(config),
            _ => {
                let Problem { key, complaint } = &problems[0];
                Err(Error::input(format!("the stored config cannot be read: {key}: {complaint}")))
            }
        }
    }

    /// Like [`Self::from_stored`], for runs that are only listed: a game that this program lacks gives way to the
    /// default one. Gives the stored game's name too.
    pub fn outline(text: &str) -> Result<(String, Self)> {
        let mut table: Table = text.parse().map_err(Error::input)?;
        let name = table.get("game").and_then(Value::as_str);
        let unknown_game = name.filter(|name| Game::new(name).is_err()).map(str::to_owned);
        if unknown_game.is_some() {
            table.remove("game");
        }
        let config = Self::from_stored(&table.to_string())?;
        Ok((unknown_game.unwrap_or_else(|| config.game.to_string()), config))
    }

    fn to_table(&self) -> Table {
        let mut table = tree::table_of(&settings::RunSettings {
            game: self.game.name().to_owned(),
            seed: self.seed,
            smoke: self.smoke,
            from: self.from.clone(),
            network: self.network.clone(),
        });
        let stages: Table =
            self.stages.iter().map(|stage| (stage.name.clone(), tree::table_of(stage).into())).collect();
        table.insert("stages".into(), stages.into());
        table
    }

    /// A config that stands alone and gives the same run.
    pub fn to_toml(&self) -> String {
        toml::to_string(&self.to_table()).expect("a table can be written")
    }

    /// What `from` makes of this config: its last stage alone, on the parent's architecture if that is known.
    pub fn fine_tuning(&self, parent: Option<&NetworkConfig>) -> Self {
        let network = parent.unwrap_or(&self.network).clone();
        Self { network, stages: vec![self.last_stage().clone()], ..self.clone() }
    }

    /// With those settings of `other` that may change in the middle of a run. The seed only decides how one begins.
    pub fn retuned(&self, other: &Self) -> Self {
        let mut config = Self { seed: other.seed, ..self.clone() };
        for (stage, other) in config.stages.iter_mut().zip(&other.stages) {
            *stage = stage.clone().retuned(other);
        }
        config
    }

    pub fn last_stage(&self) -> &Stage {
        self.stages.last().expect("a config has a stage")
    }

    /// The share of all budgets that is spent once the stage at `index` has spent this share of its own.
    /// A budget counts by its batch size, so that the share keeps pace with the time.
    pub fn share_done(&self, index: usize, share: f64) -> f64 {
        let size =
            |stage: &Stage| stage.budget.updates.max(stage.budget.games) as f64 * stage.learner.batch_size as f64;
        let done = self.stages[..index].iter().map(size).sum::<f64>() + size(&self.stages[index]) * share.min(1.0);
        done / self.stages.iter().map(size).sum::<f64>()
    }

    /// This curriculum cut off after the stage at `index`.
    pub fn through(&self, index: usize) -> Self {
        Self { stages: self.stages.iter().take(index + 1).cloned().collect(), ..self.clone() }
    }
}
