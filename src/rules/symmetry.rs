use super::Action;

/// A turn or reflection of the board that leaves the rules as they are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Symmetry {
    /// Where each cell goes.
    pub cells: Vec<usize>,
    /// Where each action goes.
    pub actions: Vec<Action>,
}

impl Symmetry {
    /// Whether it has each of so many cells and actions once.
    pub fn reorders(&self, cells: usize, actions: usize) -> bool {
        let is_complete = |images: &[usize], count: usize| {
            let mut sorted = images.to_vec();
            sorted.sort_unstable();
            sorted.into_iter().eq(0..count)
        };
        is_complete(&self.cells, cells) && is_complete(&self.actions, actions)
    }

    /// Whether it turns `plane` into `image`.
    pub fn maps(&self, plane: &[f32], image: &[f32]) -> bool {
        plane.iter().zip(&self.cells).all(|(value, &moved_cell)| *value == image[moved_cell])
    }

    /// All 8 of a square or all 4 of an oblong, for actions numbered `cell * per_cell + k`.
    pub fn of_rectangle(rows: usize, columns: usize, per_cell: usize) -> Vec<Self> {
        let count = if rows == columns { 8 } else { 4 };
        (0..count)
            .map(|code| {
                let cells = moved_cells(rows, columns, code);
                let actions = cells.iter().flat_map(|cell| cell * per_cell..(cell + 1) * per_cell).collect();
                Self { cells, actions }
            })
            .collect()
    }

    /// The identity and the left-right mirror, for actions that are columns.
    pub fn of_columns(rows: usize, columns: usize) -> Vec<Self> {
        (0..2)
            .map(|code| Self { cells: moved_cells(rows, columns, code), actions: moved_cells(1, columns, code) })
            .collect()
    }
}

/// The bits of `code` mirror the columns, mirror the rows and transpose.
fn moved_cells(rows: usize, columns: usize, code: usize) -> Vec<usize> {
    (0..rows * columns)
        .map(|cell| {
            let (row, column) = (cell / columns, cell % columns);
            let column = if code & 1 == 0 { column } else { columns - 1 - column };
            let row = if code & 2 == 0 { row } else { rows - 1 - row };
            if code & 4 == 0 { row * columns + column } else { column * columns + row }
        })
        .collect()
}
