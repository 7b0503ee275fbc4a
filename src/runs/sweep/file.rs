//! The sweep file: a config, seeds, and a grid of values or named variants.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use crate::config::{leaves, read_toml};
use crate::{Error, Result};

const MAX_TRIALS: usize = 10_000;
const MAX_FOLDER_CHARS: usize = 80;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    config: PathBuf,
    seeds: Vec<u64>,
    /// What every variant has, unless it says otherwise.
    #[serde(default)]
    set: Table,
    grid: Option<Table>,
    variants: Option<Table>,
}

pub struct SweepFile {
    pub seeds: Vec<u64>,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub name: String,
    pub config: PathBuf,
    pub overrides: Vec<(String, Value)>,
}

impl Variant {
    /// The name, as far as every file system takes it. One that had to change gets a hash, to stay apart from others.
    pub fn folder_name(&self) -> String {
        let safe = |c: char| if c.is_ascii_alphanumeric() || "=._-".contains(c) { c } else { '_' };
        let joined = self.name.replace(", ", "_");
        let plain: String = joined.chars().map(safe).take(MAX_FOLDER_CHARS).collect();
        let hash = Sha256::digest(self.name.as_bytes());
        if plain == joined { plain } else { format!("{plain}-{:02x}{:02x}{:02x}", hash[0], hash[1], hash[2]) }
    }
}

fn settings(table: &Table) -> Vec<(String, Value)> {
    let table = Value::from(table.clone());
    // A schedule is one value, but `from` at the top names a parent.
    leaves("", &table).into_iter().filter(|(key, _)| !key.is_empty()).map(|(key, value)| (key, value.clone())).collect()
}

impl SweepFile {
    pub fn read(path: &Path) -> Result<Self> {
        let (table, _) = read_toml(path)?;
        if table.contains_key("stages") || table.contains_key("extends") {
            return Err(Error::input(format!("{} is a config. A sweep file names one, as `config`", path.display())));
        }
        let written =
            serde_path_to_error::deserialize(table).map_err(|error| match error.path().to_string().as_str() {
                "." => Error::input(error.inner().message()),
                key => Error::input(format!("{key}: {}", error.inner().message())),
            });
        written
            .and_then(|written| Self::new(written, path.parent().unwrap_or(Path::new(""))))
            .map_err(|error| error.at(path.display()))
    }

    fn new(Written { config, seeds, set, grid, variants }: Written, folder: &Path) -> Result<Self> {
        if seeds.is_empty() || seeds.iter().collect::<HashSet<_>>().len() < seeds.len() {
            return Err(Error::input("`seeds` must list at least one seed, and each once"));
        }
        let named = match (grid, variants) {
            (Some(_), Some(_)) => return Err(Error::input("write either `grid` or `variants`, not both")),
            (Some(grid), None) => combinations(&settings(&grid), seeds.len())?,
            (None, Some(variants)) => listed(variants)?,
            (None, None) => vec![(config.file_stem().unwrap_or_default().to_string_lossy().into_owned(), Vec::new())],
        };
        require_few(named.len(), seeds.len())?;
        let (mut variants, mut folders) = (Vec::new(), HashSet::new());
        for (name, own) in named {
            let mut overrides = [settings(&set), own].concat();
            if overrides.iter().any(|(key, _)| key == "seed") {
                return Err(Error::input("`seed` cannot be set: list the `seeds`"));
            }
            let own_config = overrides
                .extract_if(.., |(key, _)| key == "config")
                .last()
                .map(|(_, path)| path.try_into())
                .transpose();
            let own_config: Option<PathBuf> =
                own_config.map_err(|_| Error::input("`config` must be a path in quotes"))?;
            let variant = Variant { name, config: folder.join(own_config.as_ref().unwrap_or(&config)), overrides };
            // Some file systems do not tell letter cases apart.
            if !folders.insert(variant.folder_name().to_lowercase()) {
                return Err(Error::input(format!("the variant `{}` comes twice", variant.name)));
            }
            variants.push(variant);
        }
        Ok(Self { seeds, variants })
    }
}

type Named = (String, Vec<(String, Value)>);

fn require_few(variants: usize, seeds: usize) -> Result<()> {
    match variants.saturating_mul(seeds) {
        0 => Err(Error::input("there is no variant to train")),
        1..=MAX_TRIALS => Ok(()),
        trials => Err(Error::input(format!("{trials} trials are more than the limit of {MAX_TRIALS}"))),
    }
}

fn listed(variants: Table) -> Result<Vec<Named>> {
    let variant = |(name, own): (String, Value)| match own.as_table() {
        Some(own) if !name.trim().is_empty() => Ok((name, settings(own))),
        _ => Err(Error::input(format!("variants.{name} must be a table of settings, under a name"))),
    };
    variants.into_iter().map(variant).collect()
}

/// The last key changes fastest.
fn combinations(axes: &[(String, Value)], seeds: usize) -> Result<Vec<Named>> {
    let mut lists = Vec::new();
    for (key, values) in axes {
        let refusal =
            || Error::input(format!("grid: {key} must have a list of one or more values, such as [{values}]"));
        lists.push((key, values.as_array().filter(|values| !values.is_empty()).ok_or_else(refusal)?));
    }
    require_few(lists.iter().map(|(_, values)| values.len()).reduce(usize::saturating_mul).unwrap_or(0), seeds)?;
    let mut all = vec![Vec::new()];
    for (key, values) in lists {
        let extended = |before: &Vec<(String, Value)>| {
            values.iter().map(|value| [before.clone(), vec![(key.clone(), value.clone())]].concat()).collect::<Vec<_>>()
        };
        all = all.iter().flat_map(extended).collect();
    }
    let label = |(key, value): &(String, Value)| {
        format!("{key}={}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    Ok(all.into_iter().map(|own| (own.iter().map(label).collect::<Vec<_>>().join(", "), own)).collect())
}
