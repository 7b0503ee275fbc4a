//! The line games as [`Rules`].

use std::sync::Arc;

use super::{EMPTY, LineGame, Placement, Position, forcing, owner, pack_stones, tactics};
use crate::rules::{Proof, Rules, Scene, Spec, Status, Terms, canonical_key, notation};
use crate::search::{Solver, SolverOptions};
use crate::{Action, Encoding, Outcome, Player, Result, Rng};

impl<B: Placement> Rules for LineGame<B> {
    type Position = Position<B>;

    const IS_BUILT_IN: bool = true;

    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn start(&self) -> Position<B> {
        Position { board: B::EMPTY_BOARD, stones_down: 0, status: Status::ToMove(Player::First) }
    }

    fn status(&self, position: &Position<B>) -> Status {
        position.status
    }

    #[inline]
    fn objection(&self, position: &Position<B>, action: Action) -> Option<&'static str> {
        position.board.landing(&self.grid, action).is_none().then_some(B::BLOCKED)
    }

    /// In both games an action is legal while the top row or the board has its cell free.
    #[inline]
    fn write_mask(&self, position: &Position<B>, mask: &mut [bool]) {
        let cells = self.grid.cells();
        for (legal, &held) in mask.iter_mut().zip(&position.board.stones()[cells - self.spec.actions..cells]) {
            *legal = held == EMPTY;
        }
    }

    #[inline(always)]
    fn play(&self, position: &mut Position<B>, action: Action) {
        let (mover, cell) = (self.mover(position), self.landing(position, action));
        let wins = position.board.would_win(&self.grid, action, cell, mover);
        position.board.put(&self.grid, cell, mover);
        position.stones_down += 1;
        position.status = if wins {
            Status::Over(Outcome::Win(mover))
        } else if usize::from(position.stones_down) == self.grid.cells() {
            Status::Over(Outcome::Draw)
        } else {
            Status::ToMove(mover.opponent())
        };
    }

    fn legal_actions(&self, position: &Position<B>) -> Vec<Action> {
        self.landings(position).map(|(action, _)| action).collect()
    }

    #[inline(always)]
    fn random_action(&self, position: &Position<B>, rng: &mut Rng) -> Action {
        loop {
            let action = rng.below(self.spec.actions);
            if self.objection(position, action).is_none() {
                return action;
            }
        }
    }

    fn observe(&self, position: &Position<B>, viewer: Player, planes: &mut [f32]) {
        self.fill_planes(position, viewer, Encoding::Basic, planes);
    }

    #[inline]
    fn write_planes(&self, position: &Position<B>, viewer: Player, encoding: Encoding, planes: &mut [f32]) -> bool {
        self.fill_planes(position, viewer, encoding, planes);
        true
    }

    fn restore(&self, planes: &[f32]) -> Option<(Position<B>, Player)> {
        self.restored(planes)
    }

    fn landing_cell(&self, position: &Position<B>, action: Action) -> Option<usize> {
        position.board.landing(&self.grid, action)
    }

    fn shaping(&self, position: &Position<B>, action: Action) -> Terms {
        self.shaping_terms(position, action)
    }

    fn proofs(&self, position: &Position<B>) -> Vec<Proof> {
        self.two_ply_proofs(position)
    }

    fn forcing_proofs(&self, position: &Position<B>) -> Vec<Proof> {
        let mut proofs = self.two_ply_proofs(position);
        if self.spec.actions == self.grid.cells() && self.grid.length > 2 {
            proofs.extend(forcing::proofs(&self.grid, position.board.stones(), self.mover(position)));
        }
        proofs
    }

    fn pack(&self, position: &Position<B>, bytes: &mut [u8]) {
        pack_stones(position.status, position.board.stones()[..self.grid.cells()].iter().copied(), bytes);
    }

    fn unpack(&self, bytes: &[u8]) -> Option<Position<B>> {
        Some(self.unpacked(bytes))
    }

    fn parse_word(&self, word: &str) -> Option<Result<Vec<Action>>> {
        Some(B::parse_word(&self.spec, word))
    }

    fn action_name(&self, action: Action) -> Option<String> {
        Some(B::format_action(&self.spec, action))
    }

    fn scene(&self, position: &Position<B>) -> Option<Scene> {
        let stones = &position.board.stones()[..self.grid.cells()];
        let mut winning_cells = Vec::new();
        self.grid.for_each_open_line(stones, |line, _, count| {
            winning_cells.extend(line.iter().map(|&cell| usize::from(cell)).filter(|_| count == self.grid.length));
        });
        winning_cells.sort_unstable();
        winning_cells.dedup();
        let scene = Scene::new(B::LOOK, stones.iter().copied().map(owner));
        Some(Scene { line_length: Some(self.grid.length), winning_cells, ..scene })
    }

    fn render(&self, position: &Position<B>) -> Option<String> {
        Some(B::diagram(&self.spec, |cell| notation::mark(owner(position.board.stones()[cell]))))
    }

    fn threatening_action(&self, position: &Position<B>, rng: &mut Rng) -> Option<Action> {
        let enemy = self.mover(position).opponent();
        rng.pick(&self.reaching(position, enemy, self.grid.length).collect::<Vec<_>>())
    }

    fn strategic_action(&self, position: &Position<B>, rng: &mut Rng) -> Option<Action> {
        let centre = self.grid.rows / 2 * self.grid.columns + self.grid.columns / 2;
        let centre =
            Some(centre % self.spec.actions).filter(|&action| self.landing_cell(position, action) == Some(centre));
        let first_reaching = |side, run| self.reaching(position, side, run).next();
        let opening = (centre, position.stones_down.into());
        tactics::strategic_action((self.mover(position), self.grid.length), first_reaching, opening, rng)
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

    fn key(&self, position: &Position<B>) -> Option<u128> {
        let stones = position.board.stones()[..self.grid.cells()].iter().enumerate();
        let held = stones.filter(|&(_, &held)| held != EMPTY).map(|(cell, &held)| (cell, u16::from(held)));
        // An engine's manager may set up a board with either side to move.
        let usual_mover = Player::BOTH[usize::from(position.stones_down % 2)];
        let is_out_of_turn = position.status == Status::ToMove(usual_mover.opponent());
        Some(canonical_key(&self.spec.symmetries, held, is_out_of_turn.into()))
    }

    fn sufficient_actions(&self, position: &Position<B>) -> Vec<Action> {
        tactics::sufficient_actions(self, position, |side| self.reaching(position, side, self.grid.length).next())
    }

    fn most_plies_left(&self, position: &Position<B>) -> Option<usize> {
        Some(self.grid.cells() - usize::from(position.stones_down))
    }

    fn solver(self: Arc<Self>, options: SolverOptions) -> Box<dyn Solver<Position<B>>> {
        B::solver(self, options)
    }
}
