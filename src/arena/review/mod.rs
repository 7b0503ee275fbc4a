//! What each move of a game was worth, and where the game turned.

mod judge;
mod playouts;
mod resistance;
#[cfg(test)]
mod tests;
mod words;

use serde::Serialize;

use crate::agent::Guided;
use crate::games::ExactSolver;
use crate::records::Position;
use crate::{Action, Agent, Error, Game, Outcome, Player, Result, Rng, TimeLimit};
use judge::{Judge, Judgement};
use playouts::Playouts;
use words::Words;

/// A smaller estimated loss is no mistake.
const LEAST_MISTAKE: f32 = 0.2;
/// A smaller estimated loss is taken for noise.
const LEAST_LOSS: f32 = 0.1;
const FALLBACK_EVALUATIONS: usize = 16;

/// A game, move by move.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The game's name.
    pub game: String,
    /// What a reader must know first, such as that the board's size is a guess.
    pub caveats: Vec<String>,
    /// Who won and where the game turned, in words.
    pub summary: String,
    /// `first`, `second` or `draw`, if the game was played to its end.
    pub outcome: Option<&'static str>,
    /// Counted from 1: the mistake from which the loser never recovered or, if they were lost all along, the move that
    /// hastened the end most. Without a loser it may be either side's.
    pub turning_move: Option<usize>,
    /// The stones that the record sets up, as moves that lead to them, and any rolls before the first move.
    /// They are not judged.
    pub set_up: Vec<String>,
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
    /// The outcomes of the dice that followed it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rolls: Vec<String>,
    /// What the position that it leads to is worth, before any roll.
    pub value: f32,
    /// The best move, which is this one unless another was worth clearly more, won at once or held out longer.
    pub best: String,
    /// How much more the position before it was worth.
    pub loss: f32,
    /// Whether `value` and `loss` are both proven. If not, they rest on the agent's opinion.
    pub exact: bool,
    /// Whether it lost much, passed over a proven win, or lost sooner than it had to.
    pub is_mistake: bool,
    /// All this in words.
    pub remark: String,
}

/// Reviews games of one kind. What its solver learns in one game serves the next.
pub struct Reviewer<'a> {
    game: Game,
    /// A game with chance has none.
    solver: Option<ExactSolver>,
    agent: Option<&'a dyn Agent>,
    solver_limit: TimeLimit,
    agent_limit: TimeLimit,
    side_names: [&'a str; 2],
}

impl<'a> Reviewer<'a> {
    /// The agent that the command line, the page and Python use, where one is shipped for the game.
    pub const USUAL_AGENT: &'static str = "search:200:pretrained";

    /// Where the solver cannot say, `agent` does, which must have [values](Agent::values).
    /// Without one, a small search on random games does, except in a game with chance.
    pub fn new(game: &Game, agent: Option<&'a dyn Agent>, memory_bytes: usize) -> Result<Self> {
        let mut at_once = game.start().with_time_limit(&TimeLimit::when(|| true));
        at_once.roll(&mut Rng::new(0));
        if agent.is_some_and(|agent| agent.values(&at_once).is_none()) {
            return Err(Error::input("a review needs values, which only a trained agent has"));
        }
        let has_chance = game.spec().has_chance;
        if has_chance && agent.is_none() {
            return Err(Error::input(format!(
                "{game} has chance, so a review needs a trained agent: name a run with --agent, or in Python with agent="
            )));
        }
        Ok(Self {
            game: game.clone(),
            solver: if has_chance { None } else { Some(ExactSolver::new(game, memory_bytes, true)?) },
            agent,
            solver_limit: TimeLimit::NONE,
            agent_limit: TimeLimit::NONE,
            side_names: ["X", "O"],
        })
    }

    /// Once `solver_limit` is reached the solver is asked no more, and once `agent_limit` is the agent is hurried.
    pub fn time_limits(self, solver_limit: TimeLimit, agent_limit: TimeLimit) -> Self {
        Self { solver_limit, agent_limit, ..self }
    }

    /// What the review calls the first and the second player. By default they are X and O, as in a diagram.
    pub fn side_names(self, side_names: [&'a str; 2]) -> Self {
        Self { side_names, ..self }
    }

    /// Judges every move of a recorded game.
    pub fn review(&self, record: &Position) -> Result<Review> {
        if !record.has_order || record.game != self.game {
            let cause =
                if record.has_order { "is of another game" } else { "is a board, without the order of its moves" };
            return Err(Error::input(format!("the record on line {} {cause}", record.line)));
        }
        Error::catch(|| {
            let is_roll = |action: &&Action| **action >= self.game.action_count();
            let first_rolls = record.moves.iter().skip(record.set_up).take_while(is_roll).count();
            let (set_up, played) = record.moves.split_at((record.set_up + first_rolls).min(record.moves.len()));
            let mut start = self.game.start().with_time_limit(&self.agent_limit);
            set_up.iter().try_for_each(|&action| start.play(action))?;
            let fallback = Guided::new(Playouts, FALLBACK_EVALUATIONS);
            let judge = Judge {
                solver: self.solver.as_ref(),
                solver_limit: &self.solver_limit,
                agent: self.agent.unwrap_or(&fallback),
            };
            let (judgements, end) = judge.game(start, played)?;
            let turning = turning_move(&judgements, end);
            let words = Words { game: &self.game, side_names: self.side_names };
            let reviewed = |judgement: &Judgement| ReviewedMove {
                played: self.game.format_action(judgement.played),
                mover: judgement.mover,
                rolls: judgement.rolls.iter().map(|&outcome| self.game.format_action(outcome)).collect(),
                value: judgement.value,
                best: self.game.format_action(judgement.best),
                loss: judgement.loss(),
                exact: judgement.is_exact(),
                is_mistake: judgement.loss() >= LEAST_MISTAKE
                    || judgement.hastens_the_end()
                    || judgement.misses_a_forced_win(),
                remark: words.remark(judgement),
            };
            Ok(Review {
                game: self.game.to_string(),
                caveats: words::caveats(record),
                summary: words.summary(&judgements, turning, &record.state, end),
                outcome: record.state.outcome().map(Outcome::name),
                turning_move: turning.map(|index| index + 1),
                set_up: set_up.iter().map(|&action| self.game.format_action(action)).collect(),
                moves: judgements.iter().map(reviewed).collect(),
            })
        })
    }
}

/// `end` is the result of the last position under perfect play, if it is known.
fn turning_move(moves: &[Judgement], end: Option<Outcome>) -> Option<usize> {
    let largest_mistake = |indices: &[usize]| {
        let mistakes = indices.iter().copied().filter(|&at| moves[at].loss() >= LEAST_MISTAKE);
        mistakes.max_by(|&a, &b| moves[a].loss().total_cmp(&moves[b].loss()))
    };
    let Some(Outcome::Win(winner)) = end else {
        let proven = moves.iter().rposition(|one| one.is_exact() && one.loss() > 0.0);
        return proven.or_else(|| largest_mistake(&Vec::from_iter(0..moves.len())));
    };
    let losers: Vec<usize> = (0..moves.len()).filter(|&at| moves[at].mover != winner).collect();
    // What came before the loser last stood level was given back, and so decided nothing.
    let last_level = losers.iter().rposition(|&at| moves[at].best_value > -LEAST_MISTAKE).unwrap_or(0);
    let hastening = losers.iter().copied().filter(|&at| moves[at].hastens_the_end());
    largest_mistake(&losers[last_level..]).or_else(|| hastening.rev().min_by_key(|&at| moves[at].loses_within))
}
