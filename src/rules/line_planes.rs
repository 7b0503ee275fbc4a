//! The encoding `lines`: what the lines say of each cell. `docs/games.md` lists the planes.
//!
//! Stored networks depend on these values.

use super::{Lines, Player};

/// The planes with the viewer's stones, the other side's, and the empty cells.
pub const OWN: usize = 0;
pub const ENEMY: usize = 1;
pub const EMPTY: usize = 2;
const SEAT: usize = 3;
const COUNTS: usize = 4;
const SHAPES: usize = COUNTS + 2 * MOST_LACKING;
const FORKS: usize = SHAPES + 2 * SHAPES_OF_A_SIDE;
/// With gravity, the plane of the cells that a stone would land on. Those of heights follow it.
pub const LANDING: usize = FORKS + 2;
const GRAVITY_PLANES: usize = 6;

/// Lines that lack more stones are not told apart.
pub const MOST_LACKING: usize = 4;
/// What one live line adds to its plane, by how many stones it lacks. Short lines are many.
pub const LINE_WEIGHTS: [f32; MOST_LACKING] = [1.0, 0.5, 0.25, 0.125];
/// A stone makes a line that lacks one stone or two; or a row with free ends that lacks none, one or two.
const SHAPES_OF_A_SIDE: usize = 5;
const FIRST_OPEN_ROW: usize = 2;

/// What the lines through one cell show. Each array has the viewer's entries, then the other side's.
#[derive(Clone, Copy, Default)]
struct Tally {
    lines: [u16; 2 * MOST_LACKING],
    /// A bit for each direction in which a stone on the cell makes the shape.
    shapes: [u16; 2 * SHAPES_OF_A_SIDE],
}

/// The side that alone has stones in a line, with 0 for the viewer, and how many more it needs.
#[inline]
fn holder([own, enemy]: [u16; 2], length: usize) -> Option<(usize, usize)> {
    let lacking = length - usize::from(own + enemy);
    ((own == 0) != (enemy == 0) && (1..=MOST_LACKING).contains(&lacking)).then_some((usize::from(own == 0), lacking))
}

impl Lines {
    /// How many values each cell has.
    pub fn planes(&self) -> usize {
        if self.has_gravity() { LANDING + GRAVITY_PLANES } else { LANDING }
    }

    /// Writes the values of one cell after another, into zeroed memory.
    pub fn write_planes(&self, stones: &[Option<Player>], viewer: Player, by_cell: &mut [f32]) {
        let seat = f32::from(viewer.sign(Player::First));
        let cells = by_cell.chunks_exact_mut(self.planes()).zip(self.tallies(stones, viewer));
        for ((values, tally), &stone) in cells.zip(stones) {
            match stone {
                Some(owner) => values[if owner == viewer { OWN } else { ENEMY }] = 1.0,
                None => write_empty_cell(&tally, seat, values),
            }
        }
        if self.has_gravity() {
            self.write_heights(stones, seat, by_cell);
        }
    }

    fn tallies(&self, stones: &[Option<Player>], viewer: Player) -> Vec<Tally> {
        let mut held = vec![[0; 2]; self.lines.len()];
        for (&stone, through) in stones.iter().zip(&self.crossings) {
            let Some(owner) = stone else { continue };
            for &line in through {
                held[usize::from(line)][usize::from(owner != viewer)] += 1;
            }
        }

        let mut tallies = vec![Tally::default(); stones.len()];
        for (line, &held) in self.lines.iter().zip(&held) {
            let Some((side, lacking)) = holder(held, line.len()) else { continue };
            for member in line {
                let tally = &mut tallies[usize::from(member.cell)];
                tally.lines[side * MOST_LACKING + lacking - 1] += 1;
                if let 2..=3 = lacking {
                    tally.shapes[side * SHAPES_OF_A_SIDE + lacking - 2] |= member.direction;
                }
            }
        }
        for row in &self.rows {
            let Some((side, lacking @ 2..)) = holder(held[row.line], row.members.len() + 1) else { continue };
            if row.ends.iter().all(|&end| stones[usize::from(end)].is_none()) {
                let shape = side * SHAPES_OF_A_SIDE + FIRST_OPEN_ROW + lacking - 2;
                for member in &row.members {
                    tallies[usize::from(member.cell)].shapes[shape] |= member.direction;
                }
            }
        }
        tallies
    }

    /// Who gets a cell once the others have run out of safe moves depends on these parities.
    fn write_heights(&self, stones: &[Option<Player>], seat: f32, by_cell: &mut [f32]) {
        for column in 0..self.columns {
            let empty_levels = (0..self.levels).filter(|level| stones[level * self.columns + column].is_none());
            for (height, level) in empty_levels.enumerate() {
                let values = &mut by_cell[(level * self.columns + column) * self.planes() + LANDING..];
                values[..GRAVITY_PLANES].copy_from_slice(&[
                    f32::from(height == 0),
                    f32::from(height == 1),
                    height as f32 / 3.0,
                    (height % 2) as f32,
                    (level % 2) as f32,
                    if level % 2 == 0 { seat } else { -seat },
                ]);
            }
        }
    }
}

/// Shapes count directions and not lines, since one reply stops all lines of a direction but seldom two directions.
#[inline]
fn write_empty_cell(tally: &Tally, seat: f32, values: &mut [f32]) {
    let values = &mut values[..LANDING];
    values[EMPTY] = 1.0;
    values[SEAT] = seat;
    for (at, &count) in tally.lines.iter().enumerate() {
        values[COUNTS + at] = f32::from(count) * LINE_WEIGHTS[at % MOST_LACKING];
    }
    for (at, directions) in tally.shapes.iter().enumerate() {
        values[SHAPES + at] = 0.5 * directions.count_ones() as f32;
    }
    for (side, shapes) in tally.shapes.chunks_exact(SHAPES_OF_A_SIDE).enumerate() {
        let forcing = shapes[0] | shapes[FIRST_OPEN_ROW + 1];
        let has_two_directions = forcing & forcing.wrapping_sub(1) != 0;
        values[FORKS + side] = f32::from(has_two_directions);
    }
}
