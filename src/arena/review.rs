//! What each move of a game was worth, and where the game turned.

use rayon::prelude::*;
use serde::Serialize;

use crate::agent::{Evaluator, Guided};
use crate::games::ExactSolver;
use crate::records::Position;
use crate::search::Watch;
use crate::{Action, Agent, Error, Game, Outcome, Player, Result, Rng, State};

/// What the solver may visit for one position, in games that it can solve from the start and in others.
const SOLVER_STATES: [u64; 2] = [60_000_000, 20_000];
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
}

/// Values each move by random games, for want of a network.
struct Playouts;

impl Evaluator for Playouts {
    fn action_values(&self, states: &[&State]) -> Result<Vec<Vec<(Action, f32)>>> {
        let value = |state: &State, action: Action| {
            let (mut rng, mover, mut total) = (Rng::new(action as u64), state.mover()?, 0.0);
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
        if agent.is_some_and(|agent| agent.values_while(&game.start(), &|| false).is_none()) {
            return Err(Error::input("a review needs values, which only a trained agent has"));
        }
        Ok(Self { game: game.clone(), solver: ExactSolver::new(game, memory_bytes, true)?, agent })
    }

    /// Once `solve_on` answers `false` the solver is asked no more, and once `go_on` does the agent is hurried.
    pub fn review(&self, record: &Position, [solve_on, go_on]: [&(dyn Fn() -> bool + Sync); 2]) -> Result<Review> {
        if !record.has_order || record.game != self.game {
            let cause =
                if record.has_order { "is of another game" } else { "is a board, without the order of its moves" };
            return Err(Error::input(format!("the record on line {} {cause}", record.line)));
        }
        Error::catch(|| {
            let mut states = vec![self.game.start()];
            for &action in &record.moves {
                states.push(states[states.len() - 1].after(action)?);
            }
            let outcomes = self.solve_backwards(&states, solve_on);
            let judge = |(at, &action): (usize, &Action)| {
                let proven = self.prove(&states[at], action, [outcomes[at], outcomes[at + 1]], solve_on);
                proven.map_or_else(|| self.estimate(&states[at], action, outcomes[at + 1], go_on), Ok)
            };
            let moves: Vec<ReviewedMove> = record.moves.iter().enumerate().map(judge).collect::<Result<_>>()?;
            let turning_move = turning_move(&moves, outcomes[moves.len()]).map(|at| at + 1);
            Ok(Review {
                game: self.game.to_string(),
                outcome: record.state.outcome().map(Outcome::name),
                turning_move,
                moves,
            })
        })
    }

    fn within_budget<T>(
        &self,
        solve_on: &dyn Fn() -> bool,
        question: impl FnOnce(&mut Watch) -> Option<T>,
    ) -> Option<T> {
        let budget = SOLVER_STATES[usize::from(!self.game.spec().is_tractable)];
        question(&mut Watch::new(&|states| states < budget && solve_on()))
    }

    /// Late positions are the easy ones, and fill the table for the earlier ones.
    fn solve_backwards(&self, states: &[State], solve_on: &dyn Fn() -> bool) -> Vec<Option<Outcome>> {
        let (mut outcomes, mut failures) = (vec![None; states.len()], 0);
        for (at, state) in states.iter().enumerate().rev() {
            let next = outcomes.get(at + 1).copied().flatten();
            outcomes[at] = next.filter(|&next| state.to_move().map(Outcome::Win) == Some(next));
            if outcomes[at].is_none() && (failures < 4 || self.game.spec().is_tractable) {
                outcomes[at] = self.within_budget(solve_on, |watch| self.solver.outcome(state, watch).ok());
            }
            failures = if outcomes[at].is_some() { 0 } else { failures + 1 };
        }
        outcomes
    }

    fn prove(
        &self,
        state: &State,
        played: Action,
        outcomes: [Option<Outcome>; 2],
        solve_on: &dyn Fn() -> bool,
    ) -> Option<ReviewedMove> {
        let mover = state.to_move()?;
        let on_offer = outcomes[0]?.value_for(mover);
        let value = if on_offer < 0 { on_offer } else { outcomes[1]?.value_for(mover) };
        let keeps_it = |&action: &Action| {
            let reaches =
                |watch: &mut Watch| self.solver.reaches(&state.after(action).ok()?, mover, on_offer, watch).ok();
            self.within_budget(solve_on, reaches) == Some(true)
        };
        let best = if value == on_offer { played } else { state.legal_actions().into_iter().find(keeps_it)? };
        let [played, best] = [played, best].map(|action| self.game.format_action(action));
        Some(ReviewedMove { played, mover, value: value.into(), best, loss: (on_offer - value).into(), exact: true })
    }

    fn estimate(
        &self,
        state: &State,
        played: Action,
        after: Option<Outcome>,
        go_on: &(dyn Fn() -> bool + Sync),
    ) -> Result<ReviewedMove> {
        let (mover, fallback) = (state.mover()?, Guided { evaluator: Playouts, evaluations: FALLBACK_EVALUATIONS });
        let agent = self.agent.unwrap_or(&fallback);
        let values_of = |state: &State| {
            let values = agent.values_while(state, go_on).ok_or_else(|| Error::failure("the agent gave no values"))?;
            Ok::<_, Error>(
                values.into_iter().map(|(action, value)| (action, value.clamp(-1.0, 1.0))).collect::<Vec<_>>(),
            )
        };
        let values = values_of(state)?;
        let value_of =
            |wanted: Action| values.iter().find(|(action, _)| *action == wanted).map_or(-1.0, |&(_, value)| value);
        let value = after.map_or(value_of(played), |outcome| outcome.value_for(mover).into());
        // A search knows which of its values to trust, so its move counts and not its highest value.
        let choice = agent.act_while(state, &mut Rng::new(0), go_on)?;
        let (best, loss) = if choice != played && value_of(choice) > value {
            (choice, value_of(choice) - value)
        } else {
            let others = values.iter().filter(|&&(action, other)| action != played && after.is_some() && other > value);
            others.max_by(|a, b| a.1.total_cmp(&b.1)).map_or((played, 0.0), |&(action, other)| (action, other - value))
        };
        let [played, best] = [played, best].map(|action| self.game.format_action(action));
        Ok(ReviewedMove { played, mover, value, best, loss, exact: false })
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
