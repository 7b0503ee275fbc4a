//! `boardgym._native`. Arrays leave as bytearrays, which NumPy wraps without a copy.

mod agents;
mod games;
mod position;
mod worker;

use boardgym::{Encoding, Error, ErrorKind};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

fn exception(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Input => PyValueError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

/// The value that `text` names among `choices`, in any letter case.
fn choose<T: Copy>(what: &str, text: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        PyValueError::new_err(format!("{what} must be one of {}, not `{text}`", names.join(", ")))
    })
}

const ENCODINGS: [(&str, Encoding); 3] =
    [("basic", Encoding::Basic), ("extended", Encoding::Extended), ("threats", Encoding::Threats)];

fn encoding(text: &str) -> PyResult<Encoding> {
    choose("encoding", text, &ENCODINGS)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::agents::{Agent, evaluate, trained_for};
    #[pymodule_export]
    use super::games::Games;
    #[pymodule_export]
    use super::position::{Position, game_names};
}
