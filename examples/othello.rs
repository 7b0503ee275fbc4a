//! Othello as a game from outside the library. This program is a `trainer` that also knows `othello` and `othello:6x6`:
//!
//! `cargo run --release --example othello -- run configs/generic.toml --set game=othello:6x6`

use boardgym::rules::{Rules, Spec, Status, key_of};
use boardgym::{Action, Error, Game, Outcome, Player, Result, Roster};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const DIRECTIONS: [(isize, isize); 8] = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)];

/// An action is a cell, counted row by row, or the pass that comes after them all.
struct Othello {
    side: usize,
}

#[derive(Clone)]
struct Position {
    discs: Vec<Option<Player>>,
    status: Status,
}

impl Othello {
    fn new(options: &[&str]) -> Result<Self> {
        let size = if options.is_empty() { "8x8".to_owned() } else { options.join(":") };
        let side = (4..=26).step_by(2).find(|side| size == format!("{side}x{side}"));
        side.map(|side| Self { side }).ok_or_else(|| Error::input("write an even square from 4x4 to 26x26"))
    }

    fn pass(&self) -> Action {
        self.side * self.side
    }

    /// The enemy discs that a disc of `mover` on `cell` would enclose.
    fn enclosed(&self, discs: &[Option<Player>], cell: usize, mover: Player) -> impl Iterator<Item = usize> {
        DIRECTIONS.into_iter().flat_map(move |(down, right)| {
            let ray = (1..).map_while(move |distance| {
                let step = |from: usize, by: isize| from.checked_add_signed(by * distance).filter(|&to| to < self.side);
                Some(step(cell / self.side, down)? * self.side + step(cell % self.side, right)?)
            });
            let enemies = ray.clone().take_while(|&at| discs[at] == Some(mover.opponent())).count();
            let is_closed = ray.clone().nth(enemies).is_some_and(|at| discs[at] == Some(mover));
            ray.take(if is_closed { enemies } else { 0 })
        })
    }

    fn placements(&self, discs: &[Option<Player>], mover: Player) -> impl Iterator<Item = Action> {
        (0..self.pass())
            .filter(move |&cell| discs[cell].is_none() && self.enclosed(discs, cell, mover).next().is_some())
    }
}

impl Rules for Othello {
    type Position = Position;

    fn spec(&self) -> Spec {
        let name = if self.side == 8 { "othello".to_owned() } else { format!("othello:{0}x{0}", self.side) };
        let spec = Spec::new(name, [2, self.side, self.side], self.pass() + 1);
        let spec = spec.explanation("Place a disc so that it encloses enemy discs, which turn over. More discs win.");
        spec.action_cells(|action| (action != self.pass()).then_some(action)).board_symmetries()
    }

    fn start(&self) -> Position {
        let mut discs = vec![None; self.pass()];
        let corner = (self.side / 2 - 1) * (self.side + 1);
        discs[corner..][..2].copy_from_slice(&[Some(Player::Second), Some(Player::First)]);
        discs[corner + self.side..][..2].copy_from_slice(&[Some(Player::First), Some(Player::Second)]);
        Position { discs, status: Status::ToMove(Player::First) }
    }

    fn status(&self, position: &Position) -> Status {
        position.status
    }

    fn legal_actions(&self, position: &Position) -> Vec<Action> {
        let cells: Vec<Action> = self.placements(&position.discs, self.mover(position)).collect();
        if cells.is_empty() { vec![self.pass()] } else { cells }
    }

    fn play(&self, position: &mut Position, action: Action) {
        let mover = self.mover(position);
        if action != self.pass() {
            let turned: Vec<usize> = self.enclosed(&position.discs, action, mover).chain([action]).collect();
            for cell in turned {
                position.discs[cell] = Some(mover);
            }
        }
        let can_place = |side| self.placements(&position.discs, side).next().is_some();
        position.status = match self.heuristic(position, mover) {
            _ if can_place(mover.opponent()) || can_place(mover) => Status::ToMove(mover.opponent()),
            0 => Status::Over(Outcome::Draw),
            lead => Status::Over(Outcome::Win(if lead > 0 { mover } else { mover.opponent() })),
        };
    }

    fn observe(&self, position: &Position, viewer: Player, planes: &mut [f32]) {
        for (cell, owner) in position.discs.iter().enumerate() {
            if let Some(owner) = *owner {
                planes[usize::from(owner != viewer) * self.pass() + cell] = 1.0;
            }
        }
    }

    // The rest is optional.

    fn action_name(&self, action: Action) -> Option<String> {
        (action == self.pass()).then(|| "pass".to_owned())
    }

    fn stones(&self, position: &Position) -> Option<Vec<Option<Player>>> {
        Some(position.discs.clone())
    }

    fn key(&self, position: &Position) -> Option<u128> {
        Some(key_of(&(&position.discs, position.status.to_move())))
    }

    /// The lead in discs.
    fn heuristic(&self, position: &Position, side: Player) -> i64 {
        position.discs.iter().flatten().map(|&owner| if owner == side { 1 } else { -1 }).sum()
    }
}

fn main() -> Result<std::process::ExitCode> {
    Game::register("othello", Othello::new)?;
    Ok(boardgym::cli::main(Roster::new()))
}
