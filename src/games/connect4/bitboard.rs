//! Connect4 positions as bits: each column from the bottom up, then one spare bit.

use std::ops::{Add, BitAnd, BitOr, Not, Shl, Shr, Sub};

use ethnum::U256;

use super::Board;
use crate::Player;
use crate::games::lines::{EMPTY, Grid, Position, stone};

/// An unsigned integer with a bit for every cell.
pub trait Bits:
    Copy
    + Ord
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const ZERO: Self;
    const ONE: Self;

    fn count(self) -> u32;

    fn table_key(self) -> u128;
}

impl Bits for u64 {
    const ZERO: Self = 0;
    const ONE: Self = 1;

    fn count(self) -> u32 {
        self.count_ones()
    }

    fn table_key(self) -> u128 {
        self.into()
    }
}

impl Bits for U256 {
    const ZERO: Self = U256::ZERO;
    const ONE: Self = U256::ONE;

    fn count(self) -> u32 {
        self.count_ones()
    }

    /// Exact up to the table's 104 bits; beyond them, a hash.
    fn table_key(self) -> u128 {
        let beyond = (self >> 104u32).as_u128();
        self.as_u128() ^ beyond.wrapping_mul(0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C835)
    }
}

#[inline]
pub fn fits_one_word(grid: &Grid) -> bool {
    (grid.rows + 1) * grid.columns <= 64
}

/// The distance between neighbouring bits in each direction.
#[inline]
fn steps(rows: u32) -> [u32; 4] {
    [1, rows, rows + 1, rows + 2]
}

#[inline(always)]
pub fn has_line<B: Bits>(cells: B, rows: u32, length: u32) -> bool {
    let starts = if length == 4 {
        steps(rows).map(|step| {
            let pairs = cells & cells >> step;
            pairs & pairs >> (2 * step)
        })
    } else {
        steps(rows).map(|step| (1..length).fold(cells, |run, _| cells & run >> step))
    };
    starts.into_iter().fold(B::ZERO, B::bitor) != B::ZERO
}

#[derive(Clone, Copy)]
pub struct Stones<B> {
    pub mover: B,
    pub all: B,
    pub empty_cells: i32,
}

impl<B: Bits> Stones<B> {
    #[inline]
    pub fn waiter(&self) -> B {
        self.all & !self.mover
    }

    #[inline]
    pub fn after(&self, cell: B) -> Self {
        Self { mover: self.waiter(), all: self.all | cell, empty_cells: self.empty_cells - 1 }
    }
}

pub struct Layout<B> {
    rows: u32,
    length: u32,
    board: B,
    bottom: B,
    /// The top row and every second row below it.
    upper_rows: B,
    pub columns: Vec<B>,
}

impl<B: Bits> Layout<B> {
    pub fn new(grid: &Grid) -> Self {
        let rows = grid.rows as u32;
        let feet = (0..grid.columns as u32).map(|column| B::ONE << (column * (rows + 1)));
        let bottom = feet.clone().fold(B::ZERO, B::bitor);
        Self {
            rows,
            length: grid.length as u32,
            board: (bottom << rows) - bottom,
            bottom,
            upper_rows: (0..rows).rev().step_by(2).fold(B::ZERO, |bits, row| bits | bottom << row),
            columns: feet.map(|foot| (foot << rows) - foot).collect(),
        }
    }

    pub fn stones(&self, position: &Position<Board>) -> Stones<B> {
        let columns = self.columns.len();
        let down = usize::from(position.stones_down);
        let cells = columns * self.rows as usize;
        let own = stone(Player::BOTH[down % 2]);
        let mut mover = B::ZERO;
        let mut all = B::ZERO;
        for (cell, &held) in position.board.stones[..cells].iter().enumerate().filter(|(_, held)| **held != EMPTY) {
            let bit = B::ONE << ((cell % columns) as u32 * (self.rows + 1) + (cell / columns) as u32);
            all = all | bit;
            mover = if held == own { mover | bit } else { mover };
        }
        Stones { mover, all, empty_cells: (cells - down) as i32 }
    }

    #[inline]
    pub fn playable(&self, stones: &Stones<B>) -> B {
        (stones.all + self.bottom) & self.board
    }

    /// The empty cells that would complete a line of `side`.
    #[inline]
    pub fn winning_cells(&self, side: B, all: B) -> B {
        let mut winning = B::ZERO;
        for step in steps(self.rows) {
            if self.length == 4 {
                let (below, above) = ((side << step) & (side << (2 * step)), (side >> step) & (side >> (2 * step)));
                winning =
                    winning | below & (side << (3 * step) | side >> step) | above & (side >> (3 * step) | side << step);
            } else {
                for gap in 0..self.length {
                    let before = (1..=gap).fold(!B::ZERO, |run, _| (run & side) << step);
                    let after = (gap + 1..self.length).fold(!B::ZERO, |run, _| (run & side) >> step);
                    winning = winning | before & after;
                }
            }
        }
        winning & self.board & !all
    }

    /// An upper bound on the mover's score, if following up gives one.
    ///
    /// With an even number of empty cells, the waiter can answer each move on top of it, or in another
    /// column with an odd number left, and so take every cell of the upper rows that is not playable now.
    #[inline]
    pub fn follow_up_bound(&self, stones: &Stones<B>, waiter_wins: B) -> Option<i32> {
        if stones.empty_cells % 2 == 1 {
            return None;
        }
        let taken = self.upper_rows & !stones.all & !self.playable(stones);
        let stops = waiter_wins & taken;
        let never_reached = ((self.bottom << self.rows) - stops) | stops;
        if has_line(self.board & !(stones.waiter() | taken | never_reached), self.rows, self.length) {
            return None;
        }
        Some(-i32::from(has_line(stones.waiter() | taken, self.rows, self.length)))
    }

    /// The cells of the rows in which the mover's threats decide the ending.
    #[inline]
    pub fn favoured_rows(&self, stones: &Stones<B>) -> B {
        if stones.empty_cells % 2 == 1 { self.upper_rows } else { !self.upper_rows }
    }

    /// Unique to a position.
    #[inline]
    pub fn key(&self, stones: &Stones<B>) -> B {
        stones.mover + stones.all
    }

    /// The same for a position and its mirror image.
    #[inline]
    pub fn canonical_key(&self, stones: &Stones<B>) -> B {
        let key = self.key(stones);
        let height = self.rows + 1;
        let column = (B::ONE << height) - B::ONE;
        let mirrored =
            (0..self.columns.len() as u32).fold(B::ZERO, |bits, at| bits << height | (key >> (at * height)) & column);
        key.min(mirrored)
    }
}
