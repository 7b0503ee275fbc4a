use serde::{Deserialize, Serialize};

/// A seat at the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Player {
    /// Makes the first move.
    First,
    /// The other one.
    Second,
}

impl Player {
    pub(crate) const BOTH: [Self; 2] = [Self::First, Self::Second];

    /// The other player.
    #[inline]
    pub fn opponent(self) -> Self {
        match self {
            Self::First => Self::Second,
            Self::Second => Self::First,
        }
    }

    /// 0 for the first player, 1 for the second.
    #[inline]
    pub fn index(self) -> usize {
        self as usize
    }

    /// +1 if `other` is this player and −1 if not: turns a value for one into a value for the other.
    #[inline]
    pub(crate) fn sign(self, other: Self) -> i8 {
        if self == other { 1 } else { -1 }
    }
}

/// How a game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// This player won.
    Win(Player),
    /// Nobody won.
    Draw,
}

impl Outcome {
    /// +1 if `player` won, −1 if they lost, 0 for a draw.
    #[inline]
    pub fn value_for(self, player: Player) -> i8 {
        match self {
            Self::Win(winner) => winner.sign(player),
            Self::Draw => 0,
        }
    }

    /// `first`, `second` or `draw`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Win(Player::First) => "first",
            Self::Win(Player::Second) => "second",
            Self::Draw => "draw",
        }
    }

    pub(crate) fn verdict(self) -> &'static str {
        match self {
            Self::Win(Player::First) => "the first player wins",
            Self::Win(Player::Second) => "the second player wins",
            Self::Draw => "a draw",
        }
    }

    /// The outcome that has the sign of `value` for `player`.
    pub(crate) fn from_value(value: i32, player: Player) -> Self {
        match value {
            0 => Self::Draw,
            1.. => Self::Win(player),
            _ => Self::Win(player.opponent()),
        }
    }
}

/// Whose turn it is, or how the game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The game goes on with this player's move.
    ToMove(Player),
    /// The game has ended.
    Over(Outcome),
}

impl Status {
    /// Who moves, unless the game is over.
    #[inline]
    pub fn to_move(self) -> Option<Player> {
        match self {
            Self::ToMove(player) => Some(player),
            Self::Over(_) => None,
        }
    }

    /// How the game ended, if it has.
    #[inline]
    pub fn outcome(self) -> Option<Outcome> {
        match self {
            Self::ToMove(_) => None,
            Self::Over(outcome) => Some(outcome),
        }
    }

    /// The byte that stands for this status in a packed position.
    pub(crate) fn to_byte(self) -> u8 {
        match self {
            Self::ToMove(player) => player as u8,
            Self::Over(Outcome::Win(player)) => 2 + player as u8,
            Self::Over(Outcome::Draw) => 4,
        }
    }

    pub(crate) fn from_byte(byte: u8) -> Self {
        match usize::from(byte) {
            seat @ 0..2 => Self::ToMove(Player::BOTH[seat]),
            won @ 2..4 => Self::Over(Outcome::Win(Player::BOTH[won - 2])),
            _ => Self::Over(Outcome::Draw),
        }
    }
}
