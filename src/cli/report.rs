//! `trainer report`

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::json;

use super::{Context, count, output};
use crate::report::{Axis, Comparison, CurvePicture, Curves, Format, Group, Terms, as_csv, came_with, render};
use crate::runs::{Record, read_records};
use crate::store::{RunFolder, require_replaceable, write_output, write_unnamed};
use crate::{Error, Result};

const MAX_RUNS: usize = 64;
const USUAL_PICTURE: &str = "report.png";
/// More would not show, in a run's own curve and in a band.
const POINTS_DRAWN: [usize; 2] = [2000, 200];

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  trainer report runs/stage4_threeway runs/smoke --out curves.svg\n  trainer report sweeps-example --x cpu --opponent mcts:1000"
)]
pub struct Arguments {
    /// A run, a sweep, or NAME for the runs NAME-seedN; by its folder, or its name within --runs [default: the newest run]
    #[arg(value_name = "RUN")]
    folders: Vec<PathBuf>,
    /// The curves, a .png or .svg file [default: report.png, or if that is taken report-2.png and so on]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The metrics, or in a comparison the table [default: as --out, ending in .csv]
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// What the curves are drawn against
    #[arg(long = "x", value_enum, ignore_case = true, default_value_t)]
    axis: Axis,
    /// Draw only the measures with this in their name, such as win_rate or loss; may be repeated
    #[arg(long = "measure", value_name = "NAME")]
    measures: Vec<String>,
    /// Compare plain runs too, and take NAME for its seeds even if there is a run of that name
    #[arg(long, help_heading = "Comparing")]
    compare: bool,
    /// For the table; may be repeated [default: those of the last evaluation]
    #[arg(long = "opponent", value_name = "AGENT", help_heading = "Comparing")]
    pub opponents: Vec<String>,
    /// Games of each match [default: 200, or fewer with many trials]
    #[arg(long, value_name = "N", value_parser = count(1..=10_000_000), help_heading = "Comparing")]
    games: Option<usize>,
    /// Random plies that begin each pair of games [default: as in eval]
    #[arg(long, value_name = "K", value_parser = count(0..=400), help_heading = "Comparing")]
    opening_plies: Option<usize>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let format = Format::of(arguments.out.as_deref().unwrap_or(USUAL_PICTURE.as_ref()))?;
    if (arguments.csv.is_some() && arguments.csv == arguments.out) || arguments.folders.len() > MAX_RUNS {
        return Err(Error::input(format!("--out and --csv must differ, and a report takes up to {MAX_RUNS} runs")));
    }
    for path in arguments.out.iter().chain(&arguments.csv) {
        require_replaceable(path, &context.files_of(&arguments.opponents))?;
    }
    let groups = groups(arguments, context)?;
    let has_terms = !arguments.opponents.is_empty() || arguments.games.is_some() || arguments.opening_plies.is_some();
    let compares = arguments.compare || has_terms || groups.iter().any(|group| group.runs[0].0.is_some());
    if !compares && context.seed.is_some() {
        return Err(Error::input("--seed has no effect on a report that compares nothing, and so plays no games"));
    }
    let records: Vec<Vec<(String, Vec<Record>)>> = groups.par_iter().map(read).collect::<Result<_>>()?;
    let picture = picture(&groups, &records, arguments, POINTS_DRAWN[usize::from(compares)])?;
    let metrics = as_csv(&records.into_iter().flatten().collect::<Vec<_>>())?;
    let write = |tables: &[(&str, &[u8])]| write_files(&picture, format, tables, arguments);
    if !compares {
        let files = write(&[("csv", &metrics)])?;
        return output::print(if context.json {
            json!({ "picture": files[0], "csv": files[1] }).to_string()
        } else {
            format!("Wrote {}.", files.join(" and "))
        });
    }

    let Arguments { games, opening_plies, .. } = *arguments;
    let terms = Terms { opponents: arguments.opponents.clone(), games, opening_plies, seed: context.seed() };
    let comparison = match Comparison::play(&groups, &terms, &context.agents) {
        Ok(comparison) => comparison,
        // The curves are worth having before any run has finished.
        Err(error) => return write(&[("metrics.csv", &metrics)]).and(Err(error)),
    };
    let table = comparison.as_csv()?;
    let files = write(&[("csv", &table), ("md", comparison.as_markdown().as_bytes()), ("metrics.csv", &metrics)])?;
    output::print(if context.json {
        let Comparison { variants, games } = comparison;
        json!({ "picture": files[0], "csv": files[1], "markdown": files[2], "metrics": files[3], "games": games, "variants": variants }).to_string()
    } else {
        format!("{}\n\n{}\nWrote {}.", output::table(&comparison.rows()), comparison.method(), files.join(", "))
    })
}

/// Each of `tables` is an extension and the contents. Gives the picture's path, and then theirs.
fn write_files(
    picture: &CurvePicture,
    format: Format,
    tables: &[(&str, &[u8])],
    arguments: &Arguments,
) -> Result<Vec<String>> {
    let contents: Vec<&[u8]> = tables.iter().map(|&(_, bytes)| bytes).collect();
    let replaced_picture = arguments.out.as_ref().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    let picture_path =
        write_output(arguments.out.as_deref(), USUAL_PICTURE.as_ref(), &render(picture, format, &contents)?)?;
    let mut paths = vec![picture_path.display().to_string()];
    for &(extension, bytes) in tables {
        let usual = arguments.csv.as_ref().unwrap_or(&picture_path).with_extension(extension);
        let path = match &arguments.csv {
            Some(named) if extension == "csv" => write_output(Some(named), &usual, bytes)?,
            _ => write_unnamed(&usual, bytes, |old| came_with(&replaced_picture, old))?,
        };
        paths.push(path.display().to_string());
    }
    Ok(paths)
}

fn groups(arguments: &Arguments, context: &Context) -> Result<Vec<Group>> {
    let paths =
        if arguments.folders.is_empty() { vec![context.newest_run(None)?.into()] } else { arguments.folders.clone() };
    let found: Vec<Vec<Group>> =
        paths.iter().map(|path| find(path, arguments.compare, context)).collect::<Result<_>>()?;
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
    Ok(found.iter().zip(&paths).flat_map(rename).collect())
}

fn find(path: &Path, prefers_seeds: bool, context: &Context) -> Result<Vec<Group>> {
    for path in [path.to_owned(), context.runs.join(path)] {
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
    arguments: &Arguments,
    points: usize,
) -> Result<CurvePicture> {
    let axis = arguments.axis;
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
        measures: arguments.measures.clone(),
    };
    let is_missing = |wanted: &&String| picture.panels().iter().all(|panel| !panel.tag.contains(*wanted));
    match arguments.measures.iter().find(is_missing) {
        Some(wanted) => Err(Error::input(format!(
            "--measure {wanted}: these runs have no such curve; try win_rate, loss or mean_q"
        ))),
        None => Ok(picture),
    }
}
