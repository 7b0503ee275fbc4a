//! Who wins each of the first positions of 6×7. `scripts/connect4_book.py` writes the list.

use std::{collections::HashMap, sync::LazyLock};

use super::Board;
use super::bitboard::{Bits, Layout, Stones};
use crate::games::lines::{Grid, Placement};
use crate::search::Bounds;

/// Each line is a position's moves, then `+`, `=` or `-` for the side to move.
const LINES: &str = include_str!("book.txt");

pub struct Book {
    most_stones: i32,
    by_key: HashMap<u128, Bounds>,
}

pub fn covers(grid: &Grid) -> bool {
    (grid.rows, grid.columns, grid.length) == Board::DEFAULT
}

pub fn standard() -> &'static Book {
    static BOOK: LazyLock<Book> = LazyLock::new(Book::read);
    &BOOK
}

impl Book {
    fn read() -> Self {
        let (rows, columns, length) = Board::DEFAULT;
        let layout = Layout::<u64>::new(&Grid::new(rows, columns, length));
        let mut book = Self { most_stones: 0, by_key: HashMap::new() };
        for (moves, value) in LINES.lines().map(|line| line.split_at(line.len() - 1)) {
            let start = Stones { mover: 0, all: 0, empty_cells: (rows * columns) as i32 };
            let stones = moves.bytes().fold(start, |stones, digit| {
                stones.after(layout.playable(&stones) & layout.columns[usize::from(digit - b'1')])
            });
            let bounds = match value {
                "+" => Bounds { lower: 1, upper: i8::MAX },
                "=" => Bounds { lower: 0, upper: 0 },
                _ => Bounds { lower: -i8::MAX, upper: -1 },
            };
            book.most_stones = book.most_stones.max(moves.len() as i32);
            book.by_key.insert(layout.canonical_key(&stones).table_key(), bounds);
        }
        book
    }

    #[inline]
    pub fn bounds(&self, stones_down: i32, canonical_key: u128) -> Option<Bounds> {
        (stones_down <= self.most_stones).then(|| self.by_key.get(&canonical_key).copied())?
    }
}
