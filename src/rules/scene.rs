//! A position as something to draw. The terminal and the web page know games only through this.

use serde::Serialize;

use super::Player;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Look {
    /// Stones on the crossings of lines, row 0 at the top.
    Stones,
    /// Discs that fall down columns, row 0 at the bottom.
    Discs,
    /// Numbers of troops on squares, row 0 at the top.
    Troops,
    /// Beads that fall down pegs. Each level is a board of its own, the lowest first.
    Beads,
    /// No board: the position is shown as its text.
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Piece {
    pub owner: Player,
    pub troops: Option<usize>,
}

/// One side's attack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Sweep {
    pub attacker: Player,
    /// Each cell that it empties, with the number of troops that attack there.
    pub fallen: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Armies {
    pub reserves: [usize; 2],
    pub initiative: Option<Player>,
    /// None until the game is over. The scene's cells are those before the first.
    pub sweeps: Vec<Sweep>,
    /// Each side's cells and troops after the sweeps.
    pub survivors: [(usize, usize); 2],
}

/// A position as something to draw. It is read as JSON, whose fields `docs/games.md` lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Scene {
    pub(crate) look: Look,
    /// Row-major, level after level.
    pub(crate) cells: Vec<Option<Piece>>,
    /// How many in a row win, where that is the aim.
    pub(crate) line_length: Option<usize>,
    pub(crate) winning_cells: Vec<usize>,
    pub(crate) armies: Option<Armies>,
}

impl Scene {
    pub(crate) fn new(look: Look, owners: impl IntoIterator<Item = Option<Player>>) -> Self {
        let cells = owners.into_iter().map(|owner| owner.map(|owner| Piece { owner, troops: None })).collect();
        Self { look, cells, line_length: None, winning_cells: Vec::new(), armies: None }
    }
}
