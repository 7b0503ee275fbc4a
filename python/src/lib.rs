//! `boardgym._native`

mod agents;
mod batch;
mod logging;
mod matches;
mod position;
mod python_game;
mod records;
mod sweep;
mod torch;
mod training;
mod worker;

use std::collections::HashMap;
use std::ffi::OsString;

use boardgym::{Encoding, Error, ErrorKind, Result, Roster};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An exception of the user's code, on its way through the library.
fn carried(raised: PyErr) -> Error {
    Error::failure(&raised).with_payload(raised)
}

/// The user's own exception comes back as it was, with a note of where it arose.
fn exception(error: Error) -> PyErr {
    match (error.payload::<PyErr>(), error.kind()) {
        (Some(raised), _) => Python::attach(|py| {
            if error.to_string() != raised.to_string() {
                raised.add_note(py, error.to_string()).ok();
            }
            raised.clone_ref(py)
        }),
        (None, ErrorKind::Input) => PyValueError::new_err(error.to_string()),
        (None, ErrorKind::Interrupted) => PyKeyboardInterrupt::new_err(error.to_string()),
        (None, _) => PyRuntimeError::new_err(error.to_string()),
    }
}

/// For quick work that may reach a game's own code.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> PyResult<T> {
    Error::catch(work).map_err(exception)
}

fn as_python(py: Python, value: &impl serde::Serialize) -> PyResult<Py<PyAny>> {
    Ok(pythonize::pythonize(py, &as_printed(value))?.unbind())
}

/// With the digits that the command line prints: a 32-bit 0.1 would otherwise become 0.10000000149.
fn as_printed(value: &impl serde::Serialize) -> serde_json::Value {
    serde_json::to_string(value).and_then(|text| text.parse()).expect("our results are JSON")
}

/// The value that `text` names among `choices`, in any letter case.
fn choose<T: Copy>(what: &str, text: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        PyValueError::new_err(format!("{what} must be one of {}, not `{text}`", names.join(", ")))
    })
}

const ENCODINGS: [(&str, Encoding); 5] = [
    ("basic", Encoding::Basic),
    ("extended", Encoding::Extended),
    ("threats", Encoding::Threats),
    ("lines", Encoding::Lines),
    ("legal", Encoding::Legal),
];

fn encoding(text: &str) -> PyResult<Encoding> {
    choose("encoding", text, &ENCODINGS)
}

/// The steps from which `boardgym.pytorch` builds an exported file's network.
#[pyfunction]
fn describe_exported_network(py: Python, metadata: HashMap<String, String>) -> PyResult<Py<PyAny>> {
    as_python(py, &guarded(|| boardgym::describe_exported_network(metadata))?)
}

/// The `trainer` command. Gives its exit status.
#[pyfunction]
fn command_line(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| boardgym::cli::run(arguments, Roster::new()))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::agents::{Agent, require_unambiguous, trained_for};
    #[pymodule_export]
    use super::batch::BatchEnv;
    #[pymodule_export]
    use super::command_line;
    #[pymodule_export]
    use super::describe_exported_network;
    #[pymodule_export]
    use super::matches::{Series, balance, usual_players};
    #[pymodule_export]
    use super::position::{Position, game_names};
    #[pymodule_export]
    use super::python_game::{check, register_game};
    #[pymodule_export]
    use super::records::Records;
    #[pymodule_export]
    use super::sweep::{Sweep, report};
    #[pymodule_export]
    use super::training::Training;

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        boardgym::threads::wrap_threads(super::worker::with_thread_state);
        boardgym::torch::set_loader(&super::torch::KnownClasses);
        Ok(())
    }
}
