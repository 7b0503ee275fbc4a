//! An exact win/draw/loss solver for any game: null-window search with a table.

use std::{cmp::Reverse, sync::Arc};

use super::{Bounds, Solution, Solver, SolverOptions, Table, Unsolved, Watch};
use crate::game::{Rules, Status, Symmetry};
use crate::{Action, Outcome, Player, Result};

/// What a game tells the solver.
pub trait Solvable: Rules + Sized {
    /// Whether `perfect` can answer from the empty board in reasonable time.
    fn is_tractable(&self) -> bool;

    /// The same for symmetric positions. See [`canonical_key`].
    fn key(&self, position: &Self::Position) -> u128;

    /// Legal actions among which is a best one, the likeliest first.
    fn sufficient_actions(&self, position: &Self::Position) -> Vec<Action>;

    /// The result of an unfinished position, if it is certain without search.
    fn evident_outcome(&self, _position: &Self::Position) -> Option<Outcome> {
        None
    }

    /// The most plies that the game can still last.
    fn most_plies_left(&self, position: &Self::Position) -> usize;

    fn solver(self: Arc<Self>, options: SolverOptions) -> Box<dyn Solver<Self::Position>> {
        Box::new(GeneralSolver::new(self, options))
    }
}

/// The least Zobrist hash of any symmetric image, given what each occupied cell holds.
/// The table compares 104 bits of it, so a false match takes some 10³⁰ look-ups.
pub fn canonical_key(symmetries: &[Symmetry], contents: impl Iterator<Item = (usize, u16)>, extra: u8) -> u128 {
    let mut images = [scramble(u64::MAX - u64::from(extra)); 8];
    for (cell, content) in contents {
        for (image, symmetry) in images.iter_mut().zip(symmetries) {
            *image ^= scramble((symmetry.cells[cell] as u64) << 16 | u64::from(content));
        }
    }
    images[..symmetries.len()].iter().copied().min().expect("the identity is a symmetry")
}

#[inline]
fn scramble(value: u64) -> u128 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let first = fold(value ^ 0x243F_6A88_85A3_08D3, 0x9E37_79B9_7F4A_7C15);
    u128::from(fold(first, 0xBF58_476D_1CE4_E5B9)) << 64
        | u128::from(fold(first.rotate_left(29), 0x94D0_49BB_1331_11EB))
}

pub struct GeneralSolver<R> {
    rules: Arc<R>,
    /// Bounds on the first player's value.
    table: Table,
}

impl<R: Solvable> GeneralSolver<R> {
    pub fn new(rules: Arc<R>, options: SolverOptions) -> Self {
        Self { rules, table: options.table }
    }

    fn search<'a, 'w>(&'a self, watch: &'a mut Watch<'w>) -> Search<'a, 'w, R> {
        Search { rules: &self.rules, table: &self.table, watch, history: Vec::new() }
    }
}

struct Search<'a, 'w, R> {
    rules: &'a R,
    table: &'a Table,
    watch: &'a mut Watch<'w>,
    /// For each ply and action, how well it has lately served its mover.
    history: Vec<Vec<i32>>,
}

impl<R: Solvable> Search<'_, '_, R> {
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
        let mut bounds = self.table.get(key).unwrap_or(Bounds { lower: -1, upper: 1 });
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
        self.table.put(key, bounds, self.watch.states - states_before);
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
            self.history.resize(ply + 1, vec![0; self.rules.spec().actions]);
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

impl<R: Solvable> Solver<R::Position> for GeneralSolver<R> {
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
        let values: &[i8] = if self.rules.spec().has_draws { &[1, 0] } else { &[1] };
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
