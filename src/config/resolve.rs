//! From the merged table of a config's files to its structs.

use serde::de::DeserializeOwned;
use serde_path_to_error::{Path, Segment};
use toml::{Table, Value};

use super::reader::{ReadError, Reader};
use super::settings::RunSettings;
use super::{Config, Problem, Stage, tree};
use crate::error::unknown;
use crate::games::can_do_without_seat;
use crate::{Error, Game};

/// Keys at the top of a file that are neither a run's nor a stage's settings.
const LAYOUT_KEYS: [&str; 3] = ["stages", "extends", "order"];

pub fn run_defaults() -> Table {
    tree::table_of(&RunSettings::default())
}

pub fn stage_defaults() -> Table {
    tree::table_of(&Stage::default())
}

/// Gives each stage its own copy of the settings at the top, and fills in the defaults, so that an override finds
/// every value in its place.
pub(super) fn spread_over_stages(mut written: Table, problems: &mut Vec<Problem>) -> Table {
    let written_stages = match written.remove("stages") {
        Some(stages) => expect_table("stages", stages, problems),
        None => None,
    };
    let mut run = run_defaults();
    let mut shared = stage_defaults();
    let (for_stages, for_run): (Table, Table) = written.into_iter().partition(|(key, _)| shared.contains_key(key));
    tree::merge(&mut run, for_run);
    tree::merge(&mut shared, for_stages);
    let mut stages = Table::new();
    for (name, written_stage) in written_stages.unwrap_or_default() {
        if let Some(written_stage) = expect_table(&format!("stages.{name}"), written_stage, problems) {
            let mut stage = shared.clone();
            tree::merge(&mut stage, written_stage);
            stages.insert(name, stage.into());
        }
    }
    run.insert("stages".into(), stages.into());
    run
}

/// Fills in the defaults that depend on the game. `is_given` says whether a file or an override has a key.
///
/// A game with lines gets the network on them, and one without a board dense layers, unless a key asks for another.
/// A convolutional network gets the threat planes, if the game has any.
pub(super) fn choose_network(table: &mut Table, is_given: impl Fn(&str) -> bool) {
    let Some(Ok(game)) = table.get("game").and_then(Value::as_str).map(Game::new) else { return };
    let Some(Value::Table(network)) = table.get_mut("network") else { return };
    let is_given = |key: &str| is_given(&format!("network.{key}"));
    let asks_for_another = ["residual", "planes", "head", "dueling", "own", "mlp"].into_iter().any(is_given);
    let asks_for_convolutions = ["residual", "head", "own"].into_iter().any(is_given);
    if !is_given("kind") {
        if is_given("lines") || (game.spec().lines.is_some() && !asks_for_another) {
            network.insert("kind".into(), "lines".into());
        } else if is_given("mlp") || (game.spec().cells() == 1 && !asks_for_convolutions) {
            network.insert("kind".into(), "mlp".into());
        }
    }
    // A broken game keeps the default, and is named when it is checked.
    if !is_given("planes") && Error::catch(|| can_do_without_seat(&game)).unwrap_or(false) {
        network.insert("planes".into(), "legal".into());
    }
    if !is_given("planes") && !is_given("own") && game.spec().threat_planes > 0 {
        network.insert("planes".into(), "threats".into());
    }
}

/// Takes what [`spread_over_stages`] gave. A value with a problem gets its default, so that checking can go on.
/// `None` comes with at least one problem.
pub(super) fn to_config(mut table: Table, problems: &mut Vec<Problem>) -> Option<Config> {
    let stage_tables = expect_table("stages", table.remove("stages").unwrap_or(Table::new().into()), problems)?;
    let run: RunSettings = read("", table, problems);
    let mut stages = Vec::new();
    for (name, stage) in stage_tables {
        let path = format!("stages.{name}");
        if let Some(stage) = expect_table(&path, stage, problems) {
            stages.push(Stage { name, ..read(&path, stage, problems) });
        }
    }
    let game = Game::new(&run.game).inspect_err(|error| problems.push(Problem::new("game", error)));
    if stages.is_empty() {
        problems.push(Problem::new("stages", "a config needs at least one [stages.NAME] table"));
        return None;
    }
    let game = game.ok()?;
    Some(Config {
        seed: run.seed,
        smoke: run.smoke,
        from: run.from.filter(|path| !path.is_empty()),
        network: run.network.suited_to(&game),
        stages,
        game,
    })
}

fn expect_table(key: &str, value: Value, problems: &mut Vec<Problem>) -> Option<Table> {
    match value {
        Value::Table(table) => Some(table),
        other => {
            problems.push(Problem::new(key, format!("expected a table, found {other}")));
            None
        }
    }
}

/// Serde stops at its first error. To find them all, each key that it refuses is taken out before another try.
fn read<T: DeserializeOwned + Default>(path: &str, mut table: Table, problems: &mut Vec<Problem>) -> T {
    const MAX_TRIES: usize = 100;
    for _ in 0..MAX_TRIES {
        let error = match serde_path_to_error::deserialize(Reader(table.clone().into())) {
            Ok(settings) => return settings,
            Err(error) => error,
        };
        let key = tree::join(path, &error.path().to_string());
        let complaint = match error.inner() {
            ReadError::UnknownKey { key: name, known } => complain_of_unknown(&key, name, known),
            ReadError::Other(complaint) => complaint.clone(),
        };
        problems.push(Problem::new(key, complaint));
        if !tree::remove(&mut table, &table_keys(error.path())) {
            break;
        }
    }
    T::default()
}

/// The keys that lead to a value, or to the list that holds it.
fn table_keys(path: &Path) -> Vec<&str> {
    let mut keys = Vec::new();
    for segment in path {
        let Segment::Map { key } = segment else { break };
        keys.push(key.as_str());
    }
    keys
}

/// `name` is the last part of `key`, and `known` are the keys of the table that it stands in.
fn complain_of_unknown(key: &str, name: &str, known: &[&str]) -> String {
    let run = run_defaults();
    let stage = stage_defaults();
    if name == "extends" || name == "order" || (run.contains_key(name) && key.starts_with("stages.")) {
        return format!("`{name}` holds for the whole run, so it belongs at the top of the file");
    }
    if name == "threads" || name == "device" {
        return format!("`{name}` describes the machine, so it is a flag: --{name}");
    }
    let mut homes = Vec::new();
    for (table_name, table) in run.iter().chain(&stage) {
        if table.get(name).is_some() {
            homes.push(format!("`{table_name}.{name}`"));
        }
    }
    if !homes.is_empty() {
        return format!("unknown key `{name}`; did you mean {}?", homes.join(" or "));
    }
    let mut known = known.to_vec();
    let is_at_the_top = key == name;
    if is_at_the_top {
        known.extend(stage.keys().map(String::as_str));
        known.extend(LAYOUT_KEYS);
    }
    unknown("key", name, known).to_string()
}
