//! Aggression as something to draw, with its combat sweep by sweep.

use super::{Aggression, Position, Troops};
use crate::Player;
use crate::rules::{Armies, Look, Scene, Sweep};

impl Aggression {
    pub(super) fn add_troops_and_combat(&self, position: &Position, scene: &mut Scene) {
        scene.look = Look::Troops;
        for (cell, piece) in scene.cells.iter_mut().enumerate() {
            if let Some(piece) = piece {
                piece.troops = Some(position.troops[piece.owner.index()][cell].into());
            }
        }
        let mut troops = position.troops;
        let mut initiative = position.initiative;
        let mut sweeps = Vec::new();
        if position.status.outcome().is_some() {
            let leader = *initiative.get_or_insert(Player::First);
            for attacker in [leader, leader.opponent()] {
                sweeps.push(self.recorded_sweep(attacker, &mut troops));
            }
        }
        let survivors = troops.map(|side| {
            let held = side.into_iter().map(usize::from).filter(|&troops| troops > 0);
            (held.clone().count(), held.sum())
        });
        scene.armies = Some(Armies { reserves: position.reserves.map(usize::from), initiative, sweeps, survivors });
    }

    /// Removes the troops that fall to `attacker`, and tells which did.
    fn recorded_sweep(&self, attacker: Player, troops: &mut [Troops; 2]) -> Sweep {
        let attacking = troops[attacker.index()];
        let defending = &mut troops[attacker.opponent().index()];
        let before = *defending;
        self.sweep(&attacking, defending);
        let emptied = (0..self.army).filter(|&cell| defending[cell] != before[cell]);
        Sweep { attacker, fallen: emptied.map(|cell| (cell, self.pressure(&attacking, cell))).collect() }
    }
}
