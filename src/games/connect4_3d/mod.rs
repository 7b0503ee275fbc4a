//! Connect4 in three dimensions, or Score Four: a bead falls down its peg, and a line may run in 13 directions.
//!
//! Pegs are numbered row by row, and are the actions. The cell `level * pegs + peg` is on that peg.

mod planes;
mod rules;
mod space;
#[cfg(test)]
mod tests;

use super::lines::with_shaping_terms;
use crate::rules::{Spec, Status, Symmetry, notation};
use crate::{Action, Error, Player, Result};
use space::Space;

const SIDES: std::ops::RangeInclusive<usize> = 3..=6;
const MAX_PEGS: usize = 36;
const USUAL_LENGTH: usize = 4;
const TRACTABLE_CELLS: usize = 27;

pub struct Connect4In3d {
    space: Space,
    spec: Spec,
}

#[derive(Clone, Copy)]
pub struct Position {
    /// Each side's beads on each peg, a bit a level.
    beads: [[u8; MAX_PEGS]; 2],
    beads_down: u8,
    status: Status,
}

impl Position {
    #[inline]
    fn height(&self, peg: usize) -> usize {
        (self.beads[0][peg] | self.beads[1][peg]).trailing_ones() as usize
    }

    #[inline]
    fn has(&self, side: Player, (peg, level): space::Place) -> bool {
        self.beads[side.index()][usize::from(peg)] >> level & 1 == 1
    }

    fn owner(&self, place: space::Place) -> Option<Player> {
        Player::BOTH.into_iter().find(|&side| self.has(side, place))
    }

    #[inline]
    fn drop_bead(&mut self, peg: usize, side: Player) {
        self.beads[side.index()][peg] |= 1 << self.height(peg);
        self.beads_down += 1;
    }
}

impl Connect4In3d {
    /// Reads what follows the game's name: three sides, then a winning length.
    pub fn parse(options: &[&str]) -> Result<Self> {
        let number = |text: &str| notation::parse_digits(text.trim());
        let sides: Option<Vec<usize>> = options[0].split(['x', '×']).map(number).collect();
        let length = options.get(1).map_or(Some(USUAL_LENGTH), |text| number(text)).filter(|_| options.len() <= 2);
        let (Some(&[rows, columns, height]), Some(length)) = (sides.as_deref(), length) else {
            return Err(Error::input("write connect4:ROWSxCOLUMNSxHEIGHT, and perhaps :LENGTH"));
        };
        if ![rows, columns, height].iter().all(|side| SIDES.contains(side)) {
            return Err(Error::input(format!("each of three sides must be from {} to {}", SIDES.start(), SIDES.end())));
        }
        let longest = rows.max(columns).max(height);
        let size = format!("connect4:{rows}x{columns}x{height}");
        if !(2..=longest).contains(&length) {
            return Err(Error::input(format!(
                "the winning length is {length} but must be from 2 to {longest} here, as in {size}:3"
            )));
        }
        let name = if length == USUAL_LENGTH { size } else { format!("{size}:{length}") };
        let space = Space::new([rows, columns, height], length);
        let explanation = format!(
            "Take turns to drop a bead onto a peg, where it falls to the lowest empty level. The levels are drawn \
             side by side.\n{length} in a straight line win: within a level, up a peg, or slanting through the \
             levels. A full box without such a line is a draw."
        );
        let spec = Spec::new(name, [planes::basic_planes(&space), rows, columns], space.pegs)
            .always_ends()
            .explanation(explanation)
            .tractable(space.cells() <= TRACTABLE_CELLS)
            .actions_are_cells()
            .feature_planes(planes::feature_planes(&space), 0)
            .packed_bytes(1 + 2 * space.pegs)
            .each_symmetry(Symmetry::of_rectangle(rows, columns, 1));
        Ok(Self { space, spec: with_shaping_terms(spec) })
    }

    fn open_pegs(&self, position: &Position) -> impl Iterator<Item = Action> {
        (0..self.space.pegs).filter(|&peg| position.height(peg) < self.space.height)
    }

    /// The open pegs on which a bead of `side` would join a run of at least `length`.
    fn reaching(&self, position: &Position, side: Player, length: usize) -> impl Iterator<Item = Action> {
        self.open_pegs(position).filter(move |&peg| self.space.run(position, peg, side) >= length)
    }
}
