//! One game of a match.

use crate::env::{Episode, PlayedByAgents, Turn};
use crate::{Action, Agent, ErrorKind, Outcome, Player, Result};

const ROLES: [&str; 2] = ["the agent's move", "the opponent's move"];

/// A game that a match has played out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayedGame {
    /// From the start, the opening and the rolls included.
    pub moves: Vec<Action>,
    /// Where the agent, not its opponent, sat.
    pub agent_seat: Player,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether it was drawn by the ply limit.
    pub is_cut_off: bool,
    /// The moves that the players made, without the rolls.
    pub plies: usize,
    /// Why the loser gave it up, if they did.
    pub forfeit: Option<String>,
}

pub struct Board<'a> {
    pub episode: Episode,
    /// The agent, then its opponent.
    pub players: [&'a dyn Agent; 2],
    pub agent_seat: Player,
    pub illegal_moves_forfeit: bool,
    /// Whether each of them has made a move.
    pub has_moved: [bool; 2],
    /// Why the player to move gave the game up.
    pub forfeit: Option<String>,
}

impl Board<'_> {
    /// 0 if the agent is to move, 1 if its opponent is.
    pub fn side_to_move(&self) -> Option<usize> {
        self.episode.state.to_move().map(|mover| usize::from(mover != self.agent_seat))
    }

    pub fn into_played(self) -> PlayedGame {
        let Episode { state, moves, .. } = self.episode;
        let forfeited = state.to_move().map(|loser| Outcome::Win(loser.opponent()));
        let outcome = state.outcome().or(forfeited).expect("a game is over or has a mover");
        PlayedGame {
            moves,
            agent_seat: self.agent_seat,
            outcome,
            is_cut_off: state.is_cut_off(),
            plies: state.plies(),
            forfeit: self.forfeit,
        }
    }
}

impl PlayedByAgents for Board<'_> {
    fn turn(&mut self) -> Option<Turn<'_>> {
        let side = self.side_to_move().filter(|_| self.forfeit.is_none())?;
        Some((self.players[side], &mut self.episode))
    }

    fn play_choice(&mut self, choice: Result<Action>) -> Result<()> {
        let side = self.side_to_move().expect("an agent was asked");
        match choice.map(|action| self.episode.play(action)) {
            Ok(Ok(_)) => self.has_moved[side] = true,
            Ok(Err(illegal)) if self.illegal_moves_forfeit => self.forfeit = Some(illegal.to_string()),
            Ok(Err(illegal)) => return Err(self.episode.state.blame(illegal.at(ROLES[side]), "in this position")),
            Err(error) if error.kind() == ErrorKind::Forfeit => self.forfeit = Some(error.to_string()),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn has_agent_for_whole_games(&self) -> bool {
        self.players.iter().any(|player| player.plays_whole_games())
    }
}
