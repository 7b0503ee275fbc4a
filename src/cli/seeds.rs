//! `trainer run --seeds`

use serde_json::{Map, Value};

use super::output::{self, percent};
use super::{Context, sweep};
use crate::report::SeedResults;
use crate::{Error, Result, SweepPlan, Training};

pub fn run(training: Training, seeds: &[u64], context: &Context) -> Result<()> {
    // With all the threads, each seed gives the weights that `--seed` would.
    let plan = SweepPlan::of_seeds(&training.threads(rayon::current_num_threads()), seeds)?;
    let trials = sweep::train(&plan);
    sweep::require_finished(plan.folder(), &trials)?;
    let summaries = trials.into_iter().filter_map(|trial| trial.summary);
    report(&SeedResults::play(summaries, &context.agents)?, context)
}

fn report(results: &SeedResults, context: &Context) -> Result<()> {
    if context.json {
        return output::print(serde_json::to_string(results).map_err(Error::failure)?);
    }
    let row = |label: &str, rates: &Map<String, Value>| {
        let cells = rates.values().map(|rate| rate.as_f64().map_or("-".into(), percent));
        [label.to_owned()].into_iter().chain(cells).collect::<Vec<String>>()
    };
    let mut rows = vec![["wins against".to_owned()].into_iter().chain(results.mean.keys().cloned()).collect()];
    rows.extend(results.runs.iter().map(|run| row(&run.summary.agent.to_string_lossy(), &run.win_rates)));
    rows.extend([row("mean", &results.mean), row("standard deviation", &results.standard_deviation)]);
    let first = results.runs[0].summary.agent.to_string_lossy();
    let group = first.rsplit_once("-seed").map_or(&*first, |(group, _)| group);
    let openings = match results.runs[0].opening_plies {
        Some(plies) => format!("\nGames began with {plies} opening plies."),
        None => String::new(),
    };
    output::print(format!(
        "{}{openings}\nNext: trainer report --compare {}",
        output::table(&rows),
        output::quoted(group)
    ))
}
