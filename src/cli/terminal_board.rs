//! A position for a terminal. Brackets mark the last move and stars the winning line, so it reads without colour too.

use console::{Style, style};

use crate::rules::notation::{column_letter, format_cell, side_by_side};
use crate::rules::{Armies, Look, Piece, Scene, Spec};
use crate::{Player, State};

pub fn mark(player: Player) -> String {
    colour(player).apply_to(letter(player)).to_string()
}

fn letter(player: Player) -> &'static str {
    ["X", "O"][player.index()]
}

fn colour(player: Player) -> Style {
    [Style::new().red(), Style::new().yellow()][player.index()].clone().bright().bold()
}

/// The board and, once a game of troops is over, the board after each sweep.
pub fn draw(state: &State, last_cell: Option<usize>) -> String {
    let (spec, mut scene) = (state.inner.spec(), state.inner.scene());
    if scene.look == Look::Text {
        return state.to_string();
    }
    if scene.look == Look::Beads {
        let levels = (0..scene.cells.len() / spec.cells()).map(|level| grid(spec, &scene, last_cell, &[], level));
        return side_by_side(levels, 3 + 3 * spec.columns, console::measure_text_width);
    }
    let mut text = grid(spec, &scene, last_cell, &[], 0);
    let Some(Armies { reserves, initiative, sweeps, survivors }) = scene.armies.clone() else { return text };
    let [first, second] = Player::BOTH.map(mark);
    let initiative = initiative.map_or("open".to_owned(), mark);
    text += &format!("Reserves: {first} {}, {second} {}. Initiative: {initiative}.\n", reserves[0], reserves[1]);
    for (number, sweep) in (1..).zip(&sweeps) {
        let describe = |&(cell, attackers): &(usize, usize)| {
            let defenders = scene.cells[cell].and_then(|piece| piece.troops).unwrap_or(0);
            format!("{} ({attackers} against {defenders})", format_cell(cell, spec))
        };
        let losses: Vec<String> = sweep.fallen.iter().map(describe).collect();
        let losses = if losses.is_empty() { "nothing".to_owned() } else { losses.join(", ") };
        let fallen: Vec<usize> = sweep.fallen.iter().map(|&(cell, _)| cell).collect();
        fallen.iter().for_each(|&cell| scene.cells[cell] = None);
        text += &format!("\nCombat, sweep {number}: {} attacks and empties {losses}.\n", mark(sweep.attacker));
        text += &grid(spec, &scene, None, &fallen, 0);
    }
    if !sweeps.is_empty() {
        let [(cells, troops), (other_cells, other_troops)] = survivors;
        text += &format!(
            "Cells left: {first} {cells}, {second} {other_cells}. Troops left: {first} {troops}, {second} {other_troops}.\n"
        );
    }
    text
}

fn grid(spec: &Spec, scene: &Scene, last_cell: Option<usize>, fallen: &[usize], level: usize) -> String {
    let width = match scene.look {
        Look::Troops => 1 + spec.slots_per_cell.to_string().len(),
        Look::Discs => spec.columns.to_string().len(),
        Look::Stones | Look::Squares | Look::Beads | Look::Text => {
            1 + usize::from(scene.cells.iter().flatten().any(|piece| piece.symbol.is_some()))
        }
    };
    let entry = |cell: usize| {
        let Some(Piece { owner, troops, symbol }) = scene.cells[cell] else {
            return style(format!(" {:>width$} ", if fallen.contains(&cell) { "#" } else { "·" })).dim().to_string();
        };
        let mut piece = format!("{}{}", letter(owner), troops.map_or(String::new(), |troops| troops.to_string()));
        piece.extend(symbol.filter(|symbol| !symbol.is_control()));
        let wins = scene.winning_cells.contains(&cell);
        let [left, right] = if last_cell == Some(cell) {
            ['[', ']']
        } else if wins {
            ['*'; 2]
        } else {
            [' '; 2]
        };
        let colour = if wins { colour(owner).reverse() } else { colour(owner) };
        colour.apply_to(format!("{left}{piece:>width$}{right}")).to_string()
    };
    let line = |label: String, entries: String| format!("{label:>2} {}\n", entries.trim_end());
    let row =
        |row: usize| (level * spec.cells() + row * spec.columns..).take(spec.columns).map(entry).collect::<String>();
    let heading = |label: &dyn Fn(usize) -> String| {
        line(String::new(), (0..spec.columns).map(|column| format!(" {:>width$} ", label(column))).collect())
    };
    if scene.look == Look::Discs {
        let rows = (0..spec.rows).rev().map(|at| line(String::new(), row(at)));
        return rows.chain([heading(&|column| (column + 1).to_string())]).collect();
    }
    let rows = (0..spec.rows).map(|at| line((at + 1).to_string(), row(at)));
    [heading(&|column| column_letter(column).to_string())].into_iter().chain(rows).collect()
}
