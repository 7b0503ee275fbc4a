//! Files whose records do not name their game: moves, scored moves, offsets and boards, alone, in a table or as JSON.

use super::rows::{Row, is_wordy, require_short_lines, rows, separator, strip_comments, words_of};
use super::scores::{self, Scoring};
use super::table::Table;
use super::{Fault, Hints, Position, Reading, boards, json, numbered, unknown_form};
use crate::{Error, Game, Result};

/// The sides of the boards that people play Gomoku on. The first wins a tie, as offsets from the centre give.
const USUAL_SIDES: [usize; 3] = [15, 9, 20];

/// What has been found out about such a file.
pub struct Lines {
    game: Game,
    is_game_guessed: bool,
    layout: Layout,
}

enum Layout {
    Json,
    Table { table: Table, has_scores: bool },
    Plain { separator: u8, title_rows: usize, scoring: Scoring },
}

impl Lines {
    /// Settles all that the whole file decides. Unless it is a table or JSON, where `#` may be data, `text` loses its
    /// comments.
    pub fn survey(name: &str, text: &mut String, hints: &Hints) -> Result<Self, Fault> {
        let is_json = json::is_json(text);
        if !is_json {
            require_short_lines(text).map_err(|fault| with_forms_unless_moves(fault, text))?;
        }
        let mut named: Option<Game> = None;
        let stripped = strip_comments(text, |line, comment| {
            note_game(comment, &mut named, (name, line), hints).map_err(|error| (line, error))
        })?;
        let is_game_guessed = hints.asked.is_none() && named.is_none();
        let known_game = hints.asked.clone().or(named).or(hints.usual.clone());
        let game_or = |is_connect4: bool| match &known_game {
            Some(game) => Ok(game.clone()),
            None => Game::new(if is_connect4 { "connect4" } else { "gomoku" }).map_err(|error| (1, error)),
        };

        let (game, layout) = if is_json {
            (game_or(true)?, Layout::Json)
        } else if let Some(table) = Table::find(text, hints)? {
            let has_digits = |row: Row| {
                table.moves(&row).is_ok_and(|cell| are_columns(&cell.split_whitespace().collect::<Vec<_>>()))
            };
            let game = game_or(table.rows(text).take(2).flatten().any(has_digits))?;
            if hints.column.is_none() {
                table.require_no_counts(text, &game)?;
            }
            (game, Layout::Table { table, has_scores: hints.scored == Some(true) })
        } else {
            *text = stripped;
            survey_plain(name, text, hints, game_or).map_err(|fault| with_forms_unless_moves(fault, text))?
        };
        let mut lines = Self { game, is_game_guessed, layout };
        if hints.guesses_size && known_game.is_none() && lines.game.gomoku_length().is_some() {
            lines.guess_size(text, hints).map_err(|error| (1, error))?;
        }
        Ok(lines)
    }

    /// Takes the usual board that holds all moves and has the first three nearest to its centre, or else the largest.
    fn guess_size(&mut self, text: &str, hints: &Hints) -> Result<()> {
        let board = |side: usize| Game::gomoku(side, side, 5, false);
        let mut nearest: Option<(usize, usize)> = None;
        for side in USUAL_SIDES {
            self.game = board(side)?;
            let from_centre = |&cell: &usize| (cell / side).abs_diff(side / 2) + (cell % side).abs_diff(side / 2);
            let distance: Result<usize, Fault> =
                self.read(text, hints).map(|read| Ok(read?.moves.iter().take(3).map(from_centre).sum::<usize>())).sum();
            if let Ok(distance) = distance
                && nearest.is_none_or(|(_, least)| distance < least)
            {
                nearest = Some((side, distance));
            }
        }
        if let Some((side, _)) = nearest {
            self.game = board(side)?;
        }
        Ok(())
    }

    pub fn is_table(&self) -> bool {
        matches!(self.layout, Layout::Table { .. })
    }

    pub fn read<'a>(&'a self, text: &'a str, hints: &'a Hints) -> Reading<'a> {
        let game = &self.game;
        let is_game_guessed = self.is_game_guessed;
        let located = move |line: usize, read: Result<Position>| {
            read.map(|position| Position { line, is_game_guessed, ..position }).map_err(|error| (line, error))
        };
        match self.layout {
            Layout::Json => json::read(text, game, hints),
            Layout::Table { ref table, has_scores } => {
                let read = move |row: Row| located(row.line, read_table_row(table, &row, has_scores, game));
                Box::new(table.rows(text).map(move |row| read(row?)))
            }
            Layout::Plain { separator, title_rows, scoring } => {
                let read = move |row: Row| located(row.line, read_line(&row, scoring, game));
                let positions = plain_rows(text, separator).skip(title_rows).map(move |row| read(row?));
                Box::new(positions.enumerate().map(|(at, read)| match read {
                    Err(fault) if at == 0 => Err(with_forms_unless_moves(fault, text)),
                    read => read,
                }))
            }
        }
    }
}

/// `game_or(is_connect4)` gives the game, and goes by its argument only if nothing names one.
fn survey_plain(
    name: &str,
    text: &str,
    hints: &Hints,
    game_or: impl Fn(bool) -> Result<Game, Fault>,
) -> Result<(Game, Layout), Fault> {
    let separator = separator(text);
    let first_rows: Vec<Row> = plain_rows(text, separator).take(2).collect::<Result<_, _>>()?;
    let is_of_connect4 = |row: &Row| {
        boards::is_uci(row) || (row.cells().count() == 1 && !row.fields[0].contains(',') && are_columns(&row.words()))
    };
    let game = game_or(first_rows.last().is_some_and(is_of_connect4))?;
    let title_rows = title_rows(name, &first_rows, &game)?;
    // A row that cannot be read gets its error in its turn.
    let below = plain_rows(text, separator).skip(title_rows).map_while(Result::ok);
    let kinds = below.map(|row| (scores::classify(&tokens(&row, &game), &game, row.cells().count() > 1), row));
    let scoring = Scoring::judge(kinds, hints.scored, hints.is_for_openings)?;
    Ok((game, Layout::Plain { separator, title_rows, scoring }))
}

/// A faulty line that does not begin as a move or a board does may be in a form that is not read at all.
fn with_forms_unless_moves((line, error): Fault, text: &str) -> Fault {
    let written = text.lines().nth(line - 1).unwrap_or_default().trim_start_matches([' ', '"', '-']);
    let is_like_moves = written.chars().take(2).any(|c| c.is_ascii_digit() || c == ',');
    (line, if is_like_moves { error } else { unknown_form(error) })
}

/// Outside a table, no field goes on into the next line.
fn plain_rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, Fault>> {
    rows(text, separator).map(|row| match row {
        Ok(row) if row.fields.iter().any(|field| field.contains('\n')) => {
            Err((row.line, Error::input("a quote in this line is not closed before its end")))
        }
        row => row,
    })
}

/// One at most, since a second would hide a mistyped first position.
fn title_rows(name: &str, first_rows: &[Row], game: &Game) -> Result<usize, Fault> {
    let [first, second] = first_rows else { return Ok(0) };
    let cells: Vec<&str> = first.cells().collect();
    let has_columns = first.width() > 1 && second.width() > 1 && !boards::is_uci(second);
    if has_columns && game.parse_moves(cells[0]).is_err() && cells.iter().any(|cell| is_wordy(cell)) {
        let message = format!(
            "this header does not say which column has the moves: call it `moves`, or choose one of {} with --column. \
             A title needs a # before it",
            cells.join(", ")
        );
        return Err((first.line, Error::input(message)));
    }
    if !is_title(first, game) {
        return Ok(0);
    }
    tracing::info!("{name}:{}: taking `{:.80}` for a title", first.line, cells.join(" "));
    Ok(1)
}

/// The moves, which may be several words, and then whatever else is read.
fn tokens<'a>(row: &'a Row, game: &Game) -> Vec<&'a str> {
    let cells: Vec<&str> = row.cells().collect();
    if cells.len() > 1 && words_of(cells[0]).count() > 1 && cells[1..].iter().all(|cell| scores::is_score(cell)) {
        return cells;
    }
    // A solver writes the empty board as nothing, and then a space.
    let mut words = row.words();
    let is_indented = row.fields.len() == 1 && row.fields[0].starts_with(' ');
    if is_indented && scores::could_follow_the_empty_board(&words, game) {
        words.insert(0, "");
    }
    words
}

fn read_line(row: &Row, scoring: Scoring, game: &Game) -> Result<Position> {
    if boards::is_uci(row) {
        return boards::from_uci(row, game);
    }
    let tokens = tokens(row, game);
    if (row.cells().count() > 1 || row.cells().any(|cell| cell.contains(','))) && are_offsets(&tokens, game) {
        return from_offsets(&tokens, game);
    }
    scoring.read(&tokens, game)
}

fn read_table_row(table: &Table, row: &Row, has_scores: bool, game: &Game) -> Result<Position> {
    let mut tokens = vec![table.moves(row)?];
    if tokens[0].contains(',') && are_offsets(&tokens, game) {
        return from_offsets(&tokens, game);
    }
    if has_scores {
        tokens.extend(table.scores(row));
    }
    Scoring::Some { has_rows: true }.read(&tokens, game)
}

fn are_offsets(tokens: &[&str], game: &Game) -> bool {
    game.gomoku_length().is_some()
        && tokens.iter().flat_map(|token| words_of(token)).all(|word| word.parse::<isize>().is_ok())
}

/// Bare digits, perhaps with scores, are Connect4's.
fn are_columns(words: &[&str]) -> bool {
    let is_digits = |word: &&str| numbered::without_number(word).bytes().all(|byte| byte.is_ascii_digit());
    words.iter().any(is_digits) && words.iter().all(|word| is_digits(word) || scores::is_score(word))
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
