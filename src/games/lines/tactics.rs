//! The line games' scripted opponents. Published win rates depend on these exact definitions.

use super::{LineGame, Placement, Position};
use crate::game::{Rules, Tactics};
use crate::{Action, Player, Rng};

/// `strategic` takes the centre only while fewer stones than this are down.
const OPENING_STONES: u16 = 6;

impl<B: Placement> Tactics for LineGame<B> {
    fn threatening_action(&self, position: &Position<B>, rng: &mut Rng) -> Option<Action> {
        let enemy = self.mover(position).opponent();
        rng.pick(&self.reaching(position, enemy, self.grid.length).collect::<Vec<_>>())
    }

    fn strategic_action(&self, position: &Position<B>, rng: &mut Rng) -> Option<Action> {
        let own = self.mover(position);
        let enemy = own.opponent();
        let rules = [(own, 0), (enemy, 0), (own, 1), (enemy, 1), (own, 2), (enemy, 2)];
        let tried = if rng.chance(0.5) { rules.len() } else { rules.len() - 1 };
        let centre = self.grid.rows / 2 * self.grid.columns + self.grid.columns / 2;
        rules[..tried]
            .iter()
            .find_map(|&(side, short)| self.reaching(position, side, self.grid.length - short).next())
            .or_else(|| {
                let (action, _) = self.landings(position).find(|&(_, cell)| cell == centre)?;
                (position.stones_down < OPENING_STONES).then_some(action)
            })
    }

    fn style_action(&self, style: usize, position: &Position<B>, rng: &mut Rng) -> Option<Action> {
        let mover = self.mover(position);
        let allowed: Vec<Action> = self
            .landings(position)
            .filter(|&(_, cell)| position.board.style_allows(&self.grid, style, cell, mover))
            .map(|(action, _)| action)
            .collect();
        rng.pick(&allowed)
    }

    fn heuristic(&self, position: &Position<B>, side: Player) -> i64 {
        let mut total = 0;
        self.grid.for_each_open_line(position.board.stones(), |_, owner, count| {
            total += i64::from(owner.sign(side)) << (2 * count);
        });
        total
    }

    fn search_actions(&self, position: &Position<B>) -> Vec<Action> {
        position.board.search_actions(&self.grid)
    }
}
