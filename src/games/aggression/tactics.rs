//! Aggression's scripted opponents.

use std::cmp::Reverse;

use super::{Aggression, Position};
use crate::rules::Rules;
use crate::{Action, Player, Rng};

impl Aggression {
    /// How many of `side`'s cells would fall if combat were fought now.
    fn falling(&self, position: &Position, side: Player) -> usize {
        let held = position.troops[side.index()][..self.army].iter().filter(|&&troops| troops > 0).count();
        held - self.fight(position, side)[0].cells as usize
    }

    fn cheapness(&self, action: Action) -> Reverse<usize> {
        Reverse(self.cell_and_amount(action).1)
    }

    pub(super) fn cheapest_rescue(&self, position: &Position, rng: &mut Rng) -> Option<Action> {
        let mover = self.mover(position);
        let falling = self.falling(position, mover);
        if falling == 0 {
            return None;
        }
        let rescues: Vec<_> = (self.legal_actions(position).into_iter())
            .filter(|&action| self.falling(&self.after(position, action), mover) < falling)
            .map(|action| (action, self.cheapness(action)))
            .collect();
        rng.pick_best(&rescues)
    }

    pub(super) fn best_margin(&self, position: &Position, rng: &mut Rng) -> Option<Action> {
        let mover = self.mover(position);
        let ranked: Vec<_> = (self.legal_actions(position).into_iter())
            .map(|action| (action, (self.margin(&self.after(position, action), mover), self.cheapness(action))))
            .collect();
        rng.pick_best(&ranked)
    }
}
