//! Tells the user why games were forfeited or cut off.

use std::collections::HashSet;

use crate::Outcome;
use crate::arena::{MatchResult, PlayedGame};

/// Beyond this many different notes, the counts in the results must do.
const MAX_NOTES: usize = 20;

#[derive(Default)]
pub struct ForfeitNotes(HashSet<String>);

impl ForfeitNotes {
    /// `names` are those of the agent and its opponent. Each reason is given once.
    pub fn note(&mut self, played: &PlayedGame, names: [&str; 2]) {
        let Some(reason) = &played.forfeit else { return };
        let note = format!(
            "{} forfeits a game: {reason}",
            names[usize::from(played.outcome == Outcome::Win(played.agent_seat))]
        );
        if self.0.len() < MAX_NOTES && self.0.insert(note.clone()) {
            tracing::warn!("{note}");
        }
    }
}

/// A line for the results, for each side that forfeited and for the games that the ply limit ended.
pub fn summary(names: [&str; 2], result: &MatchResult) -> String {
    let forfeits = [result.forfeits, result.opponent_forfeits];
    let line = |side: usize| {
        format!("\n{} forfeited {} of its games against {}.", names[side], forfeits[side], names[1 - side])
    };
    let mut text: String = (0..2).filter(|&side| forfeits[side] > 0).map(line).collect();
    if result.cut_off > 0 {
        text += &format!("\nThe ply limit drew {} of the games of {} against {}.", result.cut_off, names[0], names[1]);
    }
    text
}
