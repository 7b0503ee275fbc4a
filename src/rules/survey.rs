//! Completes the spec of a game from outside with what a few random games show.
//!
//! Stored networks depend on the answers, so neither the games nor the thresholds may change.

use super::spec::Slots;
use super::{Action, Player, Rules, Spec, Symmetry};
use crate::{Error, Result, Rng};

const GAMES: usize = 8;
/// A game that lasts longer is taken never to end.
pub const MAX_PLIES: usize = 10_000;
/// The share of moves that must change a cell for it to count as theirs.
const AGREEMENT: f64 = 0.9;
/// Lines of play that the solver gets through, with positions met once and without.
const TRACTABLE_LINES: [f64; 2] = [1e12, 1e8];
/// Those that the extended encoding adds: the viewer's seat, and the cells of the legal actions.
pub const ADDED_PLANES: usize = 2;

/// A move, with the cells that it changed.
type Change = (Action, Vec<bool>);

pub fn complete<R: Rules>(rules: &R) -> Result<Spec> {
    let mut spec = rules.spec();
    spec.check_sizes()?;
    let (mut rng, mut changes, mut lines) = (Rng::new(0), Vec::new(), 0.0);
    for _ in 0..GAMES {
        lines += play_game(rules, &spec, &mut rng, &mut changes) / GAMES as f64;
    }
    spec.is_tractable = lines <= TRACTABLE_LINES[usize::from(rules.key(&rules.start()).is_none())];
    spec.extended_planes = spec.basic_planes + ADDED_PLANES;
    if spec.slots == Slots::None {
        spec = with_recognised_cells(spec, &changes);
    }
    let identity = Symmetry { cells: (0..spec.cells()).collect(), actions: (0..spec.actions).collect() };
    let mut turns = if spec.turns_with_board { board_symmetries(&spec)? } else { Vec::new() };
    let start = planes(rules, &spec, &rules.start());
    turns.retain(|turn| {
        start
            .chunks(spec.cells())
            .all(|plane| plane.iter().zip(&turn.cells).all(|(value, &cell)| *value == plane[cell]))
    });
    for symmetry in [identity].into_iter().chain(turns).chain(std::mem::take(&mut spec.symmetries)) {
        if !spec.symmetries.contains(&symmetry) {
            spec.symmetries.push(symmetry);
        }
    }
    Ok(spec)
}

fn planes<R: Rules>(rules: &R, spec: &Spec, position: &R::Position) -> Vec<f32> {
    let mut planes = vec![0.0; spec.basic_planes * spec.cells()];
    rules.observe(position, Player::First, &mut planes);
    planes
}

/// Gives the product of the numbers of legal actions, whose mean is the number of lines of play.
/// It stops at a broken law, which `check` names.
fn play_game<R: Rules>(rules: &R, spec: &Spec, rng: &mut Rng, changes: &mut Vec<Change>) -> f64 {
    let (mut position, mut lines) = (rules.start(), 1.0);
    let mut before = planes(rules, spec, &position);
    for _ in 0..MAX_PLIES {
        let legal = if rules.status(&position).outcome().is_some() { break } else { rules.legal_actions(&position) };
        let Some(action) = rng.pick(&legal).filter(|&action| action < spec.actions) else { break };
        lines *= legal.len() as f64;
        rules.play(&mut position, action);
        let after = planes(rules, spec, &position);
        changes.push((action, changed_cells(&before, &after, spec.cells())));
        before = after;
    }
    lines
}

/// A plane that changes everywhere, such as one for the player to move, points at no cell.
fn changed_cells(before: &[f32], after: &[f32], cells: usize) -> Vec<bool> {
    let planes = before.chunks(cells).zip(after.chunks(cells));
    let local: Vec<_> = planes.filter(|(before, after)| before.iter().zip(*after).any(|(a, b)| a == b)).collect();
    (0..cells).map(|cell| local.iter().any(|(before, after)| before[cell] != after[cell])).collect()
}

fn with_recognised_cells(spec: Spec, changes: &[Change]) -> Spec {
    let (cells, per_cell) = (spec.cells(), spec.actions / spec.cells());
    let on_board = cells * per_cell;
    let numberings: [&dyn Fn(Action) -> usize; 2] = [&|action| action / per_cell, &|action| action % cells];
    let moves: Vec<&Change> = changes.iter().filter(|(action, _)| *action < on_board).collect();
    let fits = |cell_of: &&dyn Fn(Action) -> usize| {
        let agreeing = moves.iter().filter(|(action, changed)| changed[cell_of(*action)]).count();
        2 * moves.len() > changes.len() && agreeing as f64 >= AGREEMENT * moves.len() as f64
    };
    match numberings.into_iter().find(fits) {
        Some(cell_of) => spec.action_cells(|action| (action < on_board).then(|| cell_of(action))),
        None => spec,
    }
}

fn board_symmetries(spec: &Spec) -> Result<Vec<Symmetry>> {
    let mut on_cell = vec![Vec::new(); spec.cells()];
    (0..spec.actions)
        .for_each(|action| spec.fixed_cell(action).into_iter().for_each(|cell| on_cell[cell].push(action)));
    if spec.slots == Slots::None || on_cell.iter().any(|actions| actions.len() != on_cell[0].len()) {
        return Err(Error::input(
            "the board's symmetries need as many actions on each cell: give the actions' cells, or list each symmetry",
        ));
    }
    let with_actions = |Symmetry { cells, .. }| {
        let mut actions: Vec<Action> = (0..spec.actions).collect();
        for (from, &to) in on_cell.iter().zip(&cells) {
            from.iter().zip(&on_cell[to]).for_each(|(&action, &image)| actions[action] = image);
        }
        Symmetry { cells, actions }
    };
    Ok(Symmetry::of_rectangle(spec.rows, spec.columns, 1).into_iter().map(with_actions).collect())
}
