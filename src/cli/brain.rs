//! `trainer brain`

use super::{Context, output};
use crate::gomocup::{Brain, Reply, read_line};
use crate::{Error, Game, Result};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer brain --agent search:600:runs/stage4_threeway")]
pub struct Arguments {
    /// [default: the best agent of the newest run]
    #[arg(long)]
    agent: Option<String>,
    /// Gives the winning length; the manager gives the size [default: a trained agent's game, or gomoku]
    #[arg(long)]
    game: Option<Game>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let name = arguments.agent.clone().map_or_else(|| context.newest_run(arguments.game.as_ref()), Ok)?;
    let game = context.game(arguments.game.as_ref(), [&name])?;
    let mut brain = Brain::new(&context.roster, &name, &game, context.seed())?;
    let mut input = std::io::stdin().lock();
    while let Some(line) = read_line(&mut input).map_err(|cause| Error::reading("standard input".as_ref(), cause))? {
        match brain.answer(&line) {
            Reply::Nothing => {}
            Reply::Line(answer) => output::print(answer)?,
            Reply::End => break,
        }
    }
    Ok(())
}
