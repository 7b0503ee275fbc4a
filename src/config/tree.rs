//! Operations on trees of TOML values. A key is dotted, as in `learner.gamma`.

use serde::Serialize;
use toml::{Table, Value};

pub fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

pub fn table_of(settings: &impl Serialize) -> Table {
    Table::try_from(settings).expect("settings are made of TOML's types")
}

/// A schedule is written as a table, but counts as one value.
fn is_schedule(table: &Table) -> bool {
    table.contains_key("from")
}

/// Lays `over` on `base`. Tables merge key by key; lists and schedules are replaced whole.
pub fn merge(base: &mut Table, over: Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(below)), Value::Table(above)) if !is_schedule(&above) => merge(below, above),
            (_, value) => {
                base.insert(key, value);
            }
        }
    }
}

/// Every value of a table that is set or replaced whole, with its key.
pub fn leaves(table: &Table) -> Vec<(String, &Value)> {
    table.iter().flat_map(|(key, value)| leaves_at(key, value)).collect()
}

/// Like [`leaves`], for the value at `path`.
pub fn leaves_at<'a>(path: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    match value {
        Value::Table(table) if !table.is_empty() && !is_schedule(table) => {
            table.iter().flat_map(|(key, value)| leaves_at(&join(path, key), value)).collect()
        }
        _ => vec![(path.to_owned(), value)],
    }
}

pub fn get<'a>(table: &'a Table, key: &str) -> Option<&'a Value> {
    match key.split_once('.') {
        Some((first, rest)) => get(table.get(first)?.as_table()?, rest),
        None => table.get(key),
    }
}

/// Tells whether there was a value to remove.
pub fn remove(table: &mut Table, path: &[&str]) -> bool {
    match path {
        [] => false,
        [last] => table.remove(*last).is_some(),
        [first, rest @ ..] => {
            table.get_mut(*first).and_then(Value::as_table_mut).is_some_and(|inner| remove(inner, rest))
        }
    }
}

/// Whether `key` is `outer` or lies within it.
pub fn is_within(key: &str, outer: &str) -> bool {
    key.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The stage and the rest of a key such as `stages.NAME.budget.updates`.
pub fn split_stage(key: &str) -> Option<(&str, &str)> {
    key.strip_prefix("stages.")?.split_once('.')
}

/// A stage's key without `stages.NAME.` before it. Any other key stays as it is.
pub fn without_stage(key: &str) -> &str {
    split_stage(key).map_or(key, |(_, rest)| rest)
}
