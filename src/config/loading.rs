//! From files and overrides to a config, or to a report that blames each problem on what caused it.

use std::path::Path;

use serde::Serialize;
use toml::Value;

use super::files::{Origin, Sources};
use super::order::Order;
use super::{Config, Problem, check, idle, overrides, schema, tree};
use crate::{Error, Result, Roster};

/// A config, with where its values came from.
pub struct Loaded {
    pub config: Config,
    pub(super) sources: Sources,
}

/// One resolved value of a config.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// Such as `stages.stage0_sparse.learner.gamma`.
    pub key: String,
    /// As JSON.
    pub value: serde_json::Value,
    /// A file and line, an override, or `default`.
    pub origin: String,
}

impl Loaded {
    /// Reads a file and all that it extends, applies `KEY=VALUE` overrides, and reports every problem at once.
    pub fn read(path: &Path, overrides: &[String], roster: &Roster) -> Result<Self> {
        let (files, roster) = (Sources::read(path)?, roster.without_programs());
        let problems = match Self::resolve(files.clone(), overrides, &roster) {
            Ok(loaded) => return Ok(loaded),
            Err(problems) => problems,
        };
        // A problem is the fault of the first override with which it appears, unless the files have it alone.
        let earlier = |count| Self::resolve(files.clone(), &overrides[..count], &roster).err().unwrap_or_default();
        let (earlier, mut lines): (Vec<Vec<Problem>>, Vec<String>) =
            ((0..overrides.len()).map(earlier).collect(), Vec::new());
        for problem @ (key, complaint) in &problems {
            let count = earlier.iter().position(|known| known.contains(problem)).unwrap_or(overrides.len());
            let line = match count.checked_sub(1).map(|at| &overrides[at]) {
                _ if key.is_empty() => complaint.clone(),
                Some(text) => {
                    let key = tree::split_stage(key)
                        .filter(|_| !text.starts_with("stages"))
                        .map_or(key.as_str(), |(_, key)| key);
                    let is_named = text.split('=').next().is_some_and(|named| named.trim() == key);
                    format!("--set {text}: {}{complaint}", if is_named { String::new() } else { format!("{key}: ") })
                }
                None => {
                    let (place, key) = files.nearest_place(key);
                    format!("{place}: {key}: {complaint}")
                }
            };
            lines.extend((!lines.contains(&line)).then_some(line));
        }
        Err(match &lines[..] {
            [line] => Error::input(line),
            _ => Error::input(format!("{} has {} problems:\n  {}", path.display(), lines.len(), lines.join("\n  "))),
        })
    }

    /// A problem without a key has its place in its complaint.
    fn resolve(mut sources: Sources, overrides: &[String], roster: &Roster) -> Result<Self, Vec<Problem>> {
        let (mut problems, mut settings) = (Vec::new(), Vec::new());
        for (layer, text) in (sources.layers()..).zip(overrides) {
            let origin = Origin { place: format!("--set {text}"), layer, is_deliberate: true };
            match overrides::parse(text).map_err(|error| error.at(&origin.place)) {
                Ok(("order", listed)) => match Order::new(listed, &sources.table, origin) {
                    Ok(order) => sources.order = Some(order),
                    Err(error) => problems.push((String::new(), error.to_string())),
                },
                Ok((key, value)) => settings.push((key, value, origin)),
                Err(error) => problems.push((String::new(), error.to_string())),
            }
        }
        let mut written = sources.table.clone();
        sources.order.iter().for_each(|order| order.apply(&mut written));
        let (mut resolved, more) = schema::resolve(written);
        problems.extend(more);
        for (key, value, origin) in settings {
            match overrides::apply(&mut resolved, key, &value) {
                Ok(keys) => sources.origins.extend(keys.into_iter().map(|key| (key, origin.clone()))),
                Err(error) => problems.push((String::new(), error.at(origin.place).to_string())),
            }
        }
        let config = Config::from_table(resolved, &mut problems);
        config.iter().for_each(|config| check::check(config, roster, &mut problems));
        config.filter(|_| problems.is_empty()).map(|config| Self { config, sources }).ok_or(problems)
    }

    /// What a user has written that does nothing, or not what it seems to.
    pub fn warnings(&self, has_reward_function: bool) -> Vec<String> {
        idle::warnings(self, has_reward_function)
    }

    /// Whether `begun` has all that a user wrote here, and so differs only in what is shipped.
    pub fn is_met_by(&self, begun: &Config) -> bool {
        let [wanted, found] = [&self.config, begun].map(|config| Value::from(config.to_table()));
        let (found, has_stage) = (tree::leaves("", &found), |name| begun.stages.iter().any(|stage| stage.name == name));
        let is_met = |leaf: &(String, &Value)| {
            let is_deliberate = self.sources.origin(&leaf.0).is_some_and(|(origin, _)| origin.is_deliberate);
            // Fine-tuning leaves the earlier stages out.
            let is_dropped =
                begun.from.is_some() && tree::split_stage(&leaf.0).is_some_and(|(name, _)| !has_stage(name.to_owned()));
            !is_deliberate || is_dropped || found.contains(leaf)
        };
        let last_name = |config: &Config| config.stages.last().map(|stage| stage.name.clone());
        self.config.game == begun.game
            && last_name(&self.config) == last_name(begun)
            && tree::leaves("", &wanted).iter().all(is_met)
    }

    pub fn settings(&self) -> Vec<Setting> {
        let setting = |(key, value): (String, &Value)| Setting {
            origin: self.sources.origin(&key).map_or("default".to_owned(), |(origin, _)| origin.place.clone()),
            value: serde_json::json!(value),
            key,
        };
        tree::leaves("", &self.config.to_table().into()).into_iter().map(setting).collect()
    }
}
