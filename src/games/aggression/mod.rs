//! Aggression: players place troops from a reserve, then neighbours fight.
//!
//! The action `cell * army + amount - 1` puts `amount` troops on `cell`.

mod combat;
mod features;
mod scene;
mod solving;
mod tactics;
#[cfg(test)]
mod tests;

use crate::game::{Notation, Rules, Scene, Spec, Status, Symmetry, notation};
use crate::{Action, Error, Player, Result, Rng};

const MAX_SIDE: usize = 12;
const MAX_CELLS: usize = MAX_SIDE * MAX_SIDE;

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
        let spec = Spec {
            name,
            rows,
            columns,
            actions: army * army,
            has_draws: false,
            has_amounts: true,
            slots_per_cell: army,
            basic_planes: features::BASIC_PLANES,
            extended_planes: features::extended_planes(army),
            threat_planes: 0,
            packed_bytes: features::packed_bytes(army),
            symmetries: Symmetry::of_rectangle(rows, columns, army),
            shaping: &features::SHAPING,
            styles: &[],
        };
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

    fn random_empty_cell(&self, position: &Position, rng: &mut Rng) -> usize {
        let skipped = rng.below(usize::from(position.empty_cells));
        self.empty_cells(position).nth(skipped).expect("the count of empty cells is right")
    }
}

impl Rules for Aggression {
    type Position = Position;

    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn start(&self) -> Position {
        Position {
            troops: [[0; MAX_CELLS]; 2],
            reserves: [self.army as u8; 2],
            empty_cells: self.army as u8,
            initiative: None,
            status: Status::ToMove(Player::First),
        }
    }

    fn status(&self, position: &Position) -> Status {
        position.status
    }

    fn objection(&self, position: &Position, action: Action) -> Option<&'static str> {
        let (cell, amount) = self.cell_and_amount(action);
        let reserve = position.reserve(self.mover(position));
        if !position.is_empty(cell) {
            Some("the cell is taken")
        } else if amount > reserve {
            Some("the reserve is too small")
        } else if !self.allows_amount(reserve, amount) {
            Some("in the coarse game a reserve above 6 allows only 1, half or all of it")
        } else {
            None
        }
    }

    fn play(&self, position: &mut Position, action: Action) {
        let (cell, amount) = self.cell_and_amount(action);
        let mover = self.mover(position);
        position.troops[mover.index()][cell] = amount as u8;
        position.reserves[mover.index()] -= amount as u8;
        position.empty_cells -= 1;
        if position.reserve(mover) == 0 {
            position.initiative.get_or_insert(mover);
        }
        let next = [mover.opponent(), mover].into_iter().find(|&player| position.reserve(player) > 0);
        position.status = match next {
            Some(player) if position.empty_cells > 0 => Status::ToMove(player),
            _ => Status::Over(self.final_outcome(position)),
        };
    }

    fn write_mask(&self, position: &Position, mask: &mut [bool]) {
        mask.fill(false);
        for cell in self.empty_cells(position) {
            for amount in self.amounts(position) {
                mask[self.action(cell, amount)] = true;
            }
        }
    }

    fn legal_actions(&self, position: &Position) -> Vec<Action> {
        let on_cell = |cell| self.amounts(position).map(move |amount| self.action(cell, amount));
        self.empty_cells(position).flat_map(on_cell).collect()
    }

    fn random_action(&self, position: &Position, rng: &mut Rng) -> Action {
        let reserve = position.reserve(self.mover(position));
        loop {
            let amount = 1 + rng.below(reserve);
            if self.allows_amount(reserve, amount) {
                return self.action(self.random_empty_cell(position, rng), amount);
            }
        }
    }
}

impl Notation for Aggression {
    fn parse_word(&self, word: &str) -> Result<Vec<Action>> {
        let (cell, amount) = word
            .split_once(':')
            .ok_or_else(|| Error::input(format!("`{word}` is no move: write a cell and an amount, such as a1:2")))?;
        let cell = notation::parse_cell(cell, &self.spec)?;
        let amount = notation::parse_digits(amount)
            .filter(|amount| (1..=self.army).contains(amount))
            .ok_or_else(|| Error::input(format!("the amount in `{word}` must be from 1 to {}", self.army)))?;
        Ok(vec![self.action(cell, amount)])
    }

    fn format_action(&self, action: Action) -> String {
        let (cell, amount) = self.cell_and_amount(action);
        format!("{}:{amount}", notation::format_cell(cell, &self.spec))
    }

    fn scene(&self, position: &Position) -> Scene {
        self.draw(position)
    }

    fn render(&self, position: &Position) -> String {
        let width = 1 + self.army.to_string().len();
        let board =
            notation::lettered_diagram(&self.spec, width, |cell| match position.troops.map(|side| side[cell]) {
                [0, 0] => ".".to_owned(),
                [first, 0] => format!("X{first}"),
                [_, second] => format!("O{second}"),
            });
        let [first, second] = position.reserves;
        let initiative = position.initiative.map_or("open", |player| ["X", "O"][player.index()]);
        format!("{board}reserves: X {first}, O {second}; initiative: {initiative}\n")
    }
}
