//! Operations on trees of TOML values.

use serde::Serialize;
use toml::{Table, Value};

pub fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

pub fn value_of(settings: &impl Serialize) -> Value {
    Value::try_from(settings).expect("settings are made of TOML's types")
}

/// Lays `over` on `base`. Tables merge key by key; lists and schedules are replaced whole.
pub fn merge(base: &mut Table, over: Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(below)), Value::Table(above)) if !above.contains_key("from") => merge(below, above),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// Every value that is set or replaced whole, with its dotted key.
pub fn leaves<'a>(path: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    match value.as_table().filter(|table| path.is_empty() || !(table.is_empty() || table.contains_key("from"))) {
        Some(table) => table.iter().flat_map(|(key, value)| leaves(&join(path, key), value)).collect(),
        None => vec![(path.to_owned(), value)],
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

pub fn differences(path: &str, old: &Table, new: &Table, lines: &mut Vec<String>) {
    for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
        let show = |value: Option<&Value>| value.map_or("unset".to_owned(), Value::to_string);
        match (old.get(key), new.get(key)) {
            (Some(Value::Table(old)), Some(Value::Table(new))) => differences(&join(path, key), old, new, lines),
            (old, new) if old != new => {
                lines.push(format!("{} was {} and is now {}", join(path, key), show(old), show(new)))
            }
            _ => {}
        }
    }
}
