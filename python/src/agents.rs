//! Our agents in Python, and Python's agents in our matches.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use boardgym::arena::Match;
use boardgym::{Action, Error, Game, Player, Result, Rng, Roster, State, bindings};
use pyo3::prelude::*;

use crate::position::Position;
use crate::worker::{self, Caller};
use crate::{ENCODINGS, choose, exception};

/// The game and the encoding of a trained agent, or `None` for any other.
#[pyfunction]
pub fn trained_for(agent: &str) -> PyResult<Option<(String, &'static str)>> {
    let trained = bindings::trained_for(&Roster::new(), agent).map_err(exception)?;
    let name_of = |planes| ENCODINGS.iter().find(|&&(_, known)| known == planes).expect("every encoding is named").0;
    Ok(trained.map(|(game, planes)| (game.to_string(), name_of(planes))))
}

#[pyclass(module = "boardgym._native", frozen)]
pub struct Agent {
    game: Game,
    agent: Arc<dyn boardgym::Agent>,
    kind: String,
}

impl Agent {
    pub fn stoppable(&self, stop: &Arc<AtomicBool>) -> impl boardgym::Agent + use<> {
        let stop = stop.clone();
        bindings::Stoppable {
            agent: self.agent.clone(),
            is_network: self.agent.is_deterministic() && self.kind != "search",
            check: move || if stop.load(Relaxed) { Err(Error::failure("interrupted")) } else { Ok(()) },
        }
    }

    /// The agent itself, if its moves take less time than a trip to another thread.
    pub fn instant(&self) -> Option<Arc<dyn boardgym::Agent>> {
        ["random", "threatening", "strategic"].contains(&self.kind.as_str()).then(|| self.agent.clone())
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    fn states(&self, positions: &[PyRef<Position>]) -> PyResult<Vec<State>> {
        let state = |position: &PyRef<Position>| match position.state.to_move() {
            _ if position.game != self.game => {
                Err(Error::input(format!("this agent plays {}, not {}", self.game, position.game)))
            }
            None => Err(Error::input("the game is over")),
            Some(_) => Ok(position.state.clone()),
        };
        positions.iter().map(state).collect::<Result<_>>().map_err(exception)
    }
}

#[pymethods]
impl Agent {
    #[new]
    fn new(py: Python, name: &str, game: &str) -> PyResult<Self> {
        let kind = name.split(':').next().unwrap_or_default().trim().to_lowercase();
        let build =
            |_| Game::new(game).and_then(|game| Ok(Self { agent: Roster::new().agent(name, &game)?, game, kind }));
        worker::run(py, &AtomicBool::new(false), build)
    }

    fn act(&self, py: Python, positions: Vec<PyRef<Position>>, seed: u64) -> PyResult<Vec<Action>> {
        let (states, stop, mut rng) = (self.states(&positions)?, Arc::default(), Rng::new(seed));
        let (agent, mut rngs) = (self.stoppable(&stop), states.iter().map(|_| rng.fork()).collect::<Vec<_>>());
        worker::run(py, &stop, |_| {
            boardgym::Agent::act_batch(&agent, &mut states.iter().zip(&mut rngs).collect::<Vec<_>>())
        })
    }

    fn values(&self, py: Python, position: PyRef<Position>) -> PyResult<Vec<(Action, f32)>> {
        let states = self.states(&[position])?;
        let values = |_| self.agent.values(&states[0]).ok_or_else(|| Error::input("only a trained agent has values"));
        worker::run(py, &AtomicBool::new(false), values)
    }
}

/// A Python function from a list of positions to a list of actions.
struct Callback<'a> {
    function: Arc<Py<PyAny>>,
    game: &'a Game,
    caller: &'a Caller,
}

impl boardgym::Agent for Callback<'_> {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        self.act_batch(&mut [(state, rng)])?.pop().ok_or_else(|| Error::failure("the agent gave no action"))
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        let positions: Vec<Position> =
            turns.iter().map(|(state, _)| Position { game: self.game.clone(), state: (*state).clone() }).collect();
        let function = self.function.clone();
        let actions: Vec<i64> = self.caller.call(move |py| function.call1(py, (positions,))?.extract(py))?;
        Ok(actions.into_iter().map(|action| action.try_into().unwrap_or(Action::MAX)).collect())
    }

    /// Nothing is known of it, and this is the assumption that cannot make an interval too narrow.
    fn is_deterministic(&self) -> bool {
        true
    }
}

/// Each player is an [`Agent`] or a callback, with its name. Gives the JSON of `trainer eval`.
#[pyfunction]
pub fn evaluate(
    py: Python,
    game: &str,
    players: [(String, Py<PyAny>); 2],
    games: usize,
    opening_plies: Option<usize>,
    seat: &str,
    seed: u64,
) -> PyResult<String> {
    let (game, stop) = (Game::new(game).map_err(exception)?, Arc::default());
    let seat =
        choose("seat", seat, &[("alternate", None), ("first", Some(Player::First)), ("second", Some(Player::Second))])?;
    let series = opening_plies.into_iter().fold(Match::new(&game).games(games).seed(seed), Match::opening_plies);
    let players = players.map(|(name, player)| {
        (name, player.bind(py).cast::<Agent>().ok().map(|agent| agent.get().stoppable(&stop)), Arc::new(player))
    });
    worker::run(py, &stop, |caller| {
        let callbacks = players.each_ref().map(|(_, _, function)| Callback {
            function: function.clone(),
            game: &game,
            caller: &caller,
        });
        let player = |side: usize| {
            let (name, ours, _) = &players[side];
            (name.as_str(), ours.as_ref().map_or(&callbacks[side] as &dyn boardgym::Agent, |ours| ours))
        };
        bindings::evaluate(&series, &game, seat, [player(0), player(1)]).map(|result| result.to_string())
    })
}
