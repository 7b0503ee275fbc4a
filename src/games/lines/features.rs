//! Planes, shaping, proofs and packing for the line games.

use super::grid::own_stones;
use super::{EMPTY, Grid, LineGame, Placement, Position, Stone, stone, threats};
use crate::rules::{Proof, Rules, ShapingTerm, Status, Terms};
use crate::{Action, Encoding, Outcome, Player};

pub const BASIC_PLANES: usize = 3;

pub const SHAPING: [ShapingTerm; 4] = [
    ShapingTerm { name: "made_two_short", default_weight: 0.15 },
    ShapingTerm { name: "made_one_short", default_weight: 0.40 },
    ShapingTerm { name: "blocked_two_short", default_weight: 0.10 },
    ShapingTerm { name: "blocked_one_short", default_weight: 0.30 },
];

/// The terms of [`SHAPING`] for a stone that makes a run of `made` and touches a run of `blocked` enemy stones.
pub fn terms_of_runs(made: usize, blocked: usize, length: usize) -> Terms {
    [made + 2 == length, made + 1 == length, blocked > 0 && blocked + 2 == length, blocked + 1 >= length].map(i16::from)
}

/// The status of a board with so many stones of each side, unless no game leads to those counts.
pub fn status_by_counts([first, second]: [usize; 2], winner: Option<Player>, cells: usize) -> Option<Status> {
    let mover = *Player::BOTH.get(first.checked_sub(second)?)?;
    match winner {
        Some(winner) => (winner != mover).then_some(Status::Over(Outcome::Win(winner))),
        None if first + second == cells => Some(Status::Over(Outcome::Draw)),
        None => Some(Status::ToMove(mover)),
    }
}

/// What one open line adds to its plane, by how many stones it lacks. Short lines are many.
pub const LINE_WEIGHTS: [f32; 4] = [1.0, 0.5, 0.25, 0.125];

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
    let (mut table, mut at) = ([[0.0; 8]; 256], 0);
    while at < 256 * 8 {
        table[at / 8][at % 8] = ((at / 8) >> (at % 8) & 1) as f32;
        at += 1;
    }
    table
};

/// Marks the stones of `side`, eight cells at a time. The last eight overlap those before, as no board has fewer.
#[inline]
fn write_stones(plane: &mut [f32], stones: &[Stone], side: Player) {
    let floats = |held: [Stone; 8]| {
        let own = own_stones(u64::from_le_bytes(held), side);
        // The product gathers the low bit of each byte in the top byte.
        BITS_AS_FLOATS[(own.wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize]
    };
    for (values, &held) in plane.as_chunks_mut().0.iter_mut().zip(stones.as_chunks().0) {
        *values = floats(held);
    }
    if let (Some(values), Some(&held)) = (plane.last_chunk_mut(), stones.last_chunk()) {
        *values = floats(held);
    }
}

impl<B: Placement> LineGame<B> {
    #[inline(never)]
    fn write_extra_planes(&self, position: &Position<B>, viewer: Player, planes: &mut [f32]) {
        let (stones, cells) = (position.board.stones(), self.grid.cells());
        planes.fill(0.0);
        position.board.write_own_planes(&self.grid, &mut planes[line_planes(&self.grid) * cells..]);
        self.grid.for_each_open_line(stones, |line, side, count| {
            let lacking = self.grid.length - count;
            if (1..=LINE_WEIGHTS.len()).contains(&lacking) {
                let plane = &mut planes[(2 * (lacking - 1) + usize::from(side != viewer)) * cells..];
                for cell in line.iter().map(|&cell| usize::from(cell)) {
                    plane[cell] += if stones[cell] == EMPTY { LINE_WEIGHTS[lacking - 1] } else { 0.0 };
                }
            }
        });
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
}

impl<B: Placement> LineGame<B> {
    #[inline]
    pub(super) fn fill_planes(&self, position: &Position<B>, viewer: Player, encoding: Encoding, planes: &mut [f32]) {
        let cells = self.grid.cells();
        let (basic, extra) = planes.split_at_mut(BASIC_PLANES * cells);
        let (own, rest) = basic.split_at_mut(cells);
        let (enemy, seat) = rest.split_at_mut(cells);
        let stones = &position.board.stones()[..cells];
        write_stones(own, stones, viewer);
        write_stones(enemy, stones, viewer.opponent());
        seat.fill(f32::from(viewer.sign(Player::First)));
        if encoding != Encoding::Basic {
            let (extended, rest) = extra.split_at_mut((self.spec.extended_planes - BASIC_PLANES) * cells);
            self.write_extra_planes(position, viewer, extended);
            if encoding == Encoding::Threats {
                threats::write_planes(&self.grid, stones, viewer, rest);
            }
        }
    }

    pub(super) fn restored(&self, planes: &[f32]) -> Option<(Position<B>, Player)> {
        let (cells, mut position, mut counts, mut winner) = (self.grid.cells(), self.start(), [0; 2], None);
        let viewer = if planes[2 * cells] > 0.0 { Player::First } else { Player::Second };
        for cell in (0..cells).filter(|&cell| planes[cell] + planes[cells + cell] > 0.5) {
            let (action, owner) =
                (cell % self.spec.actions, if planes[cell] > 0.5 { viewer } else { viewer.opponent() });
            position.board.landing(&self.grid, action).filter(|&landing| landing == cell)?;
            winner = winner.or(position.board.would_win(&self.grid, action, cell, owner).then_some(owner));
            position.board.put(&self.grid, cell, owner);
            position.stones_down += 1;
            counts[owner.index()] += 1;
        }
        position.status = status_by_counts(counts, winner, cells)?;
        Some((position, viewer))
    }

    pub(super) fn shaping_terms(&self, position: &Position<B>, action: Action) -> Terms {
        let (mover, cell, length) = (self.mover(position), self.landing(position, action), self.grid.length);
        let made = self.grid.run(position.board.stones(), cell, mover);
        let blocked = self.grid.run(position.board.stones(), cell, mover.opponent()) - 1;
        terms_of_runs(made, blocked, length)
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
            board.put(&self.grid, cell, mover);
            let playable = |&threat: &usize| board.landing(&self.grid, threat % self.spec.actions) == Some(threat);
            enemy.iter().any(playable).then_some(Proof { action, value: -1, plies: 2 })
        };
        self.landings(position).filter_map(prove).collect()
    }

    pub(super) fn unpacked(&self, bytes: &[u8]) -> Position<B> {
        let mut position = self.start();
        position.status = Status::from_byte(bytes[0]);
        for cell in 0..self.grid.cells() {
            if let code @ 1..=2 = bytes[1 + cell / 4] >> (cell % 4 * 2) & 3 {
                position.board.put(&self.grid, cell, Player::BOTH[usize::from(code) - 1]);
                position.stones_down += 1;
            }
        }
        position
    }
}
