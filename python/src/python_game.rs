//! A game written in Python. `_games.Adapter` stands between this and the user's class.

use std::sync::{Arc, OnceLock};

use boardgym::rules::{FromTo, Proof, Rules, Scene, Spec, Status, key_of};
use boardgym::{Action, Game, Outcome, Player, Result};
use numpy::PyReadonlyArray1;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

use crate::{carried, exception, worker};

const PLAYERS: [Player; 2] = [Player::First, Player::Second];
/// `boardgym.CHANCE`
pub const CHANCE: i8 = -1;

/// A move's cell of origin, if it has one, and its destination.
type Cells = (Option<usize>, usize);

#[derive(FromPyObject)]
struct Facts {
    name: String,
    explanation: String,
    shape: [usize; 3],
    actions: usize,
    action_cells: Option<Vec<Option<usize>>>,
    action_moves: Option<Vec<Option<Cells>>>,
    max_plies: Option<usize>,
    is_absolute: bool,
    action_names: Option<Vec<String>>,
    symmetric: bool,
    lines: Vec<Vec<usize>>,
    /// The optional methods that the class has.
    extras: Vec<String>,
}

pub struct PythonGame {
    adapter: Py<PyAny>,
    facts: Facts,
    start: Arc<Node>,
}

/// A position with what Python has said of it. Nothing is asked twice, so sampling the replay needs no Python.
pub struct Node {
    pub value: Py<PyAny>,
    status: Status,
    legal: Box<[Action]>,
    chances: Box<[(usize, f64)]>,
    planes: [OnceLock<Box<[f32]>>; 2],
    stones: OnceLock<Vec<Option<Player>>>,
}

/// `described` is the position, its mover, its winner, and its legal actions or at a roll its chances.
fn node(described: Bound<PyAny>) -> PyResult<Arc<Node>> {
    let (value, mover, winner, choices): (Py<PyAny>, Option<i8>, Option<usize>, Bound<PyAny>) = described.extract()?;
    let status = match mover {
        Some(mover) => Status::ToMove(PLAYERS[usize::from(mover == 1)]),
        None => Status::Over(winner.map_or(Outcome::Draw, |winner| Outcome::Win(PLAYERS[winner]))),
    };
    let is_roll = mover == Some(CHANCE);
    let legal: Vec<Action> = if is_roll { Vec::new() } else { choices.extract()? };
    let chances: Vec<(usize, f64)> = if is_roll { choices.extract()? } else { Vec::new() };
    Ok(Arc::new(Node {
        value,
        status,
        legal: legal.into(),
        chances: chances.into(),
        planes: Default::default(),
        stones: OnceLock::new(),
    }))
}

impl PythonGame {
    fn new(adapter: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self {
            facts: adapter.extract()?,
            start: node(adapter.call_method0("start")?)?,
            adapter: adapter.clone().unbind(),
        })
    }

    /// Rules are called far too often for a trip to the calling thread.
    fn call<T>(
        &self,
        method: &str,
        arguments: impl for<'py> PyCallArgs<'py>,
        read: impl FnOnce(Bound<PyAny>) -> PyResult<T>,
    ) -> T {
        let answer =
            Python::attach(|py| self.adapter.bind(py).call_method1(method, arguments).and_then(read).map_err(carried));
        answer.unwrap_or_else(|error| error.raise())
    }

    fn has(&self, method: &str) -> bool {
        self.facts.extras.iter().any(|known| known == method)
    }
}

impl Rules for PythonGame {
    type Position = Arc<Node>;

    fn spec(&self) -> Spec {
        let Facts { name, explanation, shape, actions, action_cells, symmetric, .. } = &self.facts;
        let mut spec = Spec::new(name, *shape, *actions).explanation(explanation);
        if let Some(cells) = action_cells {
            spec = spec.action_cells(|action| cells[action]);
        }
        if let Some(moves) = &self.facts.action_moves {
            spec = spec.action_moves(|action| moves[action].map(|(from, to)| FromTo { from, to }));
        }
        if let Some(plies) = self.facts.max_plies {
            spec = spec.max_plies(plies);
        }
        if self.has("chances") {
            spec = spec.with_chance();
        }
        if self.facts.is_absolute {
            spec = spec.absolute_observation();
        }
        if *symmetric {
            spec = spec.board_symmetries();
        }
        spec
    }

    fn start(&self) -> Arc<Node> {
        self.start.clone()
    }

    fn status(&self, position: &Arc<Node>) -> Status {
        position.status
    }

    fn legal_actions(&self, position: &Arc<Node>) -> Vec<Action> {
        position.legal.to_vec()
    }

    fn play(&self, position: &mut Arc<Node>, action: Action) {
        *position = self.call("play", (&position.value, action), node);
    }

    fn chances(&self, position: &Arc<Node>) -> Vec<(usize, f64)> {
        position.chances.to_vec()
    }

    fn observe(&self, position: &Arc<Node>, viewer: Player, planes: &mut [f32]) {
        let kept = &position.planes[viewer.index()];
        // Waiting for the GIL within `get_or_init` could deadlock with a thread that holds it.
        if kept.get().is_none() {
            let read = |answer: Bound<PyAny>| {
                Ok(answer.extract::<PyReadonlyArray1<f32>>()?.as_array().iter().copied().collect())
            };
            kept.set(self.call("observe", (&position.value, viewer.index()), read)).ok();
        }
        planes.copy_from_slice(kept.wait());
    }

    fn action_name(&self, action: Action) -> Option<String> {
        self.facts.action_names.as_ref()?.get(action).cloned()
    }

    fn stones(&self, position: &Arc<Node>) -> Option<Vec<Option<Player>>> {
        if !self.has("stones") {
            return None;
        }
        if position.stones.get().is_none() {
            let owners: Vec<Option<usize>> = self.call("stones", (&position.value,), |answer| answer.extract());
            position.stones.set(owners.into_iter().map(|owner| owner.map(|owner| PLAYERS[owner])).collect()).ok();
        }
        Some(position.stones.wait().clone())
    }

    fn annotate_scene(&self, position: &Arc<Node>, scene: &mut Scene) {
        let symbols: Vec<Option<char>> = self.call("symbols", (&position.value,), |answer| answer.extract());
        for (piece, symbol) in scene.cells.iter_mut().zip(symbols) {
            if let Some(piece) = piece {
                piece.symbol = symbol;
            }
        }
    }

    fn lines(&self) -> Vec<Vec<usize>> {
        self.facts.lines.clone()
    }

    fn render(&self, position: &Arc<Node>) -> Option<String> {
        self.has("render").then(|| self.call("render", (&position.value,), |answer| answer.extract()))
    }

    fn key(&self, position: &Arc<Node>) -> Option<u128> {
        self.has("key").then(|| key_of(&self.call("key", (&position.value,), |answer| answer.extract::<Vec<u8>>())))
    }

    fn heuristic(&self, position: &Arc<Node>, side: Player) -> i64 {
        if self.has("heuristic") {
            self.call("heuristic", (&position.value, side.index()), |answer| answer.extract())
        } else {
            0
        }
    }

    /// Only the moves that end the game: a second ply would take most of the time.
    fn proofs(&self, position: &Arc<Node>) -> Vec<Proof> {
        let mover = self.mover(position);
        let mut proofs = Vec::new();
        for &action in &position.legal {
            if let Status::Over(outcome) = self.after(position, action).status {
                proofs.push(Proof { action, value: outcome.value_for(mover), plies: 1 });
            }
        }
        proofs
    }
}

/// `find(options)` gives the adapter of the game `family:options`.
#[pyfunction]
pub fn register_game(family: &str, find: Py<PyAny>) -> PyResult<()> {
    let build = move |options: &[&str]| -> Result<PythonGame> {
        Python::attach(|py| {
            find.bind(py).call1((options.join(":"),)).and_then(|adapter| PythonGame::new(&adapter)).map_err(carried)
        })
    };
    Game::register(family, build).map_err(exception)
}

#[pyfunction]
pub fn check(py: Python, game: &str) -> PyResult<()> {
    worker::run(py, || boardgym::check(&Game::new(game)?))
}
