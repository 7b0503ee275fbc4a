//! The winning lines of a game, and the geometry that follows from them.

use super::{Action, Player};
use crate::{Error, Result};

const MAX_CELLS: usize = 4096;
const MAX_LINES: usize = 16_384;
const MAX_LINES_THROUGH_A_CELL: usize = 256;

/// A cell as part of one line.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub cell: u16,
    /// One bit, which the lines through this cell share if they run the same way.
    pub direction: u16,
}

/// Two lines of which one is the other, moved on by a cell. The cells that they share are a row with two ends.
#[derive(Clone, Debug)]
pub struct Row {
    /// The first of the two.
    pub line: usize,
    pub ends: [u16; 2],
    pub members: Vec<Member>,
}

/// What [`Rules::lines`](super::Rules::lines) gave, checked.
///
/// The cells are `levels` of `columns` each. There is a column for each action, which fills its lowest empty cell.
#[derive(Clone, Debug)]
pub struct Lines {
    pub columns: usize,
    pub levels: usize,
    pub lines: Vec<Vec<Member>>,
    pub rows: Vec<Row>,
    /// For each cell, the lines through it.
    pub crossings: Vec<Vec<u16>>,
}

impl Lines {
    pub fn new(lines: &[Vec<usize>], cells: usize, actions: usize) -> Result<Self> {
        if !(1..=MAX_CELLS).contains(&cells) || !(1..=MAX_LINES).contains(&lines.len()) {
            return Err(Error::input(format!(
                "a game of lines may have up to {MAX_CELLS} cells and {MAX_LINES} lines, and this has {cells} and {}",
                lines.len()
            )));
        }
        if !cells.is_multiple_of(actions) {
            return Err(Error::input(format!(
                "in a game of lines an action is a cell or a column of cells, but {actions} actions do not divide \
                 {cells} cells. A game with other actions, such as a pass, must do without `lines`"
            )));
        }
        let mut crossings: Vec<Vec<u16>> = vec![Vec::new(); cells];
        for (index, line) in lines.iter().enumerate() {
            let has_repeats = (1..line.len()).any(|at| line[..at].contains(&line[at]));
            if line.len() < 2 || has_repeats || line.iter().any(|&cell| cell >= cells) {
                return Err(Error::input(format!(
                    "the line {line:?} must list two or more different cells, each below {cells}"
                )));
            }
            for &cell in line {
                crossings[cell].push(index as u16);
            }
        }
        if let Some(cell) = crossings.iter().position(|through| through.len() > MAX_LINES_THROUGH_A_CELL) {
            return Err(Error::input(format!("the cell {cell} is on more than {MAX_LINES_THROUGH_A_CELL} lines")));
        }
        let members = members(lines, &crossings);
        let rows = rows(lines, &members, &crossings);
        Ok(Self { columns: actions, levels: cells / actions, lines: members, rows, crossings })
    }

    pub fn cells(&self) -> usize {
        self.columns * self.levels
    }

    pub fn has_gravity(&self) -> bool {
        self.levels > 1
    }

    /// The cell that an action fills, if its column has an empty one.
    #[inline]
    pub fn landing_cell(&self, stones: &[Option<Player>], action: Action) -> Option<usize> {
        (0..self.levels).map(|level| level * self.columns + action).find(|&cell| stones[cell].is_none())
    }

    /// The cells of each line, in rising order.
    pub fn as_cells(&self) -> Vec<Vec<usize>> {
        self.lines.iter().map(|line| line.iter().map(|member| member.cell.into()).collect()).collect()
    }

    /// For each line and cell, 1 if the cell is on the line and otherwise 0.
    pub fn incidence(&self) -> Vec<f32> {
        let mut matrix = vec![0.0; self.lines.len() * self.cells()];
        for (row, line) in matrix.chunks_exact_mut(self.cells()).zip(&self.lines) {
            for member in line {
                row[usize::from(member.cell)] = 1.0;
            }
        }
        matrix
    }
}

fn shared_cells(first: &[usize], second: &[usize]) -> usize {
    first.iter().filter(|cell| second.contains(cell)).count()
}

/// Two lines through a cell run the same way if they share another cell, or a third such line links them.
fn members(lines: &[Vec<usize>], crossings: &[Vec<u16>]) -> Vec<Vec<Member>> {
    let mut members: Vec<Vec<Member>> = vec![Vec::new(); lines.len()];
    for (cell, through) in crossings.iter().enumerate() {
        let mut ungrouped: Vec<usize> = through.iter().map(|&line| line.into()).collect();
        let mut direction: u16 = 1;
        while let Some(first) = ungrouped.pop() {
            let mut group = vec![first];
            while let Some(line) = group.pop() {
                members[line].push(Member { cell: cell as u16, direction });
                group.extend(ungrouped.extract_if(.., |other| shared_cells(&lines[line], &lines[*other]) > 1));
            }
            direction = direction.rotate_left(1);
        }
    }
    members
}

fn rows(lines: &[Vec<usize>], members: &[Vec<Member>], crossings: &[Vec<u16>]) -> Vec<Row> {
    let mut rows = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.len() > 2) {
        // A line that shares all cells but one has one of the first two.
        let mut later: Vec<usize> = line[..2].iter().flat_map(|&cell| &crossings[cell]).map(|&at| at.into()).collect();
        later.retain(|&other| other > index);
        later.sort_unstable();
        later.dedup();
        for other in later.into_iter().map(|other| &lines[other]) {
            if other.len() != line.len() || shared_cells(line, other) != line.len() - 1 {
                continue;
            }
            let end = |of: &[usize], not_of: &[usize]| {
                *of.iter().find(|cell| !not_of.contains(cell)).expect("one cell is not shared") as u16
            };
            let ends = [end(line, other), end(other, line)];
            let members = members[index].iter().copied().filter(|member| member.cell != ends[0]).collect();
            rows.push(Row { line: index, ends, members });
        }
    }
    rows
}
