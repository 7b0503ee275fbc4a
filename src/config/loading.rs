//! From files and overrides to a config, or to a report that blames each problem on what caused it.

use std::path::Path;

use serde::Serialize;

use super::files::{Origin, Source, Sources};
use super::order::Order;
use super::requirements::FIXED_BY_LINES;
use super::{Config, Override, Problem, check, resolve, tree};
use crate::nn::{Kind, NetworkConfig};
use crate::{AgentLoader, Encoding, Error, Game, Result, Roster};

/// A config, with where its values came from.
pub struct Loaded {
    pub config: Config,
    /// The files alone.
    pub(super) files: Sources,
    /// The files, with the origins and the order that the overrides gave.
    pub(super) sources: Sources,
    pub(super) overrides: Vec<Override>,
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
    /// Reads a file and all that it extends, applies the overrides, and reports every bad value at once.
    pub fn read(path: &Path, overrides: &[Override], agents: &AgentLoader) -> Result<Self> {
        let files = Sources::read(path)?;
        let agents = agents.without_programs();
        // A value for one stage wins over one for all, whichever came first.
        let mut overrides = overrides.to_vec();
        overrides.sort_by_key(Override::is_for_one_stage);
        let problems = match Self::checked(&files, &overrides, &agents) {
            Ok(loaded) => return Ok(loaded),
            Err(problems) => problems,
        };
        // A problem is the fault of the first override with which it appears, unless the files have it alone.
        let problems_before: Vec<Vec<Problem>> = (0..overrides.len())
            .map(|count| Self::checked(&files, &overrides[..count], &agents).err().unwrap_or_default())
            .collect();
        let mut lines = Vec::new();
        for problem in &problems {
            let count = problems_before.iter().position(|known| known.contains(problem)).unwrap_or(overrides.len());
            let line = describe(problem, overrides[..count].last(), &files);
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        Err(report(path, &lines))
    }

    /// The game that [`Self::read`] would give, for a caller that needs it to make the agents that the config names.
    pub fn game_of(path: &Path, overrides: &[Override]) -> Result<Game> {
        match Self::unchecked(&Sources::read(path)?, overrides, &mut Vec::new()) {
            Some(loaded) => Ok(loaded.config.game),
            // There is no such game or no stage, and reading says which.
            None => Self::read(path, overrides, &AgentLoader::new(Roster::new())).map(|loaded| loaded.config.game),
        }
    }

    fn checked(files: &Sources, overrides: &[Override], agents: &AgentLoader) -> Result<Self, Vec<Problem>> {
        let mut problems = Vec::new();
        let Some(loaded) = Self::unchecked(files, overrides, &mut problems) else { return Err(problems) };
        // A value that could not be read has been replaced by its default, which is not the user's to mend.
        let mut out_of_limits = check::problems(&loaded.config, agents);
        out_of_limits.retain(|problem| !problems.iter().any(|unread| overlap(&unread.key, &problem.key)));
        problems.extend(out_of_limits);
        if problems.is_empty() { Ok(loaded) } else { Err(problems) }
    }

    /// A problem without a key has its place in its complaint.
    pub(super) fn unchecked(files: &Sources, overrides: &[Override], problems: &mut Vec<Problem>) -> Option<Self> {
        let mut sources = files.clone();
        let (orders, settings): (Vec<&Override>, Vec<&Override>) = overrides.iter().partition(|one| one.key == "order");
        for order in orders {
            match Order::new(order.value.clone(), &sources.table, order.to_string()) {
                Ok(order) => sources.order = Some(order),
                Err(error) => problems.push(Problem::new("", error)),
            }
        }
        let mut written = sources.table.clone();
        if let Some(order) = &sources.order {
            order.apply(&mut written);
        }
        let mut table = resolve::spread_over_stages(written, problems);
        for setting in settings {
            if let Some(order) = &sources.order
                && order.dropped.iter().any(|stage| tree::is_within(&setting.key, &format!("stages.{stage}")))
            {
                let complaint = format!("{setting} has no effect since the `order` of {} leaves it out", order.place);
                problems.push(Problem::new("", complaint));
                continue;
            }
            let origin = Origin { place: setting.to_string(), source: Source::Override };
            match setting.apply(&mut table) {
                Ok(keys) => sources.origins.extend(keys.into_iter().map(|key| (key, origin.clone()))),
                Err(error) => problems.push(Problem::new("", error.at(setting))),
            }
        }
        resolve::choose_network(&mut table, |key| sources.origins.keys().any(|given| tree::is_within(given, key)));
        let config = resolve::to_config(table, problems)?;
        Some(Self { config, files: files.clone(), sources, overrides: overrides.to_vec() })
    }

    /// Changes `trained` so that nothing assumes a position and its mirror image have the same value.
    /// It fails if the user chose a setting that does.
    pub fn without_symmetries(&self, mut trained: Config) -> Result<Config> {
        if trained.network.is_on_lines() {
            let is_chosen = |key: &String| key == "network.kind" || tree::is_within(key, "network.lines");
            if trained.from.is_some() || self.sources.origins.keys().any(is_chosen) {
                return Err(Error::input(
                    "the network on lines cannot. Train a new one with network.kind = \"residual\"",
                ));
            }
            let planes = if trained.game.spec().threat_planes > 0 { Encoding::Threats } else { Encoding::Extended };
            let residual = NetworkConfig { kind: Kind::Residual, planes, ..trained.network };
            trained.network = residual.suited_to(&trained.game);
        }
        for stage in &mut trained.stages {
            let key = format!("stages.{}.replay.symmetries", stage.name);
            if let Some((origin, _)) = self.sources.origin(&key)
                && origin.source == Source::Override
                && stage.replay.symmetries
            {
                return Err(Error::input(format!("{} would mix the two up", origin.place)));
            }
            stage.replay.symmetries = false;
        }
        Ok(trained)
    }

    /// The values of `trained`, which is this config or what fine-tuning makes of it.
    pub fn settings(&self, trained: &Config) -> Vec<Setting> {
        let written = self.config.to_table();
        let table = trained.to_table();
        let mut settings = Vec::new();
        for (key, value) in tree::leaves(&table) {
            let source = if tree::get(&written, &key) != Some(value) {
                "from"
            } else if trained.network.is_on_lines() && FIXED_BY_LINES.contains(&key.as_str()) {
                "network.kind"
            } else {
                &key
            };
            let origin = self.sources.origin(source).map_or("default", |(origin, _)| &origin.place).to_owned();
            settings.push(Setting { key, value: serde_json::json!(value), origin });
        }
        settings
    }
}

fn overlap(a: &str, b: &str) -> bool {
    tree::is_within(a, b) || tree::is_within(b, a)
}

/// `culprit` is the override that brought the problem, if the files do not have it alone.
fn describe(Problem { key, complaint }: &Problem, culprit: Option<&Override>, files: &Sources) -> String {
    if key.is_empty() {
        return complaint.clone();
    }
    let Some(culprit) = culprit else {
        let (place, key) = files.nearest_place(key);
        return format!("{place}: {key}: {complaint}");
    };
    let key = if culprit.is_for_one_stage() { key } else { tree::without_stage(key) };
    if key == culprit.key { format!("{culprit}: {complaint}") } else { format!("{culprit}: {key}: {complaint}") }
}

/// One error for all the problems of the config at `path`.
pub(super) fn report(path: &Path, lines: &[String]) -> Error {
    match lines {
        [line] => Error::input(line),
        _ => Error::input(format!("{} has {} problems:\n  {}", path.display(), lines.len(), lines.join("\n  "))),
    }
}
