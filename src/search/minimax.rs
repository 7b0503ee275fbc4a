//! Depth-limited alpha-beta, which takes the mean over the outcomes of a roll.

use std::cmp::Reverse;

use super::{Unsolved, Watch};
use crate::rules::{Rules, SearchHints, Status};
use crate::{Action, Player, Rng};

/// Above any heuristic value. A win is worth this plus the depth left, so sooner is better.
const WIN: i64 = 1 << 60;
/// Rolls in a row are followed while they are at least this likely. A certain one counts as less, so that they end.
const LEAST_PROBABILITY: f64 = 1e-4;
const MOST_PROBABILITY: f64 = 0.9;

/// The move that a `depth`-ply search ranks at `rank`, from 0, with equal moves in random order.
pub fn minimax_action<R: Rules>(
    rules: &R,
    position: &R::Position,
    depth: usize,
    rank: usize,
    rng: &mut Rng,
    watch: &mut Watch,
) -> Result<Action, Unsolved> {
    Search::new(rules, position, depth, true, watch).ranked_action(position, depth, rank, i64::MAX, rng)
}

/// In a lost position, one of the moves that a `depth`-ply search without a heuristic sees losing last.
pub fn resisting_action<R: Rules>(
    rules: &R,
    position: &R::Position,
    depth: usize,
    rng: &mut Rng,
    watch: &mut Watch,
) -> Result<Action, Unsolved> {
    Search::new(rules, position, depth, false, watch).ranked_action(position, depth, 0, 0, rng)
}

fn candidate_actions<R: Rules>(rules: &R, position: &R::Position) -> Vec<Action> {
    rules.search_hints().candidate_actions(position).unwrap_or_else(|| rules.legal_actions(position))
}

/// All values are for `root`: Aggression's heuristic is not the negative of the other side's.
struct Search<'a, 'w, R: Rules> {
    rules: &'a R,
    root: Player,
    uses_heuristic: bool,
    /// The depth that is left where the ply limit draws the game, if the search gets so far.
    depth_at_the_limit: Option<usize>,
    /// The action that last caused a cut at each depth.
    killers: Vec<Option<Action>>,
    watch: &'a mut Watch<'w>,
    /// Once the watch has stopped the search, values are meaningless.
    stopped: bool,
}

impl<'a, 'w, R: Rules> Search<'a, 'w, R> {
    fn new(rules: &'a R, position: &R::Position, depth: usize, uses_heuristic: bool, watch: &'a mut Watch<'w>) -> Self {
        Self {
            rules,
            root: rules.mover(position),
            uses_heuristic,
            depth_at_the_limit: depth.checked_sub(watch.plies_left as usize),
            killers: vec![None; depth + 1],
            watch,
            stopped: false,
        }
    }

    /// No value may exceed `ceiling`. Shuffling first breaks ties fairly without having to prove any.
    fn ranked_action(
        &mut self,
        position: &R::Position,
        depth: usize,
        rank: usize,
        ceiling: i64,
        rng: &mut Rng,
    ) -> Result<Action, Unsolved> {
        let mut actions = candidate_actions(self.rules, position);
        rng.shuffle(&mut actions);
        let mut top: Vec<(Action, i64)> = Vec::new();
        for action in actions {
            let floor = top.get(rank).map_or(i64::MIN, |&(_, value)| value);
            if floor >= ceiling {
                break;
            }
            // Most moves do not beat the floor, and the narrowest window shows that soonest.
            let next = self.rules.after(position, action);
            if top.len() <= rank || self.value(&next, depth - 1, floor, floor + 1) > floor {
                top.push((action, self.value(&next, depth - 1, floor, ceiling)));
                top.sort_by_key(|&(_, value)| Reverse(value));
                top.truncate(rank + 1);
            }
        }
        if self.stopped { Err(Unsolved) } else { Ok(top.last().expect("an unfinished position has a move").0) }
    }

    fn value(&mut self, position: &R::Position, depth: usize, mut alpha: i64, mut beta: i64) -> i64 {
        self.stopped = self.stopped || self.watch.visit().is_err();
        if self.stopped {
            return 0;
        }
        let mover = match self.rules.status(position) {
            Status::Over(outcome) => return i64::from(outcome.value_for(self.root)) * (WIN + depth as i64),
            Status::ToMove(_) if Some(depth) == self.depth_at_the_limit => return 0,
            Status::ToMove(_) if depth == 0 && !self.uses_heuristic => return 0,
            Status::ToMove(_) if depth == 0 => return self.rules.heuristic(position, self.root),
            Status::ToMove(mover) => mover,
        };
        if !self.rules.chances(position).is_empty() {
            return self.expected_value(position, depth, 1.0);
        }
        // Nothing beats a win with the next move. This is all that prunes while one player keeps moving.
        let soonest_win = WIN + depth as i64 - 1;
        if alpha >= soonest_win || beta <= -soonest_win {
            return if alpha >= soonest_win { alpha } else { beta };
        }
        alpha = alpha.max(-soonest_win);
        beta = beta.min(soonest_win);
        let at_horizon = if depth == 1 { self.rules.search_hints().horizon_actions(position) } else { None };
        let mut actions = at_horizon.unwrap_or_else(|| candidate_actions(self.rules, position));
        let killer = actions.iter().position(|&action| Some(action) == self.killers[depth]);
        if let Some(at) = killer {
            actions[..=at].rotate_right(1);
        }
        for at in 0..actions.len() {
            if at == usize::from(killer.is_some()) && depth > 1 {
                self.order_moves(position, &mut actions[at..]);
            }
            let value = self.value(&self.rules.after(position, actions[at]), depth - 1, alpha, beta);
            if mover == self.root {
                alpha = alpha.max(value);
            } else {
                beta = beta.min(value);
            }
            if alpha >= beta {
                self.killers[depth] = Some(actions[at]);
                break;
            }
        }
        if mover == self.root { alpha } else { beta }
    }

    /// The mean over a roll's outcomes, which take no depth. `reach` is the probability of the rolls just before it.
    fn expected_value(&mut self, position: &R::Position, depth: usize, reach: f64) -> i64 {
        let chances =
            if self.rules.status(position).outcome().is_some() { Vec::new() } else { self.rules.chances(position) };
        if chances.is_empty() {
            return self.value(position, depth, i64::MIN, i64::MAX);
        }
        if reach < LEAST_PROBABILITY {
            return self.rules.heuristic(position, self.root);
        }
        // In whole numbers, since a float has no room for a heuristic beside a win.
        let mut total: i128 = 0;
        let mut weights: i128 = 0;
        for (outcome, probability) in chances {
            let next = self.rules.after(position, outcome);
            let weight = (probability * f64::from(u32::MAX)) as i128;
            total += weight * i128::from(self.expected_value(&next, depth, reach * probability.min(MOST_PROBABILITY)));
            weights += weight;
        }
        (total / weights.max(1)) as i64
    }

    fn order_moves(&mut self, position: &R::Position, actions: &mut [Action]) {
        let sign = i64::from(self.rules.mover(position).sign(self.root));
        actions.sort_by_cached_key(|&action| {
            -sign * self.value(&self.rules.after(position, action), 0, i64::MIN, i64::MAX)
        });
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    fn unpruned<R: Rules>(rules: &R, position: &R::Position, depth: usize, root: Player) -> i64 {
        match rules.status(position) {
            Status::Over(outcome) => i64::from(outcome.value_for(root)) * (WIN + depth as i64),
            Status::ToMove(_) if depth == 0 => rules.heuristic(position, root),
            Status::ToMove(mover) => {
                let below = |action| unpruned(rules, &rules.after(position, action), depth - 1, root);
                let values = candidate_actions(rules, position).into_iter().map(below);
                if mover == root { values.max() } else { values.min() }.unwrap()
            }
        }
    }

    /// Checks the best and second-best move along some random games.
    pub fn assert_pruning_changes_nothing<R: Rules>(rules: &R, depths: std::ops::RangeInclusive<usize>) {
        let mut rng = Rng::new(1);
        for depth in depths.flat_map(|depth| [depth; 10]) {
            let mut position = rules.start();
            while let Some(root) = rules.status(&position).to_move() {
                let value = |action| unpruned(rules, &rules.after(&position, action), depth - 1, root);
                let mut values: Vec<i64> = candidate_actions(rules, &position).into_iter().map(value).collect();
                values.sort_by_key(|&value| Reverse(value));
                for (rank, &expected) in values.iter().take(2).enumerate() {
                    let action = minimax_action(rules, &position, depth, rank, &mut rng, &mut Watch::endless());
                    assert_eq!(value(action.unwrap()), expected);
                }
                position = rules.after(&position, rules.random_action(&position, &mut rng));
            }
        }
    }
}
