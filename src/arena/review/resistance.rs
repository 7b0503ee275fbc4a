//! How soon a lost position ends, and which move puts that off. The solvers do not say, so a short search does.

use crate::search::{Unsolved, Watch};
use crate::{Action, Outcome, Player, State};

const MOST_PLIES: usize = 9;
/// For each question.
const MOST_STATES: u64 = 100_000;

/// The fewest plies in which `winner` can force a win, unless those are too many to see.
pub fn plies_to_win(state: &State, winner: Player) -> Option<usize> {
    let mut watch = Watch::limited(MOST_STATES);
    for plies in (1..=MOST_PLIES).step_by(2) {
        if wins_within(state, winner, plies, &mut watch).ok()? {
            return Some(plies);
        }
    }
    None
}

/// The first of the `moves` that are seen to last longest, if after it the other side needs more than `plies` to win.
pub fn longest_defence(state: &State, moves: &[Action], plies: usize) -> Option<Action> {
    let winner = state.to_move()?.opponent();
    let mut watch = Watch::limited(MOST_STATES);
    let mut longest = None;
    let mut to_outlast = plies;
    for &action in moves {
        let next = state.after(action).ok()?;
        while to_outlast <= MOST_PLIES && wins_within(&next, winner, to_outlast, &mut watch) == Ok(false) {
            longest = Some(action);
            to_outlast += 2;
        }
    }
    longest
}

fn wins_within(state: &State, winner: Player, plies: usize, watch: &mut Watch) -> Result<bool, Unsolved> {
    let Some(mover) = state.to_move().filter(|_| plies > 0) else {
        return Ok(state.outcome() == Some(Outcome::Win(winner)));
    };
    watch.visit()?;
    // The proofs of a game of lines cover the next two plies.
    let proofs = state.inner.proofs();
    let mut children = Vec::new();
    for action in state.legal_actions() {
        match proofs.iter().find(|proof| proof.action == action) {
            Some(proof) => {
                let wins = proof.value == winner.sign(mover) && usize::from(proof.plies) <= plies;
                if wins == (mover == winner) {
                    return Ok(wins);
                }
            }
            None => children.push(action),
        }
    }
    for action in children {
        let next = || state.after(action).expect("the action is legal");
        let wins = plies > 2 && wins_within(&next(), winner, plies - 1, watch)?;
        if wins == (mover == winner) {
            return Ok(wins);
        }
    }
    Ok(mover != winner)
}
