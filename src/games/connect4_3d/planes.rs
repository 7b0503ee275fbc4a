//! The box as planes over its pegs. `docs/games.md` lists them.

use super::space::Space;
use super::{Connect4In3d, Position};
use crate::games::lines::{LINE_WEIGHTS, status_by_counts};
use crate::rules::Rules;
use crate::{Encoding, Player};

pub fn basic_planes(space: &Space) -> usize {
    2 * space.height + 1
}

/// An own and an enemy plane for each number of beads that a line may lack.
fn line_kinds(space: &Space) -> usize {
    2 * LINE_WEIGHTS.len().min(space.length - 1)
}

/// The lines are counted on each level, and again at the landing cell and the one above it.
pub fn extended_planes(space: &Space) -> usize {
    basic_planes(space) + space.height + line_kinds(space) * (space.height + 2)
}

impl Connect4In3d {
    pub(super) fn fill_planes(&self, position: &Position, viewer: Player, encoding: Encoding, planes: &mut [f32]) {
        let (space, pegs, cells) = (&self.space, self.space.pegs, self.space.cells());
        planes.fill(0.0);
        let (basic, extra) = planes.split_at_mut(basic_planes(space) * pegs);
        for cell in 0..cells {
            if let Some(owner) = position.owner(space.place(cell)) {
                basic[usize::from(owner != viewer) * cells + cell] = 1.0;
            }
        }
        basic[2 * cells..].fill(viewer.sign(Player::First).into());
        if encoding == Encoding::Basic {
            return;
        }
        let (landing, lines) = extra.split_at_mut(cells);
        self.open_pegs(position).for_each(|peg| landing[position.height(peg) * pegs + peg] = 1.0);
        for (line, side, count) in space.open_lines(position) {
            let Some((rank, weight)) =
                LINE_WEIGHTS.iter().enumerate().find(|(rank, _)| count + rank + 1 == space.length)
            else {
                continue;
            };
            let planes = &mut lines[(2 * rank + usize::from(side != viewer)) * (cells + 2 * pegs)..];
            for &(peg, level) in line {
                let Some(above_landing) = usize::from(level).checked_sub(position.height(peg.into())) else { continue };
                planes[space.cell((peg, level))] += weight;
                if above_landing < 2 {
                    planes[cells + above_landing * pegs + usize::from(peg)] += weight;
                }
            }
        }
    }

    pub(super) fn restored(&self, planes: &[f32]) -> Option<(Position, Player)> {
        let (cells, mut position, mut counts, mut winner) = (self.space.cells(), self.start(), [0; 2], None);
        let viewer = if planes[2 * cells] > 0.0 { Player::First } else { Player::Second };
        for cell in (0..cells).filter(|&cell| planes[cell] + planes[cells + cell] > 0.5) {
            let (peg, owner) = (cell % self.space.pegs, if planes[cell] > 0.5 { viewer } else { viewer.opponent() });
            (position.height(peg) == cell / self.space.pegs).then_some(())?;
            winner = winner.or((self.space.run(&position, peg, owner) >= self.space.length).then_some(owner));
            position.drop_bead(peg, owner);
            counts[owner.index()] += 1;
        }
        position.status = status_by_counts(counts, winner, cells)?;
        Some((position, viewer))
    }
}
