//! Gomoku: a stone goes on any empty cell, and five or more in a row win, or with `:exact` only five.

#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use super::lines::{EMPTY, EXACT, Grid, LineGame, Placement, Stone, pack_stones, stone, stones_of};
use crate::rules::{Look, Spec, Status, Symmetry, notation};
use crate::{Action, Game, Player, Result, State};

pub type Gomoku = LineGame<Board>;

const MAX_SIDE: usize = 20;

/// On boards with more cells, minimax skips those further than `NEAR` from every stone.
const SMALL_BOARD_CELLS: usize = 36;
const NEAR: isize = 2;

#[derive(Clone, Copy)]
pub struct Board([Stone; MAX_SIDE * MAX_SIDE]);

/// What records and the Gomocup protocol need.
impl Game {
    pub(crate) fn gomoku(rows: usize, columns: usize, length: usize, is_exact: bool) -> Result<Self> {
        let mut name = format!("{}:{rows}x{columns}", Board::NAME);
        if length != Board::DEFAULT.2 {
            name = format!("{name}:{length}");
        }
        Self::new(&if is_exact { format!("{name}:{EXACT}") } else { name })
    }

    /// Whether this is Gomoku in which an overline is no win.
    pub(crate) fn is_exact_gomoku(&self) -> bool {
        self.gomoku_length().is_some() && self.name().ends_with(EXACT)
    }

    /// The winning length, if this is Gomoku.
    pub(crate) fn gomoku_length(&self) -> Option<usize> {
        let mut parts = self.name().split(':');
        (parts.next() == Some(Board::NAME))
            .then(|| parts.nth(1).and_then(notation::parse_digits).unwrap_or(Board::DEFAULT.2))
    }

    /// Any stones, which no game need lead to, with `mover` to move. A cell must be free.
    pub(crate) fn gomoku_position(&self, owners: impl Iterator<Item = Option<Player>>, mover: Player) -> State {
        let mut bytes = self.start().to_bytes();
        pack_stones(Status::ToMove(mover), owners.map(|owner| owner.map_or(EMPTY, stone)), &mut bytes);
        self.state_from_bytes(&bytes).expect("any stones can be unpacked")
    }
}

impl Placement for Board {
    const NAME: &str = "gomoku";
    const DEFAULT: (usize, usize, usize) = (9, 9, 5);
    const SIDES: RangeInclusive<usize> = 3..=MAX_SIDE;
    const EMPTY_BOARD: Self = Self([EMPTY; _]);
    const LOOK: Look = Look::Stones;
    const TURN: &str = "Take turns to put a stone on any empty crossing. No move is forbidden.";
    const BLOCKED: &str = "the cell is taken";
    const HAS_EXACT_RULE: bool = true;

    #[inline]
    fn stones(&self) -> &[Stone] {
        &self.0
    }

    #[inline]
    fn eight_cells(&self, group: usize, side: Player) -> u8 {
        let bytes = stones_of(u64::from_le_bytes(self.0.as_chunks().0[group]), side);
        // The product gathers the low bit of each byte in the top byte.
        (bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    }

    #[inline]
    fn landing(&self, _: &Grid, action: Action) -> Option<usize> {
        (self.0[action] == EMPTY).then_some(action)
    }

    #[inline]
    fn write_mask(&self, mask: &mut [bool]) {
        for (is_legal, &held) in mask.iter_mut().zip(&self.0) {
            *is_legal = held == EMPTY;
        }
    }

    #[inline]
    fn put(&mut self, _: &Grid, _: Action, cell: usize, side: Player) {
        self.0[cell] = stone(side);
    }

    fn symmetries(grid: &Grid) -> Vec<Symmetry> {
        Symmetry::of_rectangle(grid.rows, grid.columns, 1)
    }

    fn parse_word(spec: &Spec, word: &str) -> Result<Vec<Action>> {
        // Engines write cells without spaces, as in `h8i9j7`.
        let cells = word.as_bytes().chunk_by(|a, b| !(a.is_ascii_digit() && b.is_ascii_alphabetic()));
        cells.map(|cell| notation::parse_cell(&String::from_utf8_lossy(cell), spec)).collect()
    }

    fn format_action(spec: &Spec, action: Action) -> String {
        notation::format_cell(action, spec)
    }

    fn diagram(spec: &Spec, entry: impl Fn(usize) -> String) -> String {
        notation::lettered_diagram(spec, 1, entry)
    }

    fn candidate_actions(&self, grid: &Grid) -> Vec<Action> {
        let mut near = [grid.cells() <= SMALL_BOARD_CELLS; MAX_SIDE * MAX_SIDE];
        let mut seeds: Vec<usize> = (0..grid.cells()).filter(|&cell| self.0[cell] != EMPTY).collect();
        if seeds.is_empty() {
            seeds.push(grid.rows / 2 * grid.columns + grid.columns / 2);
        }
        for seed in seeds {
            for rows in -NEAR..=NEAR {
                for cell in (-NEAR..=NEAR).filter_map(|columns| grid.offset(seed, rows, columns)) {
                    near[cell] = true;
                }
            }
        }
        (0..grid.cells()).filter(|&cell| near[cell] && self.0[cell] == EMPTY).collect()
    }

    fn is_tractable(grid: &Grid) -> bool {
        grid.cells() <= 20
    }
}
