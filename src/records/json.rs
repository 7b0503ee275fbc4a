//! Kaggle's ConnectX: boards and whole episodes, as JSON objects that follow one another or stand in a list.

use serde::Deserialize;
use serde_json::Value;

use super::boards::from_board;
use super::{Fault, Hints, Position, Reading, unknown_form};
use crate::{Error, Game, Player, Result};

/// Row by row, the top one first. A board that has been through NumPy has `1.0` for 1.
type Cells = Vec<f64>;

#[derive(Deserialize)]
struct Board {
    board: Cells,
    /// The player to move.
    mark: Option<usize>,
    #[serde(default, rename = "move score", alias = "move_score")]
    move_scores: Vec<i32>,
}

#[derive(Deserialize)]
struct Episode {
    configuration: Option<Configuration>,
    /// What each agent saw at each step. Only the first agent's observation has the board.
    steps: Vec<Vec<AgentStep>>,
}

#[derive(Deserialize)]
struct Configuration {
    rows: usize,
    columns: usize,
    inarow: usize,
}

#[derive(Deserialize)]
struct AgentStep {
    observation: Observation,
}

#[derive(Deserialize)]
struct Observation {
    board: Option<Cells>,
}

/// After any comments.
pub fn is_json(text: &str) -> bool {
    let start = skip_blanks(text);
    start.starts_with('{')
        || start.strip_prefix('[').is_some_and(|list| !list.trim_start().starts_with(char::is_alphabetic))
}

fn skip_blanks(mut text: &str) -> &str {
    while let Some(comment) = text.trim_start().strip_prefix('#') {
        text = comment.split_once('\n').map_or("", |(_, rest)| rest);
    }
    text.trim_start()
}

/// `game` is that of the records that have no configuration.
pub fn read<'a>(text: &'a str, game: &'a Game, hints: &'a Hints) -> Reading<'a> {
    let mut values = Values { rest: text, line: 1, open_list: None };
    Box::new(std::iter::from_fn(move || {
        Some(values.next()?.and_then(|(line, value)| match read_one(value, game, hints) {
            Ok(position) => Ok(Position { line, ..position }),
            Err(error) => Err((line, error)),
        }))
    }))
}

/// The records of a text one by one, so that memory stays flat and each has its line.
struct Values<'a> {
    rest: &'a str,
    line: usize,
    /// The line on which the list of records began, until it is closed.
    open_list: Option<usize>,
}

impl Values<'_> {
    fn advance(&mut self, bytes: usize) {
        self.line += self.rest[..bytes].matches('\n').count();
        self.rest = &self.rest[bytes..];
    }

    /// Passes over what stands between records. A list of numbers is no list of records, but a board.
    fn go_to_record(&mut self) {
        loop {
            self.advance(self.rest.len() - skip_blanks(self.rest).len());
            let is_board = || self.rest[1..].trim_start().starts_with(|c: char| c.is_ascii_digit());
            match (self.rest.chars().next(), self.open_list) {
                (Some('['), None) if !is_board() => self.open_list = Some(self.line),
                (Some(']'), Some(_)) => self.open_list = None,
                (Some(','), _) => {}
                _ => return,
            }
            self.advance(1);
        }
    }

    fn next(&mut self) -> Option<Result<(usize, Value), Fault>> {
        self.go_to_record();
        let line = self.line;
        let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter();
        match stream.next() {
            None => self.open_list.take().map(|line| Err((line, Error::input("this JSON list is never closed")))),
            Some(Ok(value)) => {
                self.advance(stream.byte_offset());
                Some(Ok((line, value)))
            }
            Some(Err(cause)) => {
                // The parser counts lines from the start of this record.
                let message = cause.to_string();
                let what = message.split(" at line ").next().unwrap_or_default();
                Some(Err((
                    line + cause.line().saturating_sub(1),
                    Error::input(format!("this is damaged JSON: {what}")),
                )))
            }
        }
    }
}

fn read_one(value: Value, game: &Game, hints: &Hints) -> Result<Position> {
    let misshapen = |noun: &'static str| move |cause| Error::input(format!("this is no ConnectX {noun}: {cause}"));
    if value.get("steps").is_some() {
        from_episode(serde_json::from_value(value).map_err(misshapen("episode"))?, game, hints)
    } else if value.get("board").is_some() {
        from_observation(serde_json::from_value(value).map_err(misshapen("board"))?, game)
    } else if value.get(0).is_some_and(Value::is_number) {
        from_cells(&serde_json::from_value::<Cells>(value).map_err(misshapen("board"))?, game)
    } else {
        Err(unknown_form(Error::input("this JSON has neither a `board` nor an episode's `steps`")))
    }
}

fn from_cells(numbers: &[f64], game: &Game) -> Result<Position> {
    let owner = |&number: &f64| match number {
        0.0 => Ok(None),
        1.0 => Ok(Some(Player::First)),
        2.0 => Ok(Some(Player::Second)),
        _ => Err(Error::input(format!("a cell is 0, 1 or 2, not {number}"))),
    };
    let cells: Vec<_> = numbers.iter().map(owner).collect::<Result<_>>()?;
    let spec = game.spec();
    from_board(game, &cells, |row, column| (spec.rows - 1 - row) * spec.columns + column)
}

fn from_observation(Board { board, mark, move_scores }: Board, game: &Game) -> Result<Position> {
    let position = from_cells(&board, game)?;
    if let Some((mark, mover)) = mark.zip(position.state.to_move()).filter(|(mark, mover)| *mark != mover.index() + 1) {
        return Err(Error::input(format!("`mark` is {mark}, but player {} is to move", mover.index() + 1)));
    }
    position.scored(move_scores, None)
}

/// The moves are read off the boards, since an action may be one that was refused or came too late.
fn from_episode(Episode { configuration, steps }: Episode, game: &Game, hints: &Hints) -> Result<Position> {
    let game = match configuration {
        Some(Configuration { rows, columns, inarow }) => {
            hints.own_game(Game::new(&format!("connect4:{rows}x{columns}:{inarow}"))?)?
        }
        None => game.clone(),
    };
    let board_of = |step: Vec<AgentStep>| step.into_iter().find_map(|agent| agent.observation.board);
    let boards: Option<Vec<Cells>> = steps.into_iter().map(board_of).collect();
    let boards = boards.filter(|boards| !boards.is_empty());
    let boards = boards.ok_or_else(|| Error::input("each step of a ConnectX episode needs a `board`"))?;
    let first = from_cells(&boards[0], &game)?;
    let mut position = Position { has_order: true, set_up: first.moves.len(), ..first };
    for (step, pair) in (1..).zip(boards.windows(2)) {
        let Some(changed) = pair[0].iter().zip(&pair[1]).position(|(before, after)| before != after) else { continue };
        position.play(changed % game.spec().columns)?;
        if !from_cells(&pair[1], &game).is_ok_and(|shown| shown.state == position.state) {
            return Err(Error::input(format!("no move leads to the board of step {step} from the one before")));
        }
    }
    Ok(position)
}
