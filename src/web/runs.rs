//! The runs, and the groups of them that differ only in their seeds.

use std::sync::Arc;

use axum::extract::State;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::App;
use super::json::{ApiResult, Body};
use super::library::Library;
use crate::config::{Config, leaves};
use crate::report::{Axis, Curves, Group, Overview};
use crate::runs::read_records;
use crate::store::RunFolder;
use crate::{Error, Game, Result};

const POINTS_SENT: usize = 400;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CatalogueRequest {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    /// The name of a run or of a group.
    run: String,
}

pub async fn catalogue(State(app): State<Arc<App>>, _: Body<CatalogueRequest>) -> ApiResult {
    app.look_up(read_catalogue).await
}

pub async fn curves(State(app): State<Arc<App>>, Body(request): Body<RunRequest>) -> ApiResult {
    app.look_up(move |library| read_curves(library, &request.run)).await
}

fn read_catalogue(library: &Library) -> Result<Value> {
    let runs: Vec<Overview> = library.runs().iter().map(Overview::read).collect();
    let group = |Group { name, runs }: &Group| {
        let mut begun = Vec::new();
        for (seed, folder) in runs.iter().filter(|(_, folder)| folder.metrics().is_file()) {
            let run = Overview { name: library.name_of(folder), ..Overview::read(folder) };
            begun.push(json!({ "seed": seed, "run": run }));
        }
        let sweep = runs.first().and_then(|(_, folder)| library.sweep_of(folder));
        json!({ "name": name, "sweep": sweep, "seeds": runs.len(), "begun": begun })
    };
    Ok(json!({
        "games": Game::names().filter(|name| Game::new(name).is_ok()).collect::<Vec<_>>(),
        "runs": runs,
        "groups": library.groups().iter().map(group).collect::<Vec<_>>(),
        "runs_folder": library.folder().to_string_lossy(),
    }))
}

/// Of a run, or the mean of a group.
fn read_curves(library: &Library, name: &str) -> Result<Value> {
    let group = || library.groups().into_iter().find(|group| group.name == name);
    let group = library.run(name).map(Group::of_run).or_else(|error| group().ok_or(error))?;
    group.require_same_settings()?;
    let runs = group.runs;
    let begun: Vec<&RunFolder> =
        runs.iter().map(|(_, folder)| folder).filter(|folder| folder.config().is_file()).collect();
    let config = Overview::config_text(begun.first().ok_or_else(|| Error::input(format!("`{name}` has not begun")))?)?;
    let read =
        |folder: &&RunFolder| Ok(Curves::new(&read_records(&folder.metrics())?, Axis::Updates).thinned(POINTS_SENT));
    let Curves { curves, stages } = Curves::mean_of(&begun.iter().map(read).collect::<Result<Vec<_>>>()?);
    // Read again, so that an older run has the keys that were added since.
    let (game, outline) = Config::outline(&config)?;
    let table: toml::Table = outline.to_toml().parse().map_err(Error::failure)?;
    let mut settings: Map<_, _> =
        leaves(&table).into_iter().map(|(key, value)| (key, value.to_string().into())).collect();
    settings["game"] = game.into();
    Ok(json!({ "name": name, "curves": curves, "stages": stages, "config": config, "settings": settings }))
}
