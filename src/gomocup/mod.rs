//! The Gomocup (Piskvork) protocol, from both ends: <https://plastovicka.github.io/protocl2en.htm>.
//!
//! A cell is written `X,Y`: its column and row, from 0.

mod brain;
mod engine;
mod launch;
mod process;
#[cfg(test)]
mod tests;

use std::io::{self, BufRead};

#[cfg(feature = "train")]
pub(crate) use brain::{Brain, Reply};
pub(crate) use engine::{DEFAULT_MOVE_TIME, Engine};
#[cfg(feature = "train")]
pub(crate) use process::kill_all;

use crate::rules::{Spec, notation::parse_digits};
use crate::{Error, Game, Result};

/// The rest of a longer line is dropped, as the protocol allows.
const MAX_LINE_BYTES: usize = 1024;

/// The next line that is not blank, whether it ends in CR, LF or both.
pub(crate) fn read_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    for byte in io::Read::bytes(input) {
        match byte? {
            b'\r' | b'\n' if line.trim_ascii().is_empty() => line.clear(),
            b'\r' | b'\n' => break,
            byte if line.len() < MAX_LINE_BYTES => line.push(byte),
            _ => {}
        }
    }
    let text = String::from_utf8_lossy(line.trim_ascii());
    Ok((!text.is_empty()).then(|| text.trim_start_matches('\u{feff}').to_owned()))
}

/// The first word in capitals, and the rest.
fn split_command(line: &str) -> (String, &str) {
    let (word, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    (word.to_uppercase(), rest.trim())
}

fn parse_numbers<const N: usize>(text: &str) -> Option<[usize; N]> {
    text.split(',').map(|number| parse_digits(number.trim())).collect::<Option<Vec<usize>>>()?.try_into().ok()
}

/// `X,Y`, and perhaps more that managers pass over.
fn parse_move(answer: &str) -> Option<[usize; 2]> {
    let (column, rest) = answer.split_once(',')?;
    let row = rest.trim_start().split(|c: char| !c.is_ascii_digit()).next()?;
    Some([parse_digits(column.trim())?, parse_digits(row)?])
}

fn cell_at([column, row]: [usize; 2], spec: &Spec) -> Option<usize> {
    (column < spec.columns && row < spec.rows).then(|| row * spec.columns + column)
}

fn format_cell(cell: usize, spec: &Spec) -> String {
    format!("{},{}", cell % spec.columns, cell / spec.columns)
}

/// The winning length of `game`, which must be Gomoku.
fn winning_length(game: &Game) -> Result<usize> {
    game.gomoku_length().ok_or_else(|| Error::input(format!("the Gomocup protocol is for gomoku, not {game}")))
}
