//! Storing an environment's game in progress.

use serde::{Deserialize, Serialize};

use super::{Environment, Step};
use crate::{Action, Player, Result, Rng};

/// A game in progress, in a form that can be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub(super) moves: Vec<Action>,
    pub(super) rng: Rng,
    #[serde(default)]
    pub(super) dice: Option<Rng>,
    pub(super) learner: Option<Player>,
    pub(super) opponent: usize,
}

/// An environment whose game a [`BatchEnv`](super::BatchEnv) can store and take up again.
pub trait Restorable: Environment {
    /// All that [`Self::restore`] needs to go on with this game.
    fn snapshot(&self) -> Snapshot;

    /// Goes on with the game of an environment that had the same settings.
    fn restore(&mut self, snapshot: Snapshot) -> Result<()>;

    /// The position as the last reset or step showed it.
    fn last_step(&mut self) -> Result<Step<'_>>;
}
