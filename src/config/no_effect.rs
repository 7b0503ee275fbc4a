//! Finds what the user gave that would do nothing. The run would not be the experiment that they asked for.
//!
//! Only the named file and the overrides count: the files that it extends serve many configs. An override may switch
//! off a key of the named file, as `--set network.kind=simple` does to `network.residual`.

use std::fmt;

use super::files::{Origin, Source};
use super::loading::report;
use super::{Loaded, Stage, UserParts, requirements, resolve, tree};
use crate::Result;
use crate::nn::NetworkConfig;

/// A key that has no effect.
#[derive(Clone, Debug)]
pub struct NoEffect {
    origin: Origin,
    key: String,
    /// Completes "it has no effect …".
    cause: String,
}

impl NoEffect {
    /// The file and line, or the override, that gave the key.
    pub fn place(&self) -> &str {
        &self.origin.place
    }

    fn is_about(&self, origin: &Origin, key: &str) -> bool {
        self.origin == *origin && self.key == key
    }
}

impl fmt::Display for NoEffect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {} has no effect {}", self.origin.place, self.key, self.cause)
    }
}

impl Loaded {
    pub fn keys_without_effect(&self, parts: &UserParts) -> Vec<NoEffect> {
        let mut found = self.all_without_effect(parts);
        if let Some(files_alone) = Self::unchecked(&self.files, &[], &mut Vec::new()) {
            let in_files_alone = files_alone.all_without_effect(&UserParts::default());
            found.retain(|one| {
                one.origin.source == Source::Override
                    || in_files_alone.iter().any(|other| other.is_about(&one.origin, &one.key))
            });
        }
        found
    }

    /// Fails if there is any such key.
    pub fn refuse(&self, keys: &[NoEffect]) -> Result<()> {
        let lines: Vec<String> = keys.iter().map(NoEffect::to_string).collect();
        if lines.is_empty() { Ok(()) } else { Err(report(&self.sources.root, &lines)) }
    }

    /// The keys that ask for another network than `parent`, whose architecture a fine-tuned run keeps.
    /// `--from` may overrule the named file, but in a sweep that file may be what sets a variant apart.
    pub fn keys_against_parent(&self, parent: &NetworkConfig, is_trial: bool) -> Vec<NoEffect> {
        let named_file_counts = is_trial || self.files.table.contains_key("from");
        let parent = tree::table_of(parent);
        let asked = tree::table_of(&self.config.network);
        let mut found = Vec::new();
        for (name, value) in tree::leaves(&asked) {
            let key = format!("network.{name}");
            let Some(origin) = self.sources.origins.get(&key) else { continue };
            let counts = origin.source == Source::Override || (origin.source == Source::NamedFile && named_file_counts);
            if counts && tree::get(&parent, &name) != Some(value) {
                let cause = "with `from`, which keeps the parent's architecture".to_owned();
                found.push(NoEffect { origin: origin.clone(), key, cause });
            }
        }
        found
    }

    /// What has an effect, but perhaps not the one that it seems to have.
    pub fn warnings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for shadowed in self.shadowed_values().iter().filter(|shadowed| shadowed.changes_a_stage) {
            let Shadowed { origin, key, .. } = shadowed;
            lines.push(format!("{}: {key} does not reach {}", origin.place, shadowed.advice()));
        }
        lines.extend(self.stages_out_of_order());
        lines
    }

    fn all_without_effect(&self, parts: &UserParts) -> Vec<NoEffect> {
        let mut found = self.unmet_requirements(parts);
        for shadowed in self.shadowed_values().into_iter().filter(|shadowed| !shadowed.changes_a_stage) {
            let cause = format!("on {}", shadowed.advice());
            found.push(NoEffect { origin: shadowed.origin, key: shadowed.key, cause });
        }
        found.extend(self.shadowed_overrides());
        found.extend(self.dropped_stages());
        found
    }

    /// The stages that are trained.
    fn trained_stages(&self) -> &[Stage] {
        let stages = &self.config.stages;
        if self.config.from.is_some() { &stages[stages.len() - 1..] } else { stages }
    }

    /// A value that reaches several stages has no effect only if it has none in each.
    fn unmet_requirements(&self, parts: &UserParts) -> Vec<NoEffect> {
        let unmet = requirements::unmet(&self.config, parts);
        let is_trained = |name: &str| self.trained_stages().iter().any(|stage| stage.name == name);
        let cause_at = |full_key: &str| {
            if tree::split_stage(full_key).is_some_and(|(stage, _)| !is_trained(stage)) {
                return Some("with `from`, which trains only the last stage".to_owned());
            }
            let unmet = unmet.iter().find(|unmet| !unmet.is_off && tree::is_within(full_key, &unmet.key))?;
            Some(format!("without {}", unmet.needs))
        };
        let mut found: Vec<NoEffect> = Vec::new();
        let mut with_effect = Vec::new();
        // From the last stage back, so that the cause is that of a stage that is trained.
        for (full_key, _) in tree::leaves(&self.config.to_table()).into_iter().rev() {
            let Some((origin, _)) = self.sources.origin(&full_key) else { continue };
            if origin.source == Source::Inherited {
                continue;
            }
            let key = tree::without_stage(&full_key).to_owned();
            match cause_at(&full_key) {
                None => with_effect.push((origin, key)),
                Some(_) if found.iter().any(|known| known.is_about(origin, &key)) => {}
                Some(cause) => found.push(NoEffect { origin: origin.clone(), key, cause }),
            }
        }
        found.retain(|one| !with_effect.iter().any(|(origin, key)| one.is_about(origin, key)));
        found.reverse();
        found
    }

    /// Values at the top of the named file that lose to stages' own.
    fn shadowed_values(&self) -> Vec<Shadowed> {
        let mut inherited = resolve::stage_defaults();
        let stage_tables: Vec<String> = inherited.keys().cloned().collect();
        tree::merge(&mut inherited, self.sources.inherited.clone());
        let mut found = Vec::new();
        for (key, value) in tree::leaves(&self.sources.table) {
            let Some(origin) = self.sources.origins.get(&key) else { continue };
            if origin.source != Source::NamedFile || !stage_tables.iter().any(|table| tree::is_within(&key, table)) {
                continue;
            }
            let mut is_reached = false;
            let mut stages = Vec::new();
            let mut has_surprise = false;
            for stage in self.trained_stages() {
                let full_key = format!("stages.{}.{key}", stage.name);
                match self.sources.origins.get(&full_key).map(|origin| origin.source) {
                    None => is_reached = true,
                    Some(Source::Override) => {}
                    Some(_) if tree::get(&self.sources.table, &full_key) == Some(value) => {}
                    Some(source) => {
                        stages.push(stage.name.clone());
                        has_surprise |= source == Source::Inherited;
                    }
                }
            }
            // A file that has both the value at the top and the stage's own says what it means.
            if has_surprise || (!is_reached && !stages.is_empty()) {
                let changes_a_stage = is_reached && tree::get(&inherited, &key) != Some(value);
                found.push(Shadowed { origin: origin.clone(), key, stages, changes_a_stage });
            }
        }
        found
    }

    /// Overrides for all stages that lose, in every stage, to an override for that stage.
    fn shadowed_overrides(&self) -> Vec<NoEffect> {
        let for_one_stage: Vec<String> =
            self.overrides.iter().filter(|one| one.is_for_one_stage()).flat_map(|one| one.keys()).collect();
        let mut found = Vec::new();
        for setting in self.overrides.iter().filter(|one| one.is_for_all_stages()) {
            for key in setting.keys() {
                let is_shadowed_in = |stage: &Stage| for_one_stage.contains(&format!("stages.{}.{key}", stage.name));
                if self.trained_stages().iter().all(is_shadowed_in) {
                    let origin = Origin { place: setting.to_string(), source: Source::Override };
                    found.push(NoEffect { origin, key, cause: "beside a --set of it for each stage".to_owned() });
                }
            }
        }
        found
    }

    /// Stages that the named file has settings for, and that `order` leaves out.
    fn dropped_stages(&self) -> Vec<NoEffect> {
        let Some(order) = &self.sources.order else { return Vec::new() };
        let mut found = Vec::new();
        for name in &order.dropped {
            let key = format!("stages.{name}");
            if let Some(origin) = self.sources.origins.get(&key).filter(|origin| origin.source == Source::NamedFile) {
                let cause = format!("since the `order` of {} leaves it out", order.place);
                found.push(NoEffect { origin: origin.clone(), key, cause });
            }
        }
        found
    }

    /// Stages that run after another stage than they follow in their own file.
    fn stages_out_of_order(&self) -> Vec<String> {
        let is_placed = |name: &String| self.sources.order.as_ref().is_some_and(|order| order.listed.contains(name));
        let mut lines = Vec::new();
        for pair in self.config.stages.windows(2) {
            let actual = &pair[0].name;
            let name = &pair[1].name;
            let Some(expected) = self.sources.predecessors.get(name) else { continue };
            if expected != actual && !is_placed(name) && !is_placed(expected) {
                lines.push(format!(
                    "{}: {name} follows {expected} in its own file, but runs after {actual} here. \
                     List the stages in `order`",
                    self.sources.root.display()
                ));
            }
        }
        lines
    }
}

/// A value at the top of a file that some stages do not take.
struct Shadowed {
    origin: Origin,
    key: String,
    /// Those that keep their own value; never empty.
    stages: Vec<String>,
    /// Whether some other stage gets a new value from it.
    changes_a_stage: bool,
}

impl Shadowed {
    fn advice(&self) -> String {
        let Self { key, stages, .. } = self;
        format!("{}, where a stage has its own value. Set stages.{}.{key}, or use --set", stages.join(", "), stages[0])
    }
}
