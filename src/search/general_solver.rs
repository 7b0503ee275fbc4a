//! An exact win/draw/loss solver for any game: null-window search with a table.

use std::{cmp::Reverse, sync::Arc};

use super::{Bounds, Solution, Solver, Table, Unsolved, Watch};
use crate::rules::{Rules, SearchHints, Spec, Status};
use crate::{Action, Outcome, Player, Result};

/// The history heuristic's scores stay within this, up or down.
const HISTORY_BOUND: i32 = 4096;

pub struct GeneralSolver<R> {
    rules: Arc<R>,
    /// Bounds on the first player's value.
    table: Table,
    action_count: usize,
    has_draws: bool,
}

impl<R: Rules> GeneralSolver<R> {
    pub fn new(rules: Arc<R>, spec: &Spec, memory_bytes: usize) -> Result<Self> {
        Ok(Self { rules, table: Table::new(memory_bytes)?, action_count: spec.actions, has_draws: spec.has_draws })
    }

    fn search<'a, 'w>(&'a self, watch: &'a mut Watch<'w>) -> Search<'a, 'w, R> {
        Search { rules: &self.rules, table: &self.table, action_count: self.action_count, watch, history: Vec::new() }
    }
}

fn actions_to_try<R: Rules>(rules: &R, position: &R::Position) -> Vec<Action> {
    rules.search_hints().sufficient_actions(position).unwrap_or_else(|| rules.legal_actions(position))
}

struct Search<'a, 'w, R> {
    rules: &'a R,
    table: &'a Table,
    action_count: usize,
    watch: &'a mut Watch<'w>,
    /// For each ply and action, how well it has lately served its mover.
    history: Vec<Vec<i32>>,
}

impl<R: Rules> Search<'_, '_, R> {
    fn reaches(&mut self, position: &R::Position, side: Player, value: i8) -> Result<bool, Unsolved> {
        match side {
            Player::First => self.first_reaches(position, value, 0),
            Player::Second => Ok(!self.first_reaches(position, 1 - value, 0)?),
        }
    }

    /// Whether the first player's value is at least `target`.
    fn first_reaches(&mut self, position: &R::Position, target: i8, ply: usize) -> Result<bool, Unsolved> {
        let mover = match self.rules.status(position) {
            Status::Over(outcome) => return Ok(outcome.value_for(Player::First) >= target),
            Status::ToMove(mover) => mover,
        };
        self.watch.visit()?;
        if let Some(outcome) = self.rules.search_hints().evident_outcome(position) {
            return Ok(outcome.value_for(Player::First) >= target);
        }
        let key = self.rules.key(position);
        let mut bounds = key.and_then(|key| self.table.get(key)).unwrap_or(Bounds { lower: -1, upper: 1 });
        if bounds.lower >= target || bounds.upper < target {
            return Ok(bounds.lower >= target);
        }
        let states_before = self.watch.states;
        let wanted = mover == Player::First;
        let reached = self.has_action_giving(wanted, position, target, ply)? == wanted;
        if reached {
            bounds.lower = target;
        } else {
            bounds.upper = target - 1;
        }
        if let Some(key) = key {
            self.table.put(key, bounds, self.watch.states - states_before);
        }
        Ok(reached)
    }

    fn has_action_giving(
        &mut self,
        wanted: bool,
        position: &R::Position,
        target: i8,
        ply: usize,
    ) -> Result<bool, Unsolved> {
        if self.history.len() <= ply {
            self.history.resize(ply + 1, vec![0; self.action_count]);
        }
        let mut actions = actions_to_try(self.rules, position);
        actions.sort_by_key(|&action| Reverse(self.history[ply][action]));
        for (tried, &action) in actions.iter().enumerate() {
            if self.first_reaches(&self.rules.after(position, action), target, ply + 1)? == wanted {
                let history = &mut self.history[ply];
                for &failed in &actions[..tried] {
                    history[failed] -= (history[failed] + HISTORY_BOUND) / 16;
                }
                history[action] += (HISTORY_BOUND - history[action]) / 4;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl<R: Rules> Solver<R::Position> for GeneralSolver<R> {
    fn reaches(&self, position: &R::Position, side: Player, value: i8, watch: &mut Watch) -> Result<bool, Unsolved> {
        self.search(watch).reaches(position, side, value)
    }

    fn solve(&self, position: &R::Position, watch: &mut Watch) -> Result<Solution, Unsolved> {
        let mover = self.rules.mover(position);
        let actions = actions_to_try(&*self.rules, position);
        let mut search = self.search(watch);
        let solution = |value: i8, best| Solution {
            outcome: Outcome::from_value(value.into(), mover),
            best: Some(best),
            score: None,
        };
        let values: &[i8] = if self.has_draws { &[1, 0] } else { &[1] };
        for &value in values {
            for &action in &actions {
                if search.reaches(&self.rules.after(position, action), mover, value)? {
                    return Ok(solution(value, action));
                }
            }
        }
        Ok(solution(-1, actions[0]))
    }
}
