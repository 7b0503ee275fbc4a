//! An exact win/draw/loss solver for any game: null-window search with a table.

use std::{cmp::Reverse, sync::Arc};

use super::{Bounds, Solution, Solver, SolverOptions, Unsolved, Watch};
use crate::rules::{Rules, Status};
use crate::{Outcome, Player, Result};

pub struct GeneralSolver<R> {
    rules: Arc<R>,
    /// Its table has bounds on the first player's value.
    options: SolverOptions,
}

impl<R: Rules> GeneralSolver<R> {
    pub fn new(rules: Arc<R>, options: SolverOptions) -> Self {
        Self { rules, options }
    }

    fn search<'a, 'w>(&'a self, watch: &'a mut Watch<'w>) -> Search<'a, 'w, R> {
        Search { rules: &self.rules, options: &self.options, watch, history: Vec::new() }
    }
}

struct Search<'a, 'w, R> {
    rules: &'a R,
    options: &'a SolverOptions,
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
        if let Some(outcome) = self.rules.evident_outcome(position) {
            return Ok(outcome.value_for(Player::First) >= target);
        }
        let key = self.rules.key(position);
        let mut bounds = key.and_then(|key| self.options.table.get(key)).unwrap_or(Bounds { lower: -1, upper: 1 });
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
            self.options.table.put(key, bounds, self.watch.states - states_before);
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
            self.history.resize(ply + 1, vec![0; self.options.actions]);
        }
        let mut actions = self.rules.sufficient_actions(position);
        actions.sort_by_key(|&action| Reverse(self.history[ply][action]));
        for (tried, &action) in actions.iter().enumerate() {
            if self.first_reaches(&self.rules.after(position, action), target, ply + 1)? == wanted {
                let history = &mut self.history[ply];
                for &failed in &actions[..tried] {
                    history[failed] -= (history[failed] + 4096) / 16;
                }
                history[action] += (4096 - history[action]) / 4;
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
        let actions = self.rules.sufficient_actions(position);
        let mut search = self.search(watch);
        let solution = |value: i8, best| Solution {
            outcome: Outcome::from_value(value.into(), mover),
            best: Some(best),
            score: None,
        };
        let values: &[i8] = if self.options.has_draws { &[1, 0] } else { &[1] };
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
