//! Proofs by threats. The exact solver drowns in Gomoku's many moves, but a threat leaves few answers.
//!
//! A *four* is a move after which its player could win at once, whatever the winning length.

use super::Board;
use crate::Player;
use crate::game::Proof;
use crate::games::lines::{EMPTY, Grid, Placement};

/// The longest run of fours that is followed, in plies.
const MAX_PLIES: u8 = 15;

/// The proofs for the mover's `cells`, none of which wins at once or lets the opponent do so.
pub fn proofs(grid: &Grid, board: &Board, mover: Player, cells: &[usize], states: u64) -> Vec<Proof> {
    let mut search = Search { grid, states_left: states };
    let now = Threats::of(grid, board, mover);
    // Unless the opponent would win if the mover passed, hardly any move loses by force.
    let in_danger = !now.enemy_wins.is_empty() || search.win_by_fours(board, mover.opponent(), MAX_PLIES).is_some();
    let (mut proofs, mut quiet) = (Vec::new(), Vec::new());
    for &cell in cells {
        let proof = if now.fours.iter().any(|&(four, _)| four == cell) {
            search.win_from(board, mover, cell, &now, MAX_PLIES).map(|plies| (1, plies))
        } else {
            let next = search.with(board, cell, mover);
            let loss = in_danger.then(|| search.win_by_fours(&next, mover.opponent(), MAX_PLIES)).flatten();
            quiet.extend(loss.is_none().then_some(cell));
            loss.map(|plies| (-1, plies + 1))
        };
        proofs.extend(proof.map(|(value, plies)| Proof { action: cell, value, plies }));
    }
    if !proofs.iter().any(|proof| proof.value > 0) {
        for cell in quiet.into_iter().filter(|cell| now.threes.contains(cell)) {
            let plies = search.unstoppable(&search.with(board, cell, mover), mover);
            proofs.extend(plies.map(|plies| Proof { action: cell, value: 1, plies: plies + 1 }));
        }
    }
    proofs
}

/// A position's open lines, as one side sees them.
#[derive(Default)]
struct Threats {
    wins: bool,
    /// The cells on which the enemy would win at once.
    enemy_wins: Vec<usize>,
    /// Each cell that makes a four, with the cell that would then win. Sorted.
    fours: Vec<(usize, usize)>,
    /// The cells that prepare a four.
    threes: Vec<usize>,
}

impl Threats {
    fn of(grid: &Grid, board: &Board, side: Player) -> Self {
        let (mut threats, stones) = (Self::default(), board.stones());
        grid.for_each_open_line(stones, |line, owner, count| {
            let mut gaps = line.iter().map(|&cell| usize::from(cell)).filter(|&cell| stones[cell] == EMPTY);
            match (grid.length - count, owner == side) {
                (1, true) => threats.wins = true,
                (1, false) => threats.enemy_wins.extend(gaps),
                (2, true) => {
                    threats.fours.extend(gaps.next().zip(gaps.next()).iter().flat_map(|&(a, b)| [(a, b), (b, a)]))
                }
                (3, true) => threats.threes.extend(gaps),
                _ => {}
            }
        });
        threats.fours.sort_unstable();
        threats.fours.dedup();
        threats
    }
}

struct Search<'a> {
    grid: &'a Grid,
    /// At 0, nothing more is proven.
    states_left: u64,
}

impl Search<'_> {
    fn with(&self, board: &Board, cell: usize, side: Player) -> Board {
        let mut next = *board;
        next.put(self.grid, cell, side);
        next
    }

    /// In how few plies `side`, moving now, wins with nothing but fours, if that is at most `limit`.
    fn win_by_fours(&mut self, board: &Board, side: Player, limit: u8) -> Option<u8> {
        self.states_left = self.states_left.checked_sub(1)?;
        let threats = Threats::of(self.grid, board, side);
        if threats.wins {
            return Some(1);
        }
        let mut fours: Vec<&[(usize, usize)]> = threats.fours.chunk_by(|a, b| a.0 == b.0).collect();
        fours.sort_by_key(|wins| wins.len() < 2);
        let mut best: Option<u8> = None;
        for wins in fours {
            let limit = best.map_or(limit, |plies| plies - 2);
            best = self.win_from(board, side, wins[0].0, &threats, limit).or(best);
        }
        best
    }

    /// Like [`Self::win_by_fours`], starting with the four on `cell`.
    fn win_from(&mut self, board: &Board, side: Player, cell: usize, threats: &Threats, limit: u8) -> Option<u8> {
        if limit < 3 || threats.enemy_wins.iter().any(|&enemy_win| enemy_win != cell) {
            return None;
        }
        let mut wins = threats.fours.iter().filter(|four| four.0 == cell).map(|four| four.1);
        match (wins.next()?, wins.next()) {
            (_, Some(_)) => Some(3),
            (_, None) if limit < 5 => None,
            (block, None) => {
                let blocked = self.with(&self.with(board, cell, side), block, side.opponent());
                self.win_by_fours(&blocked, side, limit - 2).map(|plies| plies + 2)
            }
        }
    }

    /// In how many plies `side` wins by fours after any move of the enemy, who moves now and cannot win at once.
    fn unstoppable(&mut self, board: &Board, side: Player) -> Option<u8> {
        let mut longest = self.win_by_fours(board, side, MAX_PLIES)?;
        let fours = Threats::of(self.grid, board, side).fours;
        let mut replies: Vec<usize> = (0..self.grid.cells()).filter(|&cell| board.stones()[cell] == EMPTY).collect();
        // A defence is most often found on the attacker's own lines.
        replies.sort_by_key(|&cell| !fours.iter().any(|four| four.0 == cell));
        for reply in replies {
            longest = longest.max(self.win_by_fours(&self.with(board, reply, side.opponent()), side, MAX_PLIES)?);
        }
        Some(longest + 1)
    }
}
