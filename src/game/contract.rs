//! What a game must provide. `games/conformance.rs` checks the laws stated here on every game.

use super::{Action, Encoding, Player, Scene, Spec, Status, Terms};
use crate::{Result, Rng};

/// The rules. Methods that concern a move are only called while the game is going on.
pub(crate) trait Rules: Send + Sync + 'static {
    type Position: Copy + Send + Sync;

    fn spec(&self) -> &Spec;

    fn start(&self) -> Self::Position;

    /// The only way to learn who moves: a player may move several times in a row.
    fn status(&self, position: &Self::Position) -> Status;

    /// Why an action below `spec().actions` cannot be played, if it cannot.
    fn objection(&self, position: &Self::Position, action: Action) -> Option<&'static str>;

    /// Plays a legal action.
    fn play(&self, position: &mut Self::Position, action: Action);

    fn write_mask(&self, position: &Self::Position, mask: &mut [bool]) {
        for (action, legal) in mask.iter_mut().enumerate() {
            *legal = self.objection(position, action).is_none();
        }
    }

    /// In rising order, and never empty.
    fn legal_actions(&self, position: &Self::Position) -> Vec<Action> {
        (0..self.spec().actions).filter(|&action| self.objection(position, action).is_none()).collect()
    }

    /// Uniform over the legal actions.
    #[inline(always)]
    fn random_action(&self, position: &Self::Position, rng: &mut Rng) -> Action {
        loop {
            let action = rng.below(self.spec().actions);
            if self.objection(position, action).is_none() {
                return action;
            }
        }
    }

    #[inline]
    fn after(&self, position: &Self::Position, action: Action) -> Self::Position {
        let mut next = *position;
        self.play(&mut next, action);
        next
    }

    #[inline]
    fn mover(&self, position: &Self::Position) -> Player {
        self.status(position).to_move().expect("the game is going on")
    }
}

/// Moves and positions as text and pictures.
pub(crate) trait Notation: Rules {
    /// The moves in one lower-case word, legal or not.
    fn parse_word(&self, word: &str) -> Result<Vec<Action>>;

    fn format_action(&self, action: Action) -> String;

    fn render(&self, position: &Self::Position) -> String;

    fn scene(&self, position: &Self::Position) -> Scene;
}

/// The result that an action forces, as the rules alone show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Proof {
    pub action: Action,
    /// +1, 0 or −1, for the mover.
    pub value: i8,
    /// Plies to the end of the game, this action included.
    pub plies: u8,
}

/// What a learner sees. Stored networks and replays depend on all of it.
pub(crate) trait Features: Rules {
    /// Fills `planes`, laid out as plane, row, column. A symmetry moves cells within each plane.
    fn observe(&self, position: &Self::Position, viewer: Player, encoding: Encoding, planes: &mut [f32]);

    /// The unfinished position that shows these basic planes to its mover. Other numbers give `None` or any position.
    fn restore(&self, planes: &[f32]) -> Option<Self::Position>;

    /// Which output of a convolutional head holds a legal action's value.
    fn slot(&self, position: &Self::Position, action: Action) -> usize;

    /// The shaping terms of a legal action that does not end the game.
    fn shaping(&self, position: &Self::Position, action: Action) -> Terms;

    /// Every action that wins at once, and every other one that lets the opponent win at once.
    /// Further proofs may be added.
    fn proofs(&self, position: &Self::Position) -> Vec<Proof>;

    /// A random legal action that is worth trying in training.
    fn exploring_action(&self, position: &Self::Position, rng: &mut Rng) -> Action {
        self.random_action(position, rng)
    }

    /// Fills all `spec().packed_bytes` bytes.
    fn pack(&self, position: &Self::Position, bytes: &mut [u8]);

    fn unpack(&self, bytes: &[u8]) -> Self::Position;
}

/// What scripted and searching opponents know. Where a script gives `None`, a random move is played.
pub(crate) trait Tactics: Rules {
    /// The move of `threatening:1`.
    fn threatening_action(&self, position: &Self::Position, rng: &mut Rng) -> Option<Action>;

    /// The move of `strategic:1`.
    fn strategic_action(&self, position: &Self::Position, rng: &mut Rng) -> Option<Action>;

    /// The move of `spec().styles[style]`.
    fn style_action(&self, _style: usize, _position: &Self::Position, _rng: &mut Rng) -> Option<Action> {
        None
    }

    /// Minimax's estimate of an unfinished position, for `side`.
    fn heuristic(&self, position: &Self::Position, side: Player) -> i64;

    /// The legal actions that minimax considers; never empty.
    fn search_actions(&self, position: &Self::Position) -> Vec<Action> {
        self.legal_actions(position)
    }

    /// Those of them among which is a best one, when the heuristic judges right after the move.
    fn horizon_actions(&self, position: &Self::Position) -> Vec<Action> {
        self.search_actions(position)
    }
}
