//! The laws of [`Rules`](crate::rules::Rules), tried along random games.

use std::collections::HashSet;

use super::advice::mistake_in_observation;
use super::keys::check_keys;
use super::{Game, State};
use crate::rules::{Look, Slots, Status, survey::REPEATABLE};
use crate::{Action, Encoding, Error, Outcome, Player, Result, Rng};

/// Games are played until they have shown this many positions.
const POSITIONS: usize = 2000;
/// The laws that look two plies ahead are tried on about this many successors.
const LOOKAHEAD_BUDGET: usize = 100;
const PROBABILITY_TOLERANCE: f64 = 1e-6;

/// Tries a game against the laws of [`Rules`](crate::rules::Rules), on the same random games each time.
/// The error names the first law that is broken, and the moves that break it; or else a mistake in the observation.
pub fn check(game: &Game) -> Result<()> {
    match check_positions(game, POSITIONS)? {
        Some(mistake) => Err(Error::input(mistake)),
        None => Ok(()),
    }
}

/// Quick enough to come before every run. A poor observation can still be trained on, so it only gives a warning.
pub(crate) fn check_briefly(game: &Game) -> Result<()> {
    if let Some(mistake) = check_positions(game, POSITIONS / 20)? {
        tracing::warn!("{mistake}");
    }
    Ok(())
}

/// Gives the mistake in the observation, if there is one.
fn check_positions(game: &Game, positions: usize) -> Result<Option<String>> {
    let mut checker = Checker { game, rng: Rng::new(1), moves: Vec::new(), positions: 0, planes_have_changed: false };
    Error::catch(|| {
        checker.require(Game::new(game.name()).is_ok_and(|again| again == *game), "its name gives the game back")?;
        // First, since rules that draw random numbers seem to break every other law too.
        while checker.positions < positions / 2 {
            checker.check_repeatability()?;
        }
        checker.rng = Rng::new(1);
        checker.positions = 0;
        while checker.positions < positions {
            checker.play_game()?;
        }
        // Not of every game, since in some the players may do nothing but pass.
        checker.require(
            checker.planes_have_changed,
            "the planes show the position, and so change in the course of a game",
        )?;
        check_keys(&game.start())?;
        if game.is_built_in() || game.spec().is_absolute {
            return Ok(None);
        }
        mistake_in_observation(game, &game.random_moves(positions)?)
    })
}

struct Checker<'a> {
    game: &'a Game,
    rng: Rng,
    /// Those of the game in hand.
    moves: Vec<Action>,
    positions: usize,
    planes_have_changed: bool,
}

/// All that can be seen of a position.
#[derive(PartialEq)]
struct Appearance {
    status: Status,
    legal: Vec<Action>,
    planes: [Vec<f32>; 2],
}

impl Appearance {
    fn of(state: &State) -> Self {
        let planes = Player::BOTH.map(|viewer| state.observation(viewer, Encoding::Threats));
        Self { status: state.inner.status(), legal: state.legal_actions(), planes }
    }
}

impl Checker<'_> {
    fn require(&self, holds: bool, law: &str) -> Result<()> {
        if holds {
            return Ok(());
        }
        let moves = self.game.format_moves(&self.moves);
        Err(Error::input(format!("{} breaks the law that {law}. The moves: {moves}", self.game)))
    }

    fn play_game(&mut self) -> Result<()> {
        self.moves.clear();
        let game = self.game;
        let mut seen = Vec::new();
        let mut state = game.start();
        self.require(state.to_move() == Some(Player::First) || state.is_roll(), "the first player moves at the start")?;
        let mut images: Vec<State> = game.spec().symmetries.iter().map(|_| game.start()).collect();
        loop {
            self.positions += 1;
            while state.is_roll() {
                self.check_chances(&state)?;
                let outcome = state.random_action(&mut self.rng).expect("a roll has outcomes");
                self.moves.push(outcome);
                state.play(outcome)?;
                for image in &mut images {
                    self.require(image.play(outcome).is_ok(), "a symmetry keeps the outcomes of a roll")?;
                }
            }
            self.check_legality(&state)?;
            let appearance = Appearance::of(&state);
            self.check_planes(&state, &appearance)?;
            self.check_symmetries(&appearance, &images)?;
            self.check_storage(&state, &appearance)?;
            if state.outcome().is_some() {
                seen.push(appearance);
                self.planes_have_changed |= self.planes_change(&seen);
                return Ok(());
            }
            if self.rng.below(appearance.legal.len().pow(2)) < LOOKAHEAD_BUDGET {
                self.check_proofs(&state)?;
                self.check_suggested_actions(&state)?;
            }
            let action = state.inner.exploring_action(&mut self.rng);
            self.moves.push(action);
            let next = state.after(action)?;
            self.require(Appearance::of(&state) == appearance, "a move leaves the position before it as it was")?;
            self.check_lines(&state, action, &next)?;
            let name = game.format_action(action).to_uppercase();
            self.require(game.parse_moves(&name).is_ok_and(|read| read == [action]), "a move's name gives it back")?;
            for (image, symmetry) in images.iter_mut().zip(&game.spec().symmetries) {
                self.require(image.play(symmetry.actions[action]).is_ok(), "a symmetry keeps legal moves legal")?;
            }
            seen.push(appearance);
            state = next;
        }
    }

    fn check_chances(&self, state: &State) -> Result<()> {
        let chances = state.chances();
        let total: f64 = chances.iter().map(|&(_, probability)| probability).sum();
        let are_positive = chances.iter().all(|&(_, probability)| probability > 0.0);
        self.require(
            are_positive && (total - 1.0).abs() < PROBABILITY_TOLERANCE,
            "a roll's probabilities are above 0, and add up to 1",
        )?;
        let outcomes: HashSet<Action> = chances.iter().map(|&(outcome, _)| outcome).collect();
        self.require(outcomes.len() == chances.len(), "each outcome of a roll is listed once")
    }

    fn check_legality(&self, state: &State) -> Result<()> {
        let legal = state.legal_actions();
        let count = self.game.action_count();
        self.require(
            legal.is_empty() == state.outcome().is_some(),
            "a game that goes on has a legal action. Give a player who cannot move an action to pass, or end the game",
        )?;
        self.require(legal.iter().all(|&action| action < count), &format!("actions are below their count, {count}"))?;
        self.require(legal.is_sorted_by(|a, b| a < b), "each legal action is listed once")?;
        let mut mask = vec![true; count];
        state.inner.write_mask(&mut mask);
        let masked = (0..count).filter(|&action| mask[action]);
        self.require(masked.eq(legal), "a position always has the same legal actions")?;
        // One action a position, since the default lists all legal actions to answer.
        let action = self.positions % count;
        self.require(state.inner.allows(action) == mask[action], "`why_illegal` refuses exactly the illegal actions")
    }

    fn check_planes(&self, state: &State, appearance: &Appearance) -> Result<()> {
        self.require(appearance.planes.iter().flatten().all(|value| value.is_finite()), "planes are finite")?;
        let mut reused = vec![f32::NAN; self.game.observation_shape(Encoding::Basic).iter().product()];
        state.inner.observe(Player::First, Encoding::Basic, &mut reused);
        let is_same = appearance.planes[0].starts_with(&reused);
        self.require(
            is_same,
            "the basic planes are the same in every encoding, and are overwritten if the spec says so",
        )?;
        let scene = state.scene();
        let cells = self.game.spec().cells();
        let fits = match scene.look {
            Look::Text => true,
            Look::Beads => !scene.cells.is_empty() && scene.cells.len().is_multiple_of(cells),
            _ => scene.cells.len() == cells,
        };
        self.require(fits, "`stones` has one entry for each cell")?;
        self.require(!state.to_string().is_empty(), "a position has a text")?;
        if self.game.spec().slots == Slots::Landing {
            self.check_landing_cells(state, appearance)?;
        }
        if let Some(mover) = state.to_move()
            && self.game.reads_observations()
        {
            let shown = self.game.state_showing(&appearance.planes[mover.index()]);
            let is_same = shown.is_ok_and(|(shown, _)| shown.legal_actions() == appearance.legal);
            self.require(is_same, "`read_observation` gives the position back")?;
        }
        Ok(())
    }

    /// An exported network finds a column's landing cell by counting the pieces in the first two planes.
    fn check_landing_cells(&self, state: &State, appearance: &Appearance) -> Result<()> {
        let spec = self.game.spec();
        let pieces = appearance.planes[0].iter().take(2 * spec.cells());
        for &column in &appearance.legal {
            let height: f32 = pieces.clone().skip(column).step_by(spec.columns).sum();
            let lands_on_top = state.cell_of(column) == Some(height as usize * spec.columns + column);
            self.require(lands_on_top, "a piece lands on those that the first two planes show in its column")?;
        }
        Ok(())
    }

    /// The network on lines reads an action's value off the cell that it fills, and sees no threat beyond the lines.
    fn check_lines(&self, before: &State, action: Action, after: &State) -> Result<()> {
        let Some(lines) = &self.game.spec().lines else { return Ok(()) };
        let [stones, next_stones] = [before, after].map(|state| state.inner.stones().unwrap_or_default());
        let has_all_cells = stones.len() == lines.cells() && next_stones.len() == lines.cells();
        self.require(has_all_cells, "`stones` has one entry for each cell")?;
        let landing = lines.landing_cell(&stones, action);
        self.require(
            landing.is_some_and(|cell| next_stones[cell] == before.to_move()),
            "with `lines`, action a puts the mover's stone on the first empty cell of a, a + actions and so on",
        )?;
        let holds_a_line = |side: Player| {
            let is_held = |cell: u16| next_stones[usize::from(cell)] == Some(side);
            lines.lines.iter().any(|line| line.iter().all(|member| is_held(member.cell)))
        };
        // The rules may say that a row longer than a line does not win.
        let holds_an_overline = |side: Player| {
            let is_held = |cell: u16| next_stones[usize::from(cell)] == Some(side);
            lines.rows.iter().any(|row| row.members.iter().map(|member| member.cell).chain(row.ends).all(is_held))
        };
        for side in Player::BOTH {
            let has_won = after.outcome() == Some(Outcome::Win(side));
            let must_have_won = holds_a_line(side) && !holds_an_overline(side);
            self.require(has_won || !must_have_won, "a side that has filled one of `lines` has won")?;
            // A full board without a line may go to either side.
            let is_explained = !has_won || holds_a_line(side) || !next_stones.contains(&None);
            self.require(is_explained, "`lines` has every line that wins")?;
        }
        Ok(())
    }

    fn check_symmetries(&self, appearance: &Appearance, images: &[State]) -> Result<()> {
        let spec = self.game.spec();
        for (image, symmetry) in images.iter().map(Appearance::of).zip(&spec.symmetries).skip(1) {
            let is_alike = image.status == appearance.status && image.legal.len() == appearance.legal.len();
            self.require(is_alike, "a symmetry keeps the mover, the number of moves and the result")?;
            let planes = appearance.planes.iter().flat_map(|planes| planes.chunks(spec.cells()));
            let moved = image.planes.iter().flat_map(|planes| planes.chunks(spec.cells()));
            let follows = planes.zip(moved).all(|(plane, moved)| symmetry.maps(plane, moved));
            self.require(follows, "a symmetry moves the cells of every plane with the actions")?;
        }
        Ok(())
    }

    fn check_storage(&self, state: &State, appearance: &Appearance) -> Result<()> {
        // The plies are not packed.
        if self.game.spec().packed_bytes.is_some() && !state.is_cut_off() {
            let unpacked = self.game.state_from_bytes(&state.to_bytes());
            self.require(unpacked.is_ok_and(|state| Appearance::of(&state) == *appearance), "packing loses nothing")?;
        }
        Ok(())
    }

    fn check_proofs(&self, state: &State) -> Result<()> {
        let mover = state.mover()?;
        let legal = state.legal_actions();
        let mut proven = HashSet::new();
        for proof in state.inner.forcing_proofs() {
            let is_sound = legal.contains(&proof.action) && proven.insert(proof.action) && proof.plies > 0;
            self.require(is_sound && (-1..=1).contains(&proof.value), "each proof is of another legal action")?;
            let next = state.after(proof.action)?;
            let claimed = Some(Outcome::from_value(proof.value.into(), mover));
            let ends = |reply: Action| next.after(reply).is_ok_and(|end| end.outcome() == claimed);
            let is_true = match (next.outcome(), proof.plies) {
                (Some(outcome), plies) => Some(outcome) == claimed && plies == 1,
                (None, 1) => false,
                (None, 2) => next.legal_actions().into_iter().any(ends),
                (None, _) => true,
            };
            self.require(
                is_true,
                &format!("proofs are true, and that of {} is not", self.game.format_action(proof.action)),
            )?;
        }
        Ok(())
    }

    fn check_suggested_actions(&mut self, state: &State) -> Result<()> {
        let legal = state.legal_actions();
        let rng = &mut self.rng;
        let mut scripted = vec![state.inner.threatening_action(rng), state.inner.strategic_action(rng)];
        for style in 0..self.game.spec().styles.len() {
            scripted.push(state.inner.style_action(style, rng));
        }
        self.require(scripted.iter().flatten().all(|action| legal.contains(action)), "scripts play legal moves")?;
        for actions in state.inner.hinted_actions() {
            let are_legal = !actions.is_empty() && actions.iter().all(|action| legal.contains(action));
            self.require(are_legal, "a search hint lists legal actions, and at least one")?;
        }
        Ok(())
    }

    /// Plays one random game twice, side by side. It stops at any other broken law, which comes to light later.
    fn check_repeatability(&mut self) -> Result<()> {
        self.moves.clear();
        let mut twins = [self.game.start(), self.game.start()];
        for twin in &mut twins {
            twin.inner.restart();
        }
        loop {
            self.positions += 1;
            let [first, second] = twins.each_ref().map(|state| {
                let planes =
                    if state.is_roll() { Vec::new() } else { state.observation(Player::First, Encoding::Basic) };
                let bits: Vec<u32> = planes.into_iter().map(f32::to_bits).collect();
                (state.inner.status(), state.legal_actions(), state.chances(), bits)
            });
            self.require(first == second, REPEATABLE)?;
            let (_, legal, ..) = first;
            let action = if twins[0].is_roll() { twins[0].random_action(&mut self.rng) } else { self.rng.pick(&legal) };
            let Some(action) = action.filter(|&action| twins[0].inner.allows(action)) else { return Ok(()) };
            self.moves.push(action);
            for twin in &mut twins {
                self.require(twin.play(action).is_ok(), REPEATABLE)?;
            }
        }
    }

    fn planes_change(&self, seen: &[Appearance]) -> bool {
        let basic = self.game.observation_shape(Encoding::Basic).iter().product();
        let differs =
            |other: &Appearance| other.planes.iter().zip(&seen[0].planes).any(|(a, b)| a[..basic] != b[..basic]);
        seen.iter().any(differs)
    }
}
