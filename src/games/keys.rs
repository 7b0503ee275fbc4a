//! Tries the law that only equal or symmetric positions share a key. A solver is wrong without it.

use std::collections::HashMap;

use super::State;
use crate::rules::Status;
use crate::{Action, Encoding, Error, Player, Result, Rng};

/// Random games are played until they have shown so many positions, or so many in a row without a new key.
const POSITIONS: usize = 4000;
const POSITIONS_WITHOUT_NEWS: usize = 300;

/// The first position that had some key.
struct Holder {
    state: State,
    moves: Vec<Action>,
}

/// It plays from `start`, since positions that a solver confuses are likeliest to meet near the one that it is given.
pub fn check_keys(start: &State) -> Result<()> {
    if start.outcome().is_some() || (start.inner.key().is_none() && !start.is_roll()) {
        return Ok(());
    }
    let mut rng = Rng::new(2);
    let mut holders: HashMap<u128, Holder> = HashMap::new();
    let mut last_news = 0;
    let mut state = start.clone();
    let mut moves = Vec::new();
    for count in 0..POSITIONS {
        if count > last_news + POSITIONS_WITHOUT_NEWS {
            break;
        }
        moves.extend(state.roll(&mut rng));
        if state.outcome().is_some() {
            state = start.clone();
            moves.clear();
            continue;
        }
        if let Some(key) = state.inner.key() {
            match holders.get(&key) {
                Some(holder) if !are_alike(&holder.state, &state)? => return Err(refusal(holder, &state, &moves)),
                Some(_) => {}
                None => {
                    holders.insert(key, Holder { state: state.clone(), moves: moves.clone() });
                    last_news = count;
                }
            }
        }
        let Some(action) = rng.pick(&state.legal_actions()) else { break };
        state.play(action)?;
        moves.push(action);
    }
    Ok(())
}

fn are_alike(first: &State, second: &State) -> Result<bool> {
    let looks = |state: &State| (state.legal_actions(), state.observation(Player::First, Encoding::Basic));
    if first.to_move() != second.to_move() {
        return Ok(false);
    }
    // The ply limit may be about to end only one of them.
    let is_near_the_limit = |state: &State| state.plies() + 1 >= state.inner.spec().ply_limit() as usize;
    if is_near_the_limit(first) || is_near_the_limit(second) {
        return Ok(true);
    }
    Ok(looks(first) == looks(second) || prospects(first)? == prospects(second)?)
}

/// What the moves lead to, in a form that no symmetry changes: each next status and number of replies, sorted.
fn prospects(state: &State) -> Result<Vec<(usize, usize)>> {
    let mut prospects = Vec::new();
    for action in state.legal_actions() {
        let next = state.after(action)?;
        let status = match next.inner.status() {
            Status::ToMove(mover) => mover.index(),
            Status::Over(outcome) => (3 + outcome.value_for(Player::First)) as usize,
        };
        prospects.push((status, next.legal_actions().len()));
    }
    prospects.sort_unstable();
    Ok(prospects)
}

fn refusal(holder: &Holder, state: &State, moves: &[Action]) -> Error {
    let written = |moves: &[Action]| {
        let names: Vec<String> = moves.iter().map(|&action| state.inner.format_action(action)).collect();
        if names.is_empty() { "none".to_owned() } else { names.join(" ") }
    };
    Error::input(format!(
        "{} breaks the law that only equal or symmetric positions share a key, which must cover the player to move too. The moves: {}; and to another \
         position with that key: {}",
        state.inner.spec().name,
        written(moves),
        written(&holder.moves)
    ))
}
