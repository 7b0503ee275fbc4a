//! Aggression: players place troops from a reserve, then neighbours fight.
//!
//! The action `cell * army + amount - 1` puts `amount` troops on `cell`.

pub mod combat;
pub mod features;
mod rules;
mod scene;
mod solving;
mod tactics;
#[cfg(test)]
mod tests;

use crate::rules::{Rules, Spec, Status, Symmetry, notation};
use crate::{Action, Error, Player, Result, Rng};

const MAX_SIDE: usize = 12;
const MAX_CELLS: usize = MAX_SIDE * MAX_SIDE;
const TRACTABLE_CELLS: usize = 12;

/// In the coarse game, a reserve above this can only be spent as 1, half or all.
const COARSE_RESERVE: usize = 6;

pub struct Aggression {
    spec: Spec,
    /// Each player's starting reserve, which is also the number of cells.
    army: usize,
    coarse: bool,
    /// For each cell, the cells that attack it.
    attackers: Vec<Vec<u8>>,
}

/// One side's troops on each cell.
type Troops = [u8; MAX_CELLS];

#[derive(Clone, Copy)]
pub struct Position {
    troops: [Troops; 2],
    reserves: [u8; 2],
    empty_cells: u8,
    /// Whoever emptied their reserve first.
    initiative: Option<Player>,
    status: Status,
}

impl Position {
    fn reserve(&self, player: Player) -> usize {
        usize::from(self.reserves[player.index()])
    }

    fn is_empty(&self, cell: usize) -> bool {
        self.troops[0][cell] == 0 && self.troops[1][cell] == 0
    }

    fn owner(&self, cell: usize) -> Option<Player> {
        Player::BOTH.into_iter().find(|side| self.troops[side.index()][cell] > 0)
    }
}

fn explanation(rows: usize, columns: usize, coarse: bool) -> String {
    let army = rows * columns;
    let amounts = if coarse { " A reserve above 6 may only be spent as 1, half or all of it." } else { "" };
    let centre = if (rows, columns) == (3, 3) { " The centre does not attack the corners." } else { "" };
    format!(
        "Each side has {army} troops. Take turns to put any number of them on an empty cell.{amounts} A side with none \
         left is skipped. Placing ends when the board is full or no troops are left.\n\
         The initiative goes to the first side to place all its troops, or else to the first player.\n\
         Then comes combat. The side with the initiative attacks everywhere at once, and then the other's survivors do. \
         A cell falls if the attackers on the eight cells around it total more than it holds. Attacking costs \
         nothing.{centre}\n\
         Whoever has more cells left wins. A tie goes to more troops, and then to the initiative."
    )
}

impl Aggression {
    /// Reads what follows the game's name: a size, then `coarse`.
    pub fn parse(options: &[&str]) -> Result<Self> {
        let (sizes, coarse) = match options {
            [sizes @ .., "coarse"] => (sizes, true),
            sizes => (sizes, false),
        };
        let (rows, columns) = match sizes {
            [] => (3, 3),
            [size] => notation::parse_size(size, 1..=MAX_SIDE)?,
            _ => return Err(Error::input("write aggression:ROWSxCOLUMNS or aggression:ROWSxCOLUMNS:coarse")),
        };
        let name = match (rows, columns, coarse) {
            (3, 3, false) => "aggression".to_owned(),
            (_, _, false) => format!("aggression:{rows}x{columns}"),
            (_, _, true) => format!("aggression:{rows}x{columns}:coarse"),
        };
        let army = rows * columns;
        let spec = Spec::new(name, [features::BASIC_PLANES, rows, columns], army * army)
            .always_ends()
            .explanation(explanation(rows, columns, coarse))
            .without_draws()
            .tractable(army <= TRACTABLE_CELLS)
            .actions_are_amounts(army)
            .feature_planes(features::feature_planes(army), 0)
            .overwrites_basic_planes()
            .packed_bytes(features::packed_bytes(army))
            .each_symmetry(Symmetry::of_rectangle(rows, columns, army))
            .shaping_term("margin", 0.05);
        Ok(Self { spec, army, coarse, attackers: combat::attackers(rows, columns) })
    }

    fn action(&self, cell: usize, amount: usize) -> Action {
        cell * self.army + amount - 1
    }

    fn cell_and_amount(&self, action: Action) -> (usize, usize) {
        (action / self.army, action % self.army + 1)
    }

    fn allows_amount(&self, reserve: usize, amount: usize) -> bool {
        !self.coarse || reserve <= COARSE_RESERVE || [1, reserve / 2, reserve].contains(&amount)
    }

    /// The amounts that the mover may place, rising.
    fn amounts(&self, position: &Position) -> impl DoubleEndedIterator<Item = usize> + Clone {
        let reserve = position.reserve(self.mover(position));
        (1..reserve + 1).filter(move |&amount| self.allows_amount(reserve, amount))
    }

    fn empty_cells(&self, position: &Position) -> impl Iterator<Item = usize> + Clone {
        (0..self.army).filter(|&cell| position.is_empty(cell))
    }

    fn parse_move(&self, word: &str) -> Result<Action> {
        let (cell, amount) = word
            .split_once(':')
            .ok_or_else(|| Error::input(format!("`{word}` is no move: write a cell and an amount, such as a1:2")))?;
        let cell = notation::parse_cell(cell, &self.spec)?;
        let amount = notation::parse_digits(amount)
            .filter(|amount| (1..=self.army).contains(amount))
            .ok_or_else(|| Error::input(format!("the amount in `{word}` must be from 1 to {}", self.army)))?;
        Ok(self.action(cell, amount))
    }

    /// A player without a reserve is skipped.
    #[inline]
    fn status_with_turn(&self, position: &Position, in_turn: Player) -> Status {
        match [in_turn, in_turn.opponent()].into_iter().find(|&player| position.reserve(player) > 0) {
            Some(player) if position.empty_cells > 0 => Status::ToMove(player),
            _ => Status::Over(self.final_outcome(position)),
        }
    }

    fn random_empty_cell(&self, position: &Position, rng: &mut Rng) -> usize {
        let skipped = rng.below(usize::from(position.empty_cells));
        self.empty_cells(position).nth(skipped).expect("the count of empty cells is right")
    }
}
