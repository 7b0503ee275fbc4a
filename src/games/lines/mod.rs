//! What Gomoku and Connect4 share: stones go on a grid, and enough of them in a row win.

mod features;
mod grid;
mod solving;
mod tactics;
#[cfg(test)]
mod tests;
mod threats;

use std::{marker::PhantomData, ops::RangeInclusive, sync::Arc};

pub use features::pack_stones;
pub use grid::{EMPTY, Grid, Stone, stone};

use crate::game::{Look, Notation, Piece, Rules, Scene, Spec, Status, Symmetry, notation};
use crate::search::{GeneralSolver, Solver, SolverOptions};
use crate::{Action, Error, Outcome, Player, Result};

/// How a line game's actions put stones on the grid: all that sets one such game apart.
pub trait Placement: Copy + Send + Sync + 'static {
    const NAME: &str;
    /// Rows, columns and winning length.
    const DEFAULT: (usize, usize, usize);
    const SIDES: RangeInclusive<usize>;
    const EMPTY_BOARD: Self;
    const LOOK: Look;
    /// Why an action with no landing cell is illegal.
    const BLOCKED: &str;
    const STYLES: &[&str] = &[];
    /// How many planes [`Self::write_own_planes`] adds to the extended encoding.
    const OWN_PLANES: usize = 0;

    /// Row-major; there may be unused cells at the end.
    fn stones(&self) -> &[Stone];

    /// The cell that an action would fill, if it is legal.
    fn landing(&self, grid: &Grid, action: Action) -> Option<usize>;

    fn put(&mut self, grid: &Grid, cell: usize, side: Player);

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
    fn search_actions(&self, grid: &Grid) -> Vec<Action>;

    /// Adds to planes that are all zero.
    fn write_own_planes(&self, _grid: &Grid, _planes: &mut [f32]) {}

    fn style_allows(&self, _grid: &Grid, _style: usize, _cell: usize, _mover: Player) -> bool {
        true
    }

    /// Whether `perfect` can answer from the empty board in reasonable time.
    fn is_tractable(grid: &Grid) -> bool;

    fn solver(game: Arc<LineGame<Self>>, options: SolverOptions) -> Box<dyn Solver<Position<Self>>> {
        Box::new(GeneralSolver::new(game, options))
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
    /// Reads what follows the game's name: a size, then a winning length.
    pub fn parse(options: &[&str]) -> Result<Self> {
        let (mut rows, mut columns, mut length) = B::DEFAULT;
        if options.len() > 2 {
            return Err(Error::input(format!("write {}:ROWSxCOLUMNS:LENGTH", B::NAME)));
        }
        if let Some(size) = options.first() {
            (rows, columns) = notation::parse_size(size, B::SIDES)?;
        }
        if let Some(text) = options.get(1) {
            length =
                notation::parse_digits(text).ok_or_else(|| Error::input(format!("`{text}` is no winning length")))?;
        }
        let longest = rows.max(columns);
        if !(2..=longest).contains(&length) {
            return Err(Error::input(format!(
                "the winning length is {length} but must be from 2 to {longest} here, as in {}:{rows}x{columns}:3",
                B::NAME
            )));
        }
        Ok(Self::new(Grid::new(rows, columns, length)))
    }

    fn new(grid: Grid) -> Self {
        let Grid { rows, columns, length, .. } = grid;
        let name = if (rows, columns, length) == B::DEFAULT {
            B::NAME.to_owned()
        } else if length == B::DEFAULT.2 {
            format!("{}:{rows}x{columns}", B::NAME)
        } else {
            format!("{}:{rows}x{columns}:{length}", B::NAME)
        };
        let symmetries = B::symmetries(&grid);
        let spec = Spec {
            name,
            rows,
            columns,
            actions: symmetries[0].actions.len(),
            has_draws: true,
            has_amounts: false,
            slots_per_cell: 1,
            basic_planes: features::BASIC_PLANES,
            extended_planes: features::BASIC_PLANES + features::line_planes(&grid) + B::OWN_PLANES,
            threat_planes: threats::PLANES,
            packed_bytes: features::packed_bytes(&grid),
            symmetries,
            shaping: &features::SHAPING,
            styles: B::STYLES,
        };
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

impl<B: Placement> Rules for LineGame<B> {
    type Position = Position<B>;

    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn start(&self) -> Position<B> {
        Position { board: B::EMPTY_BOARD, stones_down: 0, status: Status::ToMove(Player::First) }
    }

    fn status(&self, position: &Position<B>) -> Status {
        position.status
    }

    #[inline]
    fn objection(&self, position: &Position<B>, action: Action) -> Option<&'static str> {
        position.board.landing(&self.grid, action).is_none().then_some(B::BLOCKED)
    }

    /// In both games an action is legal while the top row or the board has its cell free.
    #[inline]
    fn write_mask(&self, position: &Position<B>, mask: &mut [bool]) {
        let cells = self.grid.cells();
        for (legal, &held) in mask.iter_mut().zip(&position.board.stones()[cells - self.spec.actions..cells]) {
            *legal = held == EMPTY;
        }
    }

    #[inline(always)]
    fn play(&self, position: &mut Position<B>, action: Action) {
        let (mover, cell) = (self.mover(position), self.landing(position, action));
        let wins = position.board.would_win(&self.grid, action, cell, mover);
        position.board.put(&self.grid, cell, mover);
        position.stones_down += 1;
        position.status = if wins {
            Status::Over(Outcome::Win(mover))
        } else if usize::from(position.stones_down) == self.grid.cells() {
            Status::Over(Outcome::Draw)
        } else {
            Status::ToMove(mover.opponent())
        };
    }
}

impl<B: Placement> Notation for LineGame<B> {
    fn parse_word(&self, word: &str) -> Result<Vec<Action>> {
        B::parse_word(&self.spec, word)
    }

    fn format_action(&self, action: Action) -> String {
        B::format_action(&self.spec, action)
    }

    fn scene(&self, position: &Position<B>) -> Scene {
        let stones = &position.board.stones()[..self.grid.cells()];
        let piece = |&held: &Stone| {
            Player::BOTH.into_iter().find(|&side| held == stone(side)).map(|owner| Piece { owner, troops: None })
        };
        let mut winning_cells = Vec::new();
        self.grid.for_each_open_line(stones, |line, _, count| {
            winning_cells.extend(line.iter().map(|&cell| usize::from(cell)).filter(|_| count == self.grid.length));
        });
        winning_cells.sort_unstable();
        winning_cells.dedup();
        Scene {
            look: B::LOOK,
            cells: stones.iter().map(piece).collect(),
            line_length: Some(self.grid.length),
            winning_cells,
            armies: None,
        }
    }

    fn render(&self, position: &Position<B>) -> String {
        B::diagram(&self.spec, |cell| {
            let held = position.board.stones()[cell];
            let mark = if held == EMPTY {
                "."
            } else if held == stone(Player::First) {
                "X"
            } else {
                "O"
            };
            mark.to_owned()
        })
    }
}
