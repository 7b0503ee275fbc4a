//! `trainer solve`

use super::positions::{PerGame, PositionArguments};
use super::solving::{Attempt, SolverArguments, Supervisor, out_of_time};
use super::{Context, output};
use crate::records::Position;
use crate::search::Solution;
use crate::{Game, Result};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer solve --game connect4 4453")]
pub struct Arguments {
    /// Such as connect4, aggression:2x5 or gomoku:4x4:3 [default: that of the file]
    #[arg(long, required_unless_present = "positions")]
    game: Option<Game>,
    /// Find only who wins, without a best move or a score, which can be far quicker
    #[arg(long)]
    winner_only: bool,
    #[command(flatten)]
    pub positions: PositionArguments,
    #[command(flatten)]
    solver: SolverArguments,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let mut supervisors = PerGame::new();
    let mut unsolved = 0;
    arguments.positions.for_each_batch(arguments.game.as_ref(), &None, context, |game, positions| {
        let supervisor = supervisors.get(game, || Supervisor::new(game, &arguments.solver))?;
        for position in positions {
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
        Ok(())
    })?;
    if unsolved > 0 { Err(out_of_time(unsolved)) } else { Ok(()) }
}

fn as_json(game: &Game, position: &Position, attempt: &Attempt<Solution>) -> String {
    let mut line = Solution::to_json(attempt.answer, game, attempt.states);
    line["moves"] = game.format_moves(&position.moves).into();
    line["seconds"] = attempt.seconds.into();
    line.to_string()
}

fn as_text(game: &Game, position: &Position, attempt: &Attempt<Solution>) -> String {
    let answer = attempt.answer.map_or("unsolved".to_owned(), |Solution { outcome, best, score }| {
        let best = best.map(|action| format!(", best {}", game.format_action(action)));
        let score = score.map(|score| format!(", score {score}"));
        format!("{}{}{}", outcome.verdict(), best.unwrap_or_default(), score.unwrap_or_default())
    });
    format!(
        "{game}, {}: {answer} ({} states, {:.3} s)",
        game.format_moves(&position.moves),
        attempt.states,
        attempt.seconds
    )
}
