//! `trainer sweep`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use super::progress::Forecast;
use super::{Context, count, output, signals};
use crate::{Error, ErrorKind, Result, Sweep, SweepPlan, TrialResult, TrialState};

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
    #[arg(long, value_name = "N", value_parser = count(1..=1024), conflicts_with = "ray")]
    jobs: Option<usize>,
    /// Train on the Ray cluster at this address, or without one on a Ray that is started here
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "local")]
    ray: Option<String>,
    /// Where all of the cluster's machines can keep checkpoints [default: within the sweep's folder]
    #[arg(long, value_name = "PATH_OR_URI", requires = "ray")]
    ray_storage: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let mut sweep = Sweep::new(&arguments.file)
        .runs(&context.runs)
        .roster(context.agents.roster.clone())
        .on(context.device.clone())
        .threads(context.threads.unwrap_or(1));
    if let Some(name) = &arguments.name {
        sweep = sweep.name(name);
    }
    if let Some(jobs) = arguments.jobs {
        sweep = sweep.jobs(jobs);
    }
    let plan = sweep.plan()?;
    if let Some(address) = &arguments.ray {
        drop(plan);
        return hand_to_ray(address, arguments, context);
    }
    report(plan.folder(), &train(&plan), context.json, &context.command())
}

/// `command` starts this program.
pub fn report(folder: &Path, results: &[TrialResult], json: bool, command: &str) -> Result<()> {
    let name = folder.to_string_lossy();
    output::print(if json {
        json!({ "sweep": name, "trials": results }).to_string()
    } else {
        as_text(&name, results, command)
    })?;
    require_finished(folder, results)
}

pub fn require_finished(folder: &Path, results: &[TrialResult]) -> Result<()> {
    let count = |state: TrialState| results.iter().filter(|result| result.state == state).count();
    if count(TrialState::Stopped) > 0 {
        let message = format!("saved {}; the same command resumes it", folder.display());
        return Err(Error::new(ErrorKind::Interrupted, message));
    }
    match count(TrialState::Failed) {
        0 => Ok(()),
        failed => Err(Error::failure(format!("{failed} of {} trials failed", results.len()))),
    }
}

/// Trains with a progress bar, or with log lines where there is no terminal.
pub fn train(plan: &SweepPlan) -> Vec<TrialResult> {
    signals::be_patient();
    output::log_only_warnings();
    let bar = output::progress_bar(BAR_STEPS as u64, "[{wide_bar}] {msg}");
    let trials = plan.trials().len();
    let mut forecast = Forecast::default();
    let mut last_line: Option<Instant> = None;
    let mut seen = 0;
    plan.run(&mut |standing| {
        for TrialResult { trial, error, .. } in &standing.ended[seen..] {
            if let Some(error) = error {
                tracing::warn!("{}, seed {}, failed: {error}", trial.variant, trial.seed);
            }
        }
        seen = standing.ended.len();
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

fn as_text(folder: &str, results: &[TrialResult], command: &str) -> String {
    let mut rows = vec![["variant", "seed", "state", "updates", "seconds"].map(String::from).to_vec()];
    for TrialResult { trial, state, summary, .. } in results {
        let mut row = vec![trial.variant.clone(), trial.seed.to_string(), state.name().to_owned()];
        if let Some(summary) = summary {
            row.extend([summary.updates.to_string(), format!("{:.0}", summary.seconds)]);
        }
        rows.push(row);
    }
    format!("{}\nNext: {command} report {}", output::table(&rows), output::quoted(folder))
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
    if !found.success() {
        return Err(lacking(&"it lacks one of the two"));
    }
    let request = json!({
        "file": arguments.file.to_string_lossy(),
        "address": address,
        "storage": arguments.ray_storage,
        "runs": context.runs.to_string_lossy(),
        "name": arguments.name,
        "threads": context.threads.unwrap_or(1),
        "device": context.device_name.to_string(),
    });
    let mut command = Command::new(&python);
    command.args(["-m", "boardgym._ray_command", &request.to_string()]).args(context.json.then_some("--json"));
    // In this process's place, it gets the signals and leaves nothing behind.
    #[cfg(unix)]
    return Err(lacking(&std::os::unix::process::CommandExt::exec(&mut command)));
    #[cfg(not(unix))]
    signals::exit(command.status().map_err(|cause| lacking(&cause))?.code().unwrap_or(1))
}
