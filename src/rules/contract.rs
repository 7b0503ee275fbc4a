//! What a game must provide, and what it may add. [`check`](crate::check) tries the laws stated here.

use super::hints::NoHints;
use super::{Action, Player, Scene, SearchHints, Spec, Status, lookahead};
use crate::{Result, Rng};

/// A game for two players who see everything, and in which one's win is the other's loss.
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

    /// Who moves, or who won. A player may move several times in a row, and positions may repeat: a game that
    /// reaches its [ply limit](Spec::max_plies) is drawn. At a [roll](Self::chances), either player will do.
    fn status(&self, position: &Self::Position) -> Status;

    /// At least one action, each once. A player who cannot move needs an action to pass, or must be skipped.
    fn legal_actions(&self, position: &Self::Position) -> Vec<Action>;

    /// Plays a legal action or, at a roll, one of its outcomes. The same moves always give the same position.
    fn play(&self, position: &mut Self::Position, action: Action);

    /// Writes what `viewer` sees into zeroed planes, laid out as plane, row, column. The game may be over.
    ///
    /// With [`Spec::feature_planes`], `planes` is longer whenever the encoding in use includes those.
    fn observe(&self, position: &Self::Position, viewer: Player, planes: &mut [f32]);

    /// If the position is a roll of dice, each outcome with its probability; otherwise none. It needs
    /// [`Spec::with_chance`]. An outcome is a small number. No method that concerns a move is asked about a roll.
    fn chances(&self, _position: &Self::Position) -> Vec<(usize, f64)> {
        Vec::new()
    }

    // Text and pictures.

    /// An action as one lower-case word that no other has. By default its cell, such as `c4`; its cells, such as `c2c3`;
    /// or else its number.
    fn action_name(&self, _action: Action) -> Option<String> {
        None
    }

    /// The actions, legal or not, in one lower-case word of a list of moves, such as Connect4's `4453`.
    /// By default a word is the name of one action.
    fn parse_word(&self, _word: &str) -> Option<Result<Vec<Action>>> {
        None
    }

    /// Whose stone is on each cell, row by row. With it the game is drawn as a board, and without it as text.
    fn stones(&self, _position: &Self::Position) -> Option<Vec<Option<Player>>> {
        None
    }

    /// Adds to the scene of [`Self::stones`] what they do not show, such as the winning line or the pieces' symbols.
    fn annotate_scene(&self, _position: &Self::Position, _scene: &mut Scene) {}

    /// The cell of the scene that a legal action fills, in a game where that depends on the position.
    fn landing_cell(&self, _position: &Self::Position, _action: Action) -> Option<usize> {
        None
    }

    /// The position as text. By default its stones, or else its planes.
    fn render(&self, _position: &Self::Position) -> Option<String> {
        None
    }

    // Other forms of a position.

    /// A number that only equal or symmetric positions share, such as [`key_of`](super::key_of) gives.
    /// With it, the solver and the search know a position that they meet again.
    fn key(&self, _position: &Self::Position) -> Option<u128> {
        None
    }

    /// Fills the bytes that [`Spec::packed_bytes`] asks for. Without packing, a position is stored as its moves.
    fn pack(&self, _position: &Self::Position, _bytes: &mut [u8]) {}

    /// The position that [`Self::pack`] wrote.
    fn unpack(&self, _bytes: &[u8]) -> Option<Self::Position> {
        None
    }

    /// The inverse of [`Self::observe`]: the position that these basic planes show, and its viewer.
    /// Planes that show no position may give anything, since the answer is checked against them.
    fn read_observation(&self, _planes: &[f32]) -> Option<(Self::Position, Player)> {
        None
    }

    // Training.

    /// The cells of each line that wins once a side has filled it, numbered as in [`Self::stones`], which the game
    /// needs too. It is asked once. With lines, a game gets the network `lines` and the planes of that name.
    ///
    /// Action `a` must put a stone on the first empty cell of `a`, `a + actions`, `a + 2 * actions` and so on.
    /// So an action is a cell or, if there are more cells than actions, a column in which stones fall.
    fn lines(&self) -> Vec<Vec<usize>> {
        Vec::new()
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

    /// The random move of ε-greedy exploration. By default it is uniform over the legal actions.
    fn exploring_action(&self, position: &Self::Position, rng: &mut Rng) -> Action {
        self.random_action(position, rng)
    }

    // Opponents.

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

    /// The move of the opponent at this index of [`Spec::styles`], or `None` for a random one.
    fn style_action(&self, _style: usize, _position: &Self::Position, _rng: &mut Rng) -> Option<Action> {
        None
    }

    /// What lets the searches and the solver skip work. A game that implements [`SearchHints`] returns `self`.
    fn search_hints(&self) -> &impl SearchHints<Self::Position> {
        &NoHints
    }

    // These follow from the rules. A game overrides them only to be quicker or clearer.

    /// Why an action below the spec's count cannot be played, or `None` if it can.
    fn why_illegal(&self, position: &Self::Position, action: Action) -> Option<&'static str> {
        if self.legal_actions(position).contains(&action) { None } else { Some("the rules do not allow it here") }
    }

    /// Sets every entry of `mask` to whether that action is legal.
    fn write_mask(&self, position: &Self::Position, mask: &mut [bool]) {
        mask.fill(false);
        for action in self.legal_actions(position) {
            mask[action] = true;
        }
    }

    /// A uniformly random legal action.
    fn random_action(&self, position: &Self::Position, rng: &mut Rng) -> Action {
        rng.pick(&self.legal_actions(position)).expect("a game that goes on has a legal action")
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
