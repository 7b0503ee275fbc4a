//! `trainer run --seeds`

use serde_json::{Map, Value};

use super::Context;
use super::output::{self, percent};
use crate::{Error, Result, SeedResults};

pub fn report(results: &SeedResults, context: &Context) -> Result<()> {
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
    output::print(format!("{}\nNext: trainer report --compare {}", output::table(&rows), output::quoted(group)))
}
