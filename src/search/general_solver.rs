//! An exact win/draw/loss solver for any game: null-window search with a table.
//!
//! In a game with a ply limit, a position counts together with the plies that it has left. So the search meets no
//! cycle, and a result never depends on the path that led to it.

use std::{cmp::Reverse, sync::Arc};

use super::{Bounds, Solution, Solver, Table, Unsolved, Watch};
use crate::rules::{NO_LIMIT, Rules, SearchHints, Spec, Status, key_of};
use crate::{Action, Outcome, Player, Result};

/// The history heuristic's scores stay within this, up or down.
const HISTORY_BOUND: i32 = 4096;
/// Without a key, a game that can be dragged out to its ply limit is given up after this many positions.
const STATES_WITHOUT_A_KEY: u64 = 1 << 19;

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
        Search {
            rules: &self.rules,
            table: &self.table,
            action_count: self.action_count,
            horizon: watch.plies_left,
            is_deepening: false,
            has_met_the_limit: false,
            last_state: u64::MAX,
            watch,
            history: Vec::new(),
        }
    }
}

fn actions_to_try<R: Rules>(rules: &R, position: &R::Position) -> Vec<Action> {
    rules.search_hints().sufficient_actions(position).unwrap_or_else(|| rules.legal_actions(position))
}

struct Search<'a, 'w, R> {
    rules: &'a R,
    table: &'a Table,
    action_count: usize,
    /// The ply at which an unfinished game counts as drawn.
    horizon: u32,
    is_deepening: bool,
    has_met_the_limit: bool,
    /// The watch's count at which the search gives up.
    last_state: u64,
    watch: &'a mut Watch<'w>,
    /// For each ply and action, how well it has lately served its mover.
    history: Vec<Vec<i32>>,
}

impl<R: Rules> Search<'_, '_, R> {
    /// Whether `side` gets at least `value` in `position`, which lies `ply` plies beyond the watch's.
    fn reaches(&mut self, position: &R::Position, ply: usize, side: Player, value: i8) -> Result<bool, Unsolved> {
        match side {
            Player::First => self.first_reaches(position, value, ply),
            Player::Second => Ok(!self.first_reaches(position, 1 - value, ply)?),
        }
    }

    /// Asks `question`, and if that meets the ply limit, again under ever further horizons. Otherwise a short win
    /// would wait behind lines that go round in circles. `is_a_win` tells an answer that no further horizon changes.
    fn deepening<T>(
        &mut self,
        position: &R::Position,
        question: impl Fn(&mut Self) -> Result<T, Unsolved>,
        is_a_win: impl Fn(&T) -> bool,
    ) -> Result<T, Unsolved> {
        match question(self) {
            Err(Unsolved) if self.has_met_the_limit => {}
            answer => return answer,
        }
        self.is_deepening = true;
        if self.rules.key(position).is_none() {
            self.last_state = self.watch.states + STATES_WITHOUT_A_KEY;
        }
        self.horizon = 0;
        loop {
            self.horizon = (self.horizon + 1 + self.horizon / 2).min(self.watch.plies_left);
            let answer = question(self)?;
            if is_a_win(&answer) || self.horizon == self.watch.plies_left {
                return Ok(answer);
            }
        }
    }

    /// Whether the first player's value is at least `target`.
    fn first_reaches(&mut self, position: &R::Position, target: i8, ply: usize) -> Result<bool, Unsolved> {
        let mover = match self.rules.status(position) {
            Status::Over(outcome) => return Ok(outcome.value_for(Player::First) >= target),
            Status::ToMove(mover) => mover,
        };
        self.watch.visit()?;
        if ply as u32 == self.horizon {
            self.has_met_the_limit = true;
            return if self.is_deepening { Ok(target <= 0) } else { Err(Unsolved) };
        }
        if self.watch.states > self.last_state {
            return Err(Unsolved);
        }
        if let Some(outcome) = self.rules.search_hints().evident_outcome(position) {
            return Ok(outcome.value_for(Player::First) >= target);
        }
        let mut key = self.rules.key(position);
        if self.horizon != NO_LIMIT {
            key = key.map(|key| key_of(&(key, self.horizon - ply as u32)));
        }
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
        // To reach a draw or less is to keep the other side from winning.
        let is_a_win = |&reached: &bool| reached == (value > 0);
        self.search(watch).deepening(position, |search| search.reaches(position, 0, side, value), is_a_win)
    }

    fn solve(&self, position: &R::Position, watch: &mut Watch) -> Result<Solution, Unsolved> {
        let mover = self.rules.mover(position);
        let actions = actions_to_try(&*self.rules, position);
        let solution = |value: i8, best| Solution {
            outcome: Outcome::from_value(value.into(), mover),
            best: Some(best),
            score: None,
        };
        let best = |search: &mut Search<R>| {
            let values: &[i8] = if self.has_draws || search.is_deepening { &[1, 0] } else { &[1] };
            for &value in values {
                for &action in &actions {
                    if search.reaches(&self.rules.after(position, action), 1, mover, value)? {
                        return Ok(solution(value, action));
                    }
                }
            }
            Ok(solution(-1, actions[0]))
        };
        self.search(watch).deepening(position, best, |solution| solution.outcome != Outcome::Draw)
    }
}
