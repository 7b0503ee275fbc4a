//! The geometry of lines in a box.

use super::Position;
use crate::Player;

/// A peg and a level.
pub type Place = (u8, u8);

pub struct Space {
    pub pegs: usize,
    pub height: usize,
    /// Beads in a row that win.
    pub length: usize,
    /// The places of every winning line, `length` at a time.
    lines: Vec<Place>,
    /// For each cell and direction with any neighbour, the places forwards and backwards, nearest first.
    rays: Vec<Vec<[Vec<Place>; 2]>>,
}

impl Space {
    pub fn new([rows, columns, height]: [usize; 3], length: usize) -> Self {
        let mut space = Self { pegs: rows * columns, height, length, lines: Vec::new(), rays: Vec::new() };
        // Of the 27 steps, those after the middle one are one of each opposite pair.
        let directions: Vec<[isize; 3]> = (14..27).map(|code| [code / 9 - 1, code / 3 % 3 - 1, code % 3 - 1]).collect();
        for cell in 0..space.cells() {
            let (peg, level) = (cell % space.pegs, cell / space.pegs);
            let step = |[down, right, up]: [isize; 3], distance: isize| {
                let within =
                    |from: usize, by: isize, side| from.checked_add_signed(by * distance).filter(|&to| to < side);
                let peg = within(peg / columns, down, rows)? * columns + within(peg % columns, right, columns)?;
                Some((peg as u8, within(level, up, height)? as u8))
            };
            let mut rays = Vec::new();
            for &direction in &directions {
                let ray = |sign| (1..length as isize).map_while(|distance| step(direction, sign * distance)).collect();
                let both: [Vec<Place>; 2] = [1, -1].map(ray);
                if both[0].len() + 1 == length {
                    space.lines.extend([(peg as u8, level as u8)].iter().chain(&both[0]));
                }
                if both.iter().any(|ray| !ray.is_empty()) {
                    rays.push(both);
                }
            }
            space.rays.push(rays);
        }
        space
    }

    pub fn cells(&self) -> usize {
        self.pegs * self.height
    }

    pub fn cell(&self, (peg, level): Place) -> usize {
        usize::from(level) * self.pegs + usize::from(peg)
    }

    pub fn place(&self, cell: usize) -> Place {
        ((cell % self.pegs) as u8, (cell / self.pegs) as u8)
    }

    pub fn lines(&self) -> impl Iterator<Item = &[Place]> {
        self.lines.chunks_exact(self.length)
    }

    /// The longest unbroken line that a bead of `side` on an open peg would be part of, exact up to `length`.
    #[inline]
    pub fn run(&self, position: &Position, peg: usize, side: Player) -> usize {
        let own = |ray: &[Place]| ray.iter().take_while(|&&place| position.has(side, place)).count();
        let rays = self.rays[position.height(peg) * self.pegs + peg].iter();
        1 + rays.map(|[forwards, backwards]| own(forwards) + own(backwards)).max().unwrap_or(0)
    }

    /// Each line that only one side occupies, with that side and its beads there.
    pub fn open_lines(&self, position: &Position) -> impl Iterator<Item = (&[Place], Player, usize)> {
        self.lines().filter_map(|line| {
            match Player::BOTH.map(|side| line.iter().filter(|&&place| position.has(side, place)).count()) {
                [0, 0] => None,
                [count, 0] => Some((line, Player::First, count)),
                [0, count] => Some((line, Player::Second, count)),
                _ => None,
            }
        })
    }
}
