//! Runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use boardgym::{Error, ErrorKind, Game, Observer, Record, Result, Roster, Standing, toml};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::agents::{self, Agent};
use crate::{as_printed, as_python, carried, guarded, torch, worker};

/// What a run gets beside its config.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Parts {
    /// Burn's.
    device: String,
    agents: Vec<(String, Agent)>,
    /// With the name of its game.
    reward: Option<(Py<PyAny>, String)>,
    torch: Option<Py<PyAny>>,
}

impl Parts {
    pub fn add_to(&self, training: boardgym::Training) -> Result<boardgym::Training> {
        let mut roster = Roster::new();
        for (name, given) in &self.agents {
            roster.register_shared(name, given.agent.clone());
        }
        let mut training = training.roster(roster).device(self.device.parse()?)?;
        if let Some((function, game)) = &self.reward {
            let function = Python::attach(|py| function.clone_ref(py));
            training = training.reward(agents::reward(function, &Game::new(game)?));
        }
        if let Some(parts) = &self.torch {
            let parts = Python::attach(|py| torch::Parts::new(parts.bind(py))).map_err(carried)?;
            training = training.torch(Arc::new(parts));
        }
        Ok(training)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    runs: PathBuf,
    name: Option<String>,
    overrides: Vec<(String, Py<PyAny>)>,
    fresh: bool,
    retunes: bool,
    parts: Parts,
}

#[pyclass(module = "boardgym._native", frozen)]
pub struct Training {
    training: boardgym::Training,
    is_stopping: Arc<AtomicBool>,
}

/// Hands each event to a Python function, which stops the run by raising or by answering `False`.
struct Listener {
    on_event: Arc<Py<PyAny>>,
    tells_of_saves: bool,
    is_stopping: Arc<AtomicBool>,
    has_raised: bool,
    updates: u64,
}

impl Listener {
    fn tell(&mut self, event: Value) {
        let function = self.on_event.clone();
        let call = move |py: Python| Ok(function.call1(py, (as_python(py, &event)?,))?.extract(py).unwrap_or(true));
        match if self.has_raised { Ok(false) } else { worker::on_caller(call) } {
            Ok(true) => {}
            Ok(false) => self.is_stopping.store(true, Relaxed),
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
        !self.is_stopping.load(Relaxed) && worker::go_on()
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
        let mut training = boardgym::Training::new(config).runs(request.runs);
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
        Ok(Self { training: guarded(|| request.parts.add_to(training))?, is_stopping: Arc::default() })
    }

    /// Has the run saved and stopped after its next step. Any thread, and a signal's handler, may call it.
    fn stop(&self) {
        self.is_stopping.store(true, Relaxed);
    }

    fn game(&self, py: Python) -> PyResult<String> {
        worker::run(py, || self.training.game_played()).map(|game| game.to_string())
    }

    /// Its `folder`, the `agents` that it plays, and the `config` as a text that stands alone.
    fn resolve(&self, py: Python) -> PyResult<Py<PyAny>> {
        let resolved = worker::run(py, || self.training.resolve())?;
        let fields = json!({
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
        let mut listener = Listener {
            on_event: Arc::new(on_event),
            tells_of_saves,
            is_stopping: self.is_stopping.clone(),
            has_raised: false,
            updates: 0,
        };
        let result = worker::run_on(py, threads, || match self.training.run_with(&mut listener) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                Ok(json!({ "state": "stopped", "updates": listener.updates }))
            }
            trained => trained.and_then(|summary| serde_json::to_value(summary).map_err(Error::failure)),
        })?;
        as_python(py, &result)
    }
}
