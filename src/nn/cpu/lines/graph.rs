//! A position's empty cells and live lines.

use crate::rules::Lines;
use crate::rules::line_planes::{EMPTY, ENEMY, MOST_LACKING, OWN};

/// Each empty cell is a row of the activations.
#[derive(Debug, Default)]
pub struct Graph {
    /// Of each row.
    pub cells: Vec<u16>,
    /// With gravity, each row that has an empty cell above it, and that cell's row.
    pub above: Vec<(u16, u16)>,
    /// The live lines with 1, 2, 3 and so on empty cells. Loops of one length are predicted, and mixed ones are not.
    groups: Vec<Group>,
    /// Of each cell.
    codes: Vec<Code>,
}

#[derive(Clone, Debug, Default)]
pub struct Group {
    pub kinds: Vec<u8>,
    /// Those of one line after another.
    pub rows: Vec<u16>,
}

#[derive(Clone, Copy, Debug)]
struct Code {
    row: u16,
    is_empty: bool,
    /// 1 for the viewer's stone, 2 for the other side's.
    owner: u8,
}

const BOTH_SIDES: u8 = 3;

impl Graph {
    pub fn read(&mut self, lines: &Lines, planes: &[f32]) {
        self.cells.clear();
        self.codes.clear();
        for (cell, values) in planes.chunks_exact(lines.planes()).enumerate() {
            let is_empty = values[EMPTY] > 0.0;
            let owner = u8::from(values[OWN] > 0.0) + 2 * u8::from(values[ENEMY] > 0.0);
            self.codes.push(Code { row: self.cells.len() as u16, is_empty, owner });
            self.cells.push(cell as u16);
            self.cells.truncate(self.cells.len() - usize::from(!is_empty));
        }

        self.above.clear();
        for (below, above) in self.codes.iter().zip(&self.codes[lines.columns..]) {
            if below.is_empty && above.is_empty {
                self.above.push((below.row, above.row));
            }
        }

        for group in &mut self.groups {
            group.kinds.clear();
            group.rows.clear();
        }
        let mut rows = Vec::new();
        for line in &lines.lines {
            rows.resize(line.len(), 0);
            let mut owners = 0;
            let mut lacking = 0;
            // Without a branch, since one on every stone would mostly be mispredicted.
            for member in line {
                let code = self.codes[usize::from(member.cell)];
                owners |= code.owner;
                rows[lacking] = code.row;
                lacking += usize::from(code.is_empty);
            }
            if owners == BOTH_SIDES || lacking == 0 {
                continue;
            }
            if self.groups.len() < lacking {
                self.groups.resize(lacking, Group::default());
            }
            let of_side = usize::from(owners.saturating_sub(1)) * MOST_LACKING + lacking.min(MOST_LACKING);
            let group = &mut self.groups[lacking - 1];
            group.kinds.push(if owners == 0 { 0 } else { of_side as u8 });
            group.rows.extend_from_slice(&rows[..lacking]);
        }
    }

    pub fn line_count(&self) -> usize {
        self.groups.iter().map(|group| group.kinds.len()).sum()
    }

    /// Calls `visit(index, kind, rows)` for each live line.
    #[inline(always)]
    pub fn for_each_line(&self, mut visit: impl FnMut(usize, usize, &[u16])) {
        let mut index = 0;
        for (group, length) in self.groups.iter().zip(1..) {
            for (&kind, rows) in group.kinds.iter().zip(group.rows.chunks_exact(length)) {
                visit(index, kind.into(), rows);
                index += 1;
            }
        }
    }
}
