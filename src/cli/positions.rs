//! Positions from the command line or from a file.

use std::path::PathBuf;

use super::Context;
use crate::records::{Hints, Position, Records};
use crate::{Game, Result};

/// Positions that are made, and that an agent is asked about, together.
pub const POSITIONS_AT_ONCE: usize = 256;

#[derive(clap::Args)]
pub struct PositionArguments {
    /// The moves from the start, such as `e5 d4`, `4453` or `b2:4`
    #[arg(conflicts_with = "positions")]
    moves: Vec<String>,
    #[command(flatten)]
    pub file: FileArguments,
}

#[derive(clap::Args)]
pub struct FileArguments {
    /// A file of positions or games, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub positions: Option<PathBuf>,
    /// Whether lines end in scores, as in Pons's Connect4 benchmark [default: judged from the file]
    #[arg(long, requires = "positions", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    scored: Option<bool>,
}

impl PositionArguments {
    /// Hands the positions to `visit` in batches, each of one game.
    pub fn for_each_batch(
        &self,
        game: Option<&Game>,
        agent: &Option<String>,
        context: &Context,
        mut visit: impl FnMut(&Game, &[Position]) -> Result<()>,
    ) -> Result<()> {
        let Some(records) = self.file.read(context.hints(game, agent)?)? else {
            let game = context.game(game, agent)?;
            return visit(&game, &[Position::parse(&game, &self.moves.join(" "))?]);
        };
        records.batches(POSITIONS_AT_ONCE).try_for_each(|batch| visit(&batch[0].game, &batch))
    }
}

impl FileArguments {
    pub fn read(&self, hints: Hints) -> Result<Option<Records>> {
        self.positions.as_ref().map(|path| Records::read(path, hints.scored(self.scored))).transpose()
    }
}

/// What was made for the last game that was asked for.
pub struct PerGame<T>(Option<(Game, T)>);

impl<T> PerGame<T> {
    pub fn new() -> Self {
        Self(None)
    }

    pub fn get(&mut self, game: &Game, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let kept = self.0.take().filter(|(known, _)| known == game);
        Ok(&self.0.insert(kept.map_or_else(|| make().map(|made| (game.clone(), made)), Ok)?).1)
    }
}
