//! `--set KEY=VALUE`.

use toml::{Table, Value};

use super::schema::RUN_KEYS;
use super::tree;
use crate::error::unknown;
use crate::{Error, Result};

/// The key, and the value as TOML or else as text.
pub fn parse(text: &str) -> Result<(&str, Value)> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.trim().is_empty())
        .ok_or_else(|| Error::input("write KEY=VALUE"))?;
    Ok((key.trim(), value.trim().parse().unwrap_or_else(|_| Value::from(value.trim()))))
}

/// Sets a key in a resolved config, and gives the full keys that changed, none of them an item of a list.
/// A stage's key without `stages.NAME.` before it is set in every stage.
pub fn apply(resolved: &mut Table, key: &str, value: &Value) -> Result<Vec<String>> {
    let stages: Vec<String> = resolved["stages"].as_table().into_iter().flat_map(Table::keys).cloned().collect();
    let keys = match key.split('.').collect::<Vec<_>>()[..] {
        ["stages"] => return Err(Error::input("name a stage and a key, as in stages.NAME.budget.updates")),
        ["stages", name, ..] if !stages.iter().any(|stage| stage == name) => {
            return Err(unknown("stage", name, stages.iter().map(String::as_str)));
        }
        [first, ..] if first == "stages" || RUN_KEYS.contains(&first) => vec![key.to_owned()],
        [first, ..] if stages.iter().any(|stage| resolved["stages"][stage].get(first).is_some()) => {
            stages.iter().map(|stage| format!("stages.{stage}.{key}")).collect()
        }
        _ => vec![key.to_owned()],
    };
    let mut root = Value::Table(resolved.clone());
    for key in &keys {
        set(&mut root, &key.split('.').collect::<Vec<_>>(), value.clone())?;
    }
    let written: Vec<String> = keys.iter().flat_map(|key| tree::leaves(key, value)).map(|(key, _)| key).collect();
    let is_changed = |leaf: &String| written.iter().any(|key| tree::is_within(key, leaf));
    let changed = tree::leaves("", &root).into_iter().map(|(key, _)| key).filter(is_changed).collect();
    *resolved = root.try_into().map_err(Error::input)?;
    Ok(changed)
}

fn set(node: &mut Value, path: &[&str], value: Value) -> Result<()> {
    match (node, path) {
        (node, []) => *node = value,
        (Value::Table(table), [key]) => tree::merge(table, Table::from_iter([((*key).to_owned(), value)])),
        (Value::Table(table), [key, rest @ ..]) => {
            set(table.entry(*key).or_insert(Value::Table(Table::new())), rest, value)?
        }
        (Value::Array(items), [index, rest @ ..]) => {
            let count = items.len();
            let item = index.parse().ok().and_then(|index: usize| items.get_mut(index));
            set(
                item.ok_or_else(|| {
                    Error::input(format!("`{index}` is no index into a list of {count}, counted from 0"))
                })?,
                rest,
                value,
            )?;
        }
        (node, [key, ..]) => return Err(Error::input(format!("the value {node} has no key `{key}`"))),
    }
    Ok(())
}
