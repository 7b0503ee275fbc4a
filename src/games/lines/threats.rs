//! Planes of what a stone on each empty cell would threaten.
//!
//! They count directions and not lines, since one reply stops all the lines of a direction but seldom two directions.

use super::{EMPTY, Grid, Stone};
use crate::Player;

/// Six kinds, each with an own and an enemy plane.
pub const PLANES: usize = 12;

/// For one cell and side, a bit for each direction in which a stone there makes such a shape.
#[derive(Clone, Copy, Default)]
struct Directions {
    /// A winning line that then lacks one stone, or two.
    lines: [u8; 2],
    /// A row of one stone fewer than wins, with both its ends free, that then lacks no stone, one or two.
    open_rows: [u8; 3],
}

impl Directions {
    fn values(self) -> [f32; PLANES / 2] {
        let [four, three] = self.lines;
        let [open_four, open_three, open_two] = self.open_rows;
        let halves = |directions: u8| 0.5 * directions.count_ones() as f32;
        let fork = f32::from((four | open_three).count_ones() >= 2);
        [halves(four), halves(three), halves(open_four), halves(open_three), halves(open_two), fork]
    }
}

/// Writes into zeroed planes.
pub fn write_planes(grid: &Grid, stones: &[Stone], viewer: Player, planes: &mut [f32]) {
    let cells = grid.cells();
    let mut found = vec![Directions::default(); 2 * cells];
    grid.for_each_open_line(stones, |line, side, count| {
        let lacking = grid.length - count;
        let found = &mut found[usize::from(side != viewer) * cells..];
        let (direction, beyond) = grid.heading(line);
        if let 2..=3 = lacking {
            for &cell in line {
                found[usize::from(cell)].lines[lacking - 2] |= 1 << direction;
            }
        }
        let makes_an_overline = |cell| grid.is_exact && grid.has_neighbour(stones, cell, direction, 1, side);
        let ends_are_free = stones[usize::from(line[0])] == EMPTY
            && beyond.is_some_and(|cell| stones[cell] == EMPTY && !makes_an_overline(cell));
        if ends_are_free && let 2..=4 = lacking {
            for &cell in &line[1..] {
                found[usize::from(cell)].open_rows[lacking - 2] |= 1 << direction;
            }
        }
    });
    for (side, found) in found.chunks(cells).enumerate() {
        for cell in (0..cells).filter(|&cell| stones[cell] == EMPTY) {
            for (kind, value) in found[cell].values().into_iter().enumerate() {
                planes[(2 * kind + side) * cells + cell] = value;
            }
        }
    }
}
