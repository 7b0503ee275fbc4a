//! What a game must provide, and what it may add. [`check`](crate::check) tries the laws stated here.

use super::{Action, Encoding, Outcome, Player, Scene, Spec, Status, lookahead};
use crate::search::{GeneralSolver, Solver, SolverOptions};
use crate::{Result, Rng};

/// A deterministic game for two players who see everything, and in which one's win is the other's loss.
///
/// The first six methods are the rules. The others have defaults, and make a game quicker or nicer.
/// Methods that concern a move are only called while the game goes on.
pub trait Rules: Sized + Send + Sync + 'static {
    /// All that decides how a game goes on. Playing on a clone must leave the original as it was.
    type Position: Clone + Send + Sync;

    /// The game's name and sizes. It is asked once.
    fn spec(&self) -> Spec;

    /// The position before the first move, which is [`Player::First`]'s.
    fn start(&self) -> Self::Position;

    /// Who moves, or who won. A player may move several times in a row, and every game must end.
    fn status(&self, position: &Self::Position) -> Status;

    /// At least one action, each once. A player who cannot move needs an action to pass, or must be skipped.
    fn legal_actions(&self, position: &Self::Position) -> Vec<Action>;

    /// Plays a legal action. The same moves always give the same position.
    fn play(&self, position: &mut Self::Position, action: Action);

    /// Writes what `viewer` sees into zeroed planes, laid out as plane, row, column. The game may be over.
    fn observe(&self, position: &Self::Position, viewer: Player, planes: &mut [f32]);

    /// An action as one lower-case word that no other has. By default its cell, such as `c4`, or else its number.
    fn action_name(&self, _action: Action) -> Option<String> {
        None
    }

    /// Whose stone is on each cell, row by row. With it the game is drawn as a board, and without it as text.
    fn stones(&self, _position: &Self::Position) -> Option<Vec<Option<Player>>> {
        None
    }

    /// The position as text. By default its stones, or else its planes.
    fn render(&self, _position: &Self::Position) -> Option<String> {
        None
    }

    /// A number that only equal or symmetric positions share, such as [`key_of`](super::key_of) gives.
    /// With it, the solver and the search meet each position once. No position may come twice in a game.
    fn key(&self, _position: &Self::Position) -> Option<u128> {
        None
    }

    /// Fills the bytes that [`Spec::packed_bytes`] asks for. Without packing, a position is stored as its moves.
    fn pack(&self, _position: &Self::Position, _bytes: &mut [u8]) {}

    /// The position that [`Self::pack`] wrote.
    fn unpack(&self, _bytes: &[u8]) -> Option<Self::Position> {
        None
    }

    /// How much of each term of [`Spec::shaping_term`] a legal action that does not end the game earns its mover.
    fn shaping(&self, _position: &Self::Position, _action: Action) -> Terms {
        Terms::default()
    }

    /// Actions whose result is certain, each once. Training takes them as labels, and `search` as facts.
    /// By default, those that end the game or let the opponent win at once.
    fn proofs(&self, position: &Self::Position) -> Vec<Proof> {
        lookahead::proofs(self, position)
    }

    /// How good an unfinished position is for `side`, within ±2⁵⁹. `minimax` and `strategic` go by it.
    fn heuristic(&self, _position: &Self::Position, _side: Player) -> i64 {
        0
    }

    /// The move of `threatening:1`, or `None` for a random one. By default it avoids a loss to the next move.
    fn threatening_action(&self, position: &Self::Position, rng: &mut Rng) -> Option<Action> {
        lookahead::safe_action(self, position, rng)
    }

    /// The move of `strategic:1`, or `None` for a random one. By default it wins at once if it can, and otherwise
    /// takes the best heuristic among the moves that avoid a loss to the next.
    fn strategic_action(&self, position: &Self::Position, rng: &mut Rng) -> Option<Action> {
        lookahead::greedy_action(self, position, rng)
    }

    /// The position that a legal action leads to.
    #[inline]
    fn after(&self, position: &Self::Position, action: Action) -> Self::Position {
        let mut next = position.clone();
        self.play(&mut next, action);
        next
    }

    /// Who moves in an unfinished position.
    #[inline]
    fn mover(&self, position: &Self::Position) -> Player {
        self.status(position).to_move().expect("the game is going on")
    }

    // What follows tunes the built-in games. It is hidden because its shape is not promised.

    /// The library's own code needs no guard against panics, and its fingerprint covers it.
    #[doc(hidden)]
    const IS_BUILT_IN: bool = false;

    /// Why an action below the spec's count cannot be played, if it cannot.
    #[doc(hidden)]
    fn objection(&self, position: &Self::Position, action: Action) -> Option<&'static str> {
        (!self.legal_actions(position).contains(&action)).then_some("the rules do not allow it here")
    }

    #[doc(hidden)]
    fn write_mask(&self, position: &Self::Position, mask: &mut [bool]) {
        mask.fill(false);
        self.legal_actions(position).into_iter().for_each(|action| mask[action] = true);
    }

    /// [`Self::proofs`], and those that a short search of forcing moves adds.
    #[doc(hidden)]
    fn forcing_proofs(&self, position: &Self::Position) -> Vec<Proof> {
        self.proofs(position)
    }

    /// Uniform over the legal actions.
    #[doc(hidden)]
    fn random_action(&self, position: &Self::Position, rng: &mut Rng) -> Action {
        rng.pick(&self.legal_actions(position)).expect("a game that goes on has a legal action")
    }

    /// A random legal action that is worth trying in training.
    #[doc(hidden)]
    fn exploring_action(&self, position: &Self::Position, rng: &mut Rng) -> Action {
        self.random_action(position, rng)
    }

    /// Overwrites all the planes of an encoding, or gives `false` to leave that to [`Self::observe`].
    #[doc(hidden)]
    fn write_planes(&self, _position: &Self::Position, _viewer: Player, _: Encoding, _planes: &mut [f32]) -> bool {
        false
    }

    /// The position, finished or not, that shows these basic planes, and to whom.
    /// Other numbers give `None` or any position.
    #[doc(hidden)]
    fn restore(&self, _planes: &[f32]) -> Option<(Self::Position, Player)> {
        None
    }

    /// The cell of the scene that a legal action fills, where that depends on the position.
    #[doc(hidden)]
    fn landing_cell(&self, _position: &Self::Position, _action: Action) -> Option<usize> {
        None
    }

    #[doc(hidden)]
    fn scene(&self, _position: &Self::Position) -> Option<Scene> {
        None
    }

    /// The moves in one lower-case word, legal or not. `None` leaves it to the actions' names.
    #[doc(hidden)]
    fn parse_word(&self, _word: &str) -> Option<Result<Vec<Action>>> {
        None
    }

    /// The move of the spec's style of this index.
    #[doc(hidden)]
    fn style_action(&self, _style: usize, _position: &Self::Position, _rng: &mut Rng) -> Option<Action> {
        None
    }

    /// The legal actions that minimax considers; never empty.
    #[doc(hidden)]
    fn search_actions(&self, position: &Self::Position) -> Vec<Action> {
        self.legal_actions(position)
    }

    /// Those of them among which is a best one, when the heuristic judges right after the move.
    #[doc(hidden)]
    fn horizon_actions(&self, position: &Self::Position) -> Vec<Action> {
        self.search_actions(position)
    }

    /// Legal actions among which the solver finds a best one, the likeliest first.
    #[doc(hidden)]
    fn sufficient_actions(&self, position: &Self::Position) -> Vec<Action> {
        self.legal_actions(position)
    }

    /// The result of an unfinished position, if it is certain without search.
    #[doc(hidden)]
    fn evident_outcome(&self, _position: &Self::Position) -> Option<Outcome> {
        None
    }

    /// The most plies that the game can still last.
    #[doc(hidden)]
    fn most_plies_left(&self, _position: &Self::Position) -> Option<usize> {
        None
    }

    #[doc(hidden)]
    fn solver(self: std::sync::Arc<Self>, options: SolverOptions) -> Box<dyn Solver<Self::Position>> {
        Box::new(GeneralSolver::new(self, options))
    }
}

/// The most shaping terms that a game may have.
pub(crate) const MAX_TERMS: usize = 4;

/// How much of each shaping term a move earned its mover, before weighting.
pub type Terms = [i16; MAX_TERMS];

/// The result that an action forces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proof {
    /// A legal action.
    pub action: Action,
    /// +1, 0 or −1, for the mover.
    pub value: i8,
    /// Plies to the end of the game, this action included.
    pub plies: u8,
}
