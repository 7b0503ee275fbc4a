use serde::{Deserialize, Serialize};

use super::Symmetry;

/// Which planes an observation has. `docs/games.md` lists them for each game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Encoding {
    /// The position and nothing else.
    #[default]
    Basic,
    /// The basic planes, then planes of game knowledge, such as counts of open lines.
    Extended,
    /// The extended planes, then, in the line games, the threats that a stone on each cell would make.
    Threats,
}

/// The most shaping terms that a game may have.
pub(crate) const MAX_TERMS: usize = 4;

/// How much of each shaping term a move earned its mover, before weighting.
pub(crate) type Terms = [i16; MAX_TERMS];

#[derive(Clone, Copy, Debug)]
pub(crate) struct ShapingTerm {
    pub name: &'static str,
    pub default_weight: f32,
}

/// The facts about a game that hold in every position.
#[derive(Clone, Debug)]
pub(crate) struct Spec {
    /// The shortest text that names this game at this size.
    pub name: String,
    pub rows: usize,
    pub columns: usize,
    pub actions: usize,
    pub has_draws: bool,
    /// Whether the slots of a cell are amounts, from 1 up.
    pub has_amounts: bool,
    /// How many values a convolutional head gives for each cell.
    pub slots_per_cell: usize,
    pub basic_planes: usize,
    pub extended_planes: usize,
    /// How many planes [`Encoding::Threats`] adds to the extended ones.
    pub threat_planes: usize,
    pub packed_bytes: usize,
    /// The identity comes first.
    pub symmetries: Vec<Symmetry>,
    pub shaping: &'static [ShapingTerm],
    /// Scripted opponents that only this game has.
    pub styles: &'static [&'static str],
}

impl Spec {
    pub fn cells(&self) -> usize {
        self.rows * self.columns
    }

    pub fn planes(&self, encoding: Encoding) -> usize {
        match encoding {
            Encoding::Basic => self.basic_planes,
            Encoding::Extended => self.extended_planes,
            Encoding::Threats => self.extended_planes + self.threat_planes,
        }
    }
}
