//! `order`, which drops, replaces and reorders stages.

use toml::{Table, Value};

use crate::error::unknown;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Order {
    pub listed: Vec<String>,
    /// The stages that there were when it was set, and that it leaves out. Those named later go at the end.
    pub dropped: Vec<String>,
    /// The file and line, or the override, that set it.
    pub place: String,
}

pub fn stage_names(config: &Table) -> Vec<String> {
    match config.get("stages") {
        Some(Value::Table(stages)) => stages.keys().cloned().collect(),
        _ => Vec::new(),
    }
}

impl Order {
    pub fn new(listed: Value, config: &Table, place: String) -> Result<Self> {
        let refusal = |error: Error| error.at(format!("{place}: order"));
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
        Ok(Self { listed, dropped: stages, place })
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
