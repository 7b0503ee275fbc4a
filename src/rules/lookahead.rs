//! What two plies show in any game. The defaults of [`Rules`] are made of it.

use super::{Action, Outcome, Player, Proof, Rules, Status};
use crate::Rng;

/// What `next`, the position after a move of `mover`, is worth to them, and the plies to that end with the move.
fn evident<R: Rules>(rules: &R, mover: Player, next: &R::Position) -> Option<(i8, u8)> {
    match rules.status(next) {
        Status::Over(outcome) => Some((outcome.value_for(mover), 1)),
        Status::ToMove(player) => {
            let wins = |reply| rules.status(&rules.after(next, reply)) == Status::Over(Outcome::Win(player));
            rules.legal_actions(next).into_iter().any(wins).then_some((player.sign(mover), 2))
        }
    }
}

pub fn proofs<R: Rules>(rules: &R, position: &R::Position) -> Vec<Proof> {
    let mover = rules.mover(position);
    let prove = |action| {
        evident(rules, mover, &rules.after(position, action)).map(|(value, plies)| Proof { action, value, plies })
    };
    rules.legal_actions(position).into_iter().filter_map(prove).collect()
}

pub fn safe_action<R: Rules>(rules: &R, position: &R::Position, rng: &mut Rng) -> Option<Action> {
    let (mover, mut actions) = (rules.mover(position), rules.legal_actions(position));
    rng.shuffle(&mut actions);
    let is_safe = |&action: &Action| !matches!(evident(rules, mover, &rules.after(position, action)), Some((-1, _)));
    actions.into_iter().find(is_safe)
}

pub fn greedy_action<R: Rules>(rules: &R, position: &R::Position, rng: &mut Rng) -> Option<Action> {
    let mover = rules.mover(position);
    let rank = |action| {
        let next = rules.after(position, action);
        let merit = match evident(rules, mover, &next) {
            Some((value, plies)) => (value, -i64::from(value) * i64::from(plies)),
            None => (0, rules.heuristic(&next, mover)),
        };
        (action, merit)
    };
    rng.pick_best(&rules.legal_actions(position).into_iter().map(rank).collect::<Vec<_>>())
}
