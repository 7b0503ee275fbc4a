//! `trainer runs`

use super::Context;
use super::output::{self, percent};
use crate::report::{Group, Overview};
use crate::store::RunFolder;
use crate::{Error, Result};

pub fn run(context: &Context) -> Result<()> {
    let folders = RunFolder::all(&context.runs);
    let sweeps = Group::sweeps_in(&context.runs);
    for sweep in &sweeps {
        output::note(&format!(
            "A sweep: trainer report {0}, or trainer runs --runs {0}",
            output::quoted(&sweep.to_string_lossy())
        ));
    }
    if folders.is_empty() {
        if sweeps.is_empty() {
            output::note(&format!("{} holds no run: train one with `trainer run`", context.runs.display()));
        }
        return Ok(());
    }
    let mut rows = vec![
        ["run", "game", "state", "stage", "updates", "minutes", "best score", "its weakest result"]
            .map(String::from)
            .to_vec(),
    ];
    for folder in folders {
        let overview = Overview::read(&folder);
        if let Some(problem) = &overview.problem {
            tracing::warn!("{problem}");
        }
        if context.json {
            let mut line = serde_json::to_value(&overview).map_err(Error::failure)?;
            line["agent"] = folder.path.display().to_string().into();
            output::print(line)?;
        }
        rows.push(as_row(overview));
    }
    if context.json { Ok(()) } else { output::print(output::table(&rows)) }
}

fn as_row(Overview { name, state, game, stage, updates, seconds, best, .. }: Overview) -> Vec<String> {
    let weakest = best.as_ref().and_then(|best| best.win_rates.iter().min_by(|a, b| a.1.total_cmp(b.1)));
    let cells = [
        Some(name),
        game,
        Some(state.name().to_owned()),
        stage,
        Some(updates.to_string()),
        Some(format!("{:.1}", seconds / 60.0)),
        best.as_ref().map(|best| percent(best.score)),
        weakest.map(|(opponent, &rate)| format!("{} wins against {opponent}", percent(rate))),
    ];
    cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())).into()
}
