//! A position as something to draw. The terminal and the web page know games only through this.

use serde::Serialize;

use super::Player;

/// How a board is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Look {
    /// Stones on the crossings of lines, row 0 at the top.
    Stones,
    /// Discs that fall down columns, row 0 at the bottom.
    Discs,
    /// Numbers of troops on squares, row 0 at the top.
    Troops,
    /// Beads that fall down pegs. Each level is a board of its own, the lowest first.
    Beads,
    /// Pieces that move from square to square, row 0 at the top.
    Squares,
    /// No board: the position is shown as its text.
    Text,
}

/// What stands on a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Piece {
    /// Whose it is.
    pub owner: Player,
    /// How many troops it is, with [`Look::Troops`].
    pub troops: Option<usize>,
    /// The letter or symbol of its kind, in a game whose pieces have kinds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<char>,
}

/// One side's attack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Sweep {
    /// The side that attacks.
    pub attacker: Player,
    /// Each cell that it empties, with the number of troops that attack there.
    pub fallen: Vec<(usize, usize)>,
}

/// The reserves and the combat of a game of troops.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Armies {
    /// The troops that each side has yet to place.
    pub reserves: [usize; 2],
    /// The side that attacks first, once that is settled.
    pub initiative: Option<Player>,
    /// None until the game is over. The scene's cells are those before the first.
    pub sweeps: Vec<Sweep>,
    /// Each side's cells and troops after the sweeps.
    pub survivors: [(usize, usize); 2],
}

/// A position as something to draw. It is read as JSON, whose fields `docs/games.md` lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Scene {
    /// How the cells are drawn.
    pub look: Look,
    /// Row by row, and level by level.
    pub cells: Vec<Option<Piece>>,
    /// How many in a row win, where that is the aim.
    pub line_length: Option<usize>,
    /// The cells of the lines that have won.
    pub winning_cells: Vec<usize>,
    /// What a game of troops has beside its board.
    pub armies: Option<Armies>,
}

impl Scene {
    pub(crate) fn new(look: Look, owners: Vec<Option<Player>>) -> Self {
        let cells =
            owners.into_iter().map(|owner| owner.map(|owner| Piece { owner, troops: None, symbol: None })).collect();
        Self { look, cells, line_length: None, winning_cells: Vec::new(), armies: None }
    }
}
