//! How the line games pick moves. Published win rates depend on the exact definitions of the scripts.

use crate::rules::Rules;
use crate::{Action, Player, Rng};

/// `strategic` takes the centre only while fewer stones than this are down.
const OPENING_STONES: usize = 6;

/// The move of `strategic:1`. `first_reaching(side, run)` is the first action that gives `side` at least that run.
pub fn strategic_action(
    (own, length): (Player, usize),
    first_reaching: impl Fn(Player, usize) -> Option<Action>,
    (centre, stones_down): (Option<Action>, usize),
    rng: &mut Rng,
) -> Option<Action> {
    let enemy = own.opponent();
    let rules = [(own, 0), (enemy, 0), (own, 1), (enemy, 1), (own, 2), (enemy, 2)];
    let tried = if rng.chance(0.5) { rules.len() } else { rules.len() - 1 };
    let by_run = rules[..tried].iter().find_map(|&(side, short)| first_reaching(side, length - short));
    by_run.or(centre.filter(|_| stones_down < OPENING_STONES))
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
