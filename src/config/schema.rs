//! Holds a config against `defaults.toml`, which says what keys there are and what type each has.

use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::{Problem, tree};
use crate::error::unknown;

pub const DEFAULTS: &str = include_str!("defaults.toml");

/// Keys that hold for a whole run. Every other key belongs to each stage.
pub const RUN_KEYS: [&str; 5] = ["game", "seed", "smoke", "from", "network"];

/// Keys whose number may be a schedule instead.
const SCHEDULES: [&str; 4] = ["epsilon", "temperature", "learning_rate", "proven_label_weight"];

/// Keys whose text is one of a few words, in any letter case.
const WORDS: [&str; 4] = ["kind", "planes", "head", "transitions"];

/// The defaults of the run and of a stage.
static TEMPLATES: LazyLock<(Table, Table)> = LazyLock::new(|| {
    let defaults: Table = DEFAULTS.parse().expect("the defaults are TOML");
    defaults.into_iter().partition(|(key, _)| RUN_KEYS.contains(&key.as_str()))
});

/// Whether a file gives every stage every table, as the `config.toml` of a run does.
pub fn is_resolved(written: &Table) -> bool {
    let is_whole = |stage: &Value| TEMPLATES.1.keys().all(|key| stage.get(key).is_some());
    written
        .get("stages")
        .and_then(Value::as_table)
        .is_some_and(|stages| !stages.is_empty() && stages.values().all(is_whole))
}

/// Fills in the defaults, and gives each stage its own copy of the shared settings.
pub fn resolve(mut written: Table) -> (Table, Vec<Problem>) {
    let (mut run, mut shared) = TEMPLATES.clone();
    let mut problems = Vec::new();
    let mut table_at = |key: &str, value: Value| match value {
        Value::Table(table) => Some(table),
        other => {
            problems.push((key.to_owned(), format!("expected a table, found {other}")));
            None
        }
    };
    let stages = written.remove("stages").and_then(|stages| table_at("stages", stages)).unwrap_or_default();
    let (for_stages, for_run): (Table, Table) = written.into_iter().partition(|(key, _)| shared.contains_key(key));
    tree::merge(&mut run, for_run);
    tree::merge(&mut shared, for_stages);
    let stages = stages.into_iter().filter_map(|(name, own)| {
        let mut stage = shared.clone();
        tree::merge(&mut stage, table_at(&format!("stages.{name}"), own)?);
        Some((name, Value::Table(stage)))
    });
    run.insert("stages".into(), Value::Table(stages.collect()));
    (run, problems)
}

/// Reports unknown keys and wrong types, and puts defaults in their place so that checking can go on.
pub fn conform_resolved(resolved: &mut Table, problems: &mut Vec<Problem>) {
    let (run, stage) = &*TEMPLATES;
    let mut stages = resolved.remove("stages").and_then(|stages| stages.try_into::<Table>().ok()).unwrap_or_default();
    conform_table("", resolved, run, problems);
    for (name, settings) in &mut stages {
        conform(&format!("stages.{name}"), settings, &Value::Table(stage.clone()), problems);
    }
    resolved.insert("stages".into(), Value::Table(stages));
}

fn conform_table(path: &str, table: &mut Table, template: &Table, problems: &mut Vec<Problem>) {
    for (key, value) in table.iter_mut() {
        match template.get(key) {
            Some(default) => conform(&tree::join(path, key), value, default, problems),
            None => problems.push((tree::join(path, key), complaint_about(path, key, template))),
        }
    }
    table.retain(|key, _| template.contains_key(key));
    for (key, default) in template {
        table.entry(key).or_insert_with(|| default.clone());
    }
}

fn complaint_about(path: &str, key: &str, template: &Table) -> String {
    let (run, stage) = &*TEMPLATES;
    if RUN_KEYS.contains(&key) && path.starts_with("stages.") && key != "from" {
        return format!("`{key}` holds for the whole run, so it belongs at the top of the file");
    }
    let homes: Vec<String> = (run.iter().chain(stage))
        .filter(|(_, section)| section.get(key).is_some())
        .map(|(name, _)| format!("`{name}.{key}`"))
        .collect();
    if !homes.is_empty() {
        return format!("unknown key `{key}`; did you mean {}?", homes.join(" or "));
    }
    let also = path.is_empty().then(|| stage.keys().map(String::as_str).chain(["stages", "extends", "order"]));
    unknown("key", key, template.keys().map(String::as_str).chain(also.into_iter().flatten())).to_string()
}

fn conform(path: &str, value: &mut Value, default: &Value, problems: &mut Vec<Problem>) {
    let key = path.rsplit('.').next().unwrap_or(path);
    let expected = match (default, &mut *value) {
        // An empty default, such as that of the shaping weights, takes keys that only the game knows.
        (Value::Table(template), Value::Table(_)) if template.is_empty() => return,
        (Value::Table(template), Value::Table(table)) => return conform_table(path, table, template, problems),
        (Value::Table(_), _) => "a table",
        (Value::Array(defaults), Value::Array(items)) => {
            for (item, default) in items.iter_mut().zip(defaults.iter().cycle()) {
                conform(path, item, default, problems);
            }
            return;
        }
        (Value::Array(_), _) => "a list in square brackets",
        (Value::Integer(_), Value::Integer(0..)) => return,
        (Value::Integer(_), &mut Value::Float(number)) if number.fract() == 0.0 && (0.0..9e18).contains(&number) => {
            return *value = Value::Integer(number as i64);
        }
        (Value::Integer(_), _) => "a whole number that is not negative",
        (Value::Float(_), Value::Float(_) | Value::Integer(_)) => return,
        (Value::Float(_), Value::Table(_)) if SCHEDULES.contains(&key) => return,
        (Value::Float(_), _) => "a number",
        (Value::String(_), Value::String(text)) if WORDS.contains(&key) => return *text = text.trim().to_lowercase(),
        (Value::String(_), Value::String(_)) | (Value::Boolean(_), Value::Boolean(_)) => return,
        (Value::String(_), _) => "text in quotes",
        _ => "true or false",
    };
    problems.push((path.to_owned(), format!("expected {expected}, found {value}")));
    *value = default.clone();
}

pub fn typed<T: DeserializeOwned>(value: &Value, path: &str, problems: &mut Vec<Problem>) -> Option<T> {
    let complain = |error: serde_path_to_error::Error<toml::de::Error>| {
        problems.push((tree::join(path, &error.path().to_string()), error.inner().message().to_owned()));
    };
    serde_path_to_error::deserialize(value.clone()).map_err(complain).ok()
}
