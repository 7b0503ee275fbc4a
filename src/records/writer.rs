//! Saves played games in a form that [`Records`](super::Records) reads back.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::sgf;
use crate::arena::PlayedGame;
use crate::{Action, Error, Game, Outcome, Result};

/// One game, finished or not, to be written down.
pub struct GameRecord<'a> {
    /// Its game.
    pub game: &'a Game,
    /// Those of the first and the second player.
    pub names: [&'a str; 2],
    /// From the start.
    pub moves: &'a [Action],
    /// How it ended, if it has.
    pub outcome: Option<Outcome>,
    /// Why the loser gave it up, if they did.
    pub forfeit: Option<&'a str>,
}

impl GameRecord<'_> {
    /// The game as SGF.
    pub fn to_sgf(&self) -> Result<String> {
        sgf::write(self)
    }

    /// The game's name in a comment, then its moves with the players and the result.
    pub fn to_text(&self) -> String {
        format!("{}\n{}", heading(self.game), self.line_of_moves())
    }

    fn line_of_moves(&self) -> String {
        let result = self.outcome.map_or("unfinished", Outcome::verdict);
        let forfeit = self.forfeit.map_or(String::new(), |reason| format!(" by forfeit: {reason}"));
        let comment = format!("{} against {}: {result}{forfeit}", self.names[0], self.names[1]);
        format!("{}  # {}", self.game.format_moves(self.moves), comment.replace(char::is_control, "\u{fffd}"))
    }
}

fn heading(game: &Game) -> String {
    format!("# game: {game}")
}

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
            writer.write_line(heading(game))?;
        }
        Ok(writer)
    }

    /// `names` are those of the agent and its opponent.
    pub fn write(&mut self, mut names: [&str; 2], played: &PlayedGame) -> Result<()> {
        names.rotate_left(played.agent_seat.index());
        let record = GameRecord {
            game: &self.game,
            names,
            moves: &played.moves,
            outcome: Some(played.outcome),
            forfeit: played.forfeit.as_deref(),
        };
        self.write_line(if self.is_sgf { record.to_sgf()? } else { record.line_of_moves() })
    }

    fn write_line(&mut self, line: String) -> Result<()> {
        self.file.write_all((line + "\n").as_bytes()).map_err(|cause| Error::writing(&self.path, cause))
    }
}
