//! Aggression as something to draw, with its combat sweep by sweep.

use super::{Aggression, Position};
use crate::Player;
use crate::rules::{Armies, Look, Piece, Scene, Sweep};

impl Aggression {
    pub(super) fn draw(&self, position: &Position) -> Scene {
        let is_over = position.status.outcome().is_some();
        let initiative = position.initiative.or(is_over.then_some(Player::First));
        let (mut troops, mut sweeps) = (position.troops, Vec::new());
        for attacker in initiative.filter(|_| is_over).into_iter().flat_map(|leader| [leader, leader.opponent()]) {
            let (attacking, defending) = (troops[attacker.index()], &mut troops[attacker.opponent().index()]);
            let before = *defending;
            self.sweep(&attacking, defending);
            let fallen = (0..self.army).filter(|&cell| defending[cell] != before[cell]);
            sweeps
                .push(Sweep { attacker, fallen: fallen.map(|cell| (cell, self.pressure(&attacking, cell))).collect() });
        }
        let survivors = troops.map(|side| {
            let held = side.into_iter().map(usize::from).filter(|&troops| troops > 0);
            (held.clone().count(), held.sum())
        });
        let piece = |cell: usize| {
            let owner = Player::BOTH.into_iter().find(|side| position.troops[side.index()][cell] > 0)?;
            Some(Piece { owner, troops: Some(position.troops[owner.index()][cell].into()) })
        };
        Scene {
            look: Look::Troops,
            cells: (0..self.army).map(piece).collect(),
            line_length: None,
            winning_cells: Vec::new(),
            armies: Some(Armies { reserves: position.reserves.map(usize::from), initiative, sweeps, survivors }),
        }
    }
}
