//! `trainer run --seeds`: how much a config's result owes to its seed.

use serde_json::{Map, Value, json};

use super::Context;
use super::output::{self, percent};
use crate::arena::Match;
use crate::train::{Config, Summary};
use crate::{Error, Result};

/// One seed's run, with its best agent's win rate against each of the last stage's evaluation opponents.
pub struct Trial {
    seed: u64,
    summary: Summary,
    win_rates: Vec<f64>,
}

fn opponents(config: &Config) -> &[String] {
    config.stages.last().map_or(&[], |stage| &stage.evaluation.opponents)
}

impl Trial {
    /// Plays new games, since those of training chose the agent.
    pub fn new(config: &Config, summary: Summary, context: &Context) -> Result<Self> {
        let agent = context.roster.trained(&summary.agent, None, &config.game)?;
        let games = config.stages.last().map_or(0, |stage| stage.evaluation.games);
        let series = Match::new(&config.game).games(games).seed(config.seed);
        let win_rate =
            |name: &String| Ok(series.play(&*agent, &*context.roster.agent(name, &config.game)?)?.total().win_rate());
        Ok(Self {
            seed: config.seed,
            summary,
            win_rates: opponents(config).iter().map(win_rate).collect::<Result<_>>()?,
        })
    }
}

/// The mean and the sample standard deviation, which one value does not have.
fn mean_and_spread(values: &[f64]) -> (f64, Option<f64>) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (values.len() > 1).then(|| (squares / (count - 1.0)).sqrt()))
}

pub fn report(config: &Config, trials: &[Trial], context: &Context) -> Result<()> {
    let names = opponents(config);
    let column = |at: usize| mean_and_spread(&trials.iter().map(|trial| trial.win_rates[at]).collect::<Vec<_>>());
    let (means, spreads): (Vec<f64>, Vec<Option<f64>>) = (0..names.len()).map(column).unzip();
    if context.json {
        let by_name = |values: Vec<Value>| names.iter().cloned().zip(values).collect::<Map<_, _>>();
        let run = |trial: &Trial| {
            let mut run = serde_json::to_value(&trial.summary).map_err(Error::failure)?;
            run["seed"] = trial.seed.into();
            run["win_rates"] = by_name(trial.win_rates.iter().map(|&rate| rate.into()).collect()).into();
            Ok(run)
        };
        return output::print(json!({
            "runs": trials.iter().map(run).collect::<Result<Vec<Value>>>()?,
            "mean": by_name(means.into_iter().map(Value::from).collect()),
            "standard_deviation": by_name(spreads.into_iter().map(Value::from).collect()),
        }));
    }
    let row = |label: String, cells: Vec<String>| [label].into_iter().chain(cells).collect::<Vec<String>>();
    let percents = |rates: &[f64]| rates.iter().copied().map(percent).collect();
    let mut rows = vec![row("wins against".into(), names.to_vec())];
    rows.extend(trials.iter().map(|trial| row(trial.summary.agent.display().to_string(), percents(&trial.win_rates))));
    rows.push(row("mean".into(), percents(&means)));
    rows.push(row(
        "standard deviation".into(),
        spreads.iter().map(|spread| spread.map_or("-".into(), percent)).collect(),
    ));
    output::print(output::table(&rows))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_spread_is_the_sample_standard_deviation() {
        assert_eq!(super::mean_and_spread(&[1.0, 3.0, 5.0]), (3.0, Some(2.0)));
        assert_eq!(super::mean_and_spread(&[1.0]), (1.0, None));
    }
}
