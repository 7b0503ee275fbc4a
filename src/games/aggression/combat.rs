//! The two sweeps of combat, and who wins after them.

use super::{Aggression, Position, Troops};
use crate::{Outcome, Player};

/// For each cell, its neighbours, except that on 3×3 the centre does not attack the corners.
pub fn attackers(rows: usize, columns: usize) -> Vec<Vec<u8>> {
    let attacks = |from: usize, to: usize| {
        let apart = ((from / columns).abs_diff(to / columns), (from % columns).abs_diff(to % columns));
        let spared = (rows, columns, from, apart) == (3, 3, 4, (1, 1));
        apart.0.max(apart.1) == 1 && !spared
    };
    let cells = 0..rows * columns;
    cells.clone().map(|to| cells.clone().filter(|&from| attacks(from, to)).map(|from| from as u8).collect()).collect()
}

/// What one side has left after combat. The order of the fields is that of the tie-breaks.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Survivors {
    pub cells: i16,
    pub troops: i16,
}

impl Aggression {
    /// How many of `troops` attack `cell`.
    #[inline]
    pub(super) fn pressure(&self, troops: &Troops, cell: usize) -> usize {
        self.attackers[cell].iter().map(|&from| usize::from(troops[usize::from(from)])).sum()
    }

    #[inline]
    pub(super) fn sweep(&self, attacking: &Troops, defending: &mut Troops) -> Survivors {
        let mut survivors = Survivors::default();
        for (cell, troops) in defending[..self.army].iter_mut().enumerate().filter(|(_, troops)| **troops > 0) {
            if self.pressure(attacking, cell) > usize::from(*troops) {
                *troops = 0;
            } else {
                survivors.cells += 1;
                survivors.troops += i16::from(*troops);
            }
        }
        survivors
    }

    /// The survivors of `side` and of the enemy if combat were fought now.
    /// While nobody has the initiative, `side` attacks second.
    pub(super) fn fight(&self, position: &Position, side: Player) -> [Survivors; 2] {
        let leader = position.initiative.unwrap_or(side.opponent());
        let mut leading = position.troops[leader.index()];
        let mut following = position.troops[leader.opponent().index()];
        let followers = self.sweep(&leading, &mut following);
        let leaders = self.sweep(&following, &mut leading);
        if leader == side { [leaders, followers] } else { [followers, leaders] }
    }

    /// `side`'s cells less the enemy's if combat were fought now.
    pub(super) fn margin(&self, position: &Position, side: Player) -> i16 {
        let [own, enemy] = self.fight(position, side);
        own.cells - enemy.cells
    }

    pub(super) fn final_outcome(&self, position: &Position) -> Outcome {
        let follower = position.initiative.unwrap_or(Player::First).opponent();
        let [followers, leaders] = self.fight(position, follower);
        Outcome::Win(if followers > leaders { follower } else { follower.opponent() })
    }
}
