//! Connect4: a stone falls to the lowest empty cell of its column. Row 0 is the bottom row.

mod bitboard;
mod book;
mod solver;
mod styles;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use super::lines::{EMPTY, Grid, LineGame, Placement, Position, Stone, stone};
use crate::rules::{Look, Solver, SolverOptions, Spec, Symmetry, notation};
use crate::{Action, Error, Player, Result};

pub type Connect4 = LineGame<Board>;

const MAX_SIDE: usize = 12;

#[derive(Clone, Copy)]
pub struct Board {
    stones: [Stone; MAX_SIDE * MAX_SIDE],
    heights: [u8; MAX_SIDE],
    /// Each side's stones as a bitboard. Only meaningful on boards that fit one word.
    bits: [u64; 2],
    /// Each side's stones again, a bit a cell in the order of the planes, which are quickest to write from these.
    plane_bits: [[u8; MAX_SIDE * MAX_SIDE / 8]; 2],
    /// The legal mask, ready to be copied.
    has_room: [bool; MAX_SIDE],
}

impl Board {
    #[inline]
    fn landing_bit(&self, grid: &Grid, column: usize) -> u64 {
        1_u64.wrapping_shl((column * (grid.rows + 1)) as u32 + u32::from(self.heights[column]))
    }

    /// `stones` are the bits of `side` with the new stone on `cell`.
    #[inline(never)]
    fn would_win_at_any_size(&self, grid: &Grid, stones: u64, cell: usize, side: Player) -> bool {
        if bitboard::fits_one_word(grid) {
            bitboard::has_line(stones, grid.rows as u32, grid.length as u32)
        } else {
            grid.run(&self.stones, cell, side) >= grid.length
        }
    }
}

impl Placement for Board {
    const NAME: &str = "connect4";
    const DEFAULT: (usize, usize, usize) = (6, 7, 4);
    const SIDES: RangeInclusive<usize> = 4..=MAX_SIDE;
    const EMPTY_BOARD: Self =
        Self { stones: [EMPTY; _], heights: [0; _], bits: [0; 2], plane_bits: [[0; _]; 2], has_room: [true; _] };
    const LOOK: Look = Look::Discs;
    const TURN: &str = "Take turns to drop a disc into a column, where it falls to the lowest empty cell.";
    const BLOCKED: &str = "the column is full";
    const STYLES: &[&str] = &styles::NAMES;
    const PLACEMENT_PLANES: usize = 2;

    #[inline]
    fn stones(&self) -> &[Stone] {
        &self.stones
    }

    #[inline]
    fn eight_cells(&self, group: usize, side: Player) -> u8 {
        self.plane_bits[side.index()][group]
    }

    #[inline]
    fn landing(&self, grid: &Grid, column: Action) -> Option<usize> {
        let row = usize::from(self.heights[column]);
        (row < grid.rows).then_some(row * grid.columns + column)
    }

    #[inline]
    fn write_mask(&self, mask: &mut [bool]) {
        mask.copy_from_slice(&self.has_room[..mask.len()]);
    }

    #[inline]
    fn put(&mut self, grid: &Grid, column: Action, cell: usize, side: Player) {
        self.stones[cell] = stone(side);
        self.bits[side.index()] |= self.landing_bit(grid, column);
        self.plane_bits[side.index()][cell / 8] |= 1 << (cell % 8);
        self.heights[column] += 1;
        if usize::from(self.heights[column]) == grid.rows {
            self.has_room[column] = false;
        }
    }

    #[inline(always)]
    fn would_win(&self, grid: &Grid, column: Action, cell: usize, side: Player) -> bool {
        let (rows, columns, length) = Self::DEFAULT;
        let stones = self.bits[side.index()] | self.landing_bit(grid, column);
        if (grid.rows, grid.columns, grid.length) == (rows, columns, length) {
            // Shifts by constants take far fewer instructions.
            bitboard::has_line(stones, rows as u32, length as u32)
        } else {
            self.would_win_at_any_size(grid, stones, cell, side)
        }
    }

    fn symmetries(grid: &Grid) -> Vec<Symmetry> {
        Symmetry::of_columns(grid.rows, grid.columns)
    }

    fn parse_word(spec: &Spec, word: &str) -> Result<Vec<Action>> {
        let column = |text: &str| {
            let number = notation::parse_digits(text).filter(|number| (1..=spec.columns).contains(number));
            let refusal = || Error::input(format!("`{text}` is no column: write a number from 1 to {}", spec.columns));
            number.map(|number| number - 1).ok_or_else(refusal)
        };
        if spec.columns <= 9 && word.bytes().all(|byte| byte.is_ascii_digit()) {
            (0..word.len()).map(|at| column(&word[at..=at])).collect()
        } else {
            Ok(vec![column(word)?])
        }
    }

    fn format_action(_: &Spec, column: Action) -> String {
        (column + 1).to_string()
    }

    fn diagram(spec: &Spec, entry: impl Fn(usize) -> String) -> String {
        let width = spec.columns.to_string().len();
        let row = |row: usize| notation::diagram_line("", width, (row * spec.columns..).take(spec.columns).map(&entry));
        let numbers = notation::diagram_line("", width, (1..=spec.columns).map(|number| number.to_string()));
        (0..spec.rows).rev().map(row).chain([numbers]).collect()
    }

    fn candidate_actions(&self, grid: &Grid) -> Vec<Action> {
        centre_first(grid.columns).into_iter().filter(|&column| self.landing(grid, column).is_some()).collect()
    }

    /// The landing cells, and each row's parity, on which late threats turn.
    fn write_placement_planes(&self, grid: &Grid, planes: &mut [f32]) {
        let (landing, parity) = planes.split_at_mut(grid.cells());
        for cell in (0..grid.columns).filter_map(|column| self.landing(grid, column)) {
            landing[cell] = 1.0;
        }
        for row in parity.chunks_mut(grid.columns).step_by(2) {
            row.fill(1.0);
        }
    }

    fn style_allows(&self, grid: &Grid, style: usize, cell: usize, mover: Player) -> bool {
        styles::allows(styles::NAMES[style], grid, &self.stones, cell, mover)
    }

    fn is_tractable(grid: &Grid) -> bool {
        book::covers(grid) || grid.cells() <= 30 || (grid.cells() <= 36 && grid.columns <= 7 && grid.length <= 4)
    }

    fn solver(grid: &Grid, options: SolverOptions) -> Option<Result<Box<dyn Solver<Position<Self>>>>> {
        Some(solver::for_grid(grid, options))
    }
}

fn centre_first(columns: usize) -> Vec<Action> {
    let mut order: Vec<Action> = (0..columns).collect();
    order.sort_by_key(|&column| (2 * column).abs_diff(columns - 1));
    order
}
