//! The library's batch environment with NumPy arrays: the core of all environments but PettingZoo's.

use boardgym::env::{self, Autoreset, BatchStep, EnvOptions, Environment, Rewards, Seat, TurnEnv, VersusEnv};
use boardgym::{Action, Error, Game, Mix, Result, records};
use numpy::{PyArray1, PyArray2, PyArray4, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::agents::{self, Agent};
use crate::position::Position;
use crate::{choose, encoding, exception, guarded, worker};

const SEATS: [(&str, Seat); 3] = [("first", Seat::First), ("second", Seat::Second), ("random", Seat::Random)];

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    seat: String,
    scheme: String,
    weights: Vec<(String, f32)>,
    reward: Option<Py<PyAny>>,
    encoding: String,
    opening_plies: usize,
    illegal_action: String,
    max_steps: Option<usize>,
}

/// The fields of `_batches.Batch`, with a row for each game.
#[derive(IntoPyObject)]
struct Arrays<'py> {
    observations: Bound<'py, PyArray4<f32>>,
    rewards: Bound<'py, PyArray1<f32>>,
    masks: Bound<'py, PyArray2<bool>>,
    terminated: Bound<'py, PyArray1<bool>>,
    truncated: Bound<'py, PyArray1<bool>>,
    illegal: Bound<'py, PyArray1<bool>>,
    /// Only where the caller moves for both sides.
    movers: Option<Bound<'py, PyArray1<i8>>>,
}

#[derive(Clone)]
enum Games {
    AgainstOpponents(env::BatchEnv<VersusEnv>),
    BothSides(env::BatchEnv<TurnEnv>),
}

/// Runs the same code on either kind of batch.
macro_rules! on_batch {
    ($games:expr, $batch:ident => $work:expr) => {
        match $games {
            Games::AgainstOpponents($batch) => $work,
            Games::BothSides($batch) => $work,
        }
    };
}

impl Games {
    fn last_step(&self) -> Option<&BatchStep> {
        on_batch!(self, batch => batch.last_step())
    }
}

fn batch_of<E: Environment + Clone>(env: E, count: usize, options: &Options) -> PyResult<env::BatchEnv<E>> {
    let mut batch = env::BatchEnv::new(env, count).autoreset(Autoreset::NextStep);
    if choose("illegal_action", &options.illegal_action, &[("lose", true), ("raise", false)])? {
        batch = batch.illegal_actions_lose();
    }
    if let Some(steps) = options.max_steps {
        batch = batch.max_steps(steps);
    }
    Ok(batch)
}

#[pyclass(module = "boardgym._native")]
#[derive(Clone)]
pub struct BatchEnv {
    games: Games,
    game: Game,
    observation_shape: [usize; 3],
    /// Whether the opponents are too quick for threads and for Ctrl-C to matter.
    is_instant: bool,
    /// Whether the games have moved on from the arrays that Python last got, as after an opponent's exception.
    needs_reset: bool,
}

fn rewards(game: &Game, options: &mut Options) -> PyResult<Rewards> {
    let is_shaped = choose("rewards", &options.scheme, &[("sparse", false), ("shaped", true)])?;
    let mut rewards = if is_shaped { Rewards::shaped(game) } else { Rewards::sparse(game) };
    for (name, weight) in &options.weights {
        rewards = rewards.with_weight(name, *weight).map_err(exception)?;
    }
    if let Some(function) = options.reward.take() {
        rewards = rewards.with_function(agents::reward(function, game));
    }
    Ok(rewards)
}

#[pymethods]
impl BatchEnv {
    /// Without `opponents`, the caller moves for both sides.
    #[new]
    fn new(game: &str, opponents: Option<Vec<(Agent, f64)>>, count: usize, mut options: Options) -> PyResult<Self> {
        let game = guarded(|| Game::new(game))?;
        let encoding = encoding(&options.encoding)?;
        let seat = choose("seat", &options.seat, &SEATS)?;
        let env_options = EnvOptions::new(&game)
            .encoding(encoding)
            .rewards(rewards(&game, &mut options)?)
            .opening_plies(options.opening_plies);
        let is_instant = opponents.iter().flatten().all(|(opponent, _)| opponent.is_instant);
        let games = if let Some(opponents) = opponents {
            let mut members = Vec::new();
            for (opponent, weight) in opponents {
                members.push((if is_instant { opponent.agent } else { opponent.stoppable() }, weight));
            }
            let env = VersusEnv::with_mix(env_options, Mix::new(members).map_err(exception)?, seat);
            let batch = batch_of(env, count, &options)?;
            // For instant opponents, batches would gain nothing and would use threads that a forked process lacks.
            Games::AgainstOpponents(if is_instant { batch } else { batch.batched_replies() })
        } else {
            Games::BothSides(batch_of(TurnEnv::new(env_options), count, &options)?)
        };
        Ok(Self { games, observation_shape: game.observation_shape(encoding), game, is_instant, needs_reset: true })
    }

    /// Starts every game, from `moves` if there are any. The seed decides these games and all that follow.
    fn reset<'py>(&mut self, py: Python<'py>, seed: u64, moves: Option<&str>) -> PyResult<Arrays<'py>> {
        let Some(moves) = moves else {
            return self.run(py, |games| on_batch!(games, batch => batch.reset(seed).map(drop)));
        };
        let opening = guarded(|| records::Position::parse(&self.game, moves))?;
        // Refused here, it leaves the games in progress as they are.
        if opening.state.outcome().is_some() {
            return Err(exception(Error::input("the game is over after these moves")));
        }
        self.run(py, |games| on_batch!(games, batch => batch.reset_to(seed, &opening.moves).map(drop)))
    }

    /// Plays an action in each game, but starts a new game where the last is over.
    fn step<'py>(&mut self, py: Python<'py>, actions: PyReadonlyArray1<i64>) -> PyResult<Arrays<'py>> {
        let mut numbers = Vec::new();
        for (row, &number) in actions.as_array().iter().enumerate() {
            match Action::try_from(number) {
                Ok(action) => numbers.push(action),
                Err(_) if self.is_over(row) => numbers.push(0),
                Err(_) => {
                    let last = self.game.action_count() - 1;
                    return Err(exception(Error::input(format!("the action {number} is outside 0 to {last}"))));
                }
            }
        }
        self.run(py, |games| on_batch!(games, batch => batch.step(&numbers).map(drop)))
    }

    /// Starts a new game where the last is over, and leaves the others.
    fn reset_finished<'py>(&mut self, py: Python<'py>) -> PyResult<Arrays<'py>> {
        self.run(py, |games| on_batch!(games, batch => batch.reset_finished().map(drop)))
    }

    fn needs_reset(&self) -> bool {
        self.needs_reset
    }

    fn copy(&self) -> Self {
        self.clone()
    }

    fn snapshot(&self, py: Python) -> PyResult<Py<PyAny>> {
        Ok(pythonize::pythonize(py, &(on_batch!(&self.games, batch => batch.snapshot()), self.needs_reset))?.unbind())
    }

    fn restore(&mut self, snapshot: &Bound<PyAny>) -> PyResult<()> {
        let (saved, needs_reset) = pythonize::depythonize(snapshot)?;
        guarded(|| on_batch!(&mut self.games, batch => batch.restore(saved)))?;
        self.needs_reset = needs_reset;
        Ok(())
    }

    fn positions(&self) -> Vec<Position> {
        on_batch!(&self.games, batch => batch.envs().iter().map(|env| Position::of(&self.game, env.state())).collect())
    }
}

impl BatchEnv {
    fn is_over(&self, row: usize) -> bool {
        self.games.last_step().is_some_and(|step| row < step.rewards.len() && step.is_done(row))
    }

    /// Runs a call of the batch without the GIL, and gives its rows.
    fn run<'py>(
        &mut self,
        py: Python<'py>,
        call: impl FnOnce(&mut Games) -> Result<()> + Send,
    ) -> PyResult<Arrays<'py>> {
        let mut was_refused = false;
        let work = || {
            let result = call(&mut self.games);
            was_refused = result.is_err() && self.games.last_step().is_some();
            result
        };
        let result = if self.is_instant { py.detach(|| guarded(work)) } else { worker::run(py, work) };
        // A refused action changes nothing. Any other error does, even Ctrl-C after the games have ended their step.
        if !was_refused {
            self.needs_reset = result.is_err();
        }
        result?;
        let step = self.games.last_step().expect("the call has succeeded");
        let count = step.rewards.len();
        let [planes, rows, columns] = self.observation_shape;
        Ok(Arrays {
            observations: PyArray1::from_slice(py, &step.observations).reshape([count, planes, rows, columns])?,
            rewards: PyArray1::from_slice(py, &step.rewards),
            masks: PyArray1::from_slice(py, &step.legal).reshape([count, self.game.action_count()])?,
            terminated: PyArray1::from_slice(py, &step.terminated),
            truncated: PyArray1::from_slice(py, &step.truncated),
            illegal: PyArray1::from_slice(py, &step.illegal),
            movers: matches!(self.games, Games::BothSides(_))
                .then(|| PyArray1::from_iter(py, step.infos.iter().map(|info| info.viewer.index() as i8))),
        })
    }
}
