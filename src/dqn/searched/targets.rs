//! Search targets: what a search and the rest of the game say of the moves of a position.

use serde::{Deserialize, Serialize};

/// What is known of a position's moves, for its mover.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Targets {
    /// By rising action. Moves of which nothing is known are left out.
    #[serde(rename = "targets")]
    pub moves: Vec<Target>,
    /// How far the network's own values were from these.
    pub surprise: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u16, u8, u8, f32)", into = "(u16, u8, u8, f32)")]
pub struct Target {
    pub action: u16,
    pub evidence: Evidence,
    /// How likely the move is to be the best, in 255ths.
    pub rank_share: u8,
    pub value: f32,
}

/// How often a move was followed up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Evidence(u8);

impl Evidence {
    pub const PROOF: Self = Self(u8::MAX);

    pub fn of_visits(visits: u32) -> Self {
        Self(visits.min(u32::from(u8::MAX - 1)) as u8)
    }

    /// The weight of an unproven value.
    pub fn weight(self) -> f32 {
        if self == Self::PROOF { 0.0 } else { f32::from(self.0).sqrt() }
    }
}

impl From<(u16, u8, u8, f32)> for Target {
    fn from((action, evidence, rank_share, value): (u16, u8, u8, f32)) -> Self {
        Self { action, evidence: Evidence(evidence), rank_share, value }
    }
}

impl From<Target> for (u16, u8, u8, f32) {
    fn from(target: Target) -> Self {
        (target.action, target.evidence.0, target.rank_share, target.value)
    }
}
