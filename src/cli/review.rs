//! `trainer review`

use std::path::PathBuf;
use std::sync::Arc;

use super::solving::parse_memory;
use super::{Context, output};
use crate::arena::{Review, ReviewedMove, Reviewer};
use crate::records::Records;
use crate::{Agent, Error, Game, Result};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  trainer eval --opponent minimax:4 --games 2 --save games.sgf\n  trainer review games.sgf"
)]
pub struct Arguments {
    /// A file of games, or - for standard input
    file: PathBuf,
    /// Also gives the rules to judge by [default: that of the file or of the agent, or else a guess]
    #[arg(long)]
    game: Option<Game>,
    /// Judges the moves that the solver cannot [default: search:200:pretrained, or else a search on random games]
    #[arg(long)]
    pub agent: Option<String>,
    /// For the solver, in MB or with a unit such as 2GB
    #[arg(long, value_name = "SIZE", default_value = "256", value_parser = parse_memory)]
    memory: usize,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let records =
        Records::read(&arguments.file, context.hints(arguments.game.as_ref(), &arguments.agent)?.for_review())?;
    let mut positions = records.positions().peekable();
    while let Some(game) = positions.peek().map(|position| position.game.clone()) {
        let agent: Option<Arc<dyn Agent>> = match &arguments.agent {
            Some(name) => Some(context.agents.agent(name, &game)?),
            None => context.agents.agent(Reviewer::USUAL_AGENT, &game).ok(),
        };
        let reviewer = Reviewer::new(&game, agent.as_deref(), arguments.memory)?;
        while let Some(record) = positions.next_if(|position| position.game == game) {
            let review = reviewer.review(&record).map_err(|error| error.at(arguments.file.display()))?;
            let text = if context.json {
                serde_json::to_string(&review).map_err(Error::failure)?
            } else {
                as_text(&review, record.line)
            };
            output::print(text)?;
        }
    }
    Ok(())
}

fn as_text(review: &Review, line: usize) -> String {
    let row = |(at, one): (usize, &ReviewedMove)| {
        let number = |value: f32| match (one.exact, value.abs() < 0.005) {
            (true, true) => "0".to_owned(),
            (true, false) => format!("{value:+.0}"),
            (false, true) => "0.00".to_owned(),
            (false, false) => format!("{value:+.2}"),
        };
        let has_better = one.best != one.played;
        vec![
            format!("{:>3} {}", at + 1, ["X", "O"][one.mover.index()]),
            if one.rolls.is_empty() {
                one.played.clone()
            } else {
                format!("{}, then {}", one.played, one.rolls.join(" "))
            },
            number(one.value),
            if has_better { one.best.clone() } else { String::new() },
            if has_better && one.loss > 0.0 { number(-one.loss) } else { String::new() },
            if one.exact { "solver" } else { "agent" }.to_owned(),
        ]
    };
    let header = ["", "move", "value", "better", "change", "judged by"].map(String::from).to_vec();
    let rows: Vec<_> = [header].into_iter().chain(review.moves.iter().enumerate().map(row)).collect();
    let mut lines = review.caveats.clone();
    lines.push(format!("{}, line {line}. X moves first, and values are for the mover.", review.game));
    if !review.set_up.is_empty() {
        lines.push(format!("Before the first move: {}", review.set_up.join(" ")));
    }
    lines.push(output::table(&rows));
    for (number, one) in (1..).zip(&review.moves) {
        if one.is_mistake && review.turning_move != Some(number) {
            lines.push(format!("Move {number}: {}", one.remark));
        }
    }
    lines.push(review.summary.clone());
    lines.join("\n") + "\n"
}
