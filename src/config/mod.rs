//! Configs: reading, inheritance, overrides and checks. `docs/config.md` is the reference.

mod check;
mod files;
mod idle;
mod loading;
mod order;
mod overrides;
mod schedule;
mod schema;
mod settings;
mod shipped;
#[cfg(test)]
mod tests;
mod tree;

use toml::{Table, Value};

pub use files::read_toml;
pub use loading::{Loaded, Setting};
pub use settings::{Budget, OpponentKind, Stage};
pub use shipped::{SHIPPED_REVISION, shipped_files};
pub use tree::leaves;

use crate::nn::{Kind, NetworkConfig};
use crate::rules::key_of;
use crate::{Error, Game, Result};

/// A whole curriculum, with every setting resolved.
#[derive(Clone, Debug)]
pub struct Config {
    pub game: Game,
    pub seed: u64,
    pub smoke: bool,
    /// The run or checkpoint whose weights it begins with.
    pub from: Option<String>,
    pub network: NetworkConfig,
    /// In order; never empty.
    pub stages: Vec<Stage>,
}

/// A key and what is wrong with its value.
type Problem = (String, String);

impl Config {
    #[cfg(test)]
    pub fn load(path: &std::path::Path, overrides: &[String], roster: &crate::Roster) -> Result<Self> {
        Loaded::read(path, overrides, roster).map(|loaded| loaded.config)
    }

    /// Reads what [`Self::to_toml`] wrote, in this version or an earlier one.
    pub fn from_stored(text: &str) -> Result<Self> {
        let (resolved, mut problems) = schema::resolve(text.parse().map_err(Error::input)?);
        let config = Self::from_table(resolved, &mut problems).filter(|_| problems.is_empty());
        config.ok_or_else(|| {
            Error::input(format!("the stored config cannot be read: {}: {}", problems[0].0, problems[0].1))
        })
    }

    /// Like [`Self::from_stored`], but a game that this program lacks gives way to the default one. Gives its name too.
    pub fn outline(text: &str) -> Result<(String, Self)> {
        let mut table: Table = text.parse().map_err(Error::input)?;
        let name = table.get("game").and_then(Value::as_str).map(str::to_owned);
        if name.as_deref().is_some_and(|name| Game::new(name).is_err()) {
            table.remove("game");
        }
        Self::from_stored(&table.to_string()).map(|config| (name.unwrap_or_else(|| config.game.to_string()), config))
    }

    fn from_table(mut table: Table, problems: &mut Vec<Problem>) -> Option<Self> {
        schema::conform_resolved(&mut table, problems);
        let game =
            table["game"].as_str().map(Game::new)?.map_err(|error| problems.push(("game".into(), error.to_string())));
        let network: Option<NetworkConfig> = schema::typed(&table["network"], "network", problems);
        let stages = table["stages"].as_table()?.iter().map(|(name, stage)| {
            let stage: Stage = schema::typed(stage, &format!("stages.{name}"), problems)?;
            Some(Stage { name: name.clone(), ..stage })
        });
        let stages: Vec<Option<Stage>> = stages.collect();
        if stages.is_empty() {
            problems.push(("stages".into(), "a config needs at least one [stages.NAME] table".into()));
        }
        let game = game.ok()?;
        Some(Self {
            seed: table["seed"].as_integer()? as u64,
            smoke: table["smoke"].as_bool()?,
            from: table["from"].as_str().filter(|path| !path.is_empty()).map(str::to_owned),
            network: network?.suited_to(&game),
            stages: stages.into_iter().collect::<Option<_>>()?,
            game,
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
        let from = self.from.as_deref().map(|path| ("from", path.into()));
        entries.into_iter().chain(from).map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// A config that stands alone and gives the same run.
    pub fn to_toml(&self) -> String {
        toml::to_string(&self.to_table()).expect("a table can be written")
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

    /// With fixed values for all that has no effect on the weights. A parent counts by its weights, not its path.
    fn essentials(&self) -> Table {
        let (mut config, unused) =
            (Self { smoke: false, from: None, ..self.clone() }, NetworkConfig::reference(Kind::Simple));
        match config.network.kind {
            Kind::Simple => config.network.residual = unused.residual,
            Kind::Residual => config.network.simple = unused.simple,
        }
        for stage in &mut config.stages {
            stage.output = settings::Output { metrics_every_updates: 0, checkpoint_every_seconds: 0.0 };
            stage.rewards.weights.retain(|_, _| stage.rewards.shaped);
            if !stage.plays_the_pool() {
                stage.pool = settings::Pool { snapshots: 0, every_updates: 0 };
            }
        }
        config.to_table()
    }

    /// For each stage, a number that curricula share if they are the same up to its end.
    /// There are none where stages are never reused: with a parent, or in a game from outside.
    pub fn prefix_keys(&self) -> Vec<u128> {
        let mut essentials = self.essentials();
        let Some(Value::Table(stages)) =
            essentials.remove("stages").filter(|_| self.from.is_none() && self.game.is_built_in())
        else {
            return Vec::new();
        };
        let chain = |key: &mut u128, (name, stage): (String, Value)| {
            *key = key_of(&(*key, name, stage.to_string()));
            Some(*key)
        };
        stages.into_iter().scan(key_of(&essentials.to_string()), chain).collect()
    }

    /// A line for each setting with an effect on the weights that `new` has otherwise.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        let names =
            |config: &Self| config.stages.iter().map(|stage| stage.name.as_str()).collect::<Vec<_>>().join(", ");
        let mut lines = Vec::new();
        if names(self) == names(new) {
            tree::differences("", &self.essentials(), &new.essentials(), &mut lines);
        } else {
            lines.push(format!("the stages were [{}] and are now [{}]", names(self), names(new)));
        }
        lines
    }
}
