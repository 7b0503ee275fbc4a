//! Aggression's extended planes. It follows `games/aggression/features.rs`.

use crate::Game;
use crate::export::onnx::Builder;
use crate::games::{AGGRESSION_LEVELS, aggression_attackers};

/// The basic planes with the mover's troops, its reserve and the initiative. The other side's follow the first two.
const TROOPS: usize = 3;
const RESERVE: usize = 5;
const INITIATIVE: usize = 7;

impl Builder {
    pub(super) fn planes_of_aggression(&mut self, game: &Game, basic: &str) -> Vec<String> {
        let spec = game.spec();
        let army = spec.cells();
        let levels = army.min(AGGRESSION_LEVELS);
        let attackers: Vec<Vec<usize>> = aggression_attackers(spec.rows, spec.columns)
            .into_iter()
            .map(|cells| cells.into_iter().map(usize::from).collect())
            .collect();
        let [own, enemy, own_reserve, enemy_reserve] = [TROOPS, TROOPS + 1, RESERVE, RESERVE + 1].map(|plane| {
            let shares = self.entries(basic, plane * army, army);
            let troops = self.scaled(&shares, army as f32);
            self.node("Round", &[&troops], [])
        });
        let initiative = self.entries(basic, INITIATIVE * army, army);
        let support = self.sum_over(&own, &attackers);
        let threat = self.sum_over(&enemy, &attackers);
        let own_excess = self.sub(&support, &enemy);
        let enemy_excess = self.sub(&threat, &own);

        let mut planes = Vec::new();
        for (troops, excess) in [(&own, &enemy_excess), (&enemy, &own_excess)] {
            let is_held = self.exceeds(troops, 0.0);
            let is_outnumbered = self.exceeds(excess, 0.0);
            planes.push(self.mul(&is_held, &is_outnumbered));
        }
        planes.extend([&own_excess, &enemy_excess].map(|excess| self.scaled(excess, 1.0 / levels as f32)));

        // While nobody has the initiative, each side's margin takes the other to attack first.
        let if_own_leads = self.leaders_margin(&own, &enemy, &attackers);
        let if_enemy_leads = self.leaders_margin(&enemy, &own, &attackers);
        let gain_by_leading = self.add(&if_own_leads, &if_enemy_leads);
        for (least_initiative, scale) in [(0.5, 0.25), (-0.5, -0.25)] {
            let own_leads = self.exceeds(&initiative, least_initiative);
            let gain = self.mul(&own_leads, &gain_by_leading);
            let own_margin = self.sub(&gain, &if_enemy_leads);
            planes.push(self.scaled(&own_margin, scale));
        }

        let troops = self.add(&own, &enemy);
        let empty = self.equals(&troops, 0.0);
        for level in 0..levels {
            let falls = self.exceeds(&threat, (level + 1) as f32);
            planes.push(self.is_above(&empty, &falls));
        }
        planes.extend(self.newly_beaten(&enemy, &own_excess, &empty, &attackers, levels));
        for reserve in [&own_reserve, &enemy_reserve] {
            planes.extend((0..levels).map(|level| self.exceeds(reserve, level as f32)));
        }
        planes
    }

    /// The cells that the side which attacks first has left after combat, less the other side's.
    fn leaders_margin(&mut self, leading: &str, following: &str, attackers: &[Vec<usize>]) -> String {
        let following = self.survivors(leading, following, attackers);
        let leading = self.survivors(&following, leading, attackers);
        let [leaders, followers] = [leading, following].map(|troops| self.exceeds(&troops, 0.0));
        let difference = self.sub(&leaders, &followers);
        self.sum(&difference, 1)
    }

    fn survivors(&mut self, attacking: &str, defending: &str, attackers: &[Vec<usize>]) -> String {
        let pressure = self.sum_over(attacking, attackers);
        let falls = self.is_above(&pressure, defending);
        let stands = self.not(&falls);
        self.mul(defending, &stands)
    }

    /// For each amount, half the number of enemy cells that so many troops on an empty cell would newly beat.
    fn newly_beaten(
        &mut self,
        enemy: &str,
        own_excess: &str,
        empty: &str,
        attackers: &[Vec<usize>],
        levels: usize,
    ) -> Vec<String> {
        let attacked_from =
            |from: usize| (0..attackers.len()).filter(|&cell| attackers[cell].contains(&from)).collect();
        let attacked: Vec<Vec<usize>> = (0..attackers.len()).map(attacked_from).collect();
        let is_held = self.exceeds(enemy, 0.0);
        let is_beaten = self.exceeds(own_excess, 0.0);
        let stands = self.is_above(&is_held, &is_beaten);
        let mut planes = Vec::new();
        for amount in 1..=levels {
            let would_fall = self.exceeds(own_excess, -(amount as f32));
            let falls = self.mul(&stands, &would_fall);
            let count = self.sum_over(&falls, &attacked);
            let count = self.mul(&count, empty);
            planes.push(self.scaled(&count, 0.5));
        }
        planes
    }
}
