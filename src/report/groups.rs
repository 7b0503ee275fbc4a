//! Runs that differ only in their seeds: the variants of a sweep, or the runs `NAME-seedN`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::runs::Manifest;
use crate::store::RunFolder;

#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    /// Each with its seed, where its name or its sweep says.
    pub runs: Vec<(Option<u64>, RunFolder)>,
}

fn split_seed(name: &str) -> Option<(&str, u64)> {
    name.rsplit_once("-seed").and_then(|(group, seed)| Some((group, seed.parse().ok()?)))
}

impl Group {
    pub fn of_run(folder: RunFolder) -> Self {
        Self { name: folder.name(), runs: vec![(None, folder)] }
    }

    /// The sweeps in a folder of runs, by name.
    pub fn sweeps_in(runs: &Path) -> Vec<PathBuf> {
        let folders = std::fs::read_dir(runs).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut sweeps: Vec<PathBuf> = folders.filter(|folder| Manifest::path(folder).is_file()).collect();
        sweeps.sort();
        sweeps
    }

    /// In the order of the sweep's file. `None` if this is no sweep.
    pub fn of_sweep(folder: &Path) -> Result<Option<Vec<Self>>> {
        if !Manifest::path(folder).is_file() {
            return Ok(None);
        }
        let trials = Manifest::read(folder)?.trials;
        let group = |trials: &[crate::Trial]| Self {
            name: trials[0].variant.clone(),
            runs: trials.iter().map(|trial| (Some(trial.seed), RunFolder::new(folder.join(&trial.run)))).collect(),
        };
        Ok(Some(trials.chunk_by(|a, b| a.variant == b.variant).map(group).collect()))
    }

    /// The groups that the names of these runs make, by name.
    pub fn of_seeds(runs: Vec<RunFolder>) -> Vec<Self> {
        let mut groups: BTreeMap<String, BTreeMap<u64, RunFolder>> = BTreeMap::new();
        for folder in runs {
            if let Some((group, seed)) = split_seed(&folder.name()) {
                groups.entry(group.to_owned()).or_default().insert(seed, folder);
            }
        }
        let group = |(name, runs): (String, BTreeMap<_, _>)| Self {
            name,
            runs: runs.into_iter().map(|(seed, run)| (Some(seed), run)).collect(),
        };
        groups.into_iter().map(group).collect()
    }

    /// The runs `PATH-seedN`, if there are any.
    pub fn named_by(path: &Path) -> Option<Self> {
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let name = path.file_name()?.to_string_lossy();
        Self::of_seeds(RunFolder::all(folder)).into_iter().find(|group| group.name == name)
    }
}
