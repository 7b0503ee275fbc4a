//! Mistakes, mostly in `observe`, that break no rule of the game, but keep a network from learning it.

use std::collections::BTreeMap;

use super::{Game, Move, State};
use crate::{Encoding, Player, Result};

/// A change counts as one side's own if it makes it so often, and the other never.
const CHANGES_OF_A_SIDE: usize = 12;
/// So many endings must agree before the owners count as hidden.
const ENDINGS: usize = 3;

/// The first such mistake that `moves` show, with how to mend it.
pub fn mistake_in_observation(game: &Game, moves: &[Move]) -> Result<Option<String>> {
    let [planes, rows, columns] = game.observation_shape(Encoding::Basic);
    let mistake = if has_channels_last(game, moves) {
        format!(
            "`observe` has its planes last, as ({planes}, {rows}, {columns}). They must come first, as planes, rows \
             and columns: in NumPy, add .transpose(2, 0, 1)"
        )
    } else if hides_owners(game, moves)? {
        "`observe` hides who owns a piece: it is the same when two pieces change sides. Give one plane with the \
         viewer's pieces, and one with the other side's"
            .to_owned()
    } else if needs_the_seat(game, moves) {
        "`observe` ignores its viewer, so it does not show which side is the viewer's own. Give the viewer's pieces \
         or score first and the other side's second, or add a plane that holds the viewer"
            .to_owned()
    } else if has_swapped_cells(game, moves) {
        "its moves start on cells where the mover has no piece, and end on ones where it has. Give each action's \
         cells as from, and then to"
            .to_owned()
    } else if game.spec().has_chance && moves.iter().all(|one| one.rolls_before.is_empty() && !one.after.is_roll()) {
        "it has `chances`, but no random game came to a roll. In Python, `to_move` must give boardgym.CHANCE there"
            .to_owned()
    } else if let Some(seat) = seat_with_a_turned_board(game, moves) {
        format!(
            "`observe` does not show player {}'s moves on the cells that the actions have. If it turns the board for \
             that viewer, leave the board as it is, and only put the viewer's planes first",
            seat.index()
        )
    } else {
        return Ok(None);
    };
    Ok(Some(format!("{game}: {mistake}")))
}

fn views(state: &State) -> [Vec<f32>; 2] {
    Player::BOTH.map(|viewer| state.observation(viewer, Encoding::Basic))
}

/// The moves after which a player is to move again.
fn between_decisions(moves: &[Move]) -> impl Iterator<Item = &Move> {
    moves.iter().filter(|one| one.after.to_move().is_some())
}

/// The other viewer sees the first two entries of the last axis change places, and not the first two planes.
fn has_channels_last(game: &Game, moves: &[Move]) -> bool {
    let [planes, rows, columns] = game.observation_shape(Encoding::Basic);
    if planes < 2 || rows < 2 || columns < 2 {
        return false;
    }
    let cells = rows * columns;
    let mut swaps_planes = true;
    let mut depends_on_the_viewer = false;
    for one in moves {
        let [first, second] = views(&one.before);
        if !first.chunks(columns).zip(second.chunks(columns)).all(|(a, b)| (a[0], a[1]) == (b[1], b[0])) {
            return false;
        }
        swaps_planes &= first[..cells] == second[cells..2 * cells];
        depends_on_the_viewer |= first != second;
    }
    depends_on_the_viewer && !swaps_planes
}

/// Two moves by different players are played in the other order. If the planes stay the same although the stones
/// differ, or although the game no longer ends, they do not show the owners.
fn hides_owners(game: &Game, moves: &[Move]) -> Result<bool> {
    let mut endings = 0;
    for pair in moves.windows(2).filter(|_| !game.spec().has_chance) {
        let [first, second] = [&pair[0], &pair[1]];
        if first.after.to_move().is_none() || first.before.to_move() == second.before.to_move() {
            continue;
        }
        let Ok(swapped) = first.before.after(second.action).and_then(|state| state.after(first.action)) else {
            continue;
        };
        if views(&swapped) != views(&second.after) || second.after.is_cut_off() {
            continue;
        }
        let both_go_on = swapped.to_move().is_some() && second.after.to_move().is_some();
        if both_go_on && swapped.inner.stones() != second.after.inner.stones() {
            return Ok(true);
        }
        endings += usize::from(swapped.outcome().is_none() && second.after.outcome().is_some());
    }
    Ok(endings >= ENDINGS)
}

/// Whether both players see the same, although the sides differ, and nothing in the planes says whose move it is.
pub fn needs_the_seat(game: &Game, moves: &[Move]) -> bool {
    let cells = game.spec().cells();
    // For each plane and direction of change, how often each side has made it.
    let mut changes: BTreeMap<(usize, bool), [usize; 2]> = BTreeMap::new();
    // For each plane, its first value under each mover, for as long as that has not varied.
    let mut turn_planes = vec![Some([None; 2]); game.spec().basic_planes];
    for one in between_decisions(moves) {
        let Some(mover) = one.before.to_move() else { continue };
        let [before, for_the_other] = views(&one.before);
        if before != for_the_other {
            return false;
        }
        let after = one.after.observation(mover, Encoding::Basic);
        for (plane, (old, new)) in before.chunks(cells).zip(after.chunks(cells)).enumerate() {
            for rises in [false, true] {
                let has_changed = old.iter().zip(new).any(|(old, new)| old != new && (new > old) == rises);
                changes.entry((plane, rises)).or_default()[mover.index()] += usize::from(has_changed);
            }
            if let Some(by_mover) = &mut turn_planes[plane]
                && *by_mover[mover.index()].get_or_insert(old[0]) != old[0]
            {
                turn_planes[plane] = None;
            }
        }
    }
    let shows_the_turn = turn_planes.iter().flatten().any(|[first, second]| first != second);
    let is_one_sides = |&[first, second]: &[usize; 2]| first.min(second) == 0 && first + second >= CHANGES_OF_A_SIDE;
    !shows_the_turn && changes.values().any(is_one_sides)
}

fn has_swapped_cells(game: &Game, moves: &[Move]) -> bool {
    let mut swapped = 0;
    for Move { before, action, .. } in moves {
        let Some(from) = game.spec().origin(*action) else { continue };
        let Some((to, stones)) = before.cell_of(*action).zip(before.inner.stones()) else { continue };
        if stones[from] == before.to_move() || stones[to] != before.to_move() {
            return false;
        }
        swapped += 1;
    }
    swapped >= CHANGES_OF_A_SIDE
}

/// A seat whose moves from a cell to a cell mostly change neither cell in its own view.
fn seat_with_a_turned_board(game: &Game, moves: &[Move]) -> Option<Player> {
    let spec = game.spec();
    Player::BOTH.into_iter().find(|&seat| {
        let mut shown = 0;
        let mut hidden = 0;
        for one in between_decisions(moves).filter(|one| one.before.to_move() == Some(seat)) {
            let Some(from) = spec.origin(one.action) else { continue };
            let [before, after] = [&one.before, &one.after].map(|state| state.observation(seat, Encoding::Basic));
            let is_shown = (from..before.len()).step_by(spec.cells()).any(|at| before[at] != after[at]);
            *if is_shown { &mut shown } else { &mut hidden } += 1;
        }
        hidden >= CHANGES_OF_A_SIDE && hidden > shown
    })
}
