//! Games and positions as people and other programs write them. `docs/records.md` lists the forms.
//!
//! ```
//! use boardgym::records::{Hints, Records};
//!
//! let records = Records::parse("games.sgf", "(;GM[4]SZ[15];B[hh];W[ii])".into(), Hints::default())?;
//! let position = records.positions().next().unwrap();
//! assert_eq!(position.game.format_moves(&position.moves), "h8 i9");
//! # Ok::<(), boardgym::Error>(())
//! ```

mod boards;
mod gomoku_rules;
mod json;
mod lines;
mod numbered;
mod psq;
mod rows;
mod scores;
mod set_up;
mod sgf;
mod table;
#[cfg(test)]
mod tests;
mod writer;

use std::fs::File;
use std::path::Path;

pub(crate) use gomoku_rules::GomokuRules;
pub use writer::{GameRecord, GameWriter};

use crate::text::{read_lossy_text, with_plain_lines};
use crate::{Action, Error, Game, Result, State};
use lines::Lines;

const MAX_FILE_BYTES: u64 = 64 << 20;

/// What is known of a file beside its text.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    asked: Option<Game>,
    usual: Option<Game>,
    scored: Option<bool>,
    column: Option<String>,
    is_for_openings: bool,
    guesses_size: bool,
}

impl Hints {
    /// Says that all records are of this game, whatever rules they name. One with another size of its own is refused.
    pub fn game(self, game: Option<Game>) -> Self {
        Self { asked: game, ..self }
    }

    /// Gives the game of records that do not name one, such as that of a trained agent.
    pub fn usual_game(self, game: Option<Game>) -> Self {
        Self { usual: game, ..self }
    }

    /// Says whether lines end in scores, where the file could be read either way.
    pub fn scored(self, scored: Option<bool>) -> Self {
        Self { scored, ..self }
    }

    /// Says which column of a table has the moves, where it is not called `moves`.
    pub fn column(self, heading: Option<String>) -> Self {
        Self { column: heading, ..self }
    }

    /// Says that the lines are openings, so that one such as `4 4` is two moves unless others show scores.
    pub fn for_openings(self) -> Self {
        Self { is_for_openings: true, ..self }
    }

    /// Says that the lines are whole games. They are read as openings are, but Gomoku's get the size that suits them.
    pub fn for_review(self) -> Self {
        Self { guesses_size: true, ..self.for_openings() }
    }

    fn own_game(&self, game: Game) -> Result<Game> {
        match self.asked.as_ref().filter(|asked| **asked != game) {
            Some(asked) => Err(Error::input(format!("this record is of {game}, not {asked}"))),
            None => Ok(game),
        }
    }
}

/// The last position of a record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Position {
    /// Its game.
    pub game: Game,
    /// Whether neither the record nor [`Hints::game`] names that game with its size.
    pub is_game_guessed: bool,
    /// The line of the file on which the record begins.
    pub line: usize,
    /// From the start.
    pub moves: Vec<Action>,
    /// Whether the record gives those moves. For a bare board they are one order that leads to it.
    pub has_order: bool,
    /// So many of the first moves were not played, but stand for stones that the record sets up.
    pub set_up: usize,
    /// Where they lead.
    pub state: State,
    /// The score of each action for the mover, if the record has them.
    pub action_scores: Option<Vec<Option<i32>>>,
    /// The rules that it was played under, if [`Hints::game`] has put others in their place.
    pub other_rules: Option<String>,
}

impl Position {
    /// The position after these moves.
    pub fn new(game: &Game, moves: Vec<Action>) -> Result<Self> {
        let mut position = Self::start(game);
        for action in moves {
            position.play(action)?;
        }
        Ok(position)
    }

    /// Reads moves as [`Game::parse_moves`] does, numbered or not, or, failing that, one record in any other form.
    pub fn parse(game: &Game, text: &str) -> Result<Self> {
        let plain = numbered::parse_moves(game, text).and_then(|moves| Self::new(game, moves));
        if plain.is_ok() {
            return plain;
        }
        // Without a minus sign, a mistyped move is likelier than a score.
        let hints = Hints::default().game(Some(game.clone())).scored((!text.contains('-')).then_some(false));
        match Records::parse("the record", text.to_owned(), hints) {
            Ok(records) if records.count() == 1 => records.positions().next().map_or(plain, Ok),
            Ok(records) => Err(Error::input(format!("this holds {} records, and one is needed", records.count()))),
            Err(error) if text.trim().contains(['\n', '(', '{', '[']) || text.matches(',').count() > 40 => Err(error),
            Err(_) => plain,
        }
    }

    fn start(game: &Game) -> Self {
        Self {
            game: game.clone(),
            is_game_guessed: false,
            line: 0,
            moves: Vec::new(),
            has_order: true,
            set_up: 0,
            state: game.start(),
            action_scores: None,
            other_rules: None,
        }
    }

    fn play(&mut self, action: Action) -> Result<()> {
        if let Err(error) = self.state.play(action) {
            let mut message = format!("move {}: {error}", self.moves.len() + 1 - self.set_up.min(self.moves.len()));
            if let Some(rules) = &self.other_rules {
                message += &format!(". It was played under {rules}, and is read as {}", self.game);
            }
            if let Some(exact) = self.game_without_its_overline() {
                message += &format!(". An overline ended it: if that is no win, name the game {exact} (--game)");
            }
            return Err(Error::input(message));
        }
        self.moves.push(action);
        Ok(())
    }
}

/// A fault in a file, with its line.
type Fault = (usize, Error);
type Reading<'a> = Box<dyn Iterator<Item = Result<Position, Fault>> + 'a>;

enum Form {
    Sgf,
    Psq,
    Lines(Lines),
}

/// A file whose every record has been found sound. Only its text is held, and positions are made as they are asked for.
pub struct Records {
    name: String,
    text: String,
    hints: Hints,
    form: Form,
    games: Vec<Game>,
    count: usize,
}

impl Records {
    /// Reads up to 64 MiB from a file, or from standard input if the path is `-`.
    pub fn read(path: &Path, hints: Hints) -> Result<Self> {
        if path == Path::new("-") {
            let name = "standard input";
            return Self::parse(name, read_lossy_text(std::io::stdin(), name.as_ref(), MAX_FILE_BYTES)?, hints);
        }
        let file = File::open(path).map_err(|cause| Error::reading(path, cause))?;
        Self::parse(&path.display().to_string(), read_lossy_text(file, path, MAX_FILE_BYTES)?, hints)
    }

    /// Recognises the form of `text`, and checks it. Errors call it `name`.
    pub fn parse(name: &str, mut text: String, hints: Hints) -> Result<Self> {
        let located = |(line, error): Fault| error.at(format!("{name}:{line}"));
        if text.contains(['\r', '\u{feff}']) {
            text = with_plain_lines(text.trim_start_matches('\u{feff}'));
        }
        let form = match text.trim_start() {
            start if start.starts_with('(') && start[1..].trim_start().starts_with(';') => Form::Sgf,
            start if psq::is_header(start) => Form::Psq,
            _ => Form::Lines(Lines::survey(name, &mut text, &hints).map_err(located)?),
        };
        if hints.column.is_some() && !matches!(&form, Form::Lines(lines) if lines.is_table()) {
            return Err(Error::input(format!("{name} is no table, so it has no column to choose")));
        }
        let mut records = Self { name: name.to_owned(), text, hints, form, games: Vec::new(), count: 0 };
        let mut games = Vec::new();
        let mut count = 0;
        let mut foreign = None;
        let mut foreign_count = 0;
        for position in records.reading() {
            let Position { game, line, other_rules, .. } = position.map_err(located)?;
            games.extend((!games.contains(&game)).then_some(game));
            foreign_count += usize::from(other_rules.is_some());
            count += 1;
            foreign = foreign.or(other_rules.map(|rules| (line, rules)));
        }
        if let Some((line, rules)) = foreign {
            tracing::warn!(
                "{name}:{line}: {foreign_count} of {count} records were played under other rules, this one under \
                 {rules}. They are judged by those of {}, where no move is forbidden",
                games[0]
            );
        }
        if count == 0 {
            return Err(Error::input(format!("{name} holds no positions; write `start` for the empty board")));
        }
        records.games = games;
        records.count = count;
        Ok(records)
    }

    fn reading(&self) -> Reading<'_> {
        match &self.form {
            Form::Sgf => sgf::read(&self.text, &self.hints),
            Form::Psq => psq::read(&self.text, &self.hints),
            Form::Lines(lines) => lines.read(&self.text, &self.hints),
        }
    }

    /// The last position of each record, in order.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        self.reading().map_while(Result::ok)
    }

    /// How many records there are: at least one.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The one game that all records are of.
    pub fn game(&self) -> Result<&Game> {
        match &self.games[..] {
            [game] => Ok(game),
            games => {
                Err(Error::input(format!("{} has records of both {} and {}: split it", self.name, games[0], games[1])))
            }
        }
    }

    /// Each record's moves, as openings for [`Match::openings`](crate::arena::Match::openings).
    pub fn openings(&self) -> Result<Vec<Vec<Action>>> {
        let opening = |Position { state, moves, line, .. }| match state.outcome() {
            Some(_) => Err(Error::input(format!("{}:{line}: the game is over after this opening", self.name))),
            None => Ok(moves),
        };
        self.positions().map(opening).collect()
    }

    /// The positions in groups of up to `size` that are of one game.
    pub(crate) fn batches(&self, size: usize) -> impl Iterator<Item = Vec<Position>> {
        let mut positions = self.positions().peekable();
        std::iter::from_fn(move || {
            let game = positions.peek()?.game.clone();
            Some(std::iter::from_fn(|| positions.next_if(|next| next.game == game)).take(size).collect())
        })
    }
}

/// Adds the forms that are read to the error of a record that is in none of them.
fn unknown_form(error: Error) -> Error {
    Error::input(format!(
        "{error}. The forms that are read: moves, a game a line; a table with a column `moves`; SGF; Piskvork's .psq and \
         openings; Pons's Connect4 positions; the UCI Connect4 data set; and Kaggle's ConnectX boards and episodes"
    ))
}
