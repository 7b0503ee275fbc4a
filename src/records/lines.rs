//! Files with one record a line: moves, scored moves, offsets and boards, alone or in a table.

use super::rows::{Row, rows, separator, strip_comments, words_of};
use super::scores::{self, Scoring};
use super::{Fault, Hints, Position, Reading, boards};
use crate::{Error, Game, Result};

/// Headings of the column that has the moves, the likeliest first.
const MOVES_HEADINGS: [&str; 9] =
    ["moves", "move list", "move sequence", "sequence", "position", "pos", "opening", "line", "game"];
/// Headings of a column that has no moves.
const INDEX_HEADINGS: [&str; 8] = ["", "id", "index", "idx", "n", "no", "nr", "number"];
/// Titles and a header come within this many rows.
const MAX_TITLE_ROWS: usize = 5;

/// What has been found out about such a file.
pub struct Lines {
    game: Game,
    separator: u8,
    title_rows: usize,
    /// Which column has the moves and how many there are, if a header says.
    columns: Option<(usize, usize)>,
    /// `None` for lines of JSON.
    scoring: Option<Scoring>,
}

impl Lines {
    /// Takes the comments out of `text`, and settles all that the whole file decides.
    pub fn survey(name: &str, text: &mut String, hints: &Hints) -> Result<Self, Fault> {
        let mut named: Option<Game> = None;
        *text = strip_comments(text, |line, comment| {
            note_game(comment, &mut named, (name, line), hints).map_err(|error| (line, error))
        })?;
        let separator = separator(text);
        let game = hints.asked.clone().or(named).or(hints.usual.clone());
        let game = game.map_or_else(|| Game::new(likely_game(text, separator)), Ok).map_err(|error| (1, error))?;
        let mut lines = Self { game, separator, title_rows: 0, columns: None, scoring: None };
        if !text.trim_start().starts_with('{') {
            lines.read_titles(name, text)?;
            let rows = rows(text, separator).skip(lines.title_rows);
            let kinds = rows.map(|row| (scores::classify(&lines.tokens(&row), &lines.game), row));
            let favours_moves = hints.is_for_openings || lines.columns.is_some_and(|(_, count)| count > 1);
            lines.scoring = Some(Scoring::judge(kinds, hints.scored, favours_moves)?);
        }
        Ok(lines)
    }

    fn read_titles(&mut self, name: &str, text: &str) -> Result<(), Fault> {
        let first: Vec<Row> = rows(text, self.separator).take(MAX_TITLE_ROWS + 1).collect();
        for (at, row) in first[..first.len().saturating_sub(1)].iter().enumerate() {
            let headings: Vec<String> =
                row.fields.iter().map(|field| field.trim().to_lowercase().replace('_', " ")).collect();
            let column = MOVES_HEADINGS.iter().find_map(|known| headings.iter().position(|heading| heading == known));
            let count = headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);
            if let Some(column) = column {
                self.title_rows = at + 1;
                self.columns = Some((column, count));
                return Ok(());
            }
            let is_title = is_title(row, &self.game);
            if count > 1 && INDEX_HEADINGS.contains(&headings[0].as_str()) && (is_title || !headings[0].is_empty()) {
                return Err((
                    row.line,
                    Error::input("this header does not say which column has the moves: call it `moves`"),
                ));
            }
            // A second title would hide a mistyped first position, unless a header follows.
            if !is_title {
                break;
            }
            if at == 0 {
                tracing::info!(
                    "{name}:{}: taking `{:.80}` for a title",
                    row.line,
                    row.cells().collect::<Vec<_>>().join(" ")
                );
                self.title_rows = 1;
            }
        }
        Ok(())
    }

    /// The moves, which may be several words, and then whatever else is read.
    fn tokens<'a>(&self, row: &'a Row) -> Vec<&'a str> {
        if let Some((column, count)) = self.columns.filter(|&(_, count)| count > 1) {
            let cells: Vec<&str> = row.fields.iter().skip(column).map(str::trim).collect();
            let scores = count - column - 1;
            let is_score_table = [0, 1].map(|best| self.game.action_count() + best).contains(&scores)
                && cells.iter().skip(1).take(scores).all(|cell| scores::is_score(cell));
            let read = if scores == 0 {
                cells.len()
            } else if is_score_table {
                1 + scores
            } else {
                1
            };
            return cells
                .into_iter()
                .take(read)
                .enumerate()
                .filter(|(at, cell)| *at == 0 || !cell.is_empty())
                .map(|(_, cell)| cell)
                .collect();
        }
        let cells: Vec<&str> = row.cells().collect();
        if cells.len() > 1 && words_of(cells[0]).count() > 1 && cells[1..].iter().all(|cell| scores::is_score(cell)) {
            return cells;
        }
        // A solver writes the empty board as nothing, and then a space.
        let mut words = row.words();
        let is_indented = row.fields.len() == 1 && row.fields[0].starts_with(' ');
        if is_indented && scores::could_follow_the_empty_board(&words, &self.game) {
            words.insert(0, "");
        }
        words
    }

    pub fn read<'a>(&'a self, text: &'a str) -> Reading<'a> {
        let located = |line: usize, read: Result<Position>| {
            read.map(|position| Position { line, ..position }).map_err(|error| (line, error))
        };
        let Some(scoring) = self.scoring else {
            let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
            return Box::new(lines.map(move |(number, line)| located(number, boards::from_kaggle(line, &self.game))));
        };
        Box::new(
            rows(text, self.separator)
                .skip(self.title_rows)
                .map(move |row| located(row.line, self.read_row(&row, scoring))),
        )
    }

    fn read_row(&self, row: &Row, scoring: Scoring) -> Result<Position> {
        if boards::is_uci(row) {
            return boards::from_uci(row, &self.game);
        }
        if self.columns.is_some_and(|(column, _)| column >= row.fields.len()) {
            return Err(Error::input("this row ends before the column of the moves"));
        }
        let tokens = self.tokens(row);
        if self.columns.is_some_and(|(_, count)| count > 1) && tokens[0].is_empty() {
            return Err(Error::input("this row has no moves; write `start` for the empty board"));
        }
        let is_offsets = self.game.gomoku_length().is_some()
            && (row.cells().count() > 1 || tokens[0].contains(','))
            && tokens.iter().flat_map(|token| words_of(token)).all(|word| word.parse::<isize>().is_ok());
        if is_offsets && self.columns.is_none_or(|_| tokens.len() > 1 || tokens[0].contains(',')) {
            return from_offsets(&tokens, &self.game);
        }
        scoring.read(&tokens, &self.game)
    }
}

/// Takes in a comment such as `game: gomoku 15x15`.
fn note_game(comment: &str, named: &mut Option<Game>, (name, line): (&str, usize), hints: &Hints) -> Result<()> {
    let lower = comment.to_lowercase();
    let Some((_, text)) = lower.split_once([':', '=']).filter(|(key, _)| key.trim() == "game") else { return Ok(()) };
    let text = text.trim_matches(|c: char| c.is_whitespace() || ",;\"".contains(c));
    let parts: Vec<&str> =
        text.split(|c: char| c.is_whitespace() || ":,".contains(c)).filter(|part| !part.is_empty()).collect();
    let joined = parts.join(":").replace(":x:", "x").replace(":×:", "x").replace("connect:4", "connect4");
    let is_like_a_game = |first: &&str| Game::names().any(|known| strsim::osa_distance(known, first) <= 2);
    let game = match Game::new(text).or_else(|_| Game::new(&joined)) {
        Ok(game) => game,
        Err(error) if hints.asked.is_none() && parts.first().is_some_and(is_like_a_game) => return Err(error),
        // Such as the number of a game, or its players.
        Err(_) if named.is_some() || text.starts_with(|c: char| c.is_ascii_digit()) => return Ok(()),
        Err(_) => {
            tracing::warn!("{name}:{line}: `{text:.80}` is no game, so this is taken for a plain comment");
            return Ok(());
        }
    };
    match (&hints.asked, named.replace(game.clone())) {
        (Some(asked), None) if *asked != game => {
            tracing::warn!("{name}:{line}: the file is of {game}, and is read as {asked}")
        }
        (None, Some(earlier)) if earlier != game => {
            return Err(Error::input(format!("the file names both {earlier} and {game}: split it")));
        }
        _ => {}
    }
    Ok(())
}

/// Boards and bare columns are Connect4's.
fn likely_game(text: &str, separator: u8) -> &'static str {
    let is_of_columns = |row: Row| {
        let is_digits = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit());
        let words = row.words();
        let has_numbers =
            words.iter().any(is_digits) && words.iter().all(|word| is_digits(word) || scores::is_score(word));
        boards::is_uci(&row) || (has_numbers && row.cells().count() == 1 && !row.fields[0].contains(','))
    };
    let is_connect4 =
        text.trim_start().starts_with('{') || rows(text, separator).take(2).last().is_some_and(is_of_columns);
    if is_connect4 { "connect4" } else { "gomoku" }
}

/// A row that opens with a word of letters, or names the cells of a board. A mistyped move has digits, and stays an error.
fn is_title(row: &Row, game: &Game) -> bool {
    let words = row.words();
    let letters = words[0].chars().take_while(|c| c.is_alphabetic()).count();
    let is_two_letter_word = letters == 2 && words[0].chars().count() == 2;
    let names_cells = letters > 0 && words.len() >= game.spec().cells() && game.action_count() == game.spec().columns;
    (letters >= 3 || is_two_letter_word || (names_cells && !boards::is_uci(row))) && game.parse_moves(words[0]).is_err()
}

/// Piskvork's openings: `x,y` from the centre.
fn from_offsets(tokens: &[&str], game: &Game) -> Result<Position> {
    let numbers: Vec<isize> =
        tokens.iter().flat_map(|token| words_of(token)).filter_map(|word| word.parse().ok()).collect();
    let (offsets, []) = numbers.as_chunks() else {
        return Err(Error::input(format!("offsets come in pairs, and this line has {} numbers", numbers.len())));
    };
    let spec = game.spec();
    let cell = |&[x, y]: &[isize; 2]| {
        let within = |side: usize, offset| (side / 2).checked_add_signed(offset).filter(|&at| at < side);
        let cell = within(spec.rows, y).zip(within(spec.columns, x)).map(|(row, column)| row * spec.columns + column);
        cell.ok_or_else(|| Error::input(format!("the offset {x},{y} is off the board of {game}: name the game's size")))
    };
    Position::new(game, offsets.iter().map(cell).collect::<Result<_>>()?)
}
