//! What Gomoku and Connect4 share: stones go on a grid, and enough of them in a row win.

mod features;
mod forcing;
mod grid;
mod hints;
mod rules;
mod tactics;
#[cfg(test)]
mod tests;
mod threats;

use std::{marker::PhantomData, ops::RangeInclusive};

pub use features::{pack_stones, status_by_counts, terms_of_runs, with_shaping_terms};
pub use grid::{EMPTY, Grid, Stone, owner, stone, stones_of};
pub use tactics::{opening_action, strategic_action, sufficient_actions};

use crate::rules::{Look, Solver, SolverOptions, Spec, Status, Symmetry, notation};
use crate::{Action, Error, Player, Result};

/// The last part of a game's name if an overline is no win.
pub const EXACT: &str = "exact";

/// How a line game's actions put stones on the grid: all that sets one such game apart.
pub trait Placement: Copy + Send + Sync + 'static {
    const NAME: &str;
    /// Rows, columns and winning length.
    const DEFAULT: (usize, usize, usize);
    const DEFAULT_CELLS: usize = Self::DEFAULT.0 * Self::DEFAULT.1;
    const SIDES: RangeInclusive<usize>;
    const EMPTY_BOARD: Self;
    const LOOK: Look;
    /// Why an action with no landing cell is illegal.
    const BLOCKED: &str;
    /// A turn, in words.
    const TURN: &str;
    const STYLES: &[&str] = &[];
    /// Whether the game can be played with [`EXACT`].
    const HAS_EXACT_RULE: bool = false;
    /// How many planes [`Self::write_placement_planes`] adds to the extended encoding.
    const PLACEMENT_PLANES: usize = 0;

    /// Row-major; there may be unused cells at the end.
    fn stones(&self) -> &[Stone];

    /// Which of the eight cells from `8 * group` on hold a stone of `side`, as bits from the lowest up.
    fn eight_cells(&self, group: usize, side: Player) -> u8;

    /// The cell that an action would fill, if it is legal.
    fn landing(&self, grid: &Grid, action: Action) -> Option<usize>;

    /// Sets each action's entry to whether it has a landing cell.
    fn write_mask(&self, mask: &mut [bool]);

    /// Puts a stone of `side` on `cell`, where `action` lands.
    fn put(&mut self, grid: &Grid, action: Action, cell: usize, side: Player);

    /// Whether a stone of `side` wins on `cell`, where `action` lands.
    #[inline]
    fn would_win(&self, grid: &Grid, _action: Action, cell: usize, side: Player) -> bool {
        grid.run(self.stones(), cell, side) >= grid.length
    }

    /// The identity comes first.
    fn symmetries(grid: &Grid) -> Vec<Symmetry>;

    fn parse_word(spec: &Spec, word: &str) -> Result<Vec<Action>>;

    fn format_action(spec: &Spec, action: Action) -> String;

    fn diagram(spec: &Spec, entry: impl Fn(usize) -> String) -> String;

    /// The legal actions that minimax considers; never empty.
    fn candidate_actions(&self, grid: &Grid) -> Vec<Action>;

    /// Adds to planes that are all zero.
    fn write_placement_planes(&self, _grid: &Grid, _planes: &mut [f32]) {}

    fn style_allows(&self, _grid: &Grid, _style: usize, _cell: usize, _mover: Player) -> bool {
        true
    }

    /// Whether `perfect` can answer from the empty board in reasonable time.
    fn is_tractable(grid: &Grid) -> bool;

    /// A solver that is quicker than the general one.
    fn solver(_grid: &Grid, _options: SolverOptions) -> Option<Result<Box<dyn Solver<Position<Self>>>>> {
        None
    }
}

pub struct LineGame<B> {
    pub grid: Grid,
    spec: Spec,
    placement: PhantomData<B>,
}

#[derive(Clone, Copy)]
pub struct Position<B> {
    pub board: B,
    pub stones_down: u16,
    status: Status,
}

impl<B: Placement> LineGame<B> {
    /// Reads what follows the game's name: a size, then a winning length, then `exact`.
    pub fn parse(options: &[&str]) -> Result<Self> {
        let (mut rows, mut columns, mut length) = B::DEFAULT;
        let is_exact = B::HAS_EXACT_RULE && options.last() == Some(&EXACT);
        let options = &options[..options.len() - usize::from(is_exact)];
        if options.len() > 2 {
            let rule = if B::HAS_EXACT_RULE { ", and :exact after it if a longer row is no win" } else { "" };
            return Err(Error::input(format!("write {}:ROWSxCOLUMNS:LENGTH{rule}", B::NAME)));
        }
        if let Some(size) = options.first() {
            (rows, columns) = notation::parse_size(size, B::SIDES)?;
        }
        if let Some(text) = options.get(1) {
            let rule = if B::HAS_EXACT_RULE { ", and the only other rule is `exact`" } else { "" };
            length = notation::parse_digits(text)
                .ok_or_else(|| Error::input(format!("`{text}` is no winning length{rule}")))?;
        }
        let longest = rows.max(columns);
        if !(2..=longest).contains(&length) {
            return Err(Error::input(format!(
                "the winning length is {length} but must be from 2 to {longest} here, as in {}:{rows}x{columns}:3",
                B::NAME
            )));
        }
        let mut grid = Grid::new(rows, columns, length);
        grid.is_exact = is_exact;
        Ok(Self::new(grid))
    }

    fn new(grid: Grid) -> Self {
        let Grid { rows, columns, length, is_exact, .. } = grid;
        let mut name = if (rows, columns, length) == B::DEFAULT && !is_exact {
            B::NAME.to_owned()
        } else if length == B::DEFAULT.2 {
            format!("{}:{rows}x{columns}", B::NAME)
        } else {
            format!("{}:{rows}x{columns}:{length}", B::NAME)
        };
        let mut goal = format!("{length} or more in a row win: across, up or diagonally.");
        if is_exact {
            name = format!("{name}:{EXACT}");
            goal = format!(
                "Exactly {length} in a row win: across, up or diagonally. A longer row is allowed, and is no win."
            );
        }
        let symmetries = B::symmetries(&grid);
        let actions = symmetries[0].actions.len();
        let explanation = format!("{}\n{goal} A full board without a winning row is a draw.", B::TURN);
        let spec = Spec::new(name, [features::BASIC_PLANES, rows, columns], actions)
            .always_ends()
            .explanation(explanation)
            .tractable(B::is_tractable(&grid))
            .feature_planes(features::line_planes(&grid) + B::PLACEMENT_PLANES, threats::PLANES)
            .overwrites_basic_planes()
            .packed_bytes(features::packed_bytes(&grid))
            .each_symmetry(symmetries)
            .styles(B::STYLES);
        let spec = if actions == grid.cells() { spec.actions_are_cells() } else { spec.actions_are_columns() };
        let spec = with_shaping_terms(spec);
        Self { grid, spec, placement: PhantomData }
    }

    /// Each legal action with the cell that it fills.
    fn landings(&self, position: &Position<B>) -> impl Iterator<Item = (Action, usize)> {
        (0..self.spec.actions).filter_map(|action| Some((action, position.board.landing(&self.grid, action)?)))
    }

    /// The legal actions on whose cell `side` would have a run of at least `length`.
    fn reaching(&self, position: &Position<B>, side: Player, length: usize) -> impl Iterator<Item = Action> {
        self.landings(position)
            .filter(move |&(_, cell)| self.grid.run(position.board.stones(), cell, side) >= length)
            .map(|(action, _)| action)
    }

    #[inline]
    fn landing(&self, position: &Position<B>, action: Action) -> usize {
        position.board.landing(&self.grid, action).expect("the action is legal")
    }
}
