//! A whole report: finds the runs, draws their curves, compares them and writes the files.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Axis, Comparison, CurvePicture, Curves, Format, Group, Terms, as_csv, came_with, render};
use crate::runs::{Record, read_records};
use crate::store::{RunFolder, require_replaceable, write_output, write_unnamed};
use crate::{AgentLoader, Error, Result};

const MAX_RUNS: usize = 64;
const USUAL_PICTURE: &str = "report.png";
/// More would not show, in a run's own curve and in a band.
const POINTS_DRAWN: [usize; 2] = [2000, 200];

/// What `trainer report` is asked for. The fields are its arguments.
#[derive(Default, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Runs, sweeps, or `NAME` for the runs `NAME-seedN`.
    pub folders: Vec<PathBuf>,
    /// The curves, a .png or .svg file.
    pub out: Option<PathBuf>,
    /// The metrics, or in a comparison the table.
    pub csv: Option<PathBuf>,
    /// What the curves are drawn against.
    pub axis: Axis,
    /// Only the measures with one of these in their name are drawn; all if there are none.
    pub measures: Vec<String>,
    /// Whether plain runs are compared too.
    pub compare: bool,
    /// For the table; by default, those of the last evaluation.
    pub opponents: Vec<String>,
    /// Of each match.
    pub games: Option<usize>,
    /// The random plies that begin each pair of games.
    pub opening_plies: Option<usize>,
    /// Of the matches.
    pub seed: Option<u64>,
}

/// The files of a report, and its table. It serialises to the JSON of `trainer report`.
#[derive(Serialize)]
pub struct WrittenReport {
    pub(crate) picture: String,
    pub(crate) csv: String,
    #[serde(flatten)]
    pub(crate) compared: Option<Compared>,
}

#[derive(Serialize)]
pub struct Compared {
    pub markdown: String,
    pub metrics: String,
    #[serde(flatten)]
    pub comparison: Comparison,
}

impl Report {
    /// `go_on` is asked before each move of a comparison, and stops it with an error.
    pub fn write(&self, agents: &AgentLoader, go_on: fn() -> Result<()>) -> Result<WrittenReport> {
        let format = Format::of(self.out.as_deref().unwrap_or(USUAL_PICTURE.as_ref()))?;
        if (self.csv.is_some() && self.csv == self.out) || !(1..=MAX_RUNS).contains(&self.folders.len()) {
            return Err(Error::input(format!("--out and --csv must differ, and a report takes 1 to {MAX_RUNS} runs")));
        }
        let inputs: Vec<PathBuf> = self.opponents.iter().flat_map(|name| agents.files_of(name)).collect();
        for path in self.out.iter().chain(&self.csv) {
            require_replaceable(path, &inputs)?;
        }
        let groups = groups(self, &agents.runs)?;
        let has_terms = !self.opponents.is_empty() || self.games.is_some() || self.opening_plies.is_some();
        let compares = self.compare || has_terms || groups.iter().any(|group| group.runs[0].0.is_some());
        if !compares && self.seed.is_some() {
            return Err(Error::input("--seed has no effect on a report that compares nothing, and so plays no games"));
        }
        let records: Vec<Vec<(String, Vec<Record>)>> = groups.par_iter().map(read).collect::<Result<_>>()?;
        let picture = picture(&groups, &records, self, POINTS_DRAWN[usize::from(compares)])?;
        let metrics = as_csv(&records.into_iter().flatten().collect::<Vec<_>>())?;
        if !compares {
            let (picture, [csv]) = self.write_files(&picture, format, [("csv", &metrics)])?;
            return Ok(WrittenReport { picture, csv, compared: None });
        }

        let Self { games, opening_plies, .. } = *self;
        let terms = Terms { opponents: self.opponents.clone(), games, opening_plies, seed: self.seed.unwrap_or(0) };
        let comparison = match Comparison::play(&groups, &terms, agents, go_on) {
            Ok(comparison) => comparison,
            // The curves are worth having before any run has finished.
            Err(error) => return self.write_files(&picture, format, [("metrics.csv", &metrics)]).and(Err(error)),
        };
        let table = comparison.as_csv()?;
        let text = comparison.as_markdown();
        let tables = [("csv", &table[..]), ("md", text.as_bytes()), ("metrics.csv", &metrics)];
        let (picture, [csv, markdown, metrics]) = self.write_files(&picture, format, tables)?;
        Ok(WrittenReport { picture, csv, compared: Some(Compared { markdown, metrics, comparison }) })
    }

    /// Each of `tables` is an extension and the contents. Gives the picture's path, and theirs.
    fn write_files<const N: usize>(
        &self,
        picture: &CurvePicture,
        format: Format,
        tables: [(&str, &[u8]); N],
    ) -> Result<(String, [String; N])> {
        let contents = tables.map(|(_, bytes)| bytes);
        let replaced_picture = self.out.as_ref().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        let picture_path =
            write_output(self.out.as_deref(), USUAL_PICTURE.as_ref(), &render(picture, format, &contents)?)?;
        let mut paths = [const { String::new() }; N];
        for (written, (extension, bytes)) in paths.iter_mut().zip(tables) {
            let usual = self.csv.as_ref().unwrap_or(&picture_path).with_extension(extension);
            let path = match &self.csv {
                Some(named) if extension == "csv" => write_output(Some(named), &usual, bytes)?,
                _ => write_unnamed(&usual, bytes, |old| came_with(&replaced_picture, old))?,
            };
            *written = path.display().to_string();
        }
        Ok((picture_path.display().to_string(), paths))
    }
}

fn groups(report: &Report, runs: &Path) -> Result<Vec<Group>> {
    let paths = &report.folders;
    let found: Vec<Vec<Group>> = paths.iter().map(|path| find(path, report.compare, runs)).collect::<Result<_>>()?;
    let names: std::collections::HashSet<&String> = found.iter().flatten().map(|group| &group.name).collect();
    let has_twins = names.len() < found.iter().map(Vec::len).sum();
    let rename = |(groups, path): (&Vec<Group>, &PathBuf)| {
        let name = |own: &str| {
            if groups.len() > 1 { format!("{}: {own}", path.display()) } else { path.display().to_string() }
        };
        groups
            .iter()
            .map(|group| Group {
                name: if has_twins { name(&group.name) } else { group.name.clone() },
                ..group.clone()
            })
            .collect::<Vec<_>>()
    };
    Ok(found.iter().zip(paths).flat_map(rename).collect())
}

fn find(path: &Path, prefers_seeds: bool, runs: &Path) -> Result<Vec<Group>> {
    for path in [path.to_owned(), runs.join(path)] {
        let run = Some(RunFolder::new(&path)).filter(|folder| folder.metrics().is_file()).map(Group::of_run);
        let group = if run.is_some() && !prefers_seeds { run } else { Group::named_by(&path).or(run) };
        if let Some(groups) = Group::of_sweep(&path)? {
            groups.iter().try_for_each(Group::require_same_settings)?;
            return Ok(groups);
        }
        if let Some(group) = group {
            group.require_same_settings()?;
            group.require_same_parts()?;
            return Ok(vec![group]);
        }
    }
    Err(Error::input(format!("{} is no run, sweep or group of seeds. `trainer runs` lists them", path.display())))
}

/// Those of a group's runs that have begun.
fn read(group: &Group) -> Result<Vec<(String, Vec<Record>)>> {
    let begun = group.runs.iter().filter(|(_, folder)| folder.metrics().is_file());
    let name = |seed: &Option<u64>| seed.map_or(group.name.clone(), |seed| format!("{}-seed{seed}", group.name));
    begun.map(|(seed, folder)| Ok((name(seed), read_records(&folder.metrics())?))).collect()
}

fn picture(
    groups: &[Group],
    records: &[Vec<(String, Vec<Record>)>],
    report: &Report,
    points: usize,
) -> Result<CurvePicture> {
    let axis = report.axis;
    if let Some((name, _)) =
        records.iter().flatten().find(|(_, run)| run.iter().any(|record| axis.of(record).is_none()))
    {
        return Err(Error::input(format!("{name} did not count its {}: use --x updates", axis.title())));
    }
    let curves = |(group, runs): (&Group, &Vec<(String, Vec<Record>)>)| {
        let seeds: Vec<Curves> = runs.iter().map(|(_, records)| Curves::new(records, axis).thinned(points)).collect();
        (group.name.clone(), Curves::mean_of(&seeds))
    };
    let picture = CurvePicture {
        runs: groups.iter().zip(records).map(curves).collect(),
        axis,
        measures: report.measures.clone(),
    };
    let is_missing = |wanted: &&String| picture.panels().iter().all(|panel| !panel.tag.contains(*wanted));
    match report.measures.iter().find(is_missing) {
        Some(wanted) => Err(Error::input(format!(
            "--measure {wanted}: these runs have no such curve; try win_rate, loss or mean_q"
        ))),
        None => Ok(picture),
    }
}
