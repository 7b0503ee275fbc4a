//! How the line games pick moves. Published win rates depend on the exact definitions of the scripts.

use crate::rules::Rules;
use crate::{Action, Player, Rng};

/// `strategic` takes the centre only while fewer stones than this are down.
const OPENING_STONES: usize = 6;

/// The move of `strategic:1` that makes or blocks a run, if there is one.
/// `first_reaching(side, run)` is the first action that gives `side` at least that run.
pub fn strategic_action(
    mover: Player,
    winning_length: usize,
    first_reaching: impl Fn(Player, usize) -> Option<Action>,
    rng: &mut Rng,
) -> Option<Action> {
    let enemy = mover.opponent();
    // Whose run to look for, and how far short of a win it may be. A coin flip decides on the last.
    let priorities = [(mover, 0), (enemy, 0), (mover, 1), (enemy, 1), (mover, 2), (enemy, 2)];
    let tried = if rng.chance(0.5) { priorities.len() } else { priorities.len() - 1 };
    priorities[..tried].iter().find_map(|&(side, short)| first_reaching(side, winning_length - short))
}

/// What `strategic:1` falls back on: the centre, if it is playable and the game has only begun.
pub fn opening_action(centre: Option<Action>, stones_down: usize) -> Option<Action> {
    if stones_down < OPENING_STONES { centre } else { None }
}

/// For the solver: a win or else a block if there is one, and otherwise every action, by the heuristic.
/// `first_winning(side)` is the first action with which `side` would complete a line.
pub fn sufficient_actions<R: Rules>(
    rules: &R,
    position: &R::Position,
    first_winning: impl Fn(Player) -> Option<Action>,
) -> Vec<Action> {
    let mover = rules.mover(position);
    if let Some(action) = first_winning(mover).or_else(|| first_winning(mover.opponent())) {
        return vec![action];
    }
    let mut actions = rules.legal_actions(position);
    actions.sort_by_cached_key(|&action| -rules.heuristic(&rules.after(position, action), mover));
    actions
}
