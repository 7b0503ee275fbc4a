//! The line games as [`Rules`].

use super::{EMPTY, LineGame, Placement, Position, owner, pack_stones, tactics};
use crate::rules::{Proof, Rules, Scene, SearchHints, Spec, Status, Terms, canonical_key, notation};
use crate::{Action, Outcome, Player, Result, Rng};

impl<B: Placement> Rules for LineGame<B> {
    type Position = Position<B>;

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
    fn why_illegal(&self, position: &Position<B>, action: Action) -> Option<&'static str> {
        position.board.landing(&self.grid, action).is_none().then_some(B::BLOCKED)
    }

    #[inline]
    fn write_mask(&self, position: &Position<B>, mask: &mut [bool]) {
        position.board.write_mask(mask);
    }

    #[inline(always)]
    fn play(&self, position: &mut Position<B>, action: Action) {
        let mover = self.mover(position);
        let cell = self.landing(position, action);
        let wins = position.board.would_win(&self.grid, action, cell, mover);
        position.board.put(&self.grid, action, cell, mover);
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
            if self.why_illegal(position, action).is_none() {
                return action;
            }
        }
    }

    #[inline(always)]
    fn observe(&self, position: &Position<B>, viewer: Player, planes: &mut [f32]) {
        self.write_planes(position, viewer, planes);
    }

    fn read_observation(&self, planes: &[f32]) -> Option<(Position<B>, Player)> {
        self.read_planes(planes)
    }

    fn landing_cell(&self, position: &Position<B>, action: Action) -> Option<usize> {
        position.board.landing(&self.grid, action)
    }

    fn lines(&self) -> Vec<Vec<usize>> {
        self.grid.lines().map(|line| line.iter().map(|&cell| cell.into()).collect()).collect()
    }

    fn shaping(&self, position: &Position<B>, action: Action) -> Terms {
        self.shaping_terms(position, action)
    }

    fn proofs(&self, position: &Position<B>) -> Vec<Proof> {
        self.two_ply_proofs(position)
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

    fn stones(&self, position: &Position<B>) -> Option<Vec<Option<Player>>> {
        Some(position.board.stones()[..self.grid.cells()].iter().copied().map(owner).collect())
    }

    fn annotate_scene(&self, position: &Position<B>, scene: &mut Scene) {
        scene.look = B::LOOK;
        scene.line_length = Some(self.grid.length);
        self.grid.for_each_open_line(position.board.stones(), |line, _, count| {
            if count == self.grid.length {
                scene.winning_cells.extend(line.iter().map(|&cell| usize::from(cell)));
            }
        });
        scene.winning_cells.sort_unstable();
        scene.winning_cells.dedup();
    }

    fn render(&self, position: &Position<B>) -> Option<String> {
        Some(B::diagram(&self.spec, |cell| notation::mark(owner(position.board.stones()[cell]))))
    }

    fn threatening_action(&self, position: &Position<B>, rng: &mut Rng) -> Option<Action> {
        let enemy = self.mover(position).opponent();
        rng.pick(&self.reaching(position, enemy, self.grid.length).collect::<Vec<_>>())
    }

    fn strategic_action(&self, position: &Position<B>, rng: &mut Rng) -> Option<Action> {
        let centre_cell = self.grid.rows / 2 * self.grid.columns + self.grid.columns / 2;
        let centre_action = centre_cell % self.spec.actions;
        let is_playable = self.landing_cell(position, centre_action) == Some(centre_cell);
        let opening = tactics::opening_action(is_playable.then_some(centre_action), position.stones_down.into());
        let first_reaching = |side, run| self.reaching(position, side, run).next();
        tactics::strategic_action(self.mover(position), self.grid.length, first_reaching, rng).or(opening)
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

    fn key(&self, position: &Position<B>) -> Option<u128> {
        let stones = position.board.stones()[..self.grid.cells()].iter().enumerate();
        let held = stones.filter(|&(_, &held)| held != EMPTY).map(|(cell, &held)| (cell, u16::from(held)));
        // An engine's manager may set up a board with either side to move.
        let usual_mover = Player::BOTH[usize::from(position.stones_down % 2)];
        let is_out_of_turn = position.status == Status::ToMove(usual_mover.opponent());
        Some(canonical_key(&self.spec.symmetries, held, is_out_of_turn.into()))
    }

    fn search_hints(&self) -> &impl SearchHints<Position<B>> {
        self
    }
}
