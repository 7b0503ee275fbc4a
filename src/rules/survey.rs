//! Completes a game's spec: what the game has left unsaid is inferred from a few random games.
//!
//! Stored networks depend on the answers, so neither the games nor the thresholds may change.

use std::sync::Arc;

use super::spec::Slots;
use super::{Action, Lines, Player, Rules, Spec, Symmetry, chance, moving};
use crate::{Error, Result, Rng};

const GAMES: usize = 8;
/// A random game that lasts longer is taken never to end.
const MAX_PLIES: usize = 10_000;
/// The default ply limit is the longer of this, and so many times the longest random game that ended.
const USUAL_PLY_LIMIT: usize = 500;
const LIMIT_PER_RANDOM_GAME: usize = 4;
/// The share of moves that must change a cell for it to count as theirs.
const AGREEMENT: f64 = 0.9;
/// The largest game trees, in leaves, that the solver gets through. A key lets it meet each position once.
const TRACTABLE_LEAVES_WITH_KEY: f64 = 1e12;
const TRACTABLE_LEAVES_WITHOUT_KEY: f64 = 1e8;
/// What the extended encoding adds for a game without feature planes: the seat, and the cells of the legal actions.
const DEFAULT_FEATURE_PLANES: usize = 2;

pub const REPEATABLE: &str = "the same moves always give the same position. If the rules draw random numbers, make \
                              each draw a position of its own, whose outcomes `chances` lists";

/// A move of a random game.
#[derive(PartialEq)]
struct Move {
    action: Action,
    changed_cells: Vec<bool>,
}

/// What the random games showed.
#[derive(Default)]
struct Survey {
    moves: Vec<Move>,
    /// Knuth's estimate of the game tree: the mean product of the numbers of legal actions.
    tree_leaves: f64,
    /// The plies of the longest game that ended by its rules.
    longest: usize,
    has_rolled: bool,
}

pub fn complete<R: Rules>(rules: &R) -> Result<Spec> {
    let mut spec = rules.spec();
    spec.check_sizes()?;
    if !spec.declares_tractability || spec.slots == Slots::None || spec.max_plies.is_none() {
        let survey = Survey::new(rules, &spec);
        if survey.has_rolled && !spec.has_chance {
            return Err(Error::input("a game whose `chances` lists outcomes needs `with_chance` in its spec"));
        }
        spec.max_plies.get_or_insert((LIMIT_PER_RANDOM_GAME * survey.longest).clamp(USUAL_PLY_LIMIT, MAX_PLIES));
        if !spec.declares_tractability {
            let has_key = rules.key(&rules.start()).is_some();
            let limit = if has_key { TRACTABLE_LEAVES_WITH_KEY } else { TRACTABLE_LEAVES_WITHOUT_KEY };
            spec.is_tractable = survey.tree_leaves <= limit;
        }
        if spec.slots == Slots::None {
            spec = with_recognised_cells(spec, &survey.moves);
        }
    }
    spec.is_tractable &= !spec.has_chance;
    if !spec.has_feature_planes {
        spec.extended_planes = spec.basic_planes + DEFAULT_FEATURE_PLANES;
    }
    // Moves that draw random numbers have no cells that a survey could find, and then that is the fault to name.
    spec.symmetries = all_symmetries(rules, &spec).map_err(|error| {
        if is_repeatable(rules, &spec) { error } else { Error::input(format!("it breaks the law that {REPEATABLE}")) }
    })?;
    spec.lines = checked_lines(rules, &spec)?;
    Ok(spec)
}

/// Whether a few random games change the same cells when they are played again.
fn is_repeatable<R: Rules>(rules: &R, spec: &Spec) -> bool {
    let [first, second] = [(); 2].map(|()| Survey::new(rules, spec).moves);
    first == second
}

fn checked_lines<R: Rules>(rules: &R, spec: &Spec) -> Result<Option<Arc<Lines>>> {
    let lines = rules.lines();
    if lines.is_empty() {
        return Ok(None);
    }
    let Some(stones) = rules.stones(&rules.start()) else {
        return Err(Error::input("a game with `lines` needs `stones` too, which says who holds each of their cells"));
    };
    if !stones.len().is_multiple_of(spec.cells()) {
        let sizes = format!("`stones` gives {} cells, and a plane has {}", stones.len(), spec.cells());
        return Err(Error::input(format!("a game with `lines` must observe its board as planes, but {sizes}")));
    }
    Ok(Some(Arc::new(Lines::new(&lines, stones.len(), spec.actions)?)))
}

impl Survey {
    fn new<R: Rules>(rules: &R, spec: &Spec) -> Self {
        let mut survey = Self::default();
        let mut rng = Rng::new(0);
        for _ in 0..GAMES {
            survey.play_game(rules, spec, &mut rng);
        }
        survey
    }

    /// It stops at a broken law, which `check` names.
    fn play_game<R: Rules>(&mut self, rules: &R, spec: &Spec, rng: &mut Rng) {
        let mut position = rules.start();
        let mut leaves = 1.0;
        if !roll_all(rules, &mut position, rng) {
            return;
        }
        let mut before = basic_planes(rules, spec, &position);
        for plies in 0..spec.max_plies.unwrap_or(MAX_PLIES).min(MAX_PLIES) {
            if rules.status(&position).outcome().is_some() {
                self.longest = self.longest.max(plies);
                break;
            }
            let legal = rules.legal_actions(&position);
            let Some(action) = rng.pick(&legal).filter(|&action| action < spec.actions) else { break };
            leaves *= legal.len() as f64;
            rules.play(&mut position, action);
            self.has_rolled |= rules.status(&position).outcome().is_none() && !rules.chances(&position).is_empty();
            if !roll_all(rules, &mut position, rng) {
                break;
            }
            let after = basic_planes(rules, spec, &position);
            self.moves.push(Move { action, changed_cells: changed_cells(&before, &after, spec.cells()) });
            before = after;
        }
        self.tree_leaves += leaves / GAMES as f64;
    }
}

/// Rolls until a player is to move or the game is over. `false` if neither comes about.
fn roll_all<R: Rules>(rules: &R, position: &mut R::Position, rng: &mut Rng) -> bool {
    for _ in 0..chance::MAX_ROLLS_IN_A_ROW {
        let chances = if rules.status(position).outcome().is_some() { Vec::new() } else { rules.chances(position) };
        if chances.is_empty() {
            return true;
        }
        rules.play(position, chance::roll(&chances, rng));
    }
    false
}

fn basic_planes<R: Rules>(rules: &R, spec: &Spec, position: &R::Position) -> Vec<f32> {
    let mut planes = vec![0.0; spec.basic_planes * spec.cells()];
    rules.observe(position, Player::First, &mut planes);
    planes
}

/// A plane that changes everywhere, such as one for the player to move, points at no cell.
fn changed_cells(before: &[f32], after: &[f32], cells: usize) -> Vec<bool> {
    let mut changed = vec![false; cells];
    for (before, after) in before.chunks(cells).zip(after.chunks(cells)) {
        if (0..cells).all(|cell| before[cell] != after[cell]) {
            continue;
        }
        for cell in 0..cells {
            changed[cell] |= before[cell] != after[cell];
        }
    }
    changed
}

/// Gives the actions their cells, if they turn out to be numbered cell by cell or plane by plane.
fn with_recognised_cells(spec: Spec, moves: &[Move]) -> Spec {
    let cells = spec.cells();
    let per_cell = spec.actions / cells;
    let board_actions = cells * per_cell;
    let board_moves: Vec<&Move> = moves.iter().filter(|played| played.action < board_actions).collect();
    if 2 * board_moves.len() <= moves.len() {
        return spec;
    }
    let cell_by_cell = |action: Action| action / per_cell;
    let plane_by_plane = |action: Action| action % cells;
    let numberings: [&dyn Fn(Action) -> usize; 2] = [&cell_by_cell, &plane_by_plane];
    for cell_of in numberings {
        let agreeing = board_moves.iter().filter(|played| played.changed_cells[cell_of(played.action)]).count();
        if agreeing as f64 >= AGREEMENT * board_moves.len() as f64 {
            return spec.action_cells(|action| (action < board_actions).then(|| cell_of(action)));
        }
    }
    spec
}

/// The identity, the board's symmetries that keep the start, and the listed ones, each once.
/// A list that begins with the identity is complete as it is.
fn all_symmetries<R: Rules>(rules: &R, spec: &Spec) -> Result<Vec<Symmetry>> {
    let identity = Symmetry { cells: (0..spec.cells()).collect(), actions: (0..spec.actions).collect() };
    if !spec.has_board_symmetries && spec.symmetries.first() == Some(&identity) {
        return Ok(spec.symmetries.clone());
    }
    let mut candidates = Vec::new();
    if spec.has_board_symmetries {
        let mut start = rules.start();
        roll_all(rules, &mut start, &mut Rng::new(0));
        let start = basic_planes(rules, spec, &start);
        candidates = board_symmetries(spec)?;
        candidates.retain(|symmetry| start.chunks(spec.cells()).all(|plane| symmetry.maps(plane, plane)));
    }
    candidates.extend(spec.symmetries.iter().cloned());
    let mut symmetries = vec![identity];
    for symmetry in candidates {
        if !symmetries.contains(&symmetry) {
            symmetries.push(symmetry);
        }
    }
    Ok(symmetries)
}

/// The turns and reflections of the board, with each action following its cell.
fn board_symmetries(spec: &Spec) -> Result<Vec<Symmetry>> {
    if !spec.moves.is_empty() {
        return Ok(moving::symmetries(spec, &spec.moves));
    }
    let mut actions_on = vec![Vec::new(); spec.cells()];
    for action in 0..spec.actions {
        if let Some(cell) = spec.fixed_cell(action) {
            actions_on[cell].push(action);
        }
    }
    let has_fixed_cells = !matches!(spec.slots, Slots::None | Slots::Landing);
    if !has_fixed_cells || actions_on.iter().any(|actions| actions.len() != actions_on[0].len()) {
        return Err(Error::input(
            "the board's symmetries need as many actions on each cell: give the actions' cells, or list each symmetry",
        ));
    }
    let mut symmetries = Symmetry::of_rectangle(spec.rows, spec.columns, 1);
    for symmetry in &mut symmetries {
        symmetry.actions = (0..spec.actions).collect();
        for (cell, &moved_cell) in symmetry.cells.iter().enumerate() {
            for (&action, &image) in actions_on[cell].iter().zip(&actions_on[moved_cell]) {
                symmetry.actions[action] = image;
            }
        }
    }
    Ok(symmetries)
}
