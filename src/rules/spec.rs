//! The facts about a game that hold in every position.

use serde::{Deserialize, Serialize};

use super::{Action, MAX_TERMS, Symmetry};
use crate::{Error, Result};

/// A stored move has 16 bits.
const MAX_ACTIONS: usize = 1 << 16;
const MAX_OBSERVATION_VALUES: usize = 1 << 20;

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

#[derive(Clone, Copy, Debug)]
pub(crate) struct ShapingTerm {
    pub name: &'static str,
    pub default_weight: f32,
}

/// Which output of a convolutional head holds an action's value. A slot is `cell * slots_per_cell + k`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Slots {
    /// The action's own number.
    Numbered,
    /// That of the cell on which it lands.
    Landing,
    /// Each action's slot. One that has no cell borrows a slot that no other uses.
    Listed { slots: Vec<usize>, cells: Vec<Option<usize>> },
    /// Actions have no cells, so the network needs a dense head.
    None,
}

/// A game's name and sizes, and the facts that let it learn sooner.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The shortest text that names this game at this size.
    pub(crate) name: String,
    /// The rules in words, a paragraph a line.
    pub(crate) explanation: String,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) actions: usize,
    pub(crate) has_draws: bool,
    /// Whether the slots of a cell are amounts, from 1 up.
    pub(crate) has_amounts: bool,
    /// Whether `perfect` can answer from the empty board in reasonable time.
    pub(crate) is_tractable: bool,
    pub(crate) slots: Slots,
    pub(crate) slots_per_cell: usize,
    pub(crate) basic_planes: usize,
    pub(crate) extended_planes: usize,
    /// How many planes [`Encoding::Threats`] adds to the extended ones.
    pub(crate) threat_planes: usize,
    pub(crate) packed_bytes: Option<usize>,
    /// The identity comes first.
    pub(crate) symmetries: Vec<Symmetry>,
    /// Whether the board's own symmetries are still to be added, once the actions' cells are known.
    pub(crate) turns_with_board: bool,
    pub(crate) shaping: Vec<ShapingTerm>,
    /// Scripted opponents that only this game has.
    pub(crate) styles: &'static [&'static str],
}

impl Spec {
    /// A game whose observations have this many planes, rows and columns, and whose actions are below `actions`.
    ///
    /// Checkpoints keep `name`, so it must give this game back: the registered name, then any options after colons.
    pub fn new(name: impl Into<String>, [planes, rows, columns]: [usize; 3], actions: usize) -> Self {
        Self {
            name: name.into(),
            explanation: String::new(),
            rows,
            columns,
            actions,
            has_draws: true,
            has_amounts: false,
            is_tractable: false,
            slots: Slots::None,
            slots_per_cell: 1,
            basic_planes: planes,
            extended_planes: planes,
            threat_planes: 0,
            packed_bytes: None,
            symmetries: Vec::new(),
            turns_with_board: false,
            shaping: Vec::new(),
            styles: &[],
        }
    }

    /// Says which cell, counted row by row, each action concerns; a pass has none. A convolutional head needs this.
    /// Without it, actions that are numbered cell by cell or plane by plane are recognised from a few random games.
    pub fn action_cells(mut self, cell_of: impl Fn(Action) -> Option<usize>) -> Self {
        if self.check_sizes().is_err() {
            return self;
        }
        let cells: Vec<Option<usize>> = (0..self.actions).map(cell_of).collect();
        let mut used = vec![0; self.cells()];
        let mut take = |cell: usize| {
            used[cell] += 1;
            (cell, used[cell] - 1)
        };
        // A cell off the board is reported by `check_sizes`.
        let homes = (0..).zip(&cells).map(|(action, cell)| cell.unwrap_or(action) % self.cells());
        let places: Vec<(usize, usize)> = homes.map(&mut take).collect();
        self.slots_per_cell = used.into_iter().max().unwrap_or(1);
        let slots = places.into_iter().map(|(cell, rank)| cell * self.slots_per_cell + rank).collect();
        Self { slots: Slots::Listed { slots, cells }, ..self }
    }

    /// Says that the rules are the same on a mirrored board and, if it is square, a turned one.
    /// Each action goes with its cell, and one without a cell stays as it is. Those that would change the start are left out.
    pub fn board_symmetries(self) -> Self {
        Self { turns_with_board: true, ..self }
    }

    /// Adds one symmetry of the rules: where each cell of every plane goes, and where each action goes.
    pub fn symmetry(mut self, cells: Vec<usize>, actions: Vec<Action>) -> Self {
        self.symmetries.push(Symmetry { cells, actions });
        self
    }

    /// Gives the rules in words, a paragraph a line, for the page to show.
    pub fn explanation(self, text: impl Into<String>) -> Self {
        Self { explanation: text.into(), ..self }
    }

    /// Says that [`Rules::pack`](super::Rules::pack) writes this many bytes.
    pub fn packed_bytes(self, bytes: usize) -> Self {
        Self { packed_bytes: Some(bytes), ..self }
    }

    /// Names the next of up to four terms of [`Rules::shaping`](super::Rules::shaping), with its usual weight.
    pub fn shaping_term(mut self, name: &'static str, default_weight: f32) -> Self {
        self.shaping.push(ShapingTerm { name, default_weight });
        self
    }

    pub(crate) fn cells(&self) -> usize {
        self.rows * self.columns
    }

    pub(crate) fn planes(&self, encoding: Encoding) -> usize {
        match encoding {
            Encoding::Basic => self.basic_planes,
            Encoding::Extended => self.extended_planes,
            Encoding::Threats => self.extended_planes + self.threat_planes,
        }
    }

    /// The cell that an action concerns in every position, if there is one.
    pub(crate) fn fixed_cell(&self, action: Action) -> Option<usize> {
        match &self.slots {
            Slots::Numbered => Some(action / self.slots_per_cell),
            Slots::Listed { cells, .. } => cells[action],
            Slots::Landing | Slots::None => None,
        }
    }

    pub(crate) fn check_sizes(&self) -> Result<()> {
        let values = self.basic_planes.saturating_mul(self.rows).saturating_mul(self.columns);
        let complaint = if !(1..=MAX_OBSERVATION_VALUES).contains(&values) {
            format!("an observation must have from 1 to {MAX_OBSERVATION_VALUES} values, and has {values}")
        } else if !(1..=MAX_ACTIONS).contains(&self.actions) {
            format!("a game must have from 1 to {MAX_ACTIONS} actions, and has {}", self.actions)
        } else if let Some(action) = (0..self.actions).find(|&action| self.fixed_cell(action) >= Some(self.cells())) {
            format!("the cell of action {action} is off the board of {} cells", self.cells())
        } else if self.shaping.len() > MAX_TERMS {
            format!("a game may have up to {MAX_TERMS} shaping terms")
        } else if !self.symmetries.iter().all(|symmetry| symmetry.reorders(self.cells(), self.actions)) {
            "a symmetry must list every cell once, and every action once".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::input(complaint))
    }
}
