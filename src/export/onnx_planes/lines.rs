//! The planes that follow from a game's lines. It follows `rules/line_planes.rs`, and the line games' extended and
//! threat planes are the same values in another order.

use std::collections::BTreeMap;

use crate::export::onnx::Builder;
use crate::games::Move;
use crate::rules::line_planes::{LINE_WEIGHTS, MOST_LACKING};
use crate::rules::{Lines, Look, Member, Spec};
use crate::{Encoding, Game, Player, Result};

/// So many random moves must agree on where the basic planes show the stones.
const MOVES: usize = 500;

/// What the lines say of one side's chances on each empty cell.
struct SidePlanes {
    /// By the stones that a line lacks, from 1.
    counts: Vec<String>,
    shapes: Vec<String>,
    fork: String,
}

/// Each array has the mover's, and then the other side's.
struct Board {
    stones: [String; 2],
    empty: String,
    sides: [SidePlanes; 2],
}

/// The lines, and the rows with two ends, that run the same way through a cell.
#[derive(Default)]
struct Direction {
    lines: Vec<usize>,
    rows: Vec<usize>,
}

struct Directions {
    lines: Vec<Vec<usize>>,
    rows: Vec<Vec<usize>>,
    of_cells: Vec<Vec<usize>>,
}

impl Directions {
    fn of(lines: &Lines) -> Self {
        let mut found: BTreeMap<(u16, u16), Direction> = BTreeMap::new();
        for (index, line) in lines.lines.iter().enumerate() {
            for &Member { cell, direction } in line {
                found.entry((cell, direction)).or_default().lines.push(index);
            }
        }
        for (index, row) in lines.rows.iter().enumerate() {
            for &Member { cell, direction } in &row.members {
                found.entry((cell, direction)).or_default().rows.push(index);
            }
        }
        let mut all = Self { lines: Vec::new(), rows: Vec::new(), of_cells: vec![Vec::new(); lines.cells()] };
        for (index, ((cell, _), direction)) in found.into_iter().enumerate() {
            all.of_cells[usize::from(cell)].push(index);
            all.lines.push(direction.lines);
            all.rows.push(direction.rows);
        }
        all
    }
}

/// The cells on which a side's own stone would make an overline. Only the planes of exact Gomoku heed them.
#[derive(Default)]
struct Flanks {
    of_lines: Vec<Vec<usize>>,
    of_rows: Vec<Vec<usize>>,
}

impl Flanks {
    fn of(lines: &Lines, spec: &Spec) -> Self {
        let around = |line: &Vec<usize>| cells_around([line[0], line[line.len() - 1]], spec);
        Self {
            of_lines: lines.as_cells().iter().map(around).collect(),
            of_rows: lines.rows.iter().map(|row| cells_around(row.ends.map(usize::from), spec)).collect(),
        }
    }
}

/// The cells of the board that lie just past the ends of a straight line.
fn cells_around([one, other]: [usize; 2], spec: &Spec) -> Vec<usize> {
    let one_further = |from: usize, to: usize, size: usize| {
        to.checked_add_signed((to as isize - from as isize).signum()).filter(|&next| next < size)
    };
    let past = |(from, to): (usize, usize)| {
        let row = one_further(from / spec.columns, to / spec.columns, spec.rows)?;
        let column = one_further(from % spec.columns, to % spec.columns, spec.columns)?;
        Some(row * spec.columns + column)
    };
    [(one, other), (other, one)].into_iter().filter_map(past).collect()
}

/// Where in the mover's basic planes, and by which value, the stones of `owner(mover)` are marked.
fn marks_of(moves: &[Move], cells: usize, owner: impl Fn(Player) -> Player) -> Result<Option<(usize, f32)>> {
    let mut candidates: Option<Vec<(usize, f32)>> = None;
    for Move { before, .. } in moves {
        let mover = before.mover()?;
        let planes = before.observation(mover, Encoding::Basic);
        let stones = before.inner.stones().unwrap_or_default();
        let starts = (0..planes.len() / cells).map(|plane| plane * cells);
        let all = || starts.flat_map(|start| [1.0, -1.0, 2.0].map(|mark| (start, mark))).collect();
        candidates.get_or_insert_with(all).retain(|&(start, mark)| {
            planes[start..].iter().zip(&stones).all(|(&value, &stone)| (value == mark) == (stone == Some(owner(mover))))
        });
    }
    Ok(candidates.and_then(|candidates| candidates.first().copied()))
}

impl Builder {
    /// The mover's stones and the other side's, if the basic planes show them.
    fn stones(&mut self, game: &Game, cells: usize, basic: &str, seat: &str) -> Result<Option<[String; 2]>> {
        let moves = game.random_moves(MOVES)?;
        let mut marked = |(start, mark)| {
            let plane = self.entries(basic, start, cells);
            self.equals(&plane, mark)
        };
        if let Some(own) = marks_of(&moves, cells, |mover| mover)?
            && let Some(enemy) = marks_of(&moves, cells, Player::opponent)?
        {
            return Ok(Some([marked(own), marked(enemy)]));
        }
        let firsts = marks_of(&moves, cells, |_| Player::First)?;
        let Some((first, second)) = firsts.zip(marks_of(&moves, cells, |_| Player::Second)?) else { return Ok(None) };
        let [first, second] = [marked(first), marked(second)];
        let difference = self.sub(&first, &second);
        let for_the_mover = self.mul(&difference, seat);
        Ok(Some([self.equals(&for_the_mover, 1.0), self.equals(&for_the_mover, -1.0)]))
    }

    fn board(&mut self, game: &Game, lines: &Lines, flanks: &Flanks, basic: &str, seat: &str) -> Result<Option<Board>> {
        let Some(stones) = self.stones(game, lines.cells(), basic, seat)? else { return Ok(None) };
        let taken = self.add(&stones[0], &stones[1]);
        let empty = self.not(&taken);
        let cells_of_lines = lines.as_cells();
        let lacking = self.sum_over(&empty, &cells_of_lines);
        let has_stones = stones.each_ref().map(|stones| self.any_over(stones, &cells_of_lines));
        let directions = Directions::of(lines);
        let sides = [0, 1].map(|side| {
            let is_alone = self.is_above(&has_stones[side], &has_stones[1 - side]);
            // 0 for a line that is not this side's alone.
            let lacking = self.mul(&lacking, &is_alone);
            let lacking = self.unless_flanked(lacking, &stones[side], &flanks.of_lines);
            let open_rows = self.open_rows(lines, &empty);
            let open_rows = self.unless_flanked(open_rows, &stones[side], &flanks.of_rows);
            self.side_planes(lines, &directions, &lacking, &open_rows, &empty)
        });
        Ok(Some(Board { stones, empty, sides }))
    }

    /// `values`, with 0 for those that have one of `stones` on a flank.
    fn unless_flanked(&mut self, values: String, stones: &str, flanks: &[Vec<usize>]) -> String {
        if flanks.is_empty() {
            return values;
        }
        let is_flanked = self.any_over(stones, flanks);
        let is_free = self.not(&is_flanked);
        self.mul(&values, &is_free)
    }

    fn side_planes(
        &mut self,
        lines: &Lines,
        directions: &Directions,
        lacking: &str,
        open_rows: &str,
        empty: &str,
    ) -> SidePlanes {
        let lacks: Vec<String> = (1..=MOST_LACKING).map(|stones| self.equals(lacking, stones as f32)).collect();
        let crossings: Vec<Vec<usize>> =
            lines.crossings.iter().map(|through| through.iter().map(|&line| line.into()).collect()).collect();
        let mut counts = Vec::new();
        for (condition, weight) in lacks.iter().zip(LINE_WEIGHTS) {
            let count = self.sum_over(condition, &crossings);
            let count = self.mul(&count, empty);
            counts.push(self.scaled(&count, weight));
        }

        let mut by_direction: Vec<String> =
            lacks[1..3].iter().map(|line| self.any_over(line, &directions.lines)).collect();
        let lines_of_rows: Vec<Vec<usize>> = lines.rows.iter().map(|row| vec![row.line]).collect();
        for condition in &lacks[1..] {
            let rows = self.sum_over(condition, &lines_of_rows);
            let rows = self.mul(&rows, open_rows);
            by_direction.push(self.any_over(&rows, &directions.rows));
        }
        let forcing = self.add(&by_direction[0], &by_direction[3]);
        let forcing = self.exceeds(&forcing, 0.0);
        let mut count_on_cells = |condition: &str| {
            let count = self.sum_over(condition, &directions.of_cells);
            self.mul(&count, empty)
        };
        let shape_counts: Vec<String> = by_direction.iter().map(|condition| count_on_cells(condition)).collect();
        let forcing_count = count_on_cells(&forcing);
        let shapes = shape_counts.iter().map(|count| self.scaled(count, 0.5)).collect();
        SidePlanes { counts, shapes, fork: self.exceeds(&forcing_count, 1.0) }
    }

    /// For each row, whether both of its ends are empty.
    fn open_rows(&mut self, lines: &Lines, empty: &str) -> String {
        let ends: Vec<Vec<usize>> = lines.rows.iter().map(|row| row.ends.map(usize::from).into()).collect();
        let empty_ends = self.sum_over(empty, &ends);
        self.equals(&empty_ends, 2.0)
    }

    /// How many empty cells lie below each cell.
    fn heights(&mut self, lines: &Lines, empty: &str) -> String {
        let below = |cell: usize| (cell % lines.columns..cell).step_by(lines.columns).collect();
        self.sum_over(empty, &(0..lines.cells()).map(below).collect::<Vec<_>>())
    }

    /// The empty cells that lie so far above the landing cell.
    fn at_height(&mut self, heights: &str, empty: &str, height: f32) -> String {
        let is_there = self.equals(heights, height);
        self.mul(&is_there, empty)
    }

    /// `even` on the cells of even levels, and `odd` on the others.
    fn by_level(&mut self, lines: &Lines, even: f32, odd: f32) -> String {
        let values: Vec<f32> = (0..lines.cells()).map(|cell| [even, odd][cell / lines.columns % 2]).collect();
        self.floats(&values)
    }

    /// What the encoding `lines` adds to the basic planes.
    pub(super) fn planes_of_lines(&mut self, game: &Game, basic: &str, seat: &str) -> Result<Option<Vec<String>>> {
        let Some(lines) = &game.spec().lines else { return Ok(None) };
        let Some(Board { stones, empty, sides }) = self.board(game, lines, &Flanks::default(), basic, seat)? else {
            return Ok(None);
        };
        let seat = self.mul(seat, &empty);
        let mut planes = Vec::from(stones);
        planes.extend([empty.clone(), seat.clone()]);
        planes.extend(sides.iter().flat_map(|side| side.counts.clone()));
        planes.extend(sides.iter().flat_map(|side| side.shapes.clone()));
        planes.extend(sides.map(|side| side.fork));
        if lines.has_gravity() {
            let heights = self.heights(lines, &empty);
            let heights = self.mul(&heights, &empty);
            let is_odd = self.by_level(lines, 0.0, 1.0);
            let signs = self.by_level(lines, 1.0, -1.0);
            planes.extend([
                self.at_height(&heights, &empty, 0.0),
                self.at_height(&heights, &empty, 1.0),
                self.scaled(&heights, 1.0 / 3.0),
                self.parity(&heights),
                self.mul(&is_odd, &empty),
                self.mul(&signs, &seat),
            ]);
        }
        Ok(Some(planes))
    }

    /// What the extended encoding, or `threats`, adds in Gomoku and both kinds of Connect4.
    pub(super) fn planes_of_a_line_game(
        &mut self,
        game: &Game,
        encoding: Encoding,
        basic: &str,
        seat: &str,
    ) -> Result<Option<Vec<String>>> {
        let Some(lines) = &game.spec().lines else { return Ok(None) };
        let flanks = if game.is_exact_gomoku() { Flanks::of(lines, game.spec()) } else { Flanks::default() };
        let Some(Board { empty, sides, .. }) = self.board(game, lines, &flanks, basic, seat)? else { return Ok(None) };
        let in_pairs = |planes: fn(&SidePlanes) -> &[String], count: usize| -> Vec<String> {
            (0..count).flat_map(|at| sides.iter().map(move |side| planes(side)[at].clone())).collect()
        };
        let counts = in_pairs(|side| &side.counts, MOST_LACKING.min(lines.lines[0].len() - 1));
        let heights = self.heights(lines, &empty);
        let landing = self.at_height(&heights, &empty, 0.0);
        let look = game.start().scene().look;
        if look == Look::Beads {
            let above_landing = self.at_height(&heights, &empty, 1.0);
            let pegs: Vec<Vec<usize>> =
                (0..lines.columns).map(|peg| (peg..lines.cells()).step_by(lines.columns).collect()).collect();
            let mut planes = vec![landing.clone()];
            for count in counts {
                planes.push(count.clone());
                for cells in [&landing, &above_landing] {
                    let there = self.mul(&count, cells);
                    planes.push(self.sum_over(&there, &pegs));
                }
            }
            return Ok(Some(planes));
        }
        let mut planes = counts;
        if look == Look::Discs {
            let is_even = self.by_level(lines, 1.0, 0.0);
            let ones = self.mul(seat, seat);
            planes.extend([landing, self.mul(&ones, &is_even)]);
        }
        if encoding == Encoding::Threats {
            planes.extend(in_pairs(|side| &side.shapes, sides[0].shapes.len()));
            planes.extend(sides.map(|side| side.fork));
        }
        Ok(Some(planes))
    }
}
