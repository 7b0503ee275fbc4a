//! Runs and sweeps.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use boardgym::{DeviceName, Error, ErrorKind, Observer, Record, Roster, Standing, SweepPlan, TrialResult, toml};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::agents::{self, Agent};
use crate::{as_printed, as_python, guarded, worker};

fn device_name(device: &str) -> PyResult<DeviceName> {
    guarded(|| device.parse())
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    runs: PathBuf,
    name: Option<String>,
    overrides: Vec<(String, Py<PyAny>)>,
    fresh: bool,
    retunes: bool,
    device: String,
    agents: Vec<(String, Agent)>,
    /// With the name of its game.
    reward: Option<(Py<PyAny>, String)>,
}

#[pyclass(module = "boardgym._native", frozen)]
pub struct Training(boardgym::Training);

/// Hands each event to a Python function, which stops the run by raising or by answering `False`.
struct Listener {
    on_event: Arc<Py<PyAny>>,
    tells_of_saves: bool,
    wants_more: bool,
    has_raised: bool,
    updates: u64,
}

impl Listener {
    fn tell(&mut self, event: Value) {
        let function = self.on_event.clone();
        let call = move |py: Python| Ok(function.call1(py, (as_python(py, &event)?,))?.extract(py).unwrap_or(true));
        match if self.has_raised { Ok(false) } else { worker::on_caller(call) } {
            Ok(wants_more) => self.wants_more &= wants_more,
            Err(error) => {
                self.has_raised = true;
                worker::stop_with(error);
            }
        }
    }
}

impl Observer for Listener {
    fn record(&mut self, record: &Record) {
        self.tell(as_printed(record));
    }

    fn advance(&mut self, standing: &Standing) -> bool {
        self.updates = standing.updates;
        self.wants_more && worker::go_on()
    }

    fn saved(&mut self, standing: &Standing) {
        if self.tells_of_saves {
            self.tell(json!({ "event": "saved", "updates": standing.updates }));
        }
    }
}

#[pymethods]
impl Training {
    #[new]
    fn new(py: Python, config: PathBuf, request: Request) -> PyResult<Self> {
        let mut roster = Roster::new();
        for (name, given) in request.agents {
            roster.register_shared(&name, given.agent);
        }
        let device = device_name(&request.device)?;
        let mut training =
            guarded(|| boardgym::Training::new(config).runs(request.runs).roster(roster).device(device))?;
        if let Some(name) = &request.name {
            training = training.name(name);
        }
        if request.fresh {
            training = training.fresh();
        }
        if request.retunes {
            training = training.retune();
        }
        for (key, value) in request.overrides {
            let value: toml::Value = pythonize::depythonize(value.bind(py))
                .map_err(|cause| PyValueError::new_err(format!("{key}: a config cannot hold this value: {cause}")))?;
            training = training.set_value(&key, value);
        }
        if let Some((function, game)) = request.reward {
            training = training.reward(agents::reward(function, &guarded(|| boardgym::Game::new(&game))?));
        }
        Ok(Self(training))
    }

    /// Its `game`, its `folder`, the `agents` that it plays, and the `config` as a text that stands alone.
    fn resolve(&self, py: Python) -> PyResult<Py<PyAny>> {
        let resolved = worker::run(py, || self.0.resolve())?;
        let fields = json!({
            "game": resolved.game.name(),
            "folder": resolved.folder.to_string_lossy(),
            "agents": resolved.agents,
            "config": resolved.to_toml(),
        });
        as_python(py, &fields)
    }

    /// Gives the summary or, if `on_event` has stopped it, the updates so far.
    fn run(
        &self,
        py: Python,
        threads: Option<usize>,
        on_event: Py<PyAny>,
        tells_of_saves: bool,
    ) -> PyResult<Py<PyAny>> {
        let mut listener =
            Listener { on_event: Arc::new(on_event), tells_of_saves, wants_more: true, has_raised: false, updates: 0 };
        let result = worker::run_on(py, threads, || match self.0.run_with(&mut listener) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                Ok(json!({ "state": "stopped", "updates": listener.updates }))
            }
            trained => trained.and_then(|summary| serde_json::to_value(summary).map_err(Error::failure)),
        })?;
        as_python(py, &result)
    }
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

#[pymethods]
impl Sweep {
    #[new]
    fn new(
        py: Python,
        file: PathBuf,
        place: (PathBuf, Option<String>),
        jobs: Option<usize>,
        threads: usize,
        device: &str,
    ) -> PyResult<Self> {
        let (runs, name) = place;
        let device = device_name(device)?;
        let mut sweep = guarded(|| boardgym::Sweep::new(file).runs(runs).threads(threads).device(device))?;
        if let Some(name) = &name {
            sweep = sweep.name(name);
        }
        if let Some(jobs) = jobs {
            sweep = sweep.jobs(jobs);
        }
        worker::run(py, || sweep.plan()).map(|plan| Self(Mutex::new(Some(Arc::new(plan)))))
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
