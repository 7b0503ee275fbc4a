//! The opponent that never lowers its win/draw/loss value.

use std::sync::OnceLock;

use super::{Agent, Minimax};
use crate::games::ExactSolver;
use crate::search::{Unsolved, Watch};
use crate::{Action, Error, Game, Player, Result, Rng, State, TimeLimit};

const RESISTANCE_PLIES: usize = 8;
const HURRIED_PLIES: usize = 3;
const MAX_TABLE_BYTES: usize = 512 << 20;

pub struct Perfect {
    game: Game,
    /// Made on the first move, since merely naming the agent should not cost a table.
    solver: OnceLock<Result<ExactSolver>>,
}

impl Perfect {
    pub fn new(game: &Game) -> Result<Self> {
        if game.spec().has_chance {
            return Err(Error::input(format!("{game} has chance, so nobody can play it perfectly; try `mcts:1000`")));
        }
        if !game.spec().is_tractable {
            return Err(Error::input(format!("{game} is too large to play perfectly; try `mcts:10000` instead")));
        }
        Ok(Self { game: game.clone(), solver: OnceLock::new() })
    }
}

impl Agent for Perfect {
    /// Out of time, it is no longer perfect.
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        let mover = state.mover()?;
        let solver = self.solver.get_or_init(|| ExactSolver::new(&self.game, MAX_TABLE_BYTES, true));
        let solver = solver.as_ref().map_err(Error::clone)?;
        let go_on = |_| !state.time_limit().is_reached();
        match perfect_action(solver, state, mover, rng, &mut Watch::new(&go_on)) {
            Ok(action) => Ok(action),
            Err(Unsolved) => {
                Minimax { depth: HURRIED_PLIES, slip: 0.0 }.act(&state.with_time_limit(&TimeLimit::NONE), rng)
            }
        }
    }
}

fn perfect_action(
    solver: &ExactSolver,
    state: &State,
    mover: Player,
    rng: &mut Rng,
    watch: &mut Watch,
) -> Result<Action, Unsolved> {
    let mut actions = state.legal_actions();
    rng.shuffle(&mut actions);
    for value in [1, 0] {
        if solver.reaches(state, mover, value, watch)? {
            for &action in &actions {
                if solver.reaches(&state.after(action).expect("the action is legal"), mover, value, watch)? {
                    return Ok(action);
                }
            }
        }
    }
    state.inner.resisting_action(RESISTANCE_PLIES, rng, watch)
}
