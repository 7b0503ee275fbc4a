//! The line games' scripted opponents. Published win rates depend on these exact definitions.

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
