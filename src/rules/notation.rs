//! Text forms that several games share: sizes, cells and board diagrams.

use std::ops::RangeInclusive;

use super::{Player, Spec};
use crate::{Error, Result};

/// Reads `ROWSxCOLUMNS`.
pub fn parse_size(text: &str, sides: RangeInclusive<usize>) -> Result<(usize, usize)> {
    let (rows, columns) = text
        .split_once(['x', '×'])
        .and_then(|(rows, columns)| Some((rows.trim().parse().ok()?, columns.trim().parse().ok()?)))
        .ok_or_else(|| Error::input(format!("`{text}` is no size: write ROWSxCOLUMNS, such as 6x7")))?;
    if !sides.contains(&rows) || !sides.contains(&columns) {
        return Err(Error::input(format!("each side must be from {} to {}", sides.start(), sides.end())));
    }
    Ok((rows, columns))
}

/// Reads a lower-case cell such as `e5`.
pub fn parse_cell(text: &str, spec: &Spec) -> Result<usize> {
    let mut letters = text.chars();
    let column = letters.next().filter(char::is_ascii_lowercase).map(|letter| letter as usize - 'a' as usize);
    let (Some(column), Some(row)) = (column, parse_digits(letters.as_str())) else {
        return Err(Error::input(format!("`{text}` is no cell: write a column letter and a row number, such as a1")));
    };
    if column >= spec.columns || !(1..=spec.rows).contains(&row) {
        let last = format_cell(spec.cells() - 1, spec);
        return Err(Error::input(format!("`{text}` is off the board, which runs from a1 to {last}")));
    }
    Ok((row - 1) * spec.columns + column)
}

/// Reads a number that has nothing but digits.
pub fn parse_digits(text: &str) -> Option<usize> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

pub fn format_cell(cell: usize, spec: &Spec) -> String {
    format!("{}{}", column_letter(cell % spec.columns), cell / spec.columns + 1)
}

/// Boards with more columns have no names for their cells.
pub const LETTERS: usize = 26;

pub fn column_letter(column: usize) -> char {
    if column < LETTERS { char::from(b'a' + column as u8) } else { '+' }
}

pub fn mark(owner: Option<Player>) -> String {
    owner.map_or(".", |owner| ["X", "O"][owner.index()]).to_owned()
}

/// One line of a diagram: a label, then right-aligned entries.
pub fn diagram_line(label: &str, width: usize, entries: impl Iterator<Item = String>) -> String {
    let entries: String = entries.map(|entry| format!(" {entry:>width$}")).collect();
    format!("{label:>2}{entries}\n")
}

/// A board with lettered columns and numbered rows, row 1 at the top.
pub fn lettered_diagram(spec: &Spec, width: usize, entry: impl Fn(usize) -> String) -> String {
    let letters = (0..spec.columns).map(|column| column_letter(column).to_string());
    let mut text = diagram_line("", width, letters);
    for row in 0..spec.rows {
        let cells = row * spec.columns..(row + 1) * spec.columns;
        text += &diagram_line(&(row + 1).to_string(), width, cells.map(&entry));
    }
    text
}

/// The levels of a box, each `width` wide as `measure` counts, beside one another under their numbers.
pub fn side_by_side(levels: impl Iterator<Item = String>, width: usize, measure: fn(&str) -> usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for (number, level) in (1..).zip(levels) {
        let title = format!("   level {number}");
        for (at, line) in [title.as_str()].into_iter().chain(level.lines()).enumerate() {
            lines.resize(lines.len().max(at + 1), String::new());
            lines[at] += &format!("{line}{}", " ".repeat((width.max(title.len()) + 2).saturating_sub(measure(line))));
        }
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}
