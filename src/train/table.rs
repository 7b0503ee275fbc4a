//! One game in flight, and the transitions that its moves make.

use serde::{Deserialize, Serialize};

use super::config::{OpponentKind, Transitions};
use super::replay::Transition;
use crate::game::Terms;
use crate::{Action, Game, Player, Result, Rng, State};

/// All that must be saved of a game: the rest follows from replaying its moves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableRecord {
    pub opponent: OpponentKind,
    /// Which snapshot, if the opponent is the pool.
    pub snapshot: usize,
    pub learner_seat: Player,
    /// Both sides move uniformly for this many plies.
    pub opening_plies: usize,
    pub moves: Vec<Action>,
    pub rng: Rng,
}

pub struct Table {
    pub record: TableRecord,
    pub state: State,
    /// For each seat, the move whose next state is still to come.
    open: [Option<(State, Action, Terms)>; 2],
}

impl Table {
    pub fn new(game: &Game, mut record: TableRecord, transitions: Transitions) -> Result<Self> {
        let moves = std::mem::take(&mut record.moves);
        let mut table = Self { record, state: game.start(), open: [None, None] };
        for action in moves {
            table.play(action, transitions)?;
        }
        Ok(table)
    }

    pub fn is_learner(&self, player: Player) -> bool {
        player == self.record.learner_seat || self.record.opponent == OpponentKind::SelfPlay
    }

    /// Plays a move, and gives the transitions that it completes. The last move completes the loser's too.
    pub fn play(&mut self, action: Action, transitions: Transitions) -> Result<Vec<Transition>> {
        let (mover, before, terms) = (self.state.mover()?, self.state.clone(), self.state.inner.shaping(action));
        self.state.play(action)?;
        self.record.moves.push(action);
        if let Some((_, _, waiting)) = &mut self.open[mover.opponent().index()] {
            waiting.iter_mut().zip(terms).for_each(|(total, term)| *total -= term);
        }
        let every_ply = transitions == Transitions::Negamax;
        if every_ply || self.is_learner(mover) {
            self.open[mover.index()] = Some((before, action, terms));
        }
        let is_complete = |player: &Player| every_ply || self.state.to_move() != Some(player.opponent());
        let complete =
            Player::BOTH.into_iter().filter(is_complete).filter_map(|player| self.open[player.index()].take());
        Ok(complete
            .map(|(state, action, terms)| Transition { state, action, next: self.state.clone(), terms })
            .collect())
    }
}
