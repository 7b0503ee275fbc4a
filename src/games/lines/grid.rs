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

pub fn owner(held: Stone) -> Option<Player> {
    Player::BOTH.into_iter().find(|&side| held == stone(side))
}

/// Takes eight cells, a byte each, and gives 1 in the bytes that hold a stone of `side`.
#[inline]
pub fn stones_of(cells: u64, side: Player) -> u64 {
    cells >> (SECOND_SHIFT * side.index()) & u64::from_le_bytes([1; 8])
}

const DIRECTIONS: [(isize, isize); 4] = [(0, 1), (1, 0), (1, 1), (1, -1)];

pub struct Grid {
    pub rows: usize,
    pub columns: usize,
    /// Stones in a row that win.
    pub length: usize,
    /// Whether a longer row, an overline, is no win.
    pub is_exact: bool,
    /// The cells of every winning line, `length` at a time.
    lines: Vec<u16>,
    /// For each cell and each distance below `length`, the cells that far away in the eight directions.
    /// Where that is off the board, the cell itself stands in.
    rings: Vec<[u16; 8]>,
    /// For each cell, the numbers of the winning lines that it is part of.
    crossings: Vec<Vec<u16>>,
}

impl Grid {
    pub fn new(rows: usize, columns: usize, length: usize) -> Self {
        let mut grid = Self {
            rows,
            columns,
            length,
            is_exact: false,
            lines: Vec::new(),
            rings: Vec::new(),
            crossings: Vec::new(),
        };
        for cell in 0..rows * columns {
            for (down, right) in DIRECTIONS {
                let line: Option<Vec<usize>> =
                    (0..length as isize).map(|n| grid.offset(cell, n * down, n * right)).collect();
                grid.lines.extend(line.into_iter().flatten().map(|cell| cell as u16));
            }
            for distance in 1..length as isize {
                grid.rings.push(std::array::from_fn(|way| {
                    let ((down, right), steps) = (DIRECTIONS[way % 4], if way < 4 { distance } else { -distance });
                    grid.offset(cell, steps * down, steps * right).unwrap_or(cell) as u16
                }));
            }
        }
        grid.crossings = vec![Vec::new(); rows * columns];
        for (at, &cell) in grid.lines.iter().enumerate() {
            grid.crossings[usize::from(cell)].push((at / length) as u16);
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

    /// Which of the four directions a winning line runs in, and the cell just past its end, if there is one.
    #[inline]
    pub fn heading(&self, line: &[u16]) -> (usize, Option<usize>) {
        let neighbours = |cell: u16| &self.rings[usize::from(cell) * (self.length - 1)];
        let direction = neighbours(line[0]).iter().position(|&cell| cell == line[1]).expect("a line is unbroken");
        let last = line[line.len() - 1];
        let beyond = neighbours(last)[direction];
        (direction, (beyond != last).then_some(beyond.into()))
    }

    /// Whether the next cell in a direction, backwards if `steps` is −1, holds a stone of `side`.
    pub fn has_neighbour(&self, stones: &[Stone], cell: usize, direction: usize, steps: isize, side: Player) -> bool {
        let (down, right) = DIRECTIONS[direction];
        self.offset(cell, steps * down, steps * right).is_some_and(|next| stones[next] == stone(side))
    }

    /// Whether filling a line would make an overline that does not win, since `side` has a stone just past an end.
    #[inline]
    pub fn is_spoilt(&self, line: &[u16], stones: &[Stone], side: Player) -> bool {
        self.is_exact && self.is_flanked(line, stones, side)
    }

    /// Out of line, so that the loops over all lines stay small in games without that rule.
    #[inline(never)]
    fn is_flanked(&self, line: &[u16], stones: &[Stone], side: Player) -> bool {
        let (direction, _) = self.heading(line);
        let ends = [(line[0], -1), (line[line.len() - 1], 1)];
        ends.into_iter().any(|(end, steps)| self.has_neighbour(stones, end.into(), direction, steps, side))
    }

    /// The longest unbroken line that a stone of `side` on the empty `cell` would be part of, counted up to `length`.
    /// An overline that does not win is no line.
    ///
    /// Each direction has a byte of a word, because a branch on every stone would mostly be mispredicted.
    #[inline]
    pub fn run(&self, stones: &[Stone], cell: usize, side: Player) -> usize {
        let mut unbroken = u64::MAX;
        let mut counts = 0;
        for ring in &self.rings[cell * (self.length - 1)..][..self.length - 1] {
            let held = ring.iter().rev().fold(0, |word, &cell| word << 8 | u64::from(stones[usize::from(cell)]));
            unbroken &= stones_of(held, side);
            counts += unbroken;
        }
        let [a, b, c, d] = (counts as u32 + (counts >> 32) as u32).to_le_bytes();
        let longest = 1 + usize::from(a.max(b).max(c.max(d)));
        if longest >= self.length && self.is_exact { self.run_without_overlines(stones, cell, side) } else { longest }
    }

    #[cold]
    fn run_without_overlines(&self, stones: &[Stone], cell: usize, side: Player) -> usize {
        let neighbours = |down: isize, right: isize| {
            let cells = (1..).map_while(|steps| self.offset(cell, steps * down, steps * right));
            cells.take_while(|&cell| stones[cell] == stone(side)).count()
        };
        let runs = DIRECTIONS.map(|(down, right)| 1 + neighbours(down, right) + neighbours(-down, -right));
        runs.into_iter().filter(|&run| run <= self.length).max().unwrap_or(1)
    }

    #[inline]
    pub fn line(&self, number: u16) -> &[u16] {
        &self.lines[usize::from(number) * self.length..][..self.length]
    }

    #[inline]
    pub fn lines_through(&self, cell: usize) -> &[u16] {
        &self.crossings[cell]
    }

    pub fn lines(&self) -> impl ExactSizeIterator<Item = &[u16]> {
        self.lines.chunks_exact(self.length)
    }

    /// Calls `visit(line, side, stones of that side)` for each line that only one side occupies and can win with.
    #[inline]
    pub fn for_each_open_line(&self, stones: &[Stone], mut visit: impl FnMut(&[u16], Player, usize)) {
        for line in self.lines() {
            let sum: usize = line.iter().map(|&cell| usize::from(stones[usize::from(cell)])).sum();
            let (side, count) = match (sum % (1 << SECOND_SHIFT), sum >> SECOND_SHIFT) {
                (count @ 1.., 0) => (Player::First, count),
                (0, count @ 1..) => (Player::Second, count),
                _ => continue,
            };
            if !self.is_spoilt(line, stones, side) {
                visit(line, side, count);
            }
        }
    }
}
