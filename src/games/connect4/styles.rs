//! Five opponents that each keep to a shape, and look at neither wins nor blocks.

use crate::Player;
use crate::games::lines::{Grid, Stone, stone};

pub const NAMES: [&str; 5] = ["cluster", "stack", "shadow", "centre", "sparse"];

const BELOW: &[(isize, isize)] = &[(-1, 0)];
const BESIDE: &[(isize, isize)] = &[(0, -1), (0, 1)];
const DIAGONALLY_BELOW: &[(isize, isize)] = &[(-1, -1), (-1, 1)];

/// Whether `style` lets `mover` play on the landing cell `cell`.
pub fn allows(style: &str, grid: &Grid, stones: &[Stone], cell: usize, mover: Player) -> bool {
    let has = |side: Player, offsets: &[(isize, isize)]| {
        let mut cells = offsets.iter().filter_map(|&(rows, columns)| grid.offset(cell, rows, columns));
        cells.any(|cell| stones[cell] == stone(side))
    };
    let enemy = mover.opponent();
    let on_bottom_row = cell < grid.columns;
    let own_at_the_side = has(mover, BESIDE) || has(mover, DIAGONALLY_BELOW);
    match style {
        "cluster" => on_bottom_row || has(mover, BELOW) || own_at_the_side,
        "stack" => !on_bottom_row,
        "shadow" if on_bottom_row => has(enemy, BESIDE),
        "shadow" => has(enemy, BELOW) || has(enemy, DIAGONALLY_BELOW),
        "centre" => cell % grid.columns == grid.columns / 2 || own_at_the_side,
        "sparse" => !own_at_the_side,
        _ => unreachable!("{style} is not among NAMES"),
    }
}
