//! `trainer solve`

use super::positions::{Position, PositionArguments};
use super::solving::{Attempt, SolverArguments, Supervisor, out_of_time, verdict};
use super::{Context, output};
use crate::report::solution_as_json;
use crate::search::Solution;
use crate::{Game, Result};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer solve --game connect4 4453")]
pub struct Arguments {
    /// Such as connect4, aggression:2x5 or gomoku:4x4:3
    #[arg(long)]
    game: Game,
    /// Find only who wins, without a best move or a score, which can be far quicker
    #[arg(long)]
    winner_only: bool,
    #[command(flatten)]
    positions: PositionArguments,
    #[command(flatten)]
    solver: SolverArguments,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let game = &arguments.game;
    let (_, positions) = arguments.positions.read(|_| Ok(game.clone()))?;
    let supervisor = Supervisor::new(game, &arguments.solver)?;
    let mut unsolved = 0;
    for position in &positions {
        let attempt = supervisor.attempt(|solver, watch| {
            if arguments.winner_only {
                solver.outcome(&position.state, watch).map(|outcome| Solution { outcome, best: None, score: None })
            } else {
                solver.solve(&position.state, watch)
            }
        });
        unsolved += usize::from(attempt.answer.is_none());
        output::print(if context.json {
            as_json(game, position, &attempt)
        } else {
            as_text(game, position, &attempt)
        })?;
    }
    if unsolved > 0 { Err(out_of_time(unsolved)) } else { Ok(()) }
}

fn as_json(game: &Game, position: &Position, attempt: &Attempt<Solution>) -> String {
    let mut line = solution_as_json(game, attempt.answer, attempt.states);
    line["moves"] = position.moves.as_str().into();
    line["seconds"] = attempt.seconds.into();
    line.to_string()
}

fn as_text(game: &Game, position: &Position, attempt: &Attempt<Solution>) -> String {
    let answer = attempt.answer.map_or("unsolved".to_owned(), |Solution { outcome, best, score }| {
        let best = best.map(|action| format!(", best {}", game.format_action(action)));
        let score = score.map(|score| format!(", score {score}"));
        format!("{}{}{}", verdict(outcome), best.unwrap_or_default(), score.unwrap_or_default())
    });
    format!("{game}, {}: {answer} ({} states, {:.3} s)", position.moves, attempt.states, attempt.seconds)
}
