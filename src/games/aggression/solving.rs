//! What Aggression tells the searches and the solver.
//!
//! The pruning rests on two facts: more troops on a cell never hurt their owner, and neither does the initiative.

use super::{Aggression, Position};
use crate::rules::{Rules, SearchHints, canonical_key};
use crate::{Action, Outcome, Player};

impl Aggression {
    /// The least that survives on an empty cell against a side that has spent everything, and so attacks first.
    fn price(&self, position: &Position, spent: Player, cell: usize) -> usize {
        self.pressure(&position.troops[spent.index()], cell).max(1)
    }

    /// The most cells that the mover can add and keep, once the enemy has spent everything.
    fn affordable_cells(&self, position: &Position, mover: Player) -> i16 {
        let mut prices: Vec<usize> =
            self.empty_cells(position).map(|cell| self.price(position, mover.opponent(), cell)).collect();
        prices.sort_unstable();
        let totals = prices.into_iter().scan(0, |total, price| {
            *total += price;
            Some(*total)
        });
        totals.take_while(|&total| total <= position.reserve(mover)).count() as i16
    }

    pub(super) fn canonical_key(&self, position: &Position) -> u128 {
        let held = (0..self.army).filter(|&cell| !position.is_empty(cell));
        let contents =
            held.map(|cell| (cell, u16::from_le_bytes([position.troops[0][cell], position.troops[1][cell]])));
        // The reserves follow from the board, and the initiative from the reserves.
        canonical_key(&self.spec.symmetries, contents, position.status.to_byte())
    }
}

impl SearchHints<Position> for Aggression {
    /// More troops never worsen a margin, but the whole reserve may end a lost game, so the next amount counts too.
    fn horizon_actions(&self, position: &Position) -> Option<Vec<Action>> {
        let mut actions = Vec::new();
        for amount in self.amounts(position).rev().take(2) {
            actions.extend(self.empty_cells(position).map(|cell| self.action(cell, amount)));
        }
        Some(actions)
    }

    fn most_plies_left(&self, position: &Position) -> Option<usize> {
        Some(position.empty_cells.into())
    }

    fn most_positions(&self) -> Option<usize> {
        4_usize.checked_pow(self.army as u32)
    }

    fn evident_outcome(&self, position: &Position) -> Option<Outcome> {
        let mover = self.mover(position);
        if position.reserve(mover.opponent()) > 0 {
            return None;
        }
        let [own, enemy] = self.fight(position, mover);
        let most_cells = own.cells + self.affordable_cells(position, mover);
        let any_amount = !self.coarse || position.reserve(mover) <= super::COARSE_RESERVE;
        if any_amount && most_cells > enemy.cells {
            return Some(Outcome::Win(mover));
        }
        // Enemy cells that hold even if the whole reserve attacks each of them.
        let (own_troops, enemy_troops) = (&position.troops[mover.index()], &position.troops[mover.opponent().index()]);
        let holds = |&cell: &usize| {
            let reachable = self.attackers[cell].iter().any(|&from| position.is_empty(from.into()));
            let survives =
                |&&from: &&u8| self.pressure(enemy_troops, from.into()) <= own_troops[usize::from(from)].into();
            let standing: usize = self.attackers[cell]
                .iter()
                .filter(survives)
                .map(|&from| usize::from(own_troops[usize::from(from)]))
                .sum();
            standing + usize::from(reachable) * position.reserve(mover) <= enemy_troops[cell].into()
        };
        let safe_cells = (0..self.army).filter(|&cell| enemy_troops[cell] > 0).filter(holds).count();
        (safe_cells as i16 > most_cells).then_some(Outcome::Win(mover.opponent()))
    }

    /// Leaves out the amounts that a larger one dominates.
    fn sufficient_actions(&self, position: &Position) -> Option<Vec<Action>> {
        let mover = self.mover(position);
        let reserve = position.reserve(mover);
        let enemy_spent = position.reserve(mover.opponent()) == 0;
        let last_move = position.empty_cells <= if enemy_spent { 1 } else { 2 };
        let mut actions = Vec::new();
        for cell in self.empty_cells(position) {
            let least = match (last_move, enemy_spent && !self.coarse) {
                (true, _) => reserve,
                (false, true) => self.price(position, mover.opponent(), cell).min(reserve),
                (false, false) => 1,
            };
            let amounts = self.amounts(position).filter(|&amount| amount >= least);
            actions.extend(amounts.map(|amount| self.action(cell, amount)));
        }
        Some(actions)
    }
}
