//! Depth-limited alpha-beta.

use std::cmp::Reverse;

use crate::game::{Status, Tactics};
use crate::{Action, Player, Rng};

/// Above any heuristic value. A win is worth this plus the depth left, so sooner is better.
const WIN: i64 = 1 << 60;

/// The move that a `depth`-ply search ranks at `rank`, from 0, with equal moves in random order.
pub fn minimax_action<R: Tactics>(
    rules: &R,
    position: &R::Position,
    depth: usize,
    rank: usize,
    rng: &mut Rng,
) -> Action {
    let mut ranked = Search::new(rules, position, depth, true).top_actions(position, depth, rank + 1);
    rng.shuffle(&mut ranked);
    ranked.sort_by_key(|&(_, value)| Reverse(value));
    ranked[rank.min(ranked.len() - 1)].0
}

/// The moves that a `depth`-ply search without a heuristic sees losing last.
pub fn most_resistant_actions<R: Tactics>(rules: &R, position: &R::Position, depth: usize) -> Vec<Action> {
    let ranked = Search::new(rules, position, depth, false).top_actions(position, depth, 1);
    ranked.into_iter().map(|(action, _)| action).collect()
}

/// All values are for `root`: Aggression's heuristic is not the negative of the other side's.
struct Search<'a, R: Tactics> {
    rules: &'a R,
    root: Player,
    uses_heuristic: bool,
    /// The action that last caused a cut at each depth.
    killers: Vec<Option<Action>>,
}

impl<'a, R: Tactics> Search<'a, R> {
    fn new(rules: &'a R, position: &R::Position, depth: usize, uses_heuristic: bool) -> Self {
        Self { rules, root: rules.mover(position), uses_heuristic, killers: vec![None; depth + 1] }
    }

    /// The best `count` actions and all that tie with them, with exact values.
    fn top_actions(&mut self, position: &R::Position, depth: usize, count: usize) -> Vec<(Action, i64)> {
        let mut top: Vec<(Action, i64)> = Vec::new();
        let mut floor = i64::MIN + 1;
        for action in self.ordered_actions(position, depth) {
            let value = self.value(&self.rules.after(position, action), depth - 1, floor - 1, i64::MAX);
            if value >= floor {
                top.push((action, value));
                top.sort_by_key(|&(_, value)| Reverse(value));
                floor = top.get(count - 1).map_or(floor, |&(_, value)| value);
                top.retain(|&(_, value)| value >= floor);
            }
        }
        top
    }

    fn value(&mut self, position: &R::Position, depth: usize, mut alpha: i64, mut beta: i64) -> i64 {
        let mover = match self.rules.status(position) {
            Status::Over(outcome) => return i64::from(outcome.value_for(self.root)) * (WIN + depth as i64),
            Status::ToMove(_) if depth == 0 && !self.uses_heuristic => return 0,
            Status::ToMove(_) if depth == 0 => return self.rules.heuristic(position, self.root),
            Status::ToMove(mover) => mover,
        };
        for action in self.ordered_actions(position, depth) {
            let value = self.value(&self.rules.after(position, action), depth - 1, alpha, beta);
            if mover == self.root {
                alpha = alpha.max(value);
            } else {
                beta = beta.min(value);
            }
            if alpha >= beta {
                self.killers[depth] = Some(action);
                break;
            }
        }
        if mover == self.root { alpha } else { beta }
    }

    fn ordered_actions(&mut self, position: &R::Position, depth: usize) -> Vec<Action> {
        let mut actions = self.rules.search_actions(position);
        if depth > 1 && self.uses_heuristic {
            let sign = i64::from(self.rules.mover(position).sign(self.root));
            actions.sort_by_cached_key(|&action| {
                -sign * self.value(&self.rules.after(position, action), 0, i64::MIN, i64::MAX)
            });
        }
        if let Some(at) = actions.iter().position(|&action| Some(action) == self.killers[depth]) {
            actions[..=at].rotate_right(1);
        }
        actions
    }
}
