//! Planes, shaping, proofs and packing for Aggression.

use super::{Aggression, Position};
use crate::rules::{Proof, Rules, Status};
use crate::{Action, Outcome, Player, Rng};

pub const BASIC_PLANES: usize = 8;

/// Extended planes that do not depend on an amount, and those repeated for each amount.
const COMBAT_PLANES: usize = 6;
const PLANES_PER_LEVEL: usize = 4;

/// Amounts beyond this get no planes of their own, which bounds the input on large boards.
pub const MAX_LEVELS: usize = 12;

pub fn feature_planes(army: usize) -> usize {
    COMBAT_PLANES + PLANES_PER_LEVEL * army.min(MAX_LEVELS)
}

/// The status, the initiative, then each side's troops on each cell.
pub fn packed_bytes(army: usize) -> usize {
    2 + 2 * army
}

fn flag(set: bool) -> f32 {
    f32::from(u8::from(set))
}

impl Aggression {
    /// Combat turns on exact comparisons, which a network reads far better from thresholds than from counts.
    fn write_combat_planes(&self, position: &Position, viewer: Player, planes: &mut [f32]) {
        let sides = [viewer, viewer.opponent()];
        let [own, enemy] = sides.map(|side| &position.troops[side.index()]);
        let cells = self.army;
        let levels = self.army.min(MAX_LEVELS);
        let margins = sides.map(|side| f32::from(self.margin(position, side)) / 4.0);
        let (combat, by_level) = planes.split_at_mut(COMBAT_PLANES * cells);
        let (placing, reserves) = by_level.split_at_mut(2 * levels * cells);
        let (survives, defeats) = placing.split_at_mut(levels * cells);
        for (planes, side) in reserves.chunks_mut(levels * cells).zip(sides) {
            planes[..position.reserve(side).min(levels) * cells].fill(1.0);
        }
        for cell in 0..cells {
            let support = self.pressure(own, cell);
            let threat = self.pressure(enemy, cell);
            let (held, enemy_held) = (usize::from(own[cell]), usize::from(enemy[cell]));
            let values = [
                flag(held > 0 && threat > held),
                flag(enemy_held > 0 && support > enemy_held),
                (support as f32 - enemy_held as f32) / levels as f32,
                (threat as f32 - held as f32) / levels as f32,
                margins[0],
                margins[1],
            ];
            for (plane, value) in values.into_iter().enumerate() {
                combat[plane * cells + cell] = value;
            }
            if position.is_empty(cell) {
                for level in threat.saturating_sub(1)..levels {
                    survives[level * cells + cell] = 1.0;
                }
            } else if enemy_held > 0 && enemy_held >= support {
                for from in self.attackers[cell].iter().map(|&from| usize::from(from)) {
                    for level in enemy_held - support..levels {
                        defeats[level * cells + from] += 0.5 * flag(position.is_empty(from));
                    }
                }
            }
        }
    }

    /// Whether the mover can end the game with a win. Spending everything is the best way to.
    fn wins_at_once(&self, position: &Position) -> bool {
        let mover = self.mover(position);
        let can_end = position.empty_cells == 1 || position.reserve(mover.opponent()) == 0;
        can_end
            && self.empty_cells(position).any(|cell| {
                let end = self.after(position, self.action(cell, position.reserve(mover)));
                end.status == Status::Over(Outcome::Win(mover))
            })
    }

    /// Writes the basic planes and, if `planes` has room for them, the extended ones.
    pub(super) fn write_planes(&self, position: &Position, viewer: Player, planes: &mut [f32]) {
        let cells = self.army;
        let army = self.army as f32;
        let (basic, features) = planes.split_at_mut(BASIC_PLANES * cells);
        let mut basic = basic.chunks_mut(cells);
        let mut write = |value: &dyn Fn(usize) -> f32| {
            for (cell, slot) in basic.next().into_iter().flatten().enumerate() {
                *slot = value(cell);
            }
        };
        let sides = [viewer, viewer.opponent()];
        for side in sides {
            write(&|cell| flag(position.troops[side.index()][cell] > 0));
        }
        write(&|_| viewer.sign(Player::First).into());
        for side in sides {
            write(&|cell| f32::from(position.troops[side.index()][cell]) / army);
        }
        for side in sides {
            write(&|_| position.reserve(side) as f32 / army);
        }
        write(&|_| position.initiative.map_or(0, |holder| holder.sign(viewer)).into());
        if !features.is_empty() {
            self.write_combat_planes(position, viewer, features);
        }
    }

    pub(super) fn read_planes(&self, planes: &[f32]) -> Option<(Position, Player)> {
        let plane = |index: usize| &planes[index * self.army..][..self.army];
        let mut position = self.start();
        let viewer = if plane(2)[0] > 0.0 { Player::First } else { Player::Second };
        for (side, shares) in [(viewer, plane(3)), (viewer.opponent(), plane(4))] {
            for (cell, share) in shares.iter().enumerate() {
                let troops = (share * self.army as f32).round() as u8;
                if troops > 0 && !position.is_empty(cell) {
                    return None;
                }
                position.troops[side.index()][cell] = troops;
                position.reserves[side.index()] = position.reserves[side.index()].checked_sub(troops)?;
            }
        }
        position.empty_cells = self.empty_cells(&position).count() as u8;
        let by_plane = if plane(7)[0] > 0.0 { [viewer, viewer.opponent()] } else { [viewer.opponent(), viewer] };
        position.initiative = by_plane.into_iter().find(|&side| position.reserve(side) == 0);
        let [first, second] = position.troops.map(|side| side.iter().filter(|&&troops| troops > 0).count());
        let in_turn = match position.initiative {
            Some(spent) => spent.opponent(),
            None => *Player::BOTH.get(first.checked_sub(second)?)?,
        };
        position.status = self.status_with_turn(&position, in_turn);
        Some((position, viewer))
    }

    pub(super) fn late_proofs(&self, position: &Position) -> Vec<Proof> {
        let mover = self.mover(position);
        let reserve = position.reserve(mover);
        let near_the_end = |&action: &Action| position.empty_cells <= 2 || self.cell_and_amount(action).1 == reserve;
        let prove = |action| {
            let next = self.after(position, action);
            match next.status {
                Status::Over(outcome) => Some(Proof { action, value: outcome.value_for(mover), plies: 1 }),
                Status::ToMove(player) => {
                    self.wins_at_once(&next).then_some(Proof { action, value: player.sign(mover), plies: 2 })
                }
            }
        };
        self.legal_actions(position).into_iter().filter(near_the_end).filter_map(prove).collect()
    }

    /// Uniform amounts would spend the reserve in two or three moves, so small ones are favoured.
    pub(super) fn small_action(&self, position: &Position, rng: &mut Rng) -> Action {
        let amounts: Vec<usize> = self.amounts(position).collect();
        let weights: Vec<f64> = amounts.iter().map(|&amount| (amount as f64).powf(-1.5)).collect();
        self.action(self.random_empty_cell(position, rng), amounts[rng.weighted(&weights)])
    }

    pub(super) fn write_packed(&self, position: &Position, bytes: &mut [u8]) {
        bytes[0] = position.status.to_byte();
        bytes[1] = position.initiative.map_or(2, |holder| holder as u8);
        for (packed, troops) in bytes[2..].chunks_mut(self.army).zip(&position.troops) {
            packed.copy_from_slice(&troops[..self.army]);
        }
    }

    pub(super) fn unpacked(&self, bytes: &[u8]) -> Option<Position> {
        let mut position = self.start();
        position.status = Status::from_byte(bytes[0]);
        position.initiative = Player::BOTH.get(usize::from(bytes[1])).copied();
        for (side, packed) in bytes[2..].chunks(self.army).enumerate() {
            position.troops[side][..self.army].copy_from_slice(packed);
            position.reserves[side] =
                packed.iter().try_fold(self.army as u8, |left, &spent| left.checked_sub(spent))?;
        }
        position.empty_cells = self.empty_cells(&position).count() as u8;
        Some(position)
    }
}
