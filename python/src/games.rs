//! Any number of games against opponents: the core of all environments but PettingZoo's.

use boardgym::env::{EnvOptions, Environment, Order, Rewards, Seat, Snapshot, VersusEnv};
use boardgym::{Action, Encoding, Error, Game, Mix, Result, Rng};
use numpy::{PyArray1, PyArray2, PyArray4, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::agents::{self, Agent};
use crate::position::Position;
use crate::{choose, encoding, exception, guarded, worker};

/// The values of a row's status.
const GOING_ON: u8 = 0;
const OVER: u8 = 1;
const ILLEGAL_ACTION: u8 = 2;

#[derive(Clone)]
struct Slot {
    env: VersusEnv,
    /// Seeds the games in this slot.
    rng: Rng,
    status: u8,
}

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
}

/// A row for each game, end to end.
struct Rows {
    observations: Vec<f32>,
    rewards: Vec<f32>,
    masks: Vec<bool>,
}

type Arrays<'py> =
    (Bound<'py, PyArray4<f32>>, Bound<'py, PyArray1<f32>>, Bound<'py, PyArray2<bool>>, Bound<'py, PyArray1<u8>>);

#[pyclass(module = "boardgym._native")]
#[derive(Clone)]
pub struct Games {
    game: Game,
    planes: Encoding,
    slots: Vec<Slot>,
    /// Those that were last given out.
    masks: Vec<bool>,
    raises: bool,
    /// Whether the opponents are too quick for threads and for Ctrl-C to matter.
    is_instant: bool,
    is_sound: bool,
}

#[pymethods]
impl Games {
    #[new]
    fn new(game: &str, opponents: Vec<(Agent, f64)>, count: usize, options: Options) -> PyResult<Self> {
        let (game, planes) = (guarded(|| Game::new(game))?, encoding(&options.encoding)?);
        let seat = choose(
            "seat",
            &options.seat,
            &[("first", Seat::First), ("second", Seat::Second), ("random", Seat::Random)],
        )?;
        let scheme = choose(
            "rewards",
            &options.scheme,
            &[("sparse", Rewards::sparse as fn(&Game) -> Rewards), ("shaped", Rewards::shaped)],
        )?;
        let rewards = options
            .weights
            .iter()
            .try_fold(scheme(&game), |rewards, (name, weight)| rewards.with_weight(name, *weight));
        let own = options.reward.map(|function| agents::reward(function, &game));
        let rewards = own.into_iter().fold(rewards.map_err(exception)?, Rewards::with_function);
        let is_instant = opponents.iter().all(|(opponent, _)| opponent.is_instant);
        let members = opponents.iter().map(|(opponent, weight)| {
            (if is_instant { opponent.agent.clone() } else { opponent.stoppable() }, *weight)
        });
        let settings = EnvOptions::new(&game).encoding(planes).rewards(rewards).opening_plies(options.opening_plies);
        let env = VersusEnv::with_mix(settings, Mix::new(members).map_err(exception)?, seat);
        Ok(Self {
            slots: vec![Slot { env, rng: Rng::new(0), status: OVER }; count],
            masks: vec![false; count * game.action_count()],
            raises: choose("illegal_action", &options.illegal_action, &[("lose", false), ("raise", true)])?,
            is_instant,
            is_sound: true,
            game,
            planes,
        })
    }

    /// Starts every game, from `moves` if there are any. The seed decides these games and all that follow.
    fn reset<'py>(&mut self, py: Python<'py>, seed: u64, moves: Option<&str>) -> PyResult<Arrays<'py>> {
        let opening = guarded(|| moves.map(|text| boardgym::records::Position::parse(&self.game, text)).transpose())?;
        if opening.as_ref().is_some_and(|opening| opening.state.outcome().is_some()) {
            return Err(exception(Error::input("the game is over after these moves")));
        }
        let mut rng = Rng::new(seed);
        self.slots.iter_mut().for_each(|slot| (slot.rng, slot.status) = (rng.fork(), OVER));
        self.advance(py, &vec![None; self.slots.len()], opening.as_ref().map(|opening| &opening.moves[..]))
    }

    /// Plays an action in each game, but starts a new game where the last is over.
    fn step<'py>(&mut self, py: Python<'py>, actions: PyReadonlyArray1<i64>) -> PyResult<Arrays<'py>> {
        let actions = guarded(|| self.read_actions(actions.as_array().iter().copied()))?;
        self.advance(py, &actions, None)
    }

    /// Starts a new game where the last is over, and leaves the others.
    fn start_finished<'py>(&mut self, py: Python<'py>) -> PyResult<Arrays<'py>> {
        self.advance(py, &vec![None; self.slots.len()], None)
    }

    /// Whether no error has broken the games off since the last reset.
    fn is_sound(&self) -> bool {
        self.is_sound
    }

    fn copy(&self) -> Self {
        self.clone()
    }

    fn snapshot(&self, py: Python) -> PyResult<Py<PyAny>> {
        let slots: Vec<_> = self.slots.iter().map(|slot| (slot.env.snapshot(), &slot.rng, slot.status)).collect();
        Ok(pythonize::pythonize(py, &(slots, &self.masks))?.unbind())
    }

    fn restore(&mut self, snapshot: &Bound<PyAny>) -> PyResult<()> {
        let slots: Vec<(Snapshot, Rng, u8)>;
        (slots, self.masks) = pythonize::depythonize(snapshot)?;
        for (slot, (snapshot, rng, status)) in self.slots.iter_mut().zip(slots) {
            guarded(|| slot.env.restore(snapshot))?;
            (slot.rng, slot.status) = (rng, status);
        }
        Ok(())
    }

    fn positions(&self) -> Vec<Position> {
        self.slots.iter().map(|slot| Position::of(&self.game, slot.env.state())).collect()
    }
}

impl Games {
    /// Each action, and whether it is legal. If any is refused, none is played.
    fn read_actions(&self, numbers: impl ExactSizeIterator<Item = i64>) -> Result<Vec<Option<(Action, bool)>>> {
        let width = self.game.action_count();
        if numbers.len() != self.slots.len() {
            return Err(Error::input(format!("{} actions were given for {} games", numbers.len(), self.slots.len())));
        }
        let read = |((slot, mask), number): ((&Slot, &[bool]), i64)| {
            let action = usize::try_from(number).unwrap_or(usize::MAX);
            match mask.get(action) {
                _ if slot.status != GOING_ON => Ok(None),
                None => Err(Error::input(format!("the action {number} is outside 0 to {}", width - 1))),
                Some(false) if self.raises => slot.env.state().after(action).map(|_| None),
                Some(&is_legal) => Ok(Some((action, is_legal))),
            }
        };
        self.slots.iter().zip(self.masks.chunks(width)).zip(numbers).map(read).collect()
    }

    fn advance<'py>(
        &mut self,
        py: Python<'py>,
        actions: &[Option<(Action, bool)>],
        opening: Option<&[Action]>,
    ) -> PyResult<Arrays<'py>> {
        let is_instant = self.is_instant;
        let work = || self.play(actions, opening);
        let rows = if is_instant { py.detach(|| guarded(work)) } else { worker::run(py, work) };
        // An error, such as an interruption, leaves games that cannot go on.
        self.is_sound = rows.is_ok();
        let rows = rows?;
        let (count, [planes, height, width]) = (self.slots.len(), self.game.observation_shape(self.planes));
        self.masks.copy_from_slice(&rows.masks);
        Ok((
            PyArray1::from_vec(py, rows.observations).reshape([count, planes, height, width])?,
            PyArray1::from_vec(py, rows.rewards),
            PyArray1::from_vec(py, rows.masks).reshape([count, self.game.action_count()])?,
            PyArray1::from_iter(py, self.slots.iter().map(|slot| slot.status)),
        ))
    }

    fn play(&mut self, actions: &[Option<(Action, bool)>], opening: Option<&[Action]>) -> Result<Rows> {
        let mut orders: Vec<_> =
            self.slots.iter_mut().zip(actions).map(|(slot, &action)| slot.order(action, opening)).collect();
        // For instant opponents, batches would gain nothing and would use threads that a forked process lacks.
        if !self.is_instant {
            let due =
                self.slots.iter_mut().zip(&mut orders).filter_map(|(slot, order)| Some((&mut slot.env, order.take()?)));
            VersusEnv::obey_all(&mut due.collect::<Vec<_>>())?;
        }
        let values: usize = self.game.observation_shape(self.planes).iter().product();
        let mut rows = Rows {
            observations: Vec::with_capacity(orders.len() * values),
            rewards: Vec::with_capacity(orders.len()),
            masks: Vec::with_capacity(self.masks.len()),
        };
        for (Slot { env, status, .. }, order) in self.slots.iter_mut().zip(orders) {
            let step = if let Some(order) = order { env.obey(order) } else { env.last_step() }?;
            rows.observations.extend_from_slice(step.observation);
            rows.masks.extend_from_slice(step.legal);
            rows.rewards.push(if *status == ILLEGAL_ACTION { -1.0 } else { step.reward });
            if step.is_done() {
                *status = OVER;
            }
        }
        Ok(rows)
    }
}

impl Slot {
    /// Starts a game if the last is over. An illegal action ends the game without an order.
    fn order<'a>(&mut self, action: Option<(Action, bool)>, opening: Option<&'a [Action]>) -> Option<Order<'a>> {
        if std::mem::replace(&mut self.status, GOING_ON) != GOING_ON {
            let seed = self.rng.below(usize::MAX) as u64;
            return Some(opening.map_or(Order::Reset(seed), |moves| Order::ResetTo(seed, moves)));
        }
        let (action, is_legal) = action?;
        self.status = if is_legal { GOING_ON } else { ILLEGAL_ACTION };
        is_legal.then_some(Order::Step(action))
    }
}
