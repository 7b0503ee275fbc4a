//! The box as planes over its pegs. `docs/games.md` lists them.

use super::space::Space;
use super::{Connect4In3d, Position};
use crate::Player;
use crate::games::lines::status_by_counts;
use crate::rules::Rules;
use crate::rules::line_planes::LINE_WEIGHTS;

pub fn basic_planes(space: &Space) -> usize {
    2 * space.height + 1
}

/// An own and an enemy plane for each number of beads that a line may lack.
fn line_kinds(space: &Space) -> usize {
    2 * LINE_WEIGHTS.len().min(space.length - 1)
}

/// The lines are counted on each level, and again at the landing cell and the one above it.
pub fn feature_planes(space: &Space) -> usize {
    space.height + line_kinds(space) * (space.height + 2)
}

impl Connect4In3d {
    /// Writes the basic planes and, if `planes` has room for them, the extended ones.
    pub(super) fn write_planes(&self, position: &Position, viewer: Player, planes: &mut [f32]) {
        let cells = self.space.cells();
        let (basic, features) = planes.split_at_mut(basic_planes(&self.space) * self.space.pegs);
        for cell in 0..cells {
            if let Some(owner) = position.owner(self.space.place(cell)) {
                basic[usize::from(owner != viewer) * cells + cell] = 1.0;
            }
        }
        basic[2 * cells..].fill(viewer.sign(Player::First).into());
        if !features.is_empty() {
            self.write_feature_planes(position, viewer, features);
        }
    }

    fn write_feature_planes(&self, position: &Position, viewer: Player, planes: &mut [f32]) {
        let space = &self.space;
        let pegs = space.pegs;
        let cells = space.cells();
        let (landing, line_counts) = planes.split_at_mut(cells);
        for peg in self.open_pegs(position) {
            landing[position.height(peg) * pegs + peg] = 1.0;
        }
        for (line, side, count) in space.open_lines(position) {
            let lacking = space.length - count;
            if !(1..=LINE_WEIGHTS.len()).contains(&lacking) {
                continue;
            }
            let weight = LINE_WEIGHTS[lacking - 1];
            let kind = 2 * (lacking - 1) + usize::from(side != viewer);
            let planes = &mut line_counts[kind * (cells + 2 * pegs)..];
            for &(peg, level) in line {
                let Some(above_landing) = usize::from(level).checked_sub(position.height(peg.into())) else { continue };
                planes[space.cell((peg, level))] += weight;
                if above_landing < 2 {
                    planes[cells + above_landing * pegs + usize::from(peg)] += weight;
                }
            }
        }
    }

    /// Drops the beads of the basic planes again, from the lowest level up.
    pub(super) fn read_planes(&self, planes: &[f32]) -> Option<(Position, Player)> {
        let cells = self.space.cells();
        let viewer = if planes[2 * cells] > 0.0 { Player::First } else { Player::Second };
        let mut position = self.start();
        let mut counts = [0; 2];
        let mut winner = None;
        for cell in (0..cells).filter(|&cell| planes[cell] + planes[cells + cell] > 0.5) {
            let owner = if planes[cell] > 0.5 { viewer } else { viewer.opponent() };
            let (level, peg) = (cell / self.space.pegs, cell % self.space.pegs);
            if position.height(peg) != level {
                return None;
            }
            if winner.is_none() && self.space.run(&position, peg, owner) >= self.space.length {
                winner = Some(owner);
            }
            position.drop_bead(peg, owner);
            counts[owner.index()] += 1;
        }
        position.status = status_by_counts(counts, winner, cells)?;
        Some((position, viewer))
    }
}
