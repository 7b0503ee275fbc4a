//! `order`, which drops, replaces and reorders stages.

use toml::{Table, Value};

use super::files::Origin;
use crate::error::unknown;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Order {
    pub listed: Vec<String>,
    /// The stages that there were when it was set, and that it leaves out. Those named later go at the end.
    pub dropped: Vec<String>,
    pub origin: Origin,
}

pub fn stage_names(config: &Table) -> Vec<String> {
    config.get("stages").and_then(Value::as_table).into_iter().flat_map(Table::keys).cloned().collect()
}

impl Order {
    pub fn new(listed: Value, config: &Table, origin: Origin) -> Result<Self> {
        let refusal = |error: Error| error.at(format!("{}: order", origin.place));
        let listed: Vec<String> =
            listed.try_into().map_err(|_| refusal(Error::input("expected a list of stages' names in quotes")))?;
        let mut stages = stage_names(config);
        for (at, name) in listed.iter().enumerate() {
            if !stages.contains(name) {
                return Err(refusal(unknown("stage", name, stages.iter().map(String::as_str))));
            }
            if listed[..at].contains(name) {
                return Err(refusal(Error::input(format!("`{name}` is listed twice"))));
            }
        }
        stages.retain(|name| !listed.contains(name));
        Ok(Self { listed, dropped: stages, origin })
    }

    pub fn arrange(&self, mut stages: Vec<String>) -> Vec<String> {
        stages.retain(|name| !self.listed.contains(name) && !self.dropped.contains(name));
        [self.listed.clone(), stages].concat()
    }

    pub fn apply(&self, config: &mut Table) {
        let names = self.arrange(stage_names(config));
        if let Some(Value::Table(stages)) = config.get_mut("stages") {
            *stages = names.into_iter().filter_map(|name| stages.remove(&name).map(|stage| (name, stage))).collect();
        }
    }
}
