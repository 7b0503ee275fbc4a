//! `trainer report`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Context, output};
use crate::report::{CurvePicture, Curves, Format, as_csv, write_picture};
use crate::store::{RunFolder, write_atomically};
use crate::train::{Record, read_records};
use crate::{Error, Result};

const MAX_RUNS: usize = 64;
/// More would not show.
const POINTS_DRAWN: usize = 2000;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer report runs/stage4_threeway runs/smoke --out curves.svg")]
pub struct Arguments {
    /// A run's folder, or its name within --runs [default: the newest run]
    #[arg(value_name = "RUN")]
    folders: Vec<PathBuf>,
    /// The curves, a .png or .svg file
    #[arg(long, value_name = "FILE", default_value = "report.png")]
    out: PathBuf,
    /// The metrics [default: as --out, ending in .csv]
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let format = Format::of(&arguments.out)?;
    let csv = arguments.csv.clone().unwrap_or_else(|| arguments.out.with_extension("csv"));
    if csv == arguments.out || arguments.folders.len() > MAX_RUNS {
        return Err(Error::input(format!("--out and --csv must differ, and a report takes up to {MAX_RUNS} runs")));
    }
    let paths =
        if arguments.folders.is_empty() { vec![context.newest_run(None)?.into()] } else { arguments.folders.clone() };
    let mut runs: Vec<_> = paths.iter().map(|path| read(path, context)).collect::<Result<_>>()?;
    if (1..runs.len()).any(|at| runs[..at].iter().any(|run| run.0 == runs[at].0)) {
        runs.iter_mut().zip(&paths).for_each(|(run, path)| run.0 = path.display().to_string());
    }
    write_atomically(&csv, &[&as_csv(&runs)?])?;
    let curves = runs.iter().map(|(name, records)| (name.clone(), Curves::new(records).thinned(POINTS_DRAWN)));
    write_picture(&CurvePicture { runs: curves.collect() }, format, &arguments.out)?;
    let [picture, csv] = [&arguments.out, &csv].map(|path| path.display().to_string());
    output::print(if context.json {
        json!({ "picture": picture, "csv": csv }).to_string()
    } else {
        format!("Wrote {picture} and {csv}.")
    })
}

fn read(path: &Path, context: &Context) -> Result<(String, Vec<Record>)> {
    let mut candidates = [path.to_owned(), context.runs.join(path)].into_iter().map(RunFolder::new);
    let refusal =
        || Error::input(format!("{} is no run: it has no metrics.jsonl. `trainer runs` lists them", path.display()));
    let folder = candidates.find(|folder| folder.metrics().is_file()).ok_or_else(refusal)?;
    Ok((folder.name(), read_records(&folder.metrics())?))
}
