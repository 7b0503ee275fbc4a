//! Connect4 in three dimensions as [`Rules`], with its [`SearchHints`].

use super::{Connect4In3d, MAX_PEGS, Position};
use crate::games::lines::{opening_action, strategic_action, sufficient_actions, terms_of_runs};
use crate::rules::{Look, Proof, Rules, Scene, SearchHints, Spec, Status, Terms, canonical_key, notation};
use crate::{Action, Outcome, Player, Result, Rng};

impl Rules for Connect4In3d {
    type Position = Position;

    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn start(&self) -> Position {
        Position { beads: [[0; MAX_PEGS]; 2], beads_down: 0, status: Status::ToMove(Player::First) }
    }

    fn status(&self, position: &Position) -> Status {
        position.status
    }

    fn legal_actions(&self, position: &Position) -> Vec<Action> {
        self.open_pegs(position).collect()
    }

    fn why_illegal(&self, position: &Position, peg: Action) -> Option<&'static str> {
        (position.height(peg) == self.space.height).then_some("the peg is full")
    }

    fn play(&self, position: &mut Position, peg: Action) {
        let mover = self.mover(position);
        let wins = self.space.run(position, peg, mover) >= self.space.length;
        position.drop_bead(peg, mover);
        position.status = if wins {
            Status::Over(Outcome::Win(mover))
        } else if usize::from(position.beads_down) == self.space.cells() {
            Status::Over(Outcome::Draw)
        } else {
            Status::ToMove(mover.opponent())
        };
    }

    fn observe(&self, position: &Position, viewer: Player, planes: &mut [f32]) {
        self.write_planes(position, viewer, planes);
    }

    fn read_observation(&self, planes: &[f32]) -> Option<(Position, Player)> {
        self.read_planes(planes)
    }

    fn parse_word(&self, word: &str) -> Option<Result<Vec<Action>>> {
        Some(notation::parse_cell(word, &self.spec).map(|peg| vec![peg]))
    }

    fn action_name(&self, peg: Action) -> Option<String> {
        Some(notation::format_cell(peg, &self.spec))
    }

    fn landing_cell(&self, position: &Position, peg: Action) -> Option<usize> {
        Some(position.height(peg) * self.space.pegs + peg)
    }

    fn stones(&self, position: &Position) -> Option<Vec<Option<Player>>> {
        Some((0..self.space.cells()).map(|cell| position.owner(self.space.place(cell))).collect())
    }

    fn annotate_scene(&self, position: &Position, scene: &mut Scene) {
        scene.look = Look::Beads;
        scene.line_length = Some(self.space.length);
        for (line, _, count) in self.space.open_lines(position) {
            if count == self.space.length {
                scene.winning_cells.extend(line.iter().map(|&place| self.space.cell(place)));
            }
        }
        scene.winning_cells.sort_unstable();
        scene.winning_cells.dedup();
    }

    fn render(&self, position: &Position) -> Option<String> {
        let level = |level: usize| {
            notation::lettered_diagram(&self.spec, 1, |peg| notation::mark(position.owner((peg as u8, level as u8))))
        };
        Some(notation::side_by_side((0..self.space.height).map(level), 2 + 2 * self.spec.columns, str::len))
    }

    fn key(&self, position: &Position) -> Option<u128> {
        let stack = |peg: usize| (peg, u16::from_le_bytes(position.beads.map(|side| side[peg])));
        Some(canonical_key(&self.spec.symmetries, (0..self.space.pegs).map(stack).filter(|&(_, beads)| beads > 0), 0))
    }

    fn pack(&self, position: &Position, bytes: &mut [u8]) {
        bytes[0] = position.status.to_byte();
        for (packed, beads) in bytes[1..].chunks_mut(self.space.pegs).zip(&position.beads) {
            packed.copy_from_slice(&beads[..self.space.pegs]);
        }
    }

    fn unpack(&self, bytes: &[u8]) -> Option<Position> {
        let mut position = Position { status: Status::from_byte(bytes[0]), ..self.start() };
        let (first, second) = bytes[1..].split_at(self.space.pegs);
        for peg in 0..self.space.pegs {
            for level in 0..self.space.height.min((first[peg] | second[peg]).trailing_ones() as usize) {
                position.drop_bead(peg, Player::BOTH[usize::from(second[peg] >> level & 1)]);
            }
        }
        Some(position)
    }

    fn lines(&self) -> Vec<Vec<usize>> {
        self.space.lines().map(|line| line.iter().map(|&place| self.space.cell(place)).collect()).collect()
    }

    fn shaping(&self, position: &Position, peg: Action) -> Terms {
        let run = |side| self.space.run(position, peg, side);
        terms_of_runs(run(self.mover(position)), run(self.mover(position).opponent()) - 1, self.space.length)
    }

    fn proofs(&self, position: &Position) -> Vec<Proof> {
        let mover = self.mover(position);
        let length = self.space.length;
        let threats: Vec<Action> = self.reaching(position, mover.opponent(), length).collect();
        let prove = |action: Action| {
            let next = self.after(position, action);
            if let Status::Over(outcome) = next.status {
                return Some(Proof { action, value: outcome.value_for(mover), plies: 1 });
            }
            let opens_a_threat = || {
                self.why_illegal(&next, action).is_none() && self.space.run(&next, action, mover.opponent()) >= length
            };
            let loses = threats.iter().any(|&peg| peg != action) || opens_a_threat();
            loses.then_some(Proof { action, value: -1, plies: 2 })
        };
        self.open_pegs(position).filter_map(prove).collect()
    }

    fn heuristic(&self, position: &Position, side: Player) -> i64 {
        self.space.open_lines(position).map(|(_, owner, count)| i64::from(owner.sign(side)) << (2 * count)).sum()
    }

    fn threatening_action(&self, position: &Position, rng: &mut Rng) -> Option<Action> {
        rng.pick(&self.reaching(position, self.mover(position).opponent(), self.space.length).collect::<Vec<_>>())
    }

    fn strategic_action(&self, position: &Position, rng: &mut Rng) -> Option<Action> {
        let centre = self.spec.rows / 2 * self.spec.columns + self.spec.columns / 2;
        let is_playable = self.why_illegal(position, centre).is_none();
        let opening = opening_action(is_playable.then_some(centre), position.beads_down.into());
        let first_reaching = |side, run| self.reaching(position, side, run).next();
        strategic_action(self.mover(position), self.space.length, first_reaching, rng).or(opening)
    }

    fn search_hints(&self) -> &impl SearchHints<Position> {
        self
    }
}

impl SearchHints<Position> for Connect4In3d {
    fn sufficient_actions(&self, position: &Position) -> Option<Vec<Action>> {
        Some(sufficient_actions(self, position, |side| self.reaching(position, side, self.space.length).next()))
    }

    fn most_plies_left(&self, position: &Position) -> Option<usize> {
        Some(self.space.cells() - usize::from(position.beads_down))
    }
}
