//! Our agents in Python, and Python's agents and rewards in the library.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use boardgym::{Action, AgentLoader, Encoding, Error, Evaluator, Game, Guided, Result, Rng, Roster, State, Stoppable};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use crate::position::Position;
use crate::torch::{Object, read_q_values};
use crate::{ENCODINGS, encoding, guarded, worker};

/// The game and the encoding of a trained agent, or `None` for any other.
#[pyfunction]
pub fn trained_for(agent: &str, runs: PathBuf) -> PyResult<Option<(String, &'static str)>> {
    let trained = guarded(|| AgentLoader::new(Roster::new()).with_runs(runs).trained_for(agent))?;
    let name_of = |planes| ENCODINGS.iter().find(|&&(_, known)| known == planes).expect("every encoding is named").0;
    Ok(trained.map(|(game, planes)| (game.to_string(), name_of(planes))))
}

/// Fails if `agent` is the name of both an agent and a run.
#[pyfunction]
pub fn require_unambiguous(agent: &str, runs: PathBuf) -> PyResult<()> {
    guarded(|| AgentLoader::new(Roster::new()).with_runs(runs).require_unambiguous(agent))
}

fn with_engine_settings(mut roster: Roster, seconds: Option<f64>, infos: &[(String, String)]) -> Result<Roster> {
    if let Some(seconds) = seconds {
        let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
        let refusal = || Error::input(format!("engine_time is a number of seconds above 0, not {seconds}"));
        roster = roster.with_engine_time(time.ok_or_else(refusal)?);
    }
    for (key, value) in infos {
        roster = roster.with_engine_info(key, value)?;
    }
    Ok(roster)
}

#[pyclass(module = "boardgym._native", frozen, from_py_object)]
#[derive(Clone)]
pub struct Agent {
    pub game: Game,
    pub agent: Arc<dyn boardgym::Agent>,
    /// Whether a move takes less time than a trip to another thread.
    pub is_instant: bool,
}

impl Agent {
    pub fn stoppable(&self) -> Arc<dyn boardgym::Agent> {
        Arc::new(Stoppable::new(self.agent.clone(), worker::require_go_on))
    }

    fn check(&self, position: &Position) -> Result<()> {
        if position.game != self.game {
            return Err(Error::input(format!("this agent plays {}, not {}", self.game, position.game)));
        }
        if position.state.outcome().is_some() {
            return Err(Error::input("the game is over"));
        }
        if position.state.is_roll() {
            return Err(Error::input("the dice are to be rolled first: play one of the position's `chances()`"));
        }
        Ok(())
    }
}

#[pymethods]
impl Agent {
    #[new]
    #[pyo3(signature = (name, game, runs, engine_time = None, engine_info = Vec::new()))]
    fn new(
        py: Python,
        name: &str,
        game: &str,
        runs: PathBuf,
        engine_time: Option<f64>,
        engine_info: Vec<(String, String)>,
    ) -> PyResult<Self> {
        let kind = name.split(':').next().unwrap_or_default().trim().to_lowercase();
        let is_instant = ["random", "threatening", "strategic"].contains(&kind.as_str());
        worker::run(py, || {
            if kind != "engine" && (engine_time.is_some() || !engine_info.is_empty()) {
                return Err(Error::input(format!("engine_time and engine_info are for an `engine:`, not `{name}`")));
            }
            let game = Game::new(game)?;
            let roster = with_engine_settings(Roster::new(), engine_time, &engine_info)?;
            Ok(Self { agent: AgentLoader::new(roster).with_runs(runs).agent(name, &game)?, game, is_instant })
        })
    }

    /// `function(positions, seeds)` gives an action for each position. It gets seeds only if it `is_random`.
    #[staticmethod]
    fn calling(function: Py<PyAny>, game: &str, is_random: bool) -> PyResult<Self> {
        let game = guarded(|| Game::new(game))?;
        let agent = Arc::new(PythonAgent { function: Arc::new(function), game: game.clone(), is_random });
        Ok(Self { game, agent, is_instant: false })
    }

    /// The search on `source.q_values(observations, action_masks)`, where the observations are in these `planes`.
    #[staticmethod]
    fn searching(source: Py<PyAny>, game: &str, planes: &str, evaluations: usize) -> PyResult<Self> {
        let game = guarded(|| Game::new(game))?;
        let evaluator =
            PythonEvaluator { source: Object::new(source), game: game.clone(), encoding: encoding(planes)? };
        Ok(Self { game, agent: Arc::new(Guided::new(evaluator, evaluations)), is_instant: false })
    }

    fn act(&self, py: Python, positions: Vec<Position>, seed: u64) -> PyResult<Vec<Action>> {
        let mut rng = Rng::new(seed);
        let mut rngs: Vec<Rng> = positions.iter().map(|_| rng.fork()).collect();
        worker::run(py, || {
            positions.iter().try_for_each(|position| self.check(position))?;
            self.stoppable()
                .act_batch(&mut positions.iter().map(|position| &position.state).zip(&mut rngs).collect::<Vec<_>>())
        })
    }

    fn values(&self, py: Python, position: Position) -> PyResult<Vec<(Action, f32)>> {
        worker::run(py, || {
            self.check(&position)?;
            let state = position.state.with_time_limit(&worker::until_stopped());
            self.agent.values(&state).ok_or_else(|| Error::input("only a trained agent has values"))
        })
    }
}

/// An agent that is a Python function.
struct PythonAgent {
    function: Arc<Py<PyAny>>,
    game: Game,
    is_random: bool,
}

impl boardgym::Agent for PythonAgent {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        self.act_batch(&mut [(state, rng)])?.pop().ok_or_else(|| Error::failure("the agent gave no action"))
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        let positions: Vec<Position> = turns.iter().map(|(state, _)| Position::of(&self.game, state)).collect();
        let seeds: Vec<usize> =
            turns.iter_mut().map(|(_, rng)| if self.is_random { rng.below(usize::MAX) } else { 0 }).collect();
        let function = self.function.clone();
        // The Python side knows which position of a batch it was, and notes it.
        let actions =
            worker::on_caller(move |py| function.call1(py, (positions.clone(), &seeds))?.extract::<Vec<i64>>(py));
        Ok(actions
            .map_err(Error::with_position_given)?
            .into_iter()
            .map(|action| action.try_into().unwrap_or(Action::MAX))
            .collect())
    }

    /// True unless the agent is known to be random, since that assumption cannot make an interval too narrow.
    fn is_deterministic(&self) -> bool {
        !self.is_random
    }

    fn is_quick(&self) -> bool {
        true
    }
}

/// Q-values from a Python object.
struct PythonEvaluator {
    source: Object,
    game: Game,
    encoding: Encoding,
}

impl Evaluator for PythonEvaluator {
    fn action_values(&self, states: &[&State]) -> Result<Vec<Vec<(Action, f32)>>> {
        let actions = self.game.action_count();
        let [planes, rows, columns] = self.game.observation_shape(self.encoding);
        let legal: Vec<Vec<Action>> = states.iter().map(|state| state.legal_actions()).collect();
        let mut observations = Vec::new();
        let mut masks = vec![false; states.len() * actions];
        for (row, state) in states.iter().enumerate() {
            let mover = state.to_move().ok_or_else(|| Error::input("the game is over"))?;
            observations.extend(state.observation(mover, self.encoding));
            for action in &legal[row] {
                masks[row * actions + action] = true;
            }
        }
        let values = self.source.call(
            "q_values",
            |py| {
                let observations =
                    PyArray1::from_vec(py, observations).reshape([states.len(), planes, rows, columns])?;
                (observations, PyArray1::from_vec(py, masks).reshape([states.len(), actions])?).into_pyobject(py)
            },
            read_q_values,
        );
        // Raised, since `Agent::values` has no room for an error.
        let values = values.unwrap_or_else(|error| error.raise());
        let of_row = |(legal, row): (&Vec<Action>, &[f32])| legal.iter().map(|&action| (action, row[action])).collect();
        Ok(legal.iter().zip(values.chunks(actions)).map(of_row).collect())
    }

    fn is_on_host(&self) -> bool {
        false
    }
}

/// `function(before, action, after)` as the library takes a reward.
pub fn reward(
    function: Py<PyAny>,
    game: &Game,
) -> impl Fn(&State, Action, &State) -> Result<f32> + Send + Sync + use<> {
    let function = Arc::new(function);
    let game = game.clone();
    move |before, action, after| {
        let function = function.clone();
        let arguments = (Position::of(&game, before), action, Position::of(&game, after));
        worker::on_caller(move |py| function.call1(py, arguments.clone())?.extract(py))
    }
}
