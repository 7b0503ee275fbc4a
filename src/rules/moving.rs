//! Actions that move a piece from a cell to a cell: their outputs in a convolutional head, and their symmetries.

use std::collections::HashMap;

use super::{Action, Spec, Symmetry};

/// The cells of an action, counted row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FromTo {
    /// Where the piece stands, or `None` if it is put down.
    pub from: Option<usize>,
    /// Where it goes.
    pub to: usize,
}

/// For each action, its cells and how many earlier actions have the same, as promotions do.
fn with_ranks(moves: &[Option<FromTo>]) -> Vec<(Option<FromTo>, usize)> {
    let mut counts: HashMap<Option<FromTo>, usize> = HashMap::new();
    let with_rank = |&cells: &Option<FromTo>| {
        let count = counts.entry(cells).or_default();
        *count += 1;
        (cells, *count - 1)
    };
    moves.iter().map(with_rank).collect()
}

/// What the actions that share an output of each cell have in common.
#[derive(PartialEq, Eq, Hash)]
enum Kind {
    Step { down: isize, right: isize },
    PutDown,
    WithoutCells,
}

/// Each action's slot, and how many slots a cell has. A move's slot is at its piece's cell, with one for each
/// displacement, so that what is learnt of a move holds all over the board.
pub fn slots(moves: &[Option<FromTo>], columns: usize) -> (Vec<usize>, usize) {
    let mut kinds: HashMap<(Kind, usize), usize> = HashMap::new();
    let mut cells_and_kinds = Vec::new();
    for (cells, rank) in with_ranks(moves) {
        let (cell, kind) = match cells {
            Some(FromTo { from: Some(from), to }) => {
                let down = (to / columns) as isize - (from / columns) as isize;
                let right = (to % columns) as isize - (from % columns) as isize;
                (from, Kind::Step { down, right })
            }
            Some(FromTo { from: None, to }) => (to, Kind::PutDown),
            None => (0, Kind::WithoutCells),
        };
        let next = kinds.len();
        cells_and_kinds.push((cell, *kinds.entry((kind, rank)).or_insert(next)));
    }
    (cells_and_kinds.into_iter().map(|(cell, kind)| cell * kinds.len() + kind).collect(), kinds.len())
}

/// Those turns and reflections of the board under which every action has an image.
pub fn symmetries(spec: &Spec, moves: &[Option<FromTo>]) -> Vec<Symmetry> {
    let ranked = with_ranks(moves);
    let actions: HashMap<_, Action> = ranked.iter().copied().zip(0..).collect();
    let with_actions = |Symmetry { cells, .. }| {
        let image_of = |&(given, rank): &(Option<FromTo>, usize)| {
            let moved = given.map(|FromTo { from, to }| FromTo { from: from.map(|from| cells[from]), to: cells[to] });
            actions.get(&(moved, rank)).copied()
        };
        let actions = ranked.iter().map(image_of).collect::<Option<_>>()?;
        Some(Symmetry { cells, actions })
    };
    Symmetry::of_rectangle(spec.rows, spec.columns, 1).into_iter().filter_map(with_actions).collect()
}

/// Such as `c2c3`, or `c2` for a piece that is put down. Further actions with the same cells end in `=2`, `=3` and so on.
pub fn names(spec: &Spec, moves: &[Option<FromTo>]) -> Vec<Option<String>> {
    let name_of = |(cells, rank): (Option<FromTo>, usize)| {
        let FromTo { from, to } = cells?;
        let cells: String = from.into_iter().chain([to]).map(|cell| super::notation::format_cell(cell, spec)).collect();
        Some(if rank == 0 { cells } else { format!("{cells}={}", rank + 1) })
    };
    with_ranks(moves).into_iter().map(name_of).collect()
}
