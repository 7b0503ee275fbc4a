//! Planes, shaping, proofs and packing for the line games.

use super::{EMPTY, Grid, LineGame, Placement, Position, Stone, stone, threats};
use crate::rules::line_planes::LINE_WEIGHTS;
use crate::rules::{Proof, Rules, Spec, Status, Terms};
use crate::{Action, Outcome, Player};

pub const BASIC_PLANES: usize = 3;

pub fn with_shaping_terms(spec: Spec) -> Spec {
    spec.shaping_term("made_two_short", 0.15)
        .shaping_term("made_one_short", 0.40)
        .shaping_term("blocked_two_short", 0.10)
        .shaping_term("blocked_one_short", 0.30)
}

/// The shaping terms of a stone that makes a run of `made` and touches a run of `blocked` enemy stones.
pub fn terms_of_runs(made: usize, blocked: usize, length: usize) -> Terms {
    [made + 2 == length, made + 1 == length, blocked > 0 && blocked + 2 == length, blocked + 1 >= length].map(i16::from)
}

/// The status of a board with so many stones of each side, unless no game leads to those counts.
pub fn status_by_counts([first, second]: [usize; 2], winner: Option<Player>, cells: usize) -> Option<Status> {
    let mover = match first.checked_sub(second)? {
        0 => Player::First,
        1 => Player::Second,
        _ => return None,
    };
    match winner {
        Some(winner) => (winner != mover).then_some(Status::Over(Outcome::Win(winner))),
        None if first + second == cells => Some(Status::Over(Outcome::Draw)),
        None => Some(Status::ToMove(mover)),
    }
}

pub fn line_planes(grid: &Grid) -> usize {
    2 * LINE_WEIGHTS.len().min(grid.length - 1)
}

/// The status, then two bits a cell.
pub fn packed_bytes(grid: &Grid) -> usize {
    1 + grid.cells().div_ceil(4)
}

pub fn pack_stones(status: Status, stones: impl Iterator<Item = Stone>, bytes: &mut [u8]) {
    bytes.fill(0);
    bytes[0] = status.to_byte();
    for (cell, held) in stones.enumerate() {
        let code = u8::from(held == stone(Player::First)) + 2 * u8::from(held == stone(Player::Second));
        bytes[1 + cell / 4] |= code << (cell % 4 * 2);
    }
}

/// The bits of each byte as floats, lowest first.
static BITS_AS_FLOATS: [[f32; 8]; 256] = {
    let mut table = [[0.0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        table[at / 8][at % 8] = ((at / 8) >> (at % 8) & 1) as f32;
        at += 1;
    }
    table
};

/// Writes eight cells at a time. A plane's last eight may spill into the next plane, which is written afterwards.
#[inline(always)]
fn write_basic_planes(planes: &mut [f32], board: &impl Placement, cells: usize, viewer: Player) {
    let groups = cells.div_ceil(8);
    for (plane, side) in [viewer, viewer.opponent()].into_iter().enumerate() {
        let (eights, _) = planes[plane * cells..][..8 * groups].as_chunks_mut();
        for (group, values) in eights.iter_mut().enumerate() {
            *values = BITS_AS_FLOATS[usize::from(board.eight_cells(group, side))];
        }
    }
    // No board has fewer than eight cells, so the last eight can overlap those before.
    let seat = &mut planes[2 * cells..][..cells];
    let sign = [f32::from(viewer.sign(Player::First)); 8];
    seat.as_chunks_mut().0.fill(sign);
    seat[cells - 8..].copy_from_slice(&sign);
}

/// Out of line, so that its loops cost the default size no registers.
#[inline(never)]
fn write_basic_planes_at_any_size(planes: &mut [f32], board: &impl Placement, cells: usize, viewer: Player) {
    write_basic_planes(planes, board, cells, viewer);
}

impl<B: Placement> LineGame<B> {
    /// Writes the basic planes and, as far as `planes` has room for them, the extended and the threat planes.
    #[inline(always)]
    pub(super) fn write_planes(&self, position: &Position<B>, viewer: Player, planes: &mut [f32]) {
        let cells = self.grid.cells();
        let (basic, features) = planes.split_at_mut(BASIC_PLANES * cells);
        if cells == B::DEFAULT_CELLS {
            // With a constant size the compiler unrolls the loops.
            write_basic_planes(basic, &position.board, B::DEFAULT_CELLS, viewer);
        } else {
            write_basic_planes_at_any_size(basic, &position.board, cells, viewer);
        }
        if !features.is_empty() {
            self.write_feature_planes(position, viewer, features);
        }
    }

    #[inline(never)]
    fn write_feature_planes(&self, position: &Position<B>, viewer: Player, planes: &mut [f32]) {
        let cells = self.grid.cells();
        let stones = &position.board.stones()[..cells];
        let (line_counts, rest) = planes.split_at_mut(line_planes(&self.grid) * cells);
        let (placement, threats) = rest.split_at_mut(B::PLACEMENT_PLANES * cells);
        self.grid.for_each_open_line(stones, |line, side, count| {
            let lacking = self.grid.length - count;
            if (1..=LINE_WEIGHTS.len()).contains(&lacking) {
                let plane = &mut line_counts[(2 * (lacking - 1) + usize::from(side != viewer)) * cells..];
                for cell in line.iter().map(|&cell| usize::from(cell)) {
                    plane[cell] += if stones[cell] == EMPTY { LINE_WEIGHTS[lacking - 1] } else { 0.0 };
                }
            }
        });
        position.board.write_placement_planes(&self.grid, placement);
        if !threats.is_empty() {
            threats::write_planes(&self.grid, stones, viewer, threats);
        }
    }

    /// Puts the stones of the basic planes down again, from the lowest cell up.
    pub(super) fn read_planes(&self, planes: &[f32]) -> Option<(Position<B>, Player)> {
        let cells = self.grid.cells();
        let viewer = if planes[2 * cells] > 0.0 { Player::First } else { Player::Second };
        let mut position = self.start();
        let mut counts = [0; 2];
        for cell in (0..cells).filter(|&cell| planes[cell] + planes[cells + cell] > 0.5) {
            let owner = if planes[cell] > 0.5 { viewer } else { viewer.opponent() };
            let action = cell % self.spec.actions;
            if position.board.landing(&self.grid, action) != Some(cell) {
                return None;
            }
            position.board.put(&self.grid, action, cell, owner);
            position.stones_down += 1;
            counts[owner.index()] += 1;
        }
        let mut winner = None;
        self.grid.for_each_open_line(position.board.stones(), |_, side, count| {
            if count == self.grid.length {
                winner = Some(side);
            }
        });
        position.status = status_by_counts(counts, winner, cells)?;
        Some((position, viewer))
    }

    pub(super) fn shaping_terms(&self, position: &Position<B>, action: Action) -> Terms {
        let mover = self.mover(position);
        let cell = self.landing(position, action);
        let made = self.grid.run(position.board.stones(), cell, mover);
        let blocked = self.grid.run(position.board.stones(), cell, mover.opponent()) - 1;
        terms_of_runs(made, blocked, self.grid.length)
    }

    /// For each side, the empty cells that would complete a line, playable yet or not.
    fn winning_cells(&self, position: &Position<B>) -> [Vec<usize>; 2] {
        let stones = position.board.stones();
        let mut cells = [Vec::new(), Vec::new()];
        self.grid.for_each_open_line(stones, |line, side, count| {
            if count + 1 == self.grid.length {
                let gap = line.iter().map(|&cell| usize::from(cell)).find(|&cell| stones[cell] == EMPTY);
                cells[side.index()].extend(gap);
            }
        });
        cells
    }

    pub(super) fn two_ply_proofs(&self, position: &Position<B>) -> Vec<Proof> {
        let mover = self.mover(position);
        let winning = self.winning_cells(position);
        let (own, enemy) = (&winning[mover.index()], &winning[mover.opponent().index()]);
        if own.is_empty() && enemy.is_empty() {
            return Vec::new();
        }
        let prove = |(action, cell): (Action, usize)| {
            if own.contains(&cell) {
                return Some(Proof { action, value: 1, plies: 1 });
            }
            let mut board = position.board;
            board.put(&self.grid, action, cell, mover);
            let playable = |&threat: &usize| board.landing(&self.grid, threat % self.spec.actions) == Some(threat);
            enemy.iter().any(playable).then_some(Proof { action, value: -1, plies: 2 })
        };
        self.landings(position).filter_map(prove).collect()
    }

    pub(super) fn unpacked(&self, bytes: &[u8]) -> Position<B> {
        let mut position = self.start();
        position.status = Status::from_byte(bytes[0]);
        for cell in 0..self.grid.cells() {
            let owner = match bytes[1 + cell / 4] >> (cell % 4 * 2) & 3 {
                1 => Player::First,
                2 => Player::Second,
                _ => continue,
            };
            position.board.put(&self.grid, cell % self.spec.actions, cell, owner);
            position.stones_down += 1;
        }
        position
    }
}
