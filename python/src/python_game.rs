//! A game written in Python. `_games.Adapter` stands between this and the user's class.

use std::sync::{Arc, OnceLock};

use boardgym::rules::{Proof, Rules, Spec, Status, key_of};
use boardgym::{Action, Game, Outcome, Player, Result};
use numpy::PyReadonlyArray1;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

use crate::{carried, exception, worker};

const PLAYERS: [Player; 2] = [Player::First, Player::Second];

#[derive(FromPyObject)]
struct Facts {
    name: String,
    explanation: String,
    shape: [usize; 3],
    actions: usize,
    action_cells: Option<Vec<Option<usize>>>,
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
    planes: [OnceLock<Box<[f32]>>; 2],
    stones: OnceLock<Vec<Option<Player>>>,
}

/// The position, its mover, its winner and its legal actions.
type Described = (Py<PyAny>, Option<usize>, Option<usize>, Vec<Action>);

fn node((value, mover, winner, legal): Described) -> Arc<Node> {
    let outcome = winner.map_or(Outcome::Draw, |winner| Outcome::Win(PLAYERS[winner]));
    let status = mover.map_or(Status::Over(outcome), |mover| Status::ToMove(PLAYERS[mover]));
    Arc::new(Node { value, status, legal: legal.into(), planes: Default::default(), stones: OnceLock::new() })
}

impl PythonGame {
    fn new(adapter: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self {
            facts: adapter.extract()?,
            start: node(adapter.call_method0("start")?.extract()?),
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
        *position = node(self.call("play", (&position.value, action), |answer| answer.extract()));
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
