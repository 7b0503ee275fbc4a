//! The sweep file: a config, seeds, and a grid of values or named variants.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use crate::config::{Override, leaves, read_toml};
use crate::text::hexadecimal;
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
    /// Those of `[set]`, which come before each variant's own.
    pub shared: Vec<Override>,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub name: String,
    pub config: PathBuf,
    pub overrides: Vec<Override>,
}

impl Variant {
    /// The name, as far as every file system takes it. One that had to change gets a hash, to stay apart from others.
    pub fn folder_name(&self) -> String {
        let safe = |c: char| if c.is_ascii_alphanumeric() || "=._-".contains(c) { c } else { '_' };
        let joined = self.name.replace(", ", "_");
        let plain: String = joined.chars().map(safe).take(MAX_FOLDER_CHARS).collect();
        let hash = Sha256::digest(self.name.as_bytes());
        if plain == joined { plain } else { format!("{plain}-{}", hexadecimal(&hash[..3])) }
    }
}

fn settings(table: &Table) -> Vec<Override> {
    leaves(table).into_iter().map(|(key, value)| Override::new(&key, value.clone())).collect()
}

/// Takes the key `config` out of some overrides, and gives its path.
fn take_config(overrides: &mut Vec<Override>) -> Result<Option<PathBuf>> {
    if overrides.iter().any(|setting| setting.key == "seed") {
        return Err(Error::input("`seed` cannot be set: list the `seeds`"));
    }
    let Some(at) = overrides.iter().position(|setting| setting.key == "config") else { return Ok(None) };
    match overrides.remove(at).value {
        Value::String(path) => Ok(Some(path.into())),
        _ => Err(Error::input("`config` must be a path in quotes")),
    }
}

pub fn require_distinct(seeds: &[u64]) -> Result<()> {
    if seeds.is_empty() || seeds.iter().collect::<HashSet<_>>().len() < seeds.len() {
        return Err(Error::input("there must be at least one seed, and each seed once"));
    }
    Ok(())
}

impl SweepFile {
    pub fn read(path: &Path) -> Result<Self> {
        let (table, _) = read_toml(path)?;
        if table.contains_key("stages") || table.contains_key("extends") {
            return Err(Error::input(format!("{} is a config. A sweep file names one, as `config`", path.display())));
        }
        Self::new(table, path.parent().unwrap_or(Path::new(""))).map_err(|error| error.at(path.display()))
    }

    /// The paths of configs are relative to `folder`.
    pub fn new(table: Table, folder: &Path) -> Result<Self> {
        let Written { config, seeds, set, grid, variants } =
            serde_path_to_error::deserialize(table).map_err(|error| match error.path().to_string().as_str() {
                "." => Error::input(error.inner().message()),
                key => Error::input(format!("{key}: {}", error.inner().message())),
            })?;
        require_distinct(&seeds).map_err(|error| error.at("seeds"))?;
        let named = match (grid, variants) {
            (Some(_), Some(_)) => return Err(Error::input("write either `grid` or `variants`, not both")),
            (Some(grid), None) => combinations(&settings(&grid), seeds.len())?,
            (None, Some(variants)) => listed(variants)?,
            (None, None) => vec![(config.file_stem().unwrap_or_default().to_string_lossy().into_owned(), Vec::new())],
        };
        require_few(named.len(), seeds.len())?;
        let mut shared = settings(&set);
        let config = take_config(&mut shared)?.unwrap_or(config);
        let mut variants = Vec::new();
        let mut folders = HashSet::new();
        for (name, mut overrides) in named {
            let variant_config = take_config(&mut overrides)?.unwrap_or_else(|| config.clone());
            let variant = Variant { name, config: folder.join(variant_config), overrides };
            // Some file systems do not tell letter cases apart.
            if !folders.insert(variant.folder_name().to_lowercase()) {
                return Err(Error::input(format!("the variant `{}` comes twice", variant.name)));
            }
            variants.push(variant);
        }
        Ok(Self { seeds, shared, variants })
    }
}

/// A variant's name and its overrides.
type Named = (String, Vec<Override>);

fn require_few(variants: usize, seeds: usize) -> Result<()> {
    match variants.saturating_mul(seeds) {
        0 => Err(Error::input("there is no variant to train")),
        1..=MAX_TRIALS => Ok(()),
        trials => Err(Error::input(format!("{trials} trials are more than the limit of {MAX_TRIALS}"))),
    }
}

fn listed(variants: Table) -> Result<Vec<Named>> {
    let variant = |(name, table): (String, Value)| match table.as_table() {
        Some(table) if !name.trim().is_empty() => Ok((name, settings(table))),
        _ => Err(Error::input(format!("variants.{name} must be a table of settings, under a name"))),
    };
    variants.into_iter().map(variant).collect()
}

/// Each of `axes` has a list of values. The last key changes fastest.
fn combinations(axes: &[Override], seeds: usize) -> Result<Vec<Named>> {
    let mut lists = Vec::new();
    for Override { key, value, .. } in axes {
        let Some(values) = value.as_array().filter(|values| !values.is_empty()) else {
            return Err(Error::input(format!("grid: {key} must have a list of one or more values, such as [{value}]")));
        };
        lists.push((key, values));
    }
    require_few(lists.iter().map(|(_, values)| values.len()).reduce(usize::saturating_mul).unwrap_or(0), seeds)?;
    let mut all: Vec<Vec<Override>> = vec![Vec::new()];
    for (key, values) in lists {
        let mut longer = Vec::new();
        for before in &all {
            for value in values {
                longer.push([before.clone(), vec![Override::new(key, value.clone())]].concat());
            }
        }
        all = longer;
    }
    let label = |setting: &Override| match &setting.value {
        Value::String(text) => format!("{}={text}", setting.key),
        value => format!("{}={value}", setting.key),
    };
    let name = |overrides: &[Override]| overrides.iter().map(label).collect::<Vec<_>>().join(", ");
    Ok(all.into_iter().map(|overrides| (name(&overrides), overrides)).collect())
}
