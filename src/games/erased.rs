//! The one object-safe view of a game. Whole searches run behind a single virtual call.

use std::any::Any;

use crate::rules::{Proof, Scene, Spec, Status, Terms};
use crate::search::{Solver, SolverOptions, Unsolved, Watch};
use crate::{Action, Encoding, Player, Result, Rng};

/// What a position is waiting for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// A player's move, or nothing if the rules have ended the game.
    Move,
    Roll,
    /// Nothing: the ply limit has drawn the game.
    CutOff,
}

/// A position together with its rules. Most methods are those of [`Rules`](crate::rules::Rules).
pub trait AnyPosition: Any + Send + Sync {
    fn spec(&self) -> &Spec;
    fn boxed_clone(&self) -> Box<dyn AnyPosition>;
    fn restart(&mut self);
    /// At a roll, it names either player. At the ply limit, it is a draw.
    fn status(&self) -> Status;
    fn phase(&self) -> Phase;
    /// The moves that the players have made, since the start or since the position was unpacked.
    fn plies(&self) -> u32;
    fn allow_another_ply(&mut self);
    /// At a roll, each outcome as an action: its number plus the count of the game's actions.
    fn chances(&self) -> Vec<(Action, f64)>;
    fn why_illegal(&self, action: Action) -> Option<&'static str>;
    fn allows(&self, action: Action) -> bool {
        self.why_illegal(action).is_none()
    }
    /// Plays an action and tells who moves next, or gives `None` if it is illegal.
    fn try_play(&mut self, action: Action) -> Option<Status>;
    fn write_mask(&self, mask: &mut [bool]);
    fn legal_actions(&self) -> Vec<Action>;
    /// At a roll it is an outcome, by their probabilities. `None` once the game is over.
    fn random_action(&self, rng: &mut Rng) -> Option<Action>;

    fn parse_word(&self, word: &str) -> Result<Vec<Action>>;
    fn format_action(&self, action: Action) -> String;
    fn render(&self) -> String;
    fn stones(&self) -> Option<Vec<Option<Player>>>;
    fn scene(&self) -> Scene;
    /// The cell of the scene that a legal action fills.
    fn cell_of(&self, action: Action) -> Option<usize>;

    /// Overwrites all of `planes`.
    fn observe(&self, viewer: Player, encoding: Encoding, planes: &mut [f32]);
    /// Becomes the position of these basic planes, if there is one, and tells who sees it.
    fn read_observation(&mut self, planes: &[f32]) -> Option<Player>;
    /// Each legal action with its output in a convolutional head.
    fn slots(&self) -> Vec<(Action, usize)>;
    /// Zero for an action that is illegal or ends the game.
    fn shaping(&self, action: Action) -> Terms;
    fn proofs(&self) -> Vec<Proof>;
    /// [`Self::proofs`], and those that the game's threat search adds.
    fn forcing_proofs(&self) -> Vec<Proof>;
    /// [`Self::proofs`], and those that a search of about `states` positions adds.
    fn searched_proofs(&self, states: u64) -> Vec<Proof>;
    fn exploring_action(&self, rng: &mut Rng) -> Action;
    /// The game's own packing or, if it has none, the moves at two bytes each.
    fn packed(&self) -> Vec<u8>;
    /// Becomes the position that [`Self::packed`] gave these bytes for, if there is one.
    fn unpack(&mut self, bytes: &[u8]) -> Option<()>;

    fn heuristic(&self, side: Player) -> i64;
    fn threatening_action(&self, rng: &mut Rng) -> Option<Action>;
    fn strategic_action(&self, rng: &mut Rng) -> Option<Action>;
    fn style_action(&self, style: usize, rng: &mut Rng) -> Option<Action>;
    fn minimax_action(&self, depth: usize, rank: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved>;
    fn resisting_action(&self, depth: usize, rng: &mut Rng, watch: &mut Watch) -> Result<Action, Unsolved>;
    fn mcts_action(&self, playouts: usize, rng: &mut Rng, go_on: &dyn Fn() -> bool) -> Action;

    fn key(&self) -> Option<u128>;
    fn most_positions(&self) -> Option<usize>;
    /// The lists of actions that the game's search hints give here, for the laws to check.
    fn hinted_actions(&self) -> Vec<Vec<Action>>;
    fn solver(&self, options: SolverOptions) -> Result<Box<dyn Solver<dyn AnyPosition>>>;
}
