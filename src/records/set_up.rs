//! Gomoku stones that a record puts on the board without playing them.

use super::Position;
use crate::{Action, Error, Player, Result};

/// The board as the record has set it up so far.
pub struct SetUp {
    owners: Vec<Option<Player>>,
}

impl SetUp {
    pub fn on(position: &Position) -> Result<Self> {
        if position.game.gomoku_length().is_none() {
            return Err(Error::input(format!("stones can be set up only in gomoku, not in {}", position.game)));
        }
        Ok(Self { owners: position.state.inner.stones().expect("gomoku has stones") })
    }

    pub fn put(&mut self, cell: Action, owner: Option<Player>) {
        self.owners[cell] = owner;
    }

    /// Makes `position` one that has these stones, by moves in an order that does not end the game too soon.
    pub fn apply_to(self, position: &mut Position) -> Result<()> {
        let cells_of = |side| (0..self.owners.len()).filter(|&cell| self.owners[cell] == Some(side)).collect();
        let mut waiting: [Vec<Action>; 2] = Player::BOTH.map(cells_of);
        let [black, white] = waiting.each_ref().map(Vec::len);
        let unreachable = |why: &str| Error::input(format!("no game reaches the stones that are set up: {why}"));
        if black != white && black != white + 1 {
            return Err(unreachable(&format!("Black has {black} and White {white}")));
        }
        position.state = position.game.start();
        position.moves.clear();
        position.set_up = black + white;
        for left in (0..position.set_up).rev() {
            let cells = &mut waiting[position.state.mover()?.index()];
            let goes_on = |&cell: &Action| position.state.after(cell).is_ok_and(|next| next.outcome().is_none());
            let next = cells.iter().position(|cell| left == 0 || goes_on(cell));
            position.play(cells.remove(next.ok_or_else(|| unreachable("it would have ended before"))?))?;
        }
        Ok(())
    }
}
