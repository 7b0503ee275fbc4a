//! Any number of games against one opponent: the core of both Gymnasium environments.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use boardgym::env::{EnvOptions, Environment, Rewards, Seat, Step, VersusEnv};
use boardgym::{Encoding, Error, Game, Result, Rng};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use rayon::prelude::*;

use crate::agents::Agent;
use crate::position::{Position, write_mask};
use crate::{choose, encoding, exception, worker};

/// The values of a row's status byte.
const GOING_ON: u8 = 0;
const OVER: u8 = 1;
const ILLEGAL_ACTION: u8 = 2;

#[derive(Clone)]
struct Table {
    env: VersusEnv,
    /// Seeds the games at this table.
    rng: Rng,
    is_over: bool,
}

/// One table's part of each output.
struct Row<'a> {
    observation: &'a mut [u8],
    mask: &'a mut [u8],
    reward: &'a mut [u8],
    status: &'a mut u8,
}

impl Row<'_> {
    fn write(&mut self, step: &Step) {
        self.observation.copy_from_slice(bytemuck::cast_slice(step.observation));
        self.mask.iter_mut().zip(step.legal).for_each(|(byte, &legal)| *byte = legal.into());
        self.reward.copy_from_slice(&step.reward.to_ne_bytes());
        *self.status = if step.is_done() { OVER } else { GOING_ON };
    }
}

impl Table {
    /// Plays the action, or starts a game if the last one is over.
    fn advance(&mut self, action: usize, is_legal: bool, planes: Encoding, mut row: Row) -> Result<()> {
        // An error, such as an interruption, leaves a game that cannot go on.
        if std::mem::replace(&mut self.is_over, true) {
            row.write(&self.env.reset(self.rng.below(usize::MAX) as u64)?);
            if *row.status == OVER {
                return Err(Error::input("the game ended before the learner's first move: take the other seat"));
            }
        } else if is_legal {
            row.write(&self.env.step(action)?);
        } else {
            let state = self.env.state();
            let learner = state.to_move().expect("the game goes on");
            row.observation.copy_from_slice(bytemuck::cast_slice(&state.observation(learner, planes)));
            write_mask(state, row.mask);
            row.reward.copy_from_slice(&(-1.0_f32).to_ne_bytes());
            *row.status = ILLEGAL_ACTION;
        }
        self.is_over = *row.status != GOING_ON;
        Ok(())
    }
}

#[pyclass(module = "boardgym._native")]
#[derive(Clone)]
pub struct Games {
    game: Game,
    planes: Encoding,
    tables: Vec<Table>,
    /// Those that were last given out.
    masks: Vec<u8>,
    raises: bool,
    /// Present if the opponent is slow enough for threads and for Ctrl-C to matter.
    stop: Option<Arc<AtomicBool>>,
}

#[pymethods]
impl Games {
    #[new]
    fn new(
        opponent: &Agent,
        count: usize,
        seat: &str,
        rewards: (&str, Vec<(String, f32)>),
        planes: &str,
        opening_plies: usize,
        illegal_action: &str,
    ) -> PyResult<Self> {
        let (game, planes) = (opponent.game().clone(), encoding(planes)?);
        let seat = choose("seat", seat, &[("first", Seat::First), ("second", Seat::Second), ("random", Seat::Random)])?;
        let scheme = choose(
            "rewards",
            rewards.0,
            &[("sparse", Rewards::sparse as fn(&Game) -> Rewards), ("shaped", Rewards::shaped)],
        )?;
        let rewards =
            rewards.1.iter().try_fold(scheme(&game), |rewards, (name, weight)| rewards.with_weight(name, *weight));
        let options =
            EnvOptions::new(&game).encoding(planes).rewards(rewards.map_err(exception)?).opening_plies(opening_plies);
        let (stop, instant) = (Arc::default(), opponent.instant());
        let env = VersusEnv::new(options, instant.clone().unwrap_or_else(|| Arc::new(opponent.stoppable(&stop))), seat);
        Ok(Self {
            tables: (0..count).map(|_| Table { env: env.clone(), rng: Rng::new(0), is_over: true }).collect(),
            masks: vec![0; count * game.action_count()],
            raises: choose("illegal_action", illegal_action, &[("lose", false), ("raise", true)])?,
            stop: instant.is_none().then_some(stop),
            game,
            planes,
        })
    }

    /// Makes the next step start every game. The seed decides those games and all that follow.
    fn restart(&mut self, seed: u64) {
        let mut rng = Rng::new(seed);
        self.tables.iter_mut().for_each(|table| (table.rng, table.is_over) = (rng.fork(), true));
    }

    fn __deepcopy__(&self, _memo: Py<PyAny>) -> Self {
        self.clone()
    }

    fn position(&self, table: usize) -> Option<Position> {
        self.tables.get(table).map(|table| Position { game: self.game.clone(), state: table.env.state().clone() })
    }

    /// Takes a 64-bit action for each game. Gives the observations, rewards, masks and statuses, end to end.
    fn step<'py>(&mut self, py: Python<'py>, actions: &[u8]) -> PyResult<Bound<'py, PyByteArray>> {
        let moves = self.read_actions(actions).map_err(exception)?;
        let (count, planes, mask_bytes) = (self.tables.len(), self.planes, self.game.action_count());
        let observation_bytes = size_of::<f32>() * self.game.observation_shape(planes).iter().product::<usize>();
        PyByteArray::new_with(py, count * (observation_bytes + size_of::<f32>() + mask_bytes + 1), |bytes| {
            let (observations, rest) = bytes.split_at_mut(count * observation_bytes);
            let (rewards, rest) = rest.split_at_mut(count * size_of::<f32>());
            let (masks, statuses) = rest.split_at_mut(count * mask_bytes);
            let rows = (observations.chunks_mut(observation_bytes).zip(masks.chunks_mut(mask_bytes)))
                .zip(rewards.chunks_mut(size_of::<f32>()).zip(statuses))
                .map(|((observation, mask), (reward, status))| Row { observation, mask, reward, status });
            let mut jobs = self.tables.iter_mut().zip(moves).zip(rows);
            let advance =
                |((table, (action, is_legal)), row): ((&mut Table, _), _)| table.advance(action, is_legal, planes, row);
            match &self.stop {
                None => py.detach(move || jobs.try_for_each(advance)).map_err(exception),
                Some(stop) => worker::run(py, stop, |_| jobs.collect::<Vec<_>>().into_par_iter().try_for_each(advance)),
            }?;
            self.masks.copy_from_slice(masks);
            Ok(())
        })
    }
}

impl Games {
    /// Each action, and whether it is legal. If any is refused, none is played.
    fn read_actions(&self, bytes: &[u8]) -> Result<Vec<(usize, bool)>> {
        let (actions, width) = (bytes.as_chunks().0, self.game.action_count());
        if actions.len() != self.tables.len() {
            return Err(Error::input(format!("{} actions were given for {} games", actions.len(), self.tables.len())));
        }
        let read = |((table, mask), &bytes): ((&Table, &[u8]), &[u8; 8])| {
            let number = i64::from_ne_bytes(bytes);
            let action = usize::try_from(number).unwrap_or(usize::MAX);
            match mask.get(action) {
                _ if table.is_over => Ok((0, false)),
                None => Err(Error::input(format!("the action {number} is outside 0 to {}", width - 1))),
                Some(0) if self.raises => table.env.state().clone().play(action).map(|()| (action, true)),
                Some(&legal) => Ok((action, legal != 0)),
            }
        };
        self.tables.iter().zip(self.masks.chunks(width)).zip(actions).map(read).collect()
    }
}
