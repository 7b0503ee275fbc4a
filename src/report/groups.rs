//! Runs that differ only in their seeds: the variants of a sweep, or the runs `NAME-seedN`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Overview;
use crate::config::Config;
use crate::runs::{Manifest, changed_parts};
use crate::store::RunFolder;
use crate::{Error, Result};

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

    /// Fails unless the runs that have begun differ in their seeds, and in nothing else.
    pub fn require_same_settings(&self) -> Result<()> {
        let mut begun: Vec<(&RunFolder, String, Config)> = Vec::new();
        for (_, folder) in self.runs.iter().filter(|(_, folder)| self.runs.len() > 1 && folder.config().is_file()) {
            let (game, config) = Config::outline(&Overview::config_text(folder)?)?;
            if let Some((twin, ..)) = begun.iter().find(|(_, _, other)| other.seed == config.seed) {
                return Err(self.refusal([twin, folder], &format!("both have the seed {}", config.seed)));
            }
            if let Some((first, first_game, first_config)) = begun.first() {
                if game != *first_game {
                    return Err(self.refusal([first, folder], &format!("one is of {first_game} and one of {game}")));
                }
                let differences = first_config.differences(&Config { seed: first_config.seed, ..config.clone() });
                if let Some(difference) = differences.first() {
                    return Err(self.refusal([first, folder], difference));
                }
            }
            begun.push((folder, game, config));
        }
        Ok(())
    }

    /// The same for the user's own game, reward, opponents and network. It reads the checkpoints.
    pub fn require_same_parts(&self) -> Result<()> {
        let (_, first) = &self.runs[0];
        for (_, folder) in &self.runs[1..] {
            if let Some(difference) = changed_parts(first, folder).first() {
                return Err(self.refusal([first, folder], difference));
            }
        }
        Ok(())
    }

    fn refusal(&self, [first, second]: [&RunFolder; 2], cause: &str) -> Error {
        Error::input(format!(
            "the runs of {} are not the seeds of one experiment. Between {} and {}: {cause}. Name the runs one by one, with --compare",
            self.name,
            first.name(),
            second.name()
        ))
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
