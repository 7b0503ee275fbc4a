//! Files of games and positions, and their reviews.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};

use boardgym::arena::Reviewer;
use boardgym::records::{self, Hints};
use boardgym::{Error, Game, Result, Roster};
use pyo3::prelude::*;

use crate::agents::Agent;
use crate::position::Position;
use crate::{as_python, exception, worker};

/// Positions that are made before Python asks for them.
const READ_AHEAD: usize = 256;

#[pyclass(module = "boardgym._native", frozen)]
pub struct Records(Arc<records::Records>);

#[pyclass(module = "boardgym._native", frozen)]
struct Reading(Mutex<Receiver<Result<Position>>>);

#[pymethods]
impl Records {
    /// Of `text` if there is any, and otherwise of the file.
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        text: Option<String>,
        games: [Option<String>; 2],
        scored: Option<bool>,
        column: Option<String>,
        is_for_review: bool,
    ) -> PyResult<Self> {
        let read = || {
            let [asked, usual] = games.map(|name| name.as_deref().map(Game::new).transpose());
            let hints = Hints::default().game(asked?).usual_game(usual?).scored(scored).column(column);
            let hints = if is_for_review { hints.for_review() } else { hints };
            match text {
                Some(text) => records::Records::parse(&path.to_string_lossy(), text, hints),
                None => records::Records::read(&path, hints),
            }
        };
        worker::run(py, read).map(|records| Self(Arc::new(records)))
    }

    fn game(&self) -> PyResult<String> {
        self.0.game().map(Game::to_string).map_err(exception)
    }

    fn __iter__(&self) -> Reading {
        let (records, (sender, receiver)) = (self.0.clone(), mpsc::sync_channel(READ_AHEAD));
        std::thread::spawn(move || {
            let send = |read: records::Position| {
                sender.send(Ok(Position { game: read.game, state: read.state })).map_err(Error::failure)
            };
            Error::catch(|| records.positions().try_for_each(send)).or_else(|error| sender.send(Err(error)))
        });
        Reading(Mutex::new(receiver))
    }

    fn review(&self, py: Python, agent: Option<Agent>, memory_bytes: usize) -> PyResult<Py<PyAny>> {
        let reviews = worker::run(py, || {
            let game = self.0.game()?;
            let agent =
                agent.map(|given| given.agent).or_else(|| Roster::new().agent(Reviewer::USUAL_AGENT, game).ok());
            let reviewer = Reviewer::new(game, agent.as_deref(), memory_bytes)?
                .time_limits(worker::until_stopped(), worker::until_stopped());
            let mut reviews = Vec::new();
            for record in self.0.positions() {
                worker::require_go_on()?;
                reviews.push(reviewer.review(&record)?);
            }
            Ok(reviews)
        })?;
        as_python(py, &reviews)
    }
}

#[pymethods]
impl Reading {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<Position>> {
        py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).recv().ok()).transpose().map_err(exception)
    }
}
