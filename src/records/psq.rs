//! Piskvork's `.psq`: a header with the size, `x,y,milliseconds` from 1 for each move, then names and the like.

use super::{Fault, GomokuRules, Hints, Position, Reading};
use crate::rules::notation::parse_size;
use crate::{Error, Result};

const HEADER: &str = "piskvorky";
/// Gomocup's managers end a record with a line such as `1,Renju`.
const LEAGUES: [&str; 4] = ["freestyle", "standard", "renju", "caro"];

pub fn is_header(line: &str) -> bool {
    line.trim_start().get(..HEADER.len()).is_some_and(|start| start.eq_ignore_ascii_case(HEADER))
}

/// Records may follow one another in one file.
pub fn read<'a>(text: &'a str, hints: &'a Hints) -> Reading<'a> {
    let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()).peekable();
    Box::new(std::iter::from_fn(move || {
        let header = lines.next()?;
        let rest = lines.clone().take_while(|(_, line)| !is_header(line));
        while lines.next_if(|(_, line)| !is_header(line)).is_some() {}
        Some(read_one(header, rest, hints))
    }))
}

/// The time after the cell may be missing.
fn cell_of(line: &str) -> Option<[i64; 2]> {
    let numbers = line.trim_end_matches(',').splitn(4, ',').map(|number| number.trim().parse().ok());
    match numbers.collect::<Option<Vec<i64>>>()?[..] {
        [x, y] | [x, y, _] => Some([x, y]),
        _ => None,
    }
}

fn read_one<'a>(
    (first, header): (usize, &str),
    rest: impl Iterator<Item = (usize, &'a str)> + Clone,
    hints: &Hints,
) -> Result<Position, Fault> {
    let size = header[HEADER.len()..].split(',').next().unwrap_or_default().trim().to_lowercase();
    let league = |(_, line): (usize, &str)| {
        let name = line.split_once(',').filter(|(number, _)| number.parse::<i64>().is_ok())?.1.trim().to_lowercase();
        LEAGUES.into_iter().find(|league| name.starts_with(league)).map(GomokuRules::parse)
    };
    let rules = rest.clone().find_map(league);
    let start = parse_size(&size, 1..=1000).and_then(|(columns, rows)| hints.gomoku_start(rows, columns, rules));
    let mut position = Position { line: first, ..start.map_err(|error| (first, error))? };
    let (rows, columns) = (position.game.spec().rows as i64, position.game.spec().columns as i64);
    let mut rest = rest.peekable();
    while let Some((line, [x, y])) = rest.peek().and_then(|&(line, text)| Some((line, cell_of(text)?))) {
        if !(1..=columns).contains(&x) || !(1..=rows).contains(&y) {
            return Err((
                line,
                Error::input(format!("{x},{y} is off the board, which runs from 1,1 to {columns},{rows}")),
            ));
        }
        position.play(((y - 1) * columns + x - 1) as usize).map_err(|error| (line, error))?;
        rest.next();
    }
    // What ends the moves must not be one of them, damaged.
    let is_like_a_move = |text: &str| text.split(',').filter(|part| part.trim().parse::<i64>().is_ok()).count() > 1;
    match rest.peek().copied().filter(|_| rest.any(|(_, text)| is_like_a_move(text))) {
        Some((line, text)) => Err((line, Error::input(format!("`{text}` is no move: write x,y or x,y,milliseconds")))),
        None => Ok(position),
    }
}
