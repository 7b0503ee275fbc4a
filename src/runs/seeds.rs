//! One config under several seeds: how much its result owes to luck.

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Observer, Summary, Training};
use crate::arena::{Match, mean_and_spread};
use crate::store::RunFolder;
use crate::{Error, Result};

/// Win rates are by opponent: those of the last stage's evaluation, in new games, since its own chose the agent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SeedResults {
    /// One for each seed.
    pub runs: Vec<SeedRun>,
    /// Of the win rates.
    pub mean: Map<String, Value>,
    /// The sample's, which a single seed does not have.
    pub standard_deviation: Map<String, Value>,
}

/// One seed's run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SeedRun {
    /// What training gave.
    #[serde(flatten)]
    pub summary: Summary,
    /// Its seed.
    pub seed: u64,
    /// Those of its best agent.
    pub win_rates: Map<String, Value>,
}

impl Training {
    /// Trains a run `NAME-seedN` for each seed, one after another.
    pub fn run_seeds(&self, seeds: &[u64], observer: &mut dyn Observer) -> Result<SeedResults> {
        if (1..seeds.len()).any(|at| seeds[..at].contains(&seeds[at])) {
            return Err(Error::input("--seeds must name each seed once"));
        }
        let name = RunFolder::new(self.folder()?.0.path).name();
        let (mut runs, mut opponents) = (Vec::new(), Vec::new());
        for &seed in seeds {
            let training = self.clone().seed(seed).name(&format!("{name}-seed{seed}"));
            let (summary, (resolved, _, parts)) = (training.run_with(observer)?, training.prepare()?);
            let (game, last) = (&resolved.game, &resolved.config.stages[resolved.stages.len() - 1].evaluation);
            let (agent, series) =
                (parts.roster.trained(&summary.agent, None, game)?, Match::new(game).games(last.games).seed(seed));
            let win_rate = |name: &String| {
                Ok((name.clone(), series.play(&*agent, &*parts.roster.agent(name, game)?)?.total().win_rate().into()))
            };
            runs.push(SeedRun {
                summary,
                seed,
                win_rates: last.opponents.iter().map(win_rate).collect::<Result<_>>()?,
            });
            opponents.clone_from(&last.opponents);
        }
        let column = |name: &String| {
            let (mean, spread) =
                mean_and_spread(&runs.iter().filter_map(|run| run.win_rates[name].as_f64()).collect::<Vec<_>>());
            ((name.clone(), Value::from(mean)), (name.clone(), Value::from(spread)))
        };
        let (mean, standard_deviation) = opponents.iter().map(column).unzip();
        Ok(SeedResults { runs, mean, standard_deviation })
    }
}
