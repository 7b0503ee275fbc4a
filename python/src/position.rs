//! One position of any game.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use boardgym::{Error, Game, Player, State, bindings};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::{encoding, exception, worker};

#[pyfunction]
pub fn game_names() -> Vec<&'static str> {
    Game::names().collect()
}

#[pyclass(module = "boardgym._native")]
pub struct Position {
    pub game: Game,
    pub state: State,
}

pub fn write_mask(state: &State, mask: &mut [u8]) {
    mask.fill(0);
    state.legal_actions().into_iter().for_each(|action| mask[action] = 1);
}

#[pymethods]
impl Position {
    #[new]
    fn new(game: &str, moves: &str) -> PyResult<Self> {
        Game::new(game).and_then(|game| Ok(Self { state: game.position(moves)?, game })).map_err(exception)
    }

    /// The position of this game that shows these 32-bit floats to its mover.
    fn showing(&self, planes: &[u8]) -> PyResult<Self> {
        let planes: Vec<f32> = planes.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes)).collect();
        Ok(Self { game: self.game.clone(), state: bindings::position_showing(&self.game, &planes).map_err(exception)? })
    }

    fn __deepcopy__(&self, _memo: Py<PyAny>) -> Self {
        Self { game: self.game.clone(), state: self.state.clone() }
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

    fn to_move(&self) -> Option<usize> {
        self.state.to_move().map(Player::index)
    }

    fn outcome(&self) -> Option<&'static str> {
        self.state.outcome().map(|outcome| outcome.name())
    }

    fn observation<'py>(
        &self,
        py: Python<'py>,
        second_players: bool,
        planes: &str,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let viewer = if second_players { Player::Second } else { Player::First };
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&self.state.observation(viewer, encoding(planes)?))))
    }

    fn mask<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        let mut mask = vec![0; self.game.action_count()];
        write_mask(&self.state, &mut mask);
        PyByteArray::new(py, &mask)
    }

    fn play(&mut self, action: usize) -> PyResult<()> {
        self.state.play(action).map_err(exception)
    }

    fn parse_moves(&self, moves: &str) -> PyResult<Vec<usize>> {
        self.game.parse_moves(moves).map_err(exception)
    }

    fn format_action(&self, action: usize) -> String {
        self.game.format_action(action)
    }

    fn text(&self) -> String {
        self.state.to_string()
    }

    fn scene(&self) -> String {
        bindings::scene(&self.state).to_string()
    }

    fn solve(&self, py: Python, memory_mb: usize, seconds: f64) -> PyResult<String> {
        let (stop, started) = (AtomicBool::new(false), Instant::now());
        let bytes = memory_mb.checked_mul(1 << 20).ok_or_else(|| exception(Error::input("memory_mb is too large")))?;
        let go_on = |_| !stop.load(Relaxed) && started.elapsed().as_secs_f64() < seconds;
        worker::run(py, &stop, |_| {
            bindings::solve(&self.game, &self.state, bytes, &go_on).map(|solution| solution.to_string())
        })
    }
}
