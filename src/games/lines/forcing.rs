//! A short search of forcing moves, for games in which a stone may go on any empty cell.
//!
//! A forcing move leaves a line one stone short, so the reply must fill its gap. Two gaps at once win.

use super::{EMPTY, Grid, Stone, owner, stone};
use crate::Player;
use crate::rules::Proof;

/// The most forcing moves that are tried for one question. Giving up only leaves a move unproven.
const MOST_TRIES: usize = 100;

/// The cells in which a side would complete a line.
#[derive(Clone, Copy, PartialEq)]
enum Gaps {
    None,
    One(usize),
    Several,
}

impl Gaps {
    fn with(self, cell: usize) -> Self {
        if self == Self::None || self == Self::One(cell) { Self::One(cell) } else { Self::Several }
    }
}

/// A forcing move and its reply.
type Exchange = (usize, usize);

struct Board<'a> {
    grid: &'a Grid,
    stones: Vec<Stone>,
    /// Each side's stones in each line.
    counts: Vec<[u8; 2]>,
    /// Each side's lines that lack two stones. Some may have been filled or blocked since.
    near_lines: [Vec<u16>; 2],
    /// The moves that are being tried, at all depths.
    exchanges: Vec<Exchange>,
    /// Other orders of the same moves need no second try.
    tried: Vec<u64>,
    hash: u64,
    /// The exchanges of the last win that was found.
    winning: Vec<Exchange>,
}

/// The moves that win by force or, if there is none, those that let the opponent do so.
/// Moves that win at once or lose to the next are left out.
pub fn proofs(grid: &Grid, stones: &[Stone], mover: Player) -> Vec<Proof> {
    let (mut board, gaps) = Board::new(grid, stones);
    let threat = gaps[mover.opponent().index()];
    if gaps[mover.index()] != Gaps::None || threat == Gaps::Several {
        return Vec::new();
    }
    let wins = board.wins(mover, threat);
    if !wins.is_empty() {
        return wins;
    }
    match threat {
        Gaps::One(block) => board.loss(block, mover).into_iter().collect(),
        _ => board.losses(mover),
    }
}

fn proof(action: usize, value: i8, plies: usize) -> Proof {
    Proof { action, value, plies: plies.min(u8::MAX.into()) as u8 }
}

impl<'a> Board<'a> {
    fn new(grid: &'a Grid, stones: &[Stone]) -> (Self, [Gaps; 2]) {
        let stones = stones[..grid.cells()].to_vec();
        let mut counts = vec![[0; 2]; grid.lines().len()];
        for (cell, side) in stones.iter().enumerate().filter_map(|(cell, &held)| Some((cell, owner(held)?))) {
            for &line in grid.lines_through(cell) {
                counts[usize::from(line)][side.index()] += 1;
            }
        }
        let (near_lines, exchanges, tried, winning) = Default::default();
        let mut board = Self { grid, stones, counts, near_lines, exchanges, tried, hash: 0, winning };
        let lines = 0..board.counts.len() as u16;
        let gaps = Player::BOTH.map(|side| lines.clone().fold(Gaps::None, |gaps, line| board.note(line, side, gaps)));
        (board, gaps)
    }

    #[inline]
    fn lacks(&self, line: u16, side: Player, stones: usize) -> bool {
        let mut wanted = [0; 2];
        wanted[side.index()] = (self.grid.length - stones) as u8;
        self.counts[usize::from(line)] == wanted && !self.grid.is_spoilt(self.grid.line(line), &self.stones, side)
    }

    #[inline]
    fn empty_cells(&self, line: u16) -> impl Iterator<Item = usize> {
        self.grid.line(line).iter().map(|&cell| usize::from(cell)).filter(|&cell| self.stones[cell] == EMPTY)
    }

    /// Lists a line that lacks two stones, or adds the gap of one that lacks one.
    #[inline]
    fn note(&mut self, line: u16, side: Player, gaps: Gaps) -> Gaps {
        if self.lacks(line, side, 2) {
            self.near_lines[side.index()].push(line);
        }
        if self.lacks(line, side, 1) { self.empty_cells(line).fold(gaps, Gaps::with) } else { gaps }
    }

    /// Puts a stone down, asks `question` with the gaps that it makes, and takes it back.
    #[inline]
    fn suppose<T>(&mut self, cell: usize, side: Player, question: impl FnOnce(&mut Self, Gaps) -> T) -> T {
        let lines = self.grid.lines_through(cell);
        let listed = self.near_lines[side.index()].len();
        let hash = self.hash;
        let mixed = ((2 * cell + side.index() + 1) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        self.hash ^= (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        self.stones[cell] = stone(side);
        let mut gaps = Gaps::None;
        for &line in lines {
            self.counts[usize::from(line)][side.index()] += 1;
            gaps = self.note(line, side, gaps);
        }
        let answer = question(self, gaps);
        for &line in lines {
            self.counts[usize::from(line)][side.index()] -= 1;
        }
        self.near_lines[side.index()].truncate(listed);
        self.stones[cell] = EMPTY;
        self.hash = hash;
        answer
    }

    /// Lists the forcing moves that also meet `threat`, those on the newest lines first.
    fn list_exchanges(&mut self, side: Player, threat: Gaps) {
        let mut exchanges = std::mem::take(&mut self.exchanges);
        for &line in self.near_lines[side.index()].iter().rev().filter(|&&line| self.lacks(line, side, 2)) {
            let mut cells = self.empty_cells(line);
            let (first, second) = cells.next().zip(cells.next()).expect("the line lacks two stones");
            let both = [(first, second), (second, first)].into_iter();
            exchanges.extend(both.filter(|&(cell, _)| threat == Gaps::None || threat == Gaps::One(cell)));
        }
        self.exchanges = exchanges;
    }

    /// The pairs of exchanges, from `first` on, in which one move makes two gaps.
    fn forks(&self, first: usize) -> impl Iterator<Item = [Exchange; 2]> {
        (first..self.exchanges.len()).filter_map(move |at| {
            let (cell, gap) = self.exchanges[at];
            let other = self.exchanges[first..at].iter().find(|other| other.0 == cell && other.1 != gap);
            other.map(|&other| [other, (cell, gap)])
        })
    }

    /// The plies in which `side`, to move, wins by forcing moves.
    fn attack(&mut self, side: Player, threat: Gaps) -> Option<usize> {
        let first = self.exchanges.len();
        self.list_exchanges(side, threat);
        let fork = self.forks(first).next();
        let plies = match fork {
            Some(fork) => {
                self.winning = fork.into();
                Some(3)
            }
            None => (first..self.exchanges.len()).find_map(|at| self.attack_with(self.exchanges[at], side)),
        };
        self.exchanges.truncate(first);
        plies
    }

    fn attack_with(&mut self, (cell, reply): Exchange, side: Player) -> Option<usize> {
        if self.tried.len() == MOST_TRIES {
            return None;
        }
        let go_on = |board: &mut Self, threat| {
            if board.tried.contains(&board.hash) {
                return None;
            }
            board.tried.push(board.hash);
            board.attack(side, threat)
        };
        let plies = self.suppose(cell, side, |board, _| board.suppose(reply, side.opponent(), go_on))?;
        self.winning.push((cell, reply));
        Some(plies + 2)
    }

    fn wins(&mut self, mover: Player, threat: Gaps) -> Vec<Proof> {
        self.list_exchanges(mover, threat);
        let mut wins: Vec<Proof> = self.forks(0).map(|[(cell, _), _]| proof(cell, 1, 3)).collect();
        let exchanges = std::mem::take(&mut self.exchanges);
        if wins.is_empty() {
            for exchange in exchanges {
                if let Some(plies) = self.attack_with(exchange, mover) {
                    wins.push(proof(exchange.0, 1, plies));
                    self.tried.clear();
                }
            }
        }
        wins.sort_by_key(|proof| proof.action);
        wins.dedup_by_key(|proof| proof.action);
        wins
    }

    fn loss(&mut self, cell: usize, mover: Player) -> Option<Proof> {
        self.tried.clear();
        let plies = self.suppose(cell, mover, |board, threat| board.attack(mover.opponent(), threat))?;
        Some(proof(cell, -1, plies + 1))
    }

    /// If the opponent would win after a pass, only the moves that touch that win need a search of their own.
    fn losses(&mut self, mover: Player) -> Vec<Proof> {
        self.tried.clear();
        let Some(plies) = self.attack(mover.opponent(), Gaps::None) else { return Vec::new() };
        let mut touches = vec![false; self.stones.len()];
        let mut counts = self.counts.clone();
        for &(cell, reply) in &self.winning {
            touches[cell] = true;
            touches[reply] = true;
            for &line in self.grid.lines_through(reply) {
                counts[usize::from(line)][mover.index()] += 1;
            }
        }
        // With the forced replies, a stone in such a line could make a threat in return.
        for (line, counts) in self.grid.lines().zip(counts) {
            if counts[mover.opponent().index()] == 0 && usize::from(counts[mover.index()]) + 2 >= self.grid.length {
                for &cell in line {
                    touches[usize::from(cell)] = true;
                }
            }
        }
        let prove = |(cell, touches): (usize, bool)| match self.stones[cell] {
            EMPTY if touches => self.loss(cell, mover),
            EMPTY => Some(proof(cell, -1, plies + 1)),
            _ => None,
        };
        touches.into_iter().enumerate().filter_map(prove).collect()
    }
}
