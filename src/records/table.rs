//! A table whose header names the column of the moves. Nothing else in it is read, unless the user says that it has scores.

use super::rows::{Row, is_wordy, rows};
use super::{Fault, Hints};
use crate::{Error, Game, Result};

const USUAL_HEADING: &str = "moves";
const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// The header comes after no more than so many titles, and any comments.
const MAX_TITLES: usize = 5;

pub struct Table {
    separator: u8,
    header: Row,
    column: usize,
}

fn is_heading(field: &str, wanted: &str) -> bool {
    field.trim().to_lowercase() == wanted.trim().to_lowercase()
}

impl Table {
    /// `None` if the text has no header with that column.
    pub fn find(text: &str, hints: &Hints) -> Result<Option<Self>, Fault> {
        let wanted = hints.column.as_deref().unwrap_or(USUAL_HEADING);
        let mut titles = 0;
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| line.contains(char::is_alphanumeric)) {
            for separator in SEPARATORS {
                let Some(Ok(row)) = rows(line, separator).next() else { continue };
                let columns: Vec<usize> =
                    (0..row.fields.len()).filter(|&at| is_heading(&row.fields[at], wanted)).collect();
                match columns[..] {
                    [] => {}
                    [column] => return Ok(Some(Self { separator, header: Row { line: number, ..row }, column })),
                    _ => return Err((number, Error::input(format!("this header has two columns `{wanted}`")))),
                }
            }
            if !line.trim_start_matches([' ', '"']).starts_with('#') {
                titles += 1;
                if titles > MAX_TITLES || !is_wordy(line) {
                    break;
                }
            }
        }
        match &hints.column {
            Some(column) => {
                let start = text.trim_start().lines().next().unwrap_or_default();
                Err((
                    1,
                    Error::input(format!(
                        "there is no header with a column `{column}`. The file begins `{start:.200}`"
                    )),
                ))
            }
            None => Ok(None),
        }
    }

    /// Those below the header, without comments.
    pub fn rows<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Result<Row, Fault>> + 'a {
        let skipped = self.header.line;
        let start: usize = text.split_inclusive('\n').take(skipped).map(str::len).sum();
        let in_file = move |row: Result<Row, Fault>| match row {
            Ok(row) => Ok(Row { line: row.line + skipped, ..row }),
            Err((line, error)) => Err((line + skipped, error)),
        };
        rows(&text[start..], self.separator)
            .map(in_file)
            .filter(|row| !row.as_ref().is_ok_and(|row| self.is_comment(row)))
    }

    /// Not every row that starts with `#` is a comment: `#1 seed,4453` and a spreadsheet's `#N/A` are data.
    fn is_comment(&self, row: &Row) -> bool {
        let first = row.fields[0].trim_start();
        if row.fields.len() == 1 {
            let is_error_code =
                first.contains(char::is_uppercase) && !first.contains(|c: char| c.is_lowercase() || c == ' ');
            return first.starts_with('#') && !is_error_code;
        }
        first.starts_with("# ") && (self.column == 0 || row.cells().count() == 1)
    }

    pub fn moves<'a>(&self, row: &'a Row) -> Result<&'a str> {
        if row.width() > self.header.width() {
            return Err(Error::input(format!(
                "this row has {} fields, and the header {}. A field with the separator in it needs quotes",
                row.width(),
                self.header.width()
            )));
        }
        let cell =
            row.fields.get(self.column).ok_or_else(|| Error::input("this row ends before the column of the moves"))?;
        let moves = cell.split('#').next().unwrap_or_default().trim();
        if moves.is_empty() {
            return Err(Error::input("this row has no moves; write `start` for the empty board"));
        }
        if moves.contains('.') && moves.parse::<f64>().is_ok() {
            return Err(Error::input(format!(
                "`{moves}` was saved as a number, which may lose moves: save the column as text"
            )));
        }
        Ok(moves)
    }

    /// The cells after the moves.
    pub fn scores<'a>(&self, row: &'a Row) -> impl Iterator<Item = &'a str> {
        row.fields.iter().skip(self.column + 1).map(str::trim).filter(|cell| !cell.is_empty())
    }

    /// Fails if the column holds, in every row, how many moves another column has.
    pub fn require_no_counts(&self, text: &str, game: &Game) -> Result<(), Fault> {
        let mut others: Vec<usize> = (0..self.header.width()).filter(|&at| at != self.column).collect();
        let mut has_several_moves = false;
        for row in self.rows(text) {
            let row = row?;
            let Some(count) = self.moves(&row).ok().and_then(|cell| cell.parse::<usize>().ok()) else { return Ok(()) };
            let has_so_many = |cell: &str| game.parse_moves(cell).is_ok_and(|moves| moves.len() == count);
            others.retain(|&at| row.fields.get(at).is_some_and(has_so_many));
            if others.is_empty() {
                return Ok(());
            }
            has_several_moves |= count > 1;
        }
        if !has_several_moves {
            return Ok(());
        }
        let other = self.header.fields[others[0]].trim();
        let message = format!("`{USUAL_HEADING}` seems to count the moves in `{other}`: choose one with --column");
        Err((self.header.line, Error::input(message)))
    }
}
