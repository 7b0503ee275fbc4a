//! One position of any game.

use std::time::Instant;

use boardgym::{Action, Error, Game, Player, State, records};
use numpy::{PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::python_game::{CHANCE, PythonGame};
use crate::{as_python, encoding, guarded, worker};

#[pyfunction]
pub fn game_names() -> Vec<&'static str> {
    Game::names().collect()
}

#[pyclass(module = "boardgym._native", from_py_object)]
#[derive(Clone)]
pub struct Position {
    pub game: Game,
    pub state: State,
}

impl Position {
    pub fn of(game: &Game, state: &State) -> Self {
        Self { game: game.clone(), state: state.clone() }
    }

    fn with(&self, state: State) -> Self {
        Self { game: self.game.clone(), state }
    }
}

#[pymethods]
impl Position {
    #[new]
    fn new(game: &str, moves: &str) -> PyResult<Self> {
        crate::logging::start();
        guarded(|| {
            records::Position::parse(&Game::new(game)?, moves).map(|read| Self { game: read.game, state: read.state })
        })
    }

    /// The position of this game that shows these planes to its mover.
    fn showing(&self, planes: PyReadonlyArray3<f32>) -> PyResult<Self> {
        let planes: Vec<f32> = planes.as_array().iter().copied().collect();
        guarded(|| match self.game.state_showing(&planes)? {
            (state, viewer) if state.to_move() == Some(viewer.opponent()) => {
                Err(Error::input("this is the observation of the player who is not to move"))
            }
            (state, _) => Ok(self.with(state)),
        })
    }

    fn unpacked(&self, bytes: &[u8]) -> PyResult<Self> {
        guarded(|| self.game.state_from_bytes(bytes).map(|state| self.with(state)))
    }

    fn packed(&self) -> PyResult<Vec<u8>> {
        guarded(|| Ok(self.state.to_bytes()))
    }

    fn copy(&self) -> Self {
        self.clone()
    }

    fn game(&self) -> &str {
        self.game.name()
    }

    fn action_count(&self) -> usize {
        self.game.action_count()
    }

    fn shape(&self, planes: &str) -> PyResult<(usize, usize, usize)> {
        Ok(self.game.observation_shape(encoding(planes)?).into())
    }

    fn to_move(&self) -> Option<i8> {
        if self.state.is_roll() { Some(CHANCE) } else { self.state.to_move().map(|mover| mover.index() as i8) }
    }

    /// Each outcome is the action that plays it.
    fn chances(&self) -> PyResult<Vec<(Action, f64)>> {
        guarded(|| Ok(self.state.chances()))
    }

    fn is_cut_off(&self) -> bool {
        self.state.is_cut_off()
    }

    fn outcome(&self) -> Option<&'static str> {
        self.state.outcome().map(|outcome| outcome.name())
    }

    fn observation<'py>(
        &self,
        py: Python<'py>,
        second_players: bool,
        planes: &str,
    ) -> PyResult<Bound<'py, PyArray3<f32>>> {
        let viewer = if second_players { Player::Second } else { Player::First };
        let planes = encoding(planes)?;
        PyArray1::from_vec(py, guarded(|| Ok(self.state.observation(viewer, planes)))?)
            .reshape(self.game.observation_shape(planes))
    }

    fn mask<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let mut mask = vec![false; self.game.action_count()];
        for action in guarded(|| Ok(self.state.legal_actions()))? {
            mask[action] = true;
        }
        Ok(PyArray1::from_vec(py, mask))
    }

    fn play(&mut self, action: Action) -> PyResult<()> {
        guarded(|| self.state.play(action))
    }

    fn parse_moves(&self, moves: &str) -> PyResult<Vec<Action>> {
        guarded(|| self.game.parse_moves(moves))
    }

    fn format_action(&self, action: Action) -> String {
        self.game.format_action(action)
    }

    fn text(&self) -> PyResult<String> {
        guarded(|| Ok(self.state.to_string()))
    }

    fn scene(&self, py: Python) -> PyResult<Py<PyAny>> {
        as_python(py, &guarded(|| Ok(self.state.scene()))?)
    }

    /// The position as the class of a game written in Python holds it.
    fn python_position(&self, py: Python) -> Option<Py<PyAny>> {
        self.state.position::<PythonGame>().map(|node| node.value.clone_ref(py))
    }

    fn solve(&self, py: Python, memory_bytes: usize, seconds: f64) -> PyResult<Py<PyAny>> {
        let started = Instant::now();
        let go_on = || worker::go_on() && started.elapsed().as_secs_f64() < seconds;
        as_python(py, &worker::run(py, || self.game.solve(&self.state, memory_bytes, &go_on))?)
    }
}
