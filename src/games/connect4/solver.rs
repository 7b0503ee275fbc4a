//! The exact Connect4 solver: null-window searches on bitboards.
//!
//! A score is for the mover. A win made with `n` cells empty, that one included, scores `(n + 1) / 2`.

use ethnum::U256;

use super::bitboard::{Bits, Layout, Stones, fits_one_word};
use super::book::{self, Book};
use super::{Board, MAX_SIDE, centre_first};
use crate::games::lines::{Grid, Position};
use crate::search::{Bounds, Solution, Solver, SolverOptions, Table, Unsolved, Watch};
use crate::{Action, Outcome, Player, Result};

/// With fewer empty cells, searching again is quicker than a trip to memory.
const TABLE_FROM_EMPTY_CELLS: i32 = 10;
/// From here on, the children are looked up before any is searched.
const LOOK_AHEAD_FROM_EMPTY_CELLS: i32 = 16;
/// Later positions seldom meet their mirror image.
const MIRROR_UP_TO_STONES: i32 = 14;

pub fn for_grid(grid: &Grid, options: SolverOptions) -> Result<Box<dyn Solver<Position<Board>>>> {
    if fits_one_word(grid) {
        Ok(Box::new(BitSolver::<u64>::new(grid, options)?))
    } else {
        Ok(Box::new(BitSolver::<U256>::new(grid, options)?))
    }
}

struct BitSolver<B> {
    layout: Layout<B>,
    cells: i32,
    order: Vec<Action>,
    table: Table,
    book: Option<&'static Book>,
}

impl<B: Bits> BitSolver<B> {
    fn new(grid: &Grid, options: SolverOptions) -> Result<Self> {
        Ok(Self {
            layout: Layout::new(grid),
            cells: grid.cells() as i32,
            order: centre_first(grid.columns),
            table: Table::new(options.memory_bytes)?,
            book: (options.uses_book && book::covers(grid)).then(book::standard),
        })
    }

    #[inline]
    fn key(&self, stones: &Stones<B>) -> u128 {
        let early = self.cells - stones.empty_cells <= MIRROR_UP_TO_STONES;
        if early { self.layout.canonical_key(stones) } else { self.layout.key(stones) }.table_key()
    }

    #[inline]
    fn known_bounds(&self, stones: &Stones<B>, key: u128) -> Bounds {
        let stored = self.table.get(key).unwrap_or(Bounds { lower: -i8::MAX, upper: i8::MAX });
        match self.book.and_then(|book| book.bounds(self.cells - stones.empty_cells, key)) {
            Some(booked) => Bounds { lower: stored.lower.max(booked.lower), upper: stored.upper.min(booked.upper) },
            None => stored,
        }
    }

    fn immediate_wins(&self, stones: &Stones<B>) -> B {
        self.layout.winning_cells(stones.mover, stones.all) & self.layout.playable(stones)
    }

    /// Like [`Self::search`], for any position that nobody has won yet.
    fn probe(&self, stones: &Stones<B>, target: i32, watch: &mut Watch) -> Result<i32, Unsolved> {
        if stones.empty_cells == 0 {
            Ok(0)
        } else if self.immediate_wins(stones) != B::ZERO {
            Ok((stones.empty_cells + 1) / 2)
        } else {
            self.search(stones, self.layout.winning_cells(stones.waiter(), stones.all), target, watch)
        }
    }

    /// A lower bound on the score that is at least `target`, or an upper bound that is below it.
    /// The mover cannot win at once; `threats` are the waiter's winning cells.
    fn search(&self, stones: &Stones<B>, threats: B, target: i32, watch: &mut Watch) -> Result<i32, Unsolved> {
        watch.visit()?;
        let empty = stones.empty_cells;
        let moves = self.safe_moves(stones, threats);
        if moves == B::ZERO {
            return Ok(-(empty / 2));
        }
        if empty <= 2 {
            return Ok(0);
        }
        let (lower, upper) = (-((empty - 2) / 2), (empty - 1) / 2);
        if lower >= target {
            return Ok(lower);
        }
        let upper = self.layout.follow_up_bound(stones, threats).unwrap_or(upper);
        if upper < target {
            return Ok(upper);
        }
        let forced = moves & (moves - B::ONE) == B::ZERO;
        if forced || empty < TABLE_FROM_EMPTY_CELLS {
            return self.search_moves(stones, moves, threats, target, watch);
        }
        let key = self.key(stones);
        let mut bounds = self.known_bounds(stones, key);
        if i32::from(bounds.lower) >= target {
            return Ok(bounds.lower.into());
        }
        if i32::from(bounds.upper) < target {
            return Ok(bounds.upper.into());
        }
        let states_before = watch.states;
        let score = self.search_moves(stones, moves, threats, target, watch)?;
        if score >= target {
            bounds.lower = score as i8;
        } else {
            bounds.upper = score as i8;
        }
        self.table.put(key, bounds, watch.states - states_before);
        Ok(score)
    }

    /// The moves after which the waiter cannot win at once.
    #[inline]
    fn safe_moves(&self, stones: &Stones<B>, threats: B) -> B {
        let playable = self.layout.playable(stones);
        let urgent = playable & threats;
        let moves = if urgent == B::ZERO {
            playable
        } else if urgent & (urgent - B::ONE) == B::ZERO {
            urgent
        } else {
            B::ZERO
        };
        moves & !(threats >> 1)
    }

    #[inline]
    fn search_moves(
        &self,
        stones: &Stones<B>,
        moves: B,
        threats: B,
        target: i32,
        watch: &mut Watch,
    ) -> Result<i32, Unsolved> {
        let mut candidates = [(0, B::ZERO, B::ZERO); MAX_SIDE];
        let mut count = 0;
        for &column in &self.order {
            let cell = moves & self.layout.columns[column];
            if cell == B::ZERO {
                continue;
            }
            let wins = self.layout.winning_cells(stones.mover | cell, stones.all | cell);
            let child = stones.after(cell);
            if self.safe_moves(&child, wins) == B::ZERO {
                return Ok((stones.empty_cells - 1) / 2);
            }
            if let Some(bound) = self.layout.follow_up_bound(&child, wins).filter(|bound| -bound >= target) {
                return Ok(-bound);
            }
            let priority = self.priority(stones, cell, wins, threats);
            let mut at = count;
            while at > 0 && candidates[at - 1].0 < priority {
                candidates[at] = candidates[at - 1];
                at -= 1;
            }
            candidates[at] = (priority, cell, wins);
            count += 1;
        }
        let candidates = &candidates[..count];
        if stones.empty_cells >= LOOK_AHEAD_FROM_EMPTY_CELLS && count > 1 {
            let known = candidates.iter().map(|&(_, cell, _)| {
                let child = stones.after(cell);
                -i32::from(self.known_bounds(&child, self.key(&child)).upper)
            });
            if let Some(score) = known.max().filter(|&score| score >= target) {
                return Ok(score);
            }
        }
        let mut best = i32::MIN;
        for &(_, cell, wins) in candidates {
            best = best.max(-self.search(&stones.after(cell), wins, 1 - target, watch)?);
            if best >= target {
                break;
            }
        }
        Ok(best)
    }

    /// Moves that leave more threats, and better placed ones, are tried first.
    #[inline]
    fn priority(&self, stones: &Stones<B>, cell: B, wins: B, threats: B) -> i32 {
        let useful = wins & !(threats << 1);
        if useful == B::ZERO {
            return 0;
        }
        let lasting = useful & !self.layout.playable(&stones.after(cell));
        let favoured = lasting & self.layout.favoured_rows(stones);
        (2 * useful.count() + favoured.count()) as i32
    }

    fn score(&self, stones: &Stones<B>, watch: &mut Watch) -> Result<i32, Unsolved> {
        let (mut lower, mut upper) = (-(stones.empty_cells / 2), (stones.empty_cells + 1) / 2);
        while lower < upper {
            // Targets far from a draw are settled by shallow searches, so they go first.
            let middle = lower + (upper - lower) / 2;
            let target =
                1 + if middle <= 0 { middle.min(lower / 2) } else { middle.max(upper / 2) }.clamp(lower, upper - 1);
            let bound = self.probe(stones, target, watch)?;
            if bound >= target {
                lower = bound;
            } else {
                upper = bound;
            }
        }
        Ok(lower)
    }

    fn best_column(&self, stones: &Stones<B>, score: i32, watch: &mut Watch) -> Result<Action, Unsolved> {
        let wins = self.immediate_wins(stones);
        let choices = if wins == B::ZERO { self.layout.playable(stones) } else { wins };
        let columns = self.order.iter().map(|&column| (column, choices & self.layout.columns[column]));
        let mut columns: Vec<(Action, B)> = columns.filter(|&(_, cell)| cell != B::ZERO).collect();
        if wins == B::ZERO {
            // The move that proved the score is usually still in the table.
            columns.sort_by_cached_key(|&(_, cell)| {
                let child = stones.after(cell);
                self.known_bounds(&child, self.key(&child)).upper
            });
            for &(column, cell) in &columns {
                if self.probe(&stones.after(cell), 1 - score, watch)? <= -score {
                    return Ok(column);
                }
            }
        }
        Ok(columns[0].0)
    }
}

fn mover(position: &Position<Board>) -> Player {
    Player::BOTH[usize::from(position.stones_down % 2)]
}

impl<B: Bits> Solver<Position<Board>> for BitSolver<B> {
    fn reaches(
        &self,
        position: &Position<Board>,
        side: Player,
        value: i8,
        watch: &mut Watch,
    ) -> Result<bool, Unsolved> {
        let moves = side == mover(position);
        let target = i32::from(if moves { value } else { 1 - value });
        Ok((self.probe(&self.layout.stones(position), target, watch)? >= target) == moves)
    }

    fn solve(&self, position: &Position<Board>, watch: &mut Watch) -> Result<Solution, Unsolved> {
        let stones = self.layout.stones(position);
        let score = self.score(&stones, watch)?;
        let best = Some(self.best_column(&stones, score, watch)?);
        Ok(Solution { outcome: Outcome::from_value(score, mover(position)), best, score: Some(score) })
    }
}
