//! `trainer report`

use std::path::PathBuf;

use super::{Context, count, output};
use crate::report::{Axis, Compared, Report, WrittenReport};
use crate::{Error, Result};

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
    let Arguments { axis, compare, games, opening_plies, .. } = *arguments;
    let folders =
        if arguments.folders.is_empty() { vec![context.newest_run(None)?.into()] } else { arguments.folders.clone() };
    let report = Report {
        folders,
        out: arguments.out.clone(),
        csv: arguments.csv.clone(),
        axis,
        measures: arguments.measures.clone(),
        compare,
        opponents: arguments.opponents.clone(),
        games,
        opening_plies,
        seed: context.seed,
    };
    let written = report.write(&context.agents, || Ok(()))?;
    if context.json {
        return output::print(serde_json::to_string(&written).map_err(Error::failure)?);
    }
    let WrittenReport { picture, csv, compared } = written;
    output::print(match compared {
        Some(Compared { markdown, metrics, comparison }) => format!(
            "{}\n\n{}\nWrote {picture}, {csv}, {markdown}, {metrics}.",
            output::table(&comparison.rows()),
            comparison.method()
        ),
        None => format!("Wrote {picture} and {csv}."),
    })
}
