//! Sweeps and reports.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use boardgym::{AgentLoader, Error, Report, Result, Roster, SweepPlan, TrialResult};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::training::Parts;
use crate::{as_python, carried, guarded, worker};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    /// What a sweep file would hold, if the path is that of a config.
    table: Option<Py<PyAny>>,
    runs: PathBuf,
    name: Option<String>,
    jobs: Option<usize>,
    threads: usize,
    /// For the variants that `parts_by_variant` does not name.
    parts: Parts,
    parts_by_variant: HashMap<String, Parts>,
    /// Starts a process for the trial with this index.
    start_trial: Option<Py<PyAny>>,
}

/// A sweep that has been checked. It holds its folder until it is closed.
#[pyclass(module = "boardgym._native", frozen)]
pub struct Sweep(Mutex<Option<Arc<SweepPlan>>>);

impl Sweep {
    fn plan(&self) -> PyResult<Arc<SweepPlan>> {
        guarded(|| {
            self.0
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone()
                .ok_or_else(|| Error::input("the sweep is closed"))
        })
    }
}

/// Waits for a trial's process, and asks it to stop once `go_on` says so.
fn train_in_process(start_trial: &Py<PyAny>, index: usize, go_on: &dyn Fn() -> bool) -> Result<()> {
    let wait = |py: Python| -> PyResult<Option<String>> {
        let process = start_trial.bind(py).call1((index,))?;
        while !process.call_method0("has_ended")?.is_truthy()? {
            if !go_on() {
                process.call_method0("stop")?;
            }
        }
        process.call_method0("error")?.extract()
    };
    match Python::attach(wait).map_err(carried)? {
        Some(error) => Err(Error::failure(error)),
        None => Ok(()),
    }
}

#[pymethods]
impl Sweep {
    #[new]
    fn new(py: Python, path: PathBuf, request: Request) -> PyResult<Self> {
        let Request { table, runs, name, jobs, threads, parts, parts_by_variant, start_trial } = request;
        let mut sweep = match table {
            Some(table) => {
                let table = pythonize::depythonize(table.bind(py))
                    .map_err(|cause| PyValueError::new_err(format!("a config cannot hold this value: {cause}")))?;
                boardgym::Sweep::of_config(path, table)
            }
            None => boardgym::Sweep::new(path),
        };
        sweep = sweep.runs(runs).threads(threads);
        sweep = sweep.parts(move |variant, training| parts_by_variant.get(variant).unwrap_or(&parts).add_to(training));
        if let Some(name) = &name {
            sweep = sweep.name(name);
        }
        if let Some(jobs) = jobs {
            sweep = sweep.jobs(jobs);
        }
        let mut plan = worker::run(py, || sweep.plan())?;
        if let Some(start_trial) = start_trial {
            plan = plan.train_torch_with(move |index, go_on| train_in_process(&start_trial, index, go_on));
        }
        Ok(Self(Mutex::new(Some(Arc::new(plan)))))
    }

    fn folder(&self) -> PyResult<PathBuf> {
        Ok(self.plan()?.folder().to_owned())
    }

    fn trials(&self, py: Python) -> PyResult<Py<PyAny>> {
        as_python(py, &self.plan()?.trials().collect::<Vec<_>>())
    }

    fn portable_config(&self, index: usize) -> PyResult<Option<String>> {
        Ok(self.plan()?.portable_config(index))
    }

    fn begin(&self, py: Python, index: usize) -> PyResult<Py<PyAny>> {
        let plan = self.plan()?;
        as_python(py, &worker::run(py, || Ok(plan.begin(index)))?)
    }

    fn run(&self, py: Python) -> PyResult<Py<PyAny>> {
        let plan = self.plan()?;
        as_python(py, &worker::run(py, || Ok(plan.run(&mut |_| worker::go_on())))?)
    }

    /// Prints the trials' results as `trainer sweep` does, and gives its exit status.
    fn print(&self, results: &Bound<PyAny>, as_json: bool) -> PyResult<u8> {
        let results: Vec<TrialResult> = pythonize::depythonize(results)?;
        Ok(boardgym::cli::print_sweep(self.plan()?.folder(), &results, as_json))
    }

    fn close(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

/// Gives the fields of `trainer report`.
#[pyfunction]
pub fn report(py: Python, request: &Bound<PyAny>, runs: PathBuf) -> PyResult<Py<PyAny>> {
    let report: Report = pythonize::depythonize(request).map_err(|cause| PyValueError::new_err(cause.to_string()))?;
    let agents = AgentLoader::new(Roster::new()).with_runs(runs);
    as_python(py, &worker::run(py, || report.write(&agents, worker::require_go_on))?)
}
