//! `trainer sweep`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use super::progress::Forecast;
use super::{Context, count, output, signals};
use crate::{Error, ErrorKind, Result, Sweep, SweepPlan, TrialResult};

const BAR_STEPS: f64 = 1e5;
const BETWEEN_LOG_LINES: Duration = Duration::from_secs(15);
/// Names the Python that has `boardgym[ray]`.
const PYTHON_VARIABLE: &str = "BOARDGYM_PYTHON";

#[derive(clap::Args)]
#[command(
    after_help = "Each trial gets --threads threads, by default one.\n\nExample:\n  trainer sweep configs/sweeps/example.toml"
)]
pub struct Arguments {
    /// A TOML file that names a config, seeds, and a grid or variants
    file: PathBuf,
    /// The name of the sweep's folder [default: from the file's path]
    #[arg(long)]
    name: Option<String>,
    /// Trials at once [default: as many as fill the cores]
    #[arg(long, value_name = "N", value_parser = count(1..=1024))]
    jobs: Option<usize>,
    /// Train on the Ray cluster at this address, or without one on a Ray that is started here
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "local")]
    ray: Option<String>,
    /// Where all of the cluster's machines can keep checkpoints [default: within the sweep's folder]
    #[arg(long, value_name = "PATH_OR_URI", requires = "ray")]
    ray_storage: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let sweep = Sweep::new(&arguments.file)
        .runs(&context.runs)
        .roster(context.roster.clone())
        .threads(context.threads.unwrap_or(1));
    let sweep =
        arguments.jobs.into_iter().fold(arguments.name.as_deref().into_iter().fold(sweep, Sweep::name), Sweep::jobs);
    let plan = sweep.plan()?;
    if let Some(address) = &arguments.ray {
        drop(plan);
        return hand_to_ray(address, arguments, context);
    }
    let results = train(&plan);
    let folder = plan.folder().to_string_lossy();
    output::print(if context.json {
        json!({ "sweep": folder, "trials": results }).to_string()
    } else {
        as_text(&folder, &results)
    })?;
    match ["stopped", "failed"].map(|state| results.iter().filter(|result| result.state == state).count()) {
        [0, 0] => Ok(()),
        [0, failed] => Err(Error::failure(format!("{failed} of {} trials failed", results.len()))),
        _ => Err(Error::new(ErrorKind::Interrupted, format!("saved {folder}; the same command resumes it"))),
    }
}

fn train(plan: &SweepPlan) -> Vec<TrialResult> {
    signals::be_patient();
    output::log_only_warnings();
    let (bar, trials) = (output::progress_bar(BAR_STEPS as u64, "[{wide_bar}] {msg}"), plan.trials().len());
    let (mut forecast, mut last_line, mut seen) = (Forecast::default(), None::<Instant>, 0);
    plan.run(&mut |standing| {
        for TrialResult { trial, error, .. } in &standing.ended[std::mem::replace(&mut seen, standing.ended.len())..] {
            error.iter().for_each(|error| tracing::warn!("{}, seed {}, failed: {error}", trial.variant, trial.seed));
        }
        bar.set_position((BAR_STEPS * standing.share) as u64);
        bar.set_message(format!(
            "{seen} of {trials} trials, {:.0}%{}",
            100.0 * standing.share,
            forecast.after(standing.share)
        ));
        if bar.is_hidden() && last_line.is_none_or(|last| last.elapsed() >= BETWEEN_LOG_LINES) {
            output::note(&bar.message());
            last_line = Some(Instant::now());
        }
        !signals::stop_requested()
    })
}

fn as_text(folder: &str, results: &[TrialResult]) -> String {
    let row = |TrialResult { trial, state, summary, .. }: &TrialResult| {
        let counts = summary.as_ref().map(|summary| [summary.updates.to_string(), format!("{:.0}", summary.seconds)]);
        [trial.variant.clone(), trial.seed.to_string(), state.to_string()]
            .into_iter()
            .chain(counts.into_iter().flatten())
            .collect()
    };
    let header = ["variant", "seed", "state", "updates", "seconds"].map(String::from).to_vec();
    let rows: Vec<Vec<String>> = [header].into_iter().chain(results.iter().map(row)).collect();
    format!("{}\nNext: trainer report {}", output::table(&rows), output::quoted(folder))
}

/// Ray is a Python library, so the Python package takes over.
fn hand_to_ray(address: &str, arguments: &Arguments, context: &Context) -> Result<()> {
    let python = std::env::var_os(PYTHON_VARIABLE)
        .unwrap_or_else(|| OsString::from(if cfg!(windows) { "python" } else { "python3" }));
    let lacking = |cause: &dyn std::fmt::Display| {
        Error::input(format!(
            "--ray needs a Python with `pip install \"boardgym[ray]\"`, and {} is none ({cause}). {PYTHON_VARIABLE} names another",
            python.display()
        ))
    };
    let finds = "import importlib.util as u; raise SystemExit(not (u.find_spec('boardgym') and u.find_spec('ray')))";
    let found = Command::new(&python).args(["-c", finds]).status().map_err(|cause| lacking(&cause))?;
    found.success().then_some(()).ok_or_else(|| lacking(&"it lacks one of the two"))?;
    let request = json!({
        "file": arguments.file.to_string_lossy(),
        "address": address,
        "storage": arguments.ray_storage,
        "runs": context.runs.to_string_lossy(),
        "name": arguments.name,
        "threads": context.threads.unwrap_or(1),
        "device": context.device,
    });
    let mut command = Command::new(&python);
    command.args(["-m", "boardgym._ray_command", &request.to_string()]).args(context.json.then_some("--json"));
    // In this process's place, it gets the signals and leaves nothing behind.
    #[cfg(unix)]
    return Err(lacking(&std::os::unix::process::CommandExt::exec(&mut command)));
    #[cfg(not(unix))]
    signals::exit(command.status().map_err(|cause| lacking(&cause))?.code().unwrap_or(1))
}
