//! The facts about a game that hold in every position.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Action, FromTo, Lines, MAX_TERMS, Symmetry, moving};
use crate::{Error, Result};

/// A stored move has 16 bits.
pub(crate) const MAX_ACTIONS: usize = 1 << 16;
const MAX_PLY_LIMIT: usize = 100_000;
/// The ply limit of a game that needs none.
pub(crate) const NO_LIMIT: u32 = u32::MAX;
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
    /// The basic planes, then what the game's [lines](super::Rules::lines), if it has any, say of each cell.
    Lines,
    /// The basic planes, then the cells of the legal actions.
    Legal,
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
    pub(crate) has_chance: bool,
    /// `None` only until the survey has given it a default.
    pub(crate) max_plies: Option<usize>,
    /// Whether both players may see the same planes, so that a network needs the mover's seat beside them.
    pub(crate) is_absolute: bool,
    /// Each action's cells, in a game whose pieces move; otherwise empty.
    pub(crate) moves: Vec<Option<FromTo>>,
    /// Whether the slots of a cell are amounts, from 1 up.
    pub(crate) has_amounts: bool,
    /// Whether `perfect` can answer from the empty board in reasonable time.
    pub(crate) is_tractable: bool,
    /// Whether the game has said so itself. If not, it is estimated.
    pub(crate) declares_tractability: bool,
    pub(crate) slots: Slots,
    pub(crate) slots_per_cell: usize,
    pub(crate) basic_planes: usize,
    /// Whether the basic planes need not be zeroed before the game writes them.
    pub(crate) overwrites_basic_planes: bool,
    /// Whether the game writes the planes beyond the basic ones. If not, it gets the default ones.
    pub(crate) has_feature_planes: bool,
    /// The basic planes are among them.
    pub(crate) extended_planes: usize,
    /// How many planes [`Encoding::Threats`] adds to the extended ones.
    pub(crate) threat_planes: usize,
    /// Those of [`Rules::lines`](super::Rules::lines), if there are any.
    pub(crate) lines: Option<Arc<Lines>>,
    pub(crate) packed_bytes: Option<usize>,
    /// The identity comes first.
    pub(crate) symmetries: Vec<Symmetry>,
    /// Whether the board's own symmetries are still to be added, once the actions' cells are known.
    pub(crate) has_board_symmetries: bool,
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
            has_chance: false,
            max_plies: None,
            is_absolute: false,
            moves: Vec::new(),
            has_amounts: false,
            is_tractable: false,
            declares_tractability: false,
            slots: Slots::None,
            slots_per_cell: 1,
            basic_planes: planes,
            overwrites_basic_planes: false,
            has_feature_planes: false,
            extended_planes: planes,
            threat_planes: 0,
            lines: None,
            packed_bytes: None,
            symmetries: Vec::new(),
            has_board_symmetries: false,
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
        // Each action takes the next free slot of its cell. A cell off the board is reported by `check_sizes`.
        let mut slots_taken = vec![0; self.cells()];
        let mut cells_and_ranks = Vec::new();
        for (action, cell) in cells.iter().enumerate() {
            let cell = cell.unwrap_or(action) % self.cells();
            cells_and_ranks.push((cell, slots_taken[cell]));
            slots_taken[cell] += 1;
        }
        self.slots_per_cell = slots_taken.into_iter().max().unwrap_or(1);
        let slots = cells_and_ranks.into_iter().map(|(cell, rank)| cell * self.slots_per_cell + rank).collect();
        Self { slots: Slots::Listed { slots, cells }, ..self }
    }

    /// Says from which cell to which each action moves a piece; a pass has neither. The game then gets a convolutional
    /// head by the piece's cell and its displacement, names such as `c2c3`, and a board on which pieces are clicked.
    pub fn action_moves(self, cells_of: impl Fn(Action) -> Option<FromTo>) -> Self {
        if self.check_sizes().is_err() {
            return self;
        }
        let moves: Vec<Option<FromTo>> = (0..self.actions).map(cells_of).collect();
        let (slots, slots_per_cell) = moving::slots(&moves, self.columns);
        let cells = moves.iter().map(|cells| cells.map(|cells| cells.to)).collect();
        Self { slots: Slots::Listed { slots, cells }, slots_per_cell, moves, ..self }
    }

    /// Says that some positions are rolls of dice, for which [`Rules::chances`](super::Rules::chances) lists outcomes.
    pub fn with_chance(self) -> Self {
        Self { has_chance: true, ..self }
    }

    /// Sets after how many plies the game is drawn; rolls do not count. By default that is 500, or four times the
    /// longest of a few random games.
    pub fn max_plies(self, plies: usize) -> Self {
        Self { max_plies: Some(plies), ..self }
    }

    /// Says that no position can come twice in a game, so that it needs no ply limit. The solver is then quicker.
    pub fn always_ends(self) -> Self {
        self.max_plies(NO_LIMIT as usize)
    }

    /// Says that the observation need not take the viewer's side. The network is then always told whose move it is.
    pub fn absolute_observation(self) -> Self {
        Self { is_absolute: true, ..self }
    }

    /// Says that every action is a cell's number, counted row by row.
    pub fn actions_are_cells(self) -> Self {
        Self { slots: Slots::Numbered, slots_per_cell: 1, ..self }
    }

    /// Says that the action `cell * most + amount - 1` puts an amount from 1 to `most` on a cell.
    pub fn actions_are_amounts(self, most: usize) -> Self {
        Self { slots: Slots::Numbered, slots_per_cell: most, has_amounts: true, ..self }
    }

    /// Says that every action is a column, down which a piece falls to the first empty row, counted from 0.
    /// The first two planes must mark the two sides' pieces, and [`Rules::landing_cell`](super::Rules::landing_cell)
    /// must give that cell.
    pub fn actions_are_columns(self) -> Self {
        Self { slots: Slots::Landing, slots_per_cell: 1, ..self }
    }

    /// Says that the rules are the same on a mirrored board and, if it is square, a turned one.
    /// Each action goes with its cell, and one without a cell stays as it is. Those that would change the start are left out.
    pub fn board_symmetries(self) -> Self {
        Self { has_board_symmetries: true, ..self }
    }

    /// Adds one symmetry of the rules: where each cell of every plane goes, and where each action goes.
    pub fn symmetry(mut self, cells: Vec<usize>, actions: Vec<Action>) -> Self {
        self.symmetries.push(Symmetry { cells, actions });
        self
    }

    /// [`Self::symmetry`] for each of these.
    pub(crate) fn each_symmetry(mut self, symmetries: Vec<Symmetry>) -> Self {
        self.symmetries.extend(symmetries);
        self
    }

    /// Says that [`Rules::observe`](super::Rules::observe) can write planes of game knowledge after the basic ones:
    /// `extended` more for [`Encoding::Extended`], and `threats` more after those for [`Encoding::Threats`].
    /// Without it, both encodings add the viewer's seat and the cells of the legal actions.
    pub fn feature_planes(self, extended: usize, threats: usize) -> Self {
        let extended_planes = self.basic_planes.saturating_add(extended);
        Self { has_feature_planes: true, extended_planes, threat_planes: threats, ..self }
    }

    /// Says that [`Rules::observe`](super::Rules::observe) writes every value of the basic planes, zeros too.
    /// They are then not zeroed first, which counts in a game whose moves take nanoseconds.
    pub fn overwrites_basic_planes(self) -> Self {
        Self { overwrites_basic_planes: true, ..self }
    }

    /// Says that every game has a winner, which saves the solver a search.
    pub fn without_draws(self) -> Self {
        Self { has_draws: false, ..self }
    }

    /// Says whether the solver gets through the whole game in reasonable time, as the agent `perfect` needs.
    /// Without it, that is estimated from a few random games.
    pub fn tractable(self, is_tractable: bool) -> Self {
        Self { is_tractable, declares_tractability: true, ..self }
    }

    /// Names the opponents that only this game has. [`Rules::style_action`](super::Rules::style_action) moves for them.
    pub fn styles(self, names: &'static [&'static str]) -> Self {
        Self { styles: names, ..self }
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

    pub(crate) fn ply_limit(&self) -> u32 {
        self.max_plies.map_or(NO_LIMIT, |plies| plies as u32)
    }

    /// The cell that an action moves a piece from, if it does.
    pub(crate) fn origin(&self, action: Action) -> Option<usize> {
        self.moves.get(action)?.as_ref()?.from
    }

    pub(crate) fn planes(&self, encoding: Encoding) -> usize {
        match encoding {
            Encoding::Basic => self.basic_planes,
            Encoding::Legal => self.basic_planes + 1,
            Encoding::Extended => self.extended_planes,
            Encoding::Threats => self.extended_planes + self.threat_planes,
            // A board with several levels has a plane for each value and level.
            Encoding::Lines => match &self.lines {
                Some(lines) => self.basic_planes + lines.planes() * lines.cells() / self.cells(),
                None => self.basic_planes,
            },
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
        let most_planes = self.extended_planes.saturating_add(self.threat_planes);
        for planes in [self.basic_planes, most_planes] {
            let values = planes.saturating_mul(self.rows).saturating_mul(self.columns);
            if !(1..=MAX_OBSERVATION_VALUES).contains(&values) {
                return Err(Error::input(format!(
                    "an observation must have from 1 to {MAX_OBSERVATION_VALUES} values, and has {values}"
                )));
            }
        }
        let actions = self.actions;
        if !(1..=MAX_ACTIONS).contains(&actions) {
            return Err(Error::input(format!("a game must have from 1 to {MAX_ACTIONS} actions, and has {actions}")));
        }
        let numbered_actions = match self.slots {
            Slots::Numbered => self.cells().saturating_mul(self.slots_per_cell),
            Slots::Landing => self.columns,
            Slots::Listed { .. } | Slots::None => actions,
        };
        if actions != numbered_actions {
            return Err(Error::input(format!("the game has {actions} actions, but its board has {numbered_actions}")));
        }
        let is_off_the_board =
            |&action: &Action| self.fixed_cell(action).max(self.origin(action)) >= Some(self.cells());
        if let Some(action) = (0..actions).find(is_off_the_board) {
            return Err(Error::input(format!(
                "the cell of action {action} is off the board of {} cells: an observation is planes, then {} rows and \
                 {} columns",
                self.cells(),
                self.rows,
                self.columns
            )));
        }
        if let Some(plies) = self.max_plies.filter(|&plies| plies != NO_LIMIT as usize)
            && !(1..=MAX_PLY_LIMIT).contains(&plies)
        {
            return Err(Error::input(format!("max_plies must be from 1 to {MAX_PLY_LIMIT}, not {plies}")));
        }
        if self.shaping.len() > MAX_TERMS {
            return Err(Error::input(format!("a game may have up to {MAX_TERMS} shaping terms")));
        }
        if !self.symmetries.iter().all(|symmetry| symmetry.reorders(self.cells(), actions)) {
            return Err(Error::input("a symmetry must list every cell once, and every action once"));
        }
        Ok(())
    }
}
