//! Saves played games in a form that [`Records`](super::Records) reads back.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::sgf;
use crate::arena::PlayedGame;
use crate::{Error, Game, Result};

/// Writes each game at once, so that a stopped match loses none.
pub struct GameWriter {
    path: PathBuf,
    file: File,
    game: Game,
    is_sgf: bool,
}

impl GameWriter {
    /// A name that ends in `.sgf` gets SGF, and any other a line of moves for each game. It replaces the file,
    /// unless that is a checkpoint or belongs to a run.
    pub fn create(path: &Path, game: &Game) -> Result<Self> {
        #[cfg(feature = "train")]
        {
            crate::store::require_replaceable(path, &[])?;
            if crate::store::Container::is_at(path) {
                return Err(Error::input(format!("{} is an agent, which the games would replace", path.display())));
            }
        }
        let file = File::create(path).map_err(|cause| Error::writing(path, cause))?;
        let is_sgf = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sgf"));
        let mut writer = Self { path: path.to_owned(), file, game: game.clone(), is_sgf };
        if !is_sgf {
            writer.write_line(format!("# game: {game}"))?;
        }
        Ok(writer)
    }

    /// `names` are those of the agent and its opponent.
    pub fn write(&mut self, mut names: [&str; 2], played: &PlayedGame) -> Result<()> {
        names.rotate_left(played.agent_seat.index());
        if self.is_sgf {
            return self.write_line(sgf::write(&self.game, names, played)?);
        }
        let forfeit = played.forfeit.as_ref().map_or(String::new(), |reason| format!(" by forfeit: {reason}"));
        let comment = format!("{} against {}: {}{forfeit}", names[0], names[1], played.outcome.verdict());
        self.write_line(format!(
            "{}  # {}",
            self.game.format_moves(&played.moves),
            comment.replace(char::is_control, "\u{fffd}")
        ))
    }

    fn write_line(&mut self, line: String) -> Result<()> {
        self.file.write_all((line + "\n").as_bytes()).map_err(|cause| Error::writing(&self.path, cause))
    }
}
