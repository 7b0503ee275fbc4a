//! Aggression as [`Rules`].

use super::{Aggression, MAX_CELLS, Position};
use crate::rules::{Proof, Rules, Scene, SearchHints, Spec, Status, Terms, notation};
use crate::{Action, Player, Result, Rng};

impl Rules for Aggression {
    type Position = Position;

    fn spec(&self) -> Spec {
        self.spec.clone()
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

    fn why_illegal(&self, position: &Position, action: Action) -> Option<&'static str> {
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
        position.status = self.status_with_turn(position, mover.opponent());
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

    fn parse_word(&self, word: &str) -> Option<Result<Vec<Action>>> {
        Some(self.parse_move(word).map(|action| vec![action]))
    }

    fn action_name(&self, action: Action) -> Option<String> {
        let (cell, amount) = self.cell_and_amount(action);
        Some(format!("{}:{amount}", notation::format_cell(cell, &self.spec)))
    }

    fn stones(&self, position: &Position) -> Option<Vec<Option<Player>>> {
        Some((0..self.army).map(|cell| position.owner(cell)).collect())
    }

    fn annotate_scene(&self, position: &Position, scene: &mut Scene) {
        self.add_troops_and_combat(position, scene);
    }

    fn render(&self, position: &Position) -> Option<String> {
        let width = 1 + self.army.to_string().len();
        let board =
            notation::lettered_diagram(&self.spec, width, |cell| match position.troops.map(|side| side[cell]) {
                [0, 0] => ".".to_owned(),
                [first, 0] => format!("X{first}"),
                [_, second] => format!("O{second}"),
            });
        let [first, second] = position.reserves;
        let initiative = position.initiative.map_or("open", |player| ["X", "O"][player.index()]);
        Some(format!("{board}reserves: X {first}, O {second}; initiative: {initiative}\n"))
    }

    fn observe(&self, position: &Position, viewer: Player, planes: &mut [f32]) {
        self.write_planes(position, viewer, planes);
    }

    fn read_observation(&self, planes: &[f32]) -> Option<(Position, Player)> {
        self.read_planes(planes)
    }

    fn shaping(&self, position: &Position, action: Action) -> Terms {
        let mover = self.mover(position);
        [self.margin(&self.after(position, action), mover) - self.margin(position, mover), 0, 0, 0]
    }

    fn proofs(&self, position: &Position) -> Vec<Proof> {
        self.late_proofs(position)
    }

    fn exploring_action(&self, position: &Position, rng: &mut Rng) -> Action {
        self.small_action(position, rng)
    }

    fn pack(&self, position: &Position, bytes: &mut [u8]) {
        self.write_packed(position, bytes);
    }

    fn unpack(&self, bytes: &[u8]) -> Option<Position> {
        self.unpacked(bytes)
    }

    fn threatening_action(&self, position: &Position, rng: &mut Rng) -> Option<Action> {
        self.cheapest_rescue(position, rng)
    }

    fn strategic_action(&self, position: &Position, rng: &mut Rng) -> Option<Action> {
        self.best_margin(position, rng)
    }

    fn heuristic(&self, position: &Position, side: Player) -> i64 {
        self.margin(position, side).into()
    }

    fn key(&self, position: &Position) -> Option<u128> {
        Some(self.canonical_key(position))
    }

    fn search_hints(&self) -> &impl SearchHints<Position> {
        self
    }
}
