//! What each move of a game was worth, and where the game turned.

use rayon::prelude::*;
use serde::Serialize;

use crate::agent::{Evaluator, Guided};
use crate::games::ExactSolver;
use crate::records::Position;
use crate::search::Watch;
use crate::{Action, Agent, Error, Game, Outcome, Player, Result, Rng, State, TimeLimit};

/// What the solver may visit for one position, in games that it can solve from the start and in others.
const SOLVER_STATES_IF_TRACTABLE: u64 = 60_000_000;
const SOLVER_STATES_OTHERWISE: u64 = 20_000;
/// In a game that is not tractable, earlier positions are not tried after this many failures in a row.
const MOST_SOLVER_FAILURES: usize = 4;
/// A smaller estimated loss is taken for noise.
const LEAST_TURNING_LOSS: f32 = 0.2;
const FALLBACK_EVALUATIONS: usize = 16;
const FALLBACK_PLAYOUTS: usize = 16;

/// A game, move by move.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The game's name.
    pub game: String,
    /// `first`, `second` or `draw`, if the game was played to its end.
    pub outcome: Option<&'static str>,
    /// Counted from 1: the loser's last proven mistake, or else their largest estimated one.
    /// Without a loser it may be either side's.
    pub turning_move: Option<usize>,
    /// In order.
    pub moves: Vec<ReviewedMove>,
}

/// Values are for the mover, from −1, a loss, to 1, a win.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReviewedMove {
    /// As it is written.
    #[serde(rename = "move")]
    pub played: String,
    /// Who made it.
    pub mover: Player,
    /// What it was worth.
    pub value: f32,
    /// The best move, which is this one if it lost nothing.
    pub best: String,
    /// How much more that was worth.
    pub loss: f32,
    /// Whether the solver proved all this. If not, it is the agent's opinion.
    pub exact: bool,
}

/// Reviews games of one kind. What its solver learns in one game serves the next.
pub struct Reviewer<'a> {
    game: Game,
    solver: ExactSolver,
    agent: Option<&'a dyn Agent>,
    solver_limit: TimeLimit,
    agent_limit: TimeLimit,
}

/// Values each move by random games, for want of a network.
struct Playouts;

impl Evaluator for Playouts {
    fn action_values(&self, states: &[&State]) -> Result<Vec<Vec<(Action, f32)>>> {
        let value = |state: &State, action: Action| {
            let mover = state.mover()?;
            let mut rng = Rng::new(action as u64);
            let mut total = 0.0;
            for _ in 0..FALLBACK_PLAYOUTS {
                let mut end = state.after(action)?;
                while let Some(reply) = end.random_action(&mut rng) {
                    end.play(reply)?;
                }
                total += end.outcome().map_or(0.0, |outcome| f32::from(outcome.value_for(mover)));
            }
            Ok((action, total / FALLBACK_PLAYOUTS as f32))
        };
        states
            .iter()
            .map(|state| state.legal_actions().into_par_iter().map(|action| value(state, action)).collect())
            .collect()
    }
}

impl<'a> Reviewer<'a> {
    /// The agent that the command line, the page and Python use, where one is shipped for the game.
    pub const USUAL_AGENT: &'static str = "search:200:pretrained";

    /// Where the solver cannot say, `agent` does, which must have [values](Agent::values).
    /// Without one, a small search on random games does.
    pub fn new(game: &Game, agent: Option<&'a dyn Agent>, memory_bytes: usize) -> Result<Self> {
        let at_once = game.start().with_time_limit(&TimeLimit::when(|| true));
        if agent.is_some_and(|agent| agent.values(&at_once).is_none()) {
            return Err(Error::input("a review needs values, which only a trained agent has"));
        }
        let solver = ExactSolver::new(game, memory_bytes, true)?;
        Ok(Self { game: game.clone(), solver, agent, solver_limit: TimeLimit::NONE, agent_limit: TimeLimit::NONE })
    }

    /// Once `solver_limit` is reached the solver is asked no more, and once `agent_limit` is the agent is hurried.
    pub fn time_limits(self, solver_limit: TimeLimit, agent_limit: TimeLimit) -> Self {
        Self { solver_limit, agent_limit, ..self }
    }

    /// Judges every move of a recorded game.
    pub fn review(&self, record: &Position) -> Result<Review> {
        if !record.has_order || record.game != self.game {
            let cause =
                if record.has_order { "is of another game" } else { "is a board, without the order of its moves" };
            return Err(Error::input(format!("the record on line {} {cause}", record.line)));
        }
        Error::catch(|| {
            let mut states = vec![self.game.start().with_time_limit(&self.agent_limit)];
            for &action in &record.moves {
                states.push(states[states.len() - 1].after(action)?);
            }
            let outcomes = self.solve_backwards(&states);
            let mut moves = Vec::new();
            for (ply, &played) in record.moves.iter().enumerate() {
                let reviewed = match self.prove(&states[ply], played, outcomes[ply], outcomes[ply + 1]) {
                    Some(proven) => proven,
                    None => self.estimate(&states[ply], played, outcomes[ply + 1])?,
                };
                moves.push(reviewed);
            }
            Ok(Review {
                game: self.game.to_string(),
                outcome: record.state.outcome().map(Outcome::name),
                turning_move: turning_move(&moves, outcomes[moves.len()]).map(|ply| ply + 1),
                moves,
            })
        })
    }

    fn within_budget<T>(&self, question: impl FnOnce(&mut Watch) -> Option<T>) -> Option<T> {
        let budget = if self.game.spec().is_tractable { SOLVER_STATES_IF_TRACTABLE } else { SOLVER_STATES_OTHERWISE };
        question(&mut Watch::new(&|states| states < budget && !self.solver_limit.is_reached()))
    }

    /// Late positions are the easy ones, and fill the table for the earlier ones.
    fn solve_backwards(&self, states: &[State]) -> Vec<Option<Outcome>> {
        let mut outcomes = vec![None; states.len()];
        let mut failures = 0;
        for (ply, state) in states.iter().enumerate().rev() {
            let next = outcomes.get(ply + 1).copied().flatten();
            let mover_keeps_a_win = next.is_some() && next == state.to_move().map(Outcome::Win);
            if mover_keeps_a_win {
                outcomes[ply] = next;
            } else if failures < MOST_SOLVER_FAILURES || self.game.spec().is_tractable {
                outcomes[ply] = self.within_budget(|watch| self.solver.outcome(state, watch).ok());
            }
            failures = if outcomes[ply].is_some() { 0 } else { failures + 1 };
        }
        outcomes
    }

    /// `before` and `after` are the results under perfect play on either side of the move, where they are known.
    fn prove(
        &self,
        state: &State,
        played: Action,
        before: Option<Outcome>,
        after: Option<Outcome>,
    ) -> Option<ReviewedMove> {
        let mover = state.to_move()?;
        let best_value = before?.value_for(mover);
        let value = if best_value < 0 { best_value } else { after?.value_for(mover) };
        let keeps_best_value = |&action: &Action| {
            let reaches =
                |watch: &mut Watch| self.solver.reaches(&state.after(action).ok()?, mover, best_value, watch).ok();
            self.within_budget(reaches) == Some(true)
        };
        let best =
            if value == best_value { played } else { state.legal_actions().into_iter().find(keeps_best_value)? };
        Some(ReviewedMove {
            played: self.game.format_action(played),
            mover,
            value: value.into(),
            best: self.game.format_action(best),
            loss: (best_value - value).into(),
            exact: true,
        })
    }

    fn estimate(&self, state: &State, played: Action, after: Option<Outcome>) -> Result<ReviewedMove> {
        let mover = state.mover()?;
        let fallback = Guided::new(Playouts, FALLBACK_EVALUATIONS);
        let agent = self.agent.unwrap_or(&fallback);
        let mut values = agent.values(state).ok_or_else(|| Error::failure("the agent gave no values"))?;
        for (_, value) in &mut values {
            *value = value.clamp(-1.0, 1.0);
        }
        let value_of =
            |wanted: Action| values.iter().find(|(action, _)| *action == wanted).map_or(-1.0, |&(_, value)| value);
        let value = after.map_or(value_of(played), |outcome| outcome.value_for(mover).into());
        // A search knows which of its values to trust, so its move counts and not its highest value.
        let choice = agent.act(state, &mut Rng::new(0))?;
        let (best, best_value) = if choice != played && value_of(choice) > value {
            (choice, value_of(choice))
        } else if after.is_some() {
            let better = values.iter().filter(|&&(action, other)| action != played && other > value);
            better.max_by(|a, b| a.1.total_cmp(&b.1)).copied().unwrap_or((played, value))
        } else {
            (played, value)
        };
        Ok(ReviewedMove {
            played: self.game.format_action(played),
            mover,
            value,
            best: self.game.format_action(best),
            loss: best_value - value,
            exact: false,
        })
    }
}

/// `end` is the result of the last position under perfect play, if it is known.
fn turning_move(moves: &[ReviewedMove], end: Option<Outcome>) -> Option<usize> {
    let suspects = || moves.iter().enumerate().filter(move |(_, one)| end != Some(Outcome::Win(one.mover)));
    let proven = suspects().rfind(|(_, one)| one.exact && one.loss > 0.0);
    let estimated =
        suspects().filter(|(_, one)| one.loss >= LEAST_TURNING_LOSS).max_by(|a, b| a.1.loss.total_cmp(&b.1.loss));
    proven.or(estimated).map(|(at, _)| at)
}
