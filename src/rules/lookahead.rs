//! What two plies show in any game. The defaults of [`Rules`] are made of it.

use super::{Action, Outcome, Player, Proof, Rules, Status};
use crate::Rng;

/// The result of an action that ends the game, or after which the next mover wins at once.
fn proof<R: Rules>(rules: &R, position: &R::Position, action: Action) -> Option<Proof> {
    proof_from_next(rules, rules.mover(position), action, &rules.after(position, action))
}

fn proof_from_next<R: Rules>(rules: &R, mover: Player, action: Action, next: &R::Position) -> Option<Proof> {
    match rules.status(next) {
        Status::Over(outcome) => Some(Proof { action, value: outcome.value_for(mover), plies: 1 }),
        Status::ToMove(_) if !rules.chances(next).is_empty() => None,
        Status::ToMove(next_mover) => {
            let wins = |reply| rules.status(&rules.after(next, reply)) == Status::Over(Outcome::Win(next_mover));
            let can_win = rules.legal_actions(next).into_iter().any(wins);
            can_win.then_some(Proof { action, value: next_mover.sign(mover), plies: 2 })
        }
    }
}

pub fn proofs<R: Rules>(rules: &R, position: &R::Position) -> Vec<Proof> {
    rules.legal_actions(position).into_iter().filter_map(|action| proof(rules, position, action)).collect()
}

/// A random action that does not lose within two plies, if there is one.
pub fn safe_action<R: Rules>(rules: &R, position: &R::Position, rng: &mut Rng) -> Option<Action> {
    let mut actions = rules.legal_actions(position);
    rng.shuffle(&mut actions);
    actions.into_iter().find(|&action| proof(rules, position, action).is_none_or(|proof| proof.value >= 0))
}

/// The best action by its proven value. Ties go to the sooner win, the later loss or the higher heuristic.
pub fn greedy_action<R: Rules>(rules: &R, position: &R::Position, rng: &mut Rng) -> Option<Action> {
    let mover = rules.mover(position);
    let mut ranked = Vec::new();
    for action in rules.legal_actions(position) {
        let next = rules.after(position, action);
        let rank = match proof_from_next(rules, mover, action, &next) {
            Some(Proof { value, plies, .. }) => (value, -i64::from(value) * i64::from(plies)),
            None => (0, rules.heuristic(&next, mover)),
        };
        ranked.push((action, rank));
    }
    rng.pick_best(&ranked)
}
