//! Connect4 boards without their moves, such as the UCI data set's.

use std::collections::HashSet;

use super::Position;
use super::rows::Row;
use crate::rules::Slots;
use crate::{Action, Error, Game, Player, Result, State};

/// On the usual board there are fewer ways to be partly filled.
const MAX_PARTIAL_BOARDS: usize = 1 << 20;
const LEAST_CELLS: usize = 16;

fn uci_cell(word: &str) -> Option<Option<Player>> {
    match word {
        "b" | "B" => Some(None),
        "x" | "X" => Some(Some(Player::First)),
        "o" | "O" => Some(Some(Player::Second)),
        _ => None,
    }
}

pub fn is_uci(row: &Row) -> bool {
    row.fields.len() >= LEAST_CELLS && row.cells().take(3).all(|cell| uci_cell(cell).is_some())
}

/// Column by column, each from the bottom, and perhaps the result.
pub fn from_uci(row: &Row, game: &Game) -> Result<Position> {
    let mut words: Vec<&str> = row.cells().collect();
    words.pop_if(|last| ["win", "loss", "draw"].iter().any(|result| last.eq_ignore_ascii_case(result)));
    let cell = |word: &&str| {
        uci_cell(word).ok_or_else(|| Error::input(format!("`{word}` is none of x, o, b, win, loss and draw")))
    };
    let cells: Vec<_> = words.iter().map(cell).collect::<Result<_>>()?;
    from_board(game, &cells, |row, column| column * game.spec().rows + row)
}

/// `index(row, column)` is where a cell is in `cells`, with row 0 at the bottom.
pub fn from_board(game: &Game, cells: &[Option<Player>], index: impl Fn(usize, usize) -> usize) -> Result<Position> {
    let spec = game.spec();
    if spec.slots != Slots::Landing {
        return Err(Error::input(format!("this is a board of connect4, not {game}")));
    }
    if cells.len() != spec.cells() {
        return Err(Error::input(format!(
            "a board of {game} has {} cells, and this has {}",
            spec.cells(),
            cells.len()
        )));
    }
    let stack = |column: usize| (0..spec.rows).map_while(|row| cells[index(row, column)]).collect();
    let stacks: Vec<Vec<Player>> = (0..spec.columns).map(stack).collect();
    let [first, second] = Player::BOTH.map(|side| cells.iter().filter(|&&cell| cell == Some(side)).count());
    let unreachable = |why: &str| Error::input(format!("no game reaches this board: {why}"));
    if stacks.iter().map(Vec::len).sum::<usize>() != first + second {
        return Err(unreachable("a disc has an empty cell below it"));
    }
    if first != second && first != second + 1 {
        return Err(unreachable(&format!("the first player has {first} discs and the second {second}")));
    }
    let mut search =
        OrderSearch { stacks: &stacks, heights: vec![0; spec.columns], moves: Vec::new(), tried: HashSet::new() };
    match search.complete(&game.start(), first + second) {
        Some(state) => Ok(Position { moves: search.moves, has_order: false, state, ..Position::start(game) }),
        None if search.tried.len() >= MAX_PARTIAL_BOARDS => {
            Err(Error::input("no order of moves was found for this board"))
        }
        None => Err(unreachable("in every order of moves, a player moves twice or the game ends too soon")),
    }
}

struct OrderSearch<'a> {
    stacks: &'a [Vec<Player>],
    heights: Vec<usize>,
    moves: Vec<Action>,
    /// Heights, at four bits each.
    tried: HashSet<u64>,
}

impl OrderSearch<'_> {
    fn complete(&mut self, state: &State, discs_left: usize) -> Option<State> {
        if discs_left == 0 {
            return Some(state.clone());
        }
        let mover = state.to_move()?;
        let key = self.heights.iter().fold(0, |key, &height| key << 4 | height as u64);
        if self.tried.len() >= MAX_PARTIAL_BOARDS || !self.tried.insert(key) {
            return None;
        }
        let mut columns: Vec<Action> =
            (0..self.stacks.len()).filter(|&at| self.stacks[at].get(self.heights[at]) == Some(&mover)).collect();
        // Tall stacks are the hardest to finish alone.
        columns.sort_by_key(|&at| std::cmp::Reverse(self.stacks[at].len() - self.heights[at]));
        for column in columns {
            self.heights[column] += 1;
            self.moves.push(column);
            if let Some(end) = self.complete(&state.after(column).ok()?, discs_left - 1) {
                return Some(end);
            }
            self.heights[column] -= 1;
            self.moves.pop();
        }
        None
    }
}
