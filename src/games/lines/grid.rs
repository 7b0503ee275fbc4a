//! The geometry of lines on a board.

use crate::Player;

/// What a cell holds. The codes are such that a line's sum holds both sides' counts.
pub type Stone = u8;
pub const EMPTY: Stone = 0;
const SECOND_SHIFT: usize = 5;

#[inline]
pub fn stone(player: Player) -> Stone {
    1 << (SECOND_SHIFT * player.index())
}

const DIRECTIONS: [(isize, isize); 4] = [(0, 1), (1, 0), (1, 1), (1, -1)];

pub struct Grid {
    pub rows: usize,
    pub columns: usize,
    /// Stones in a row that win.
    pub length: usize,
    /// The cells of every winning line, `length` at a time.
    lines: Vec<u16>,
    /// Each direction's step between cell numbers.
    steps: [usize; 4],
    /// For each cell and direction, how many cells lie before it and after it.
    reach: Vec<[[u8; 2]; 4]>,
}

impl Grid {
    pub fn new(rows: usize, columns: usize, length: usize) -> Self {
        let steps = [1, columns, columns + 1, columns - 1];
        let mut grid = Self { rows, columns, length, lines: Vec::new(), steps, reach: Vec::new() };
        for cell in 0..rows * columns {
            let reach = DIRECTIONS.map(|(down, right)| {
                [-1, 1].map(|way| (1..).map_while(|n| grid.offset(cell, down * way * n, right * way * n)).count() as u8)
            });
            for (step, [_, after]) in steps.into_iter().zip(reach) {
                if usize::from(after) + 1 >= length {
                    grid.lines.extend((0..length).map(|n| (cell + n * step) as u16));
                }
            }
            grid.reach.push(reach);
        }
        grid
    }

    #[inline]
    pub fn cells(&self) -> usize {
        self.rows * self.columns
    }

    /// The cell so many rows and columns away, if it is on the board.
    pub fn offset(&self, cell: usize, rows: isize, columns: isize) -> Option<usize> {
        let row = (cell / self.columns).checked_add_signed(rows)?;
        let column = (cell % self.columns).checked_add_signed(columns)?;
        (row < self.rows && column < self.columns).then_some(row * self.columns + column)
    }

    /// The longest unbroken line that a stone of `side` on `cell` would be part of.
    #[inline]
    pub fn run(&self, stones: &[Stone], cell: usize, side: Player) -> usize {
        let wanted = stone(side);
        let mut longest = 0;
        for (&step, &[before, after]) in self.steps.iter().zip(&self.reach[cell]) {
            let back = (1..usize::from(before) + 1).take_while(|n| stones[cell - n * step] == wanted).count();
            let ahead = (1..usize::from(after) + 1).take_while(|n| stones[cell + n * step] == wanted).count();
            longest = longest.max(back + ahead);
        }
        longest + 1
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u16]> {
        self.lines.chunks_exact(self.length)
    }

    /// Calls `visit(line, side, stones of that side)` for each line that only one side occupies.
    #[inline]
    pub fn for_each_open_line(&self, stones: &[Stone], mut visit: impl FnMut(&[u16], Player, usize)) {
        for line in self.lines() {
            let sum: usize = line.iter().map(|&cell| usize::from(stones[usize::from(cell)])).sum();
            match (sum % (1 << SECOND_SHIFT), sum >> SECOND_SHIFT) {
                (count @ 1.., 0) => visit(line, Player::First, count),
                (0, count @ 1..) => visit(line, Player::Second, count),
                _ => {}
            }
        }
    }
}
