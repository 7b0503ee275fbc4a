//! One config under several seeds: how much its result owes to luck.

use serde::Serialize;
use serde_json::{Map, Value};

use super::Overview;
use crate::arena::{Match, mean_and_spread};
use crate::config::Config;
use crate::store::RunFolder;
use crate::{AgentLoader, Result, Summary};

/// Win rates are by opponent: those of the last stage's evaluation, in new games, since its own chose the agent.
#[derive(Clone, Debug, Serialize)]
pub struct SeedResults {
    pub runs: Vec<SeedRun>,
    pub mean: Map<String, Value>,
    /// The sample's, which a single seed does not have.
    pub standard_deviation: Map<String, Value>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SeedRun {
    #[serde(flatten)]
    pub summary: Summary,
    pub seed: u64,
    /// Those of its best agent.
    pub win_rates: Map<String, Value>,
    /// `None` without opponents.
    pub opening_plies: Option<usize>,
}

impl SeedResults {
    pub fn play(finished: impl IntoIterator<Item = Summary>, agents: &AgentLoader) -> Result<Self> {
        let runs: Vec<SeedRun> = finished.into_iter().map(|run| SeedRun::play(run, agents)).collect::<Result<_>>()?;
        let mut mean = Map::new();
        let mut standard_deviation = Map::new();
        for opponent in runs.iter().take(1).flat_map(|run| run.win_rates.keys()) {
            let rates: Vec<f64> = runs.iter().filter_map(|run| run.win_rates.get(opponent)?.as_f64()).collect();
            let (average, spread) = mean_and_spread(&rates);
            mean.insert(opponent.clone(), average.into());
            standard_deviation.insert(opponent.clone(), spread.into());
        }
        Ok(Self { runs, mean, standard_deviation })
    }
}

impl SeedRun {
    fn play(summary: Summary, agents: &AgentLoader) -> Result<Self> {
        let folder = RunFolder::new(&summary.agent);
        let config = Config::from_stored(&Overview::config_text(&folder)?)?;
        let evaluation = &config.last_stage().evaluation;
        let agent = agents.trained(&folder.path, None, &config.game)?;
        let series = Match::new(&config.game).games(evaluation.games).seed(config.seed);
        let mut win_rates = Map::new();
        let mut opening_plies = None;
        for name in &evaluation.opponents {
            let opponent = agents.resuming(&folder).without_programs().agent(name, &config.game)?;
            let result = series.play(&*agent, &*opponent)?;
            win_rates.insert(name.clone(), result.total().win_rate().into());
            opening_plies = Some(result.opening_plies);
        }
        Ok(Self { summary, seed: config.seed, win_rates, opening_plies })
    }
}
