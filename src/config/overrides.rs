//! `--set KEY=VALUE`.

use std::fmt;

use toml::{Table, Value};

use super::{resolve, tree};
use crate::error::unknown;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub key: String,
    pub value: Value,
    /// The value as the user wrote it.
    written: String,
}

impl Override {
    pub fn new(key: &str, value: Value) -> Self {
        Self { key: key.trim().to_owned(), written: value.to_string(), value }
    }

    /// The value is read as TOML, or else as text.
    pub fn from_text(key: &str, written: &str) -> Self {
        let value = written.trim().parse().unwrap_or_else(|_| Value::from(written.trim()));
        Self { key: key.trim().to_owned(), value, written: written.to_owned() }
    }

    /// Reads `KEY=VALUE`.
    pub fn parse(text: &str) -> Result<Self> {
        match text.split_once('=') {
            Some((key, value)) if !key.trim().is_empty() => Ok(Self::from_text(key, value)),
            _ => Err(Error::input(format!("--set {text}: write KEY=VALUE"))),
        }
    }

    pub(super) fn is_for_one_stage(&self) -> bool {
        tree::is_within(&self.key, "stages")
    }

    /// Whether it sets a stage's key without naming a stage.
    pub(super) fn is_for_all_stages(&self) -> bool {
        resolve::stage_defaults().keys().any(|table| tree::is_within(&self.key, table))
    }

    /// The key of each value that it gives: several, if its value is a table.
    pub(super) fn keys(&self) -> Vec<String> {
        tree::leaves_at(&self.key, &self.value).into_iter().map(|(key, _)| key).collect()
    }

    /// Sets the value in a config whose stages have all their keys. Gives the full keys that changed. For an item of a
    /// list or a part of a schedule, that is the key of the whole.
    pub(super) fn apply(&self, config: &mut Table) -> Result<Vec<String>> {
        let mut root = Value::Table(config.clone());
        let mut written = Vec::new();
        for key in self.full_keys(config)? {
            set(&mut root, &key.split('.').collect::<Vec<_>>(), self.value.clone())?;
            written.extend(tree::leaves_at(&key, &self.value).into_iter().map(|(key, _)| key));
        }
        if let Value::Table(changed) = root {
            *config = changed;
        }
        let all_keys = tree::leaves(config).into_iter().map(|(key, _)| key);
        Ok(all_keys.filter(|whole| written.iter().any(|key| tree::is_within(key, whole))).collect())
    }

    fn full_keys(&self, config: &Table) -> Result<Vec<String>> {
        let stages = super::order::stage_names(config);
        if self.is_for_all_stages() {
            return Ok(stages.iter().map(|stage| format!("stages.{stage}.{}", self.key)).collect());
        }
        match self.key.split('.').collect::<Vec<_>>()[..] {
            ["stages"] => Err(Error::input("name a stage and a key, as in stages.NAME.budget.updates")),
            ["stages", name, ..] if !stages.iter().any(|stage| stage == name) => {
                Err(unknown("stage", name, stages.iter().map(String::as_str)))
            }
            _ => Ok(vec![self.key.clone()]),
        }
    }
}

impl fmt::Display for Override {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "--set {}={}", self.key, self.written)
    }
}

fn set(node: &mut Value, path: &[&str], value: Value) -> Result<()> {
    // An opponent that is written as a name has the keys of one that is written as a table.
    if node.is_str() && matches!(path, ["agent" | "weight" | "argument", ..]) {
        *node = Table::from_iter([("agent".to_owned(), node.clone())]).into();
    }
    match (node, path) {
        (node, []) => *node = value,
        (Value::Table(table), [key]) => tree::merge(table, Table::from_iter([((*key).to_owned(), value)])),
        (Value::Table(table), [key, rest @ ..]) => {
            let inner = table.entry(*key).or_insert(Value::Table(Table::new()));
            set(inner, rest, value)?;
        }
        (Value::Array(items), [index, rest @ ..]) => {
            let count = items.len();
            let Some(item) = index.parse().ok().and_then(|index: usize| items.get_mut(index)) else {
                return Err(Error::input(format!("`{index}` is no index into a list of {count}, counted from 0")));
            };
            set(item, rest, value)?;
        }
        (node, [key, ..]) => return Err(Error::input(format!("the value {node} has no key `{key}`"))),
    }
    Ok(())
}
