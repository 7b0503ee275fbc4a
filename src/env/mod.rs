//! Gym-style environments.
//!
//! ```
//! use boardgym::env::{EnvOptions, Environment, Seat, VersusEnv};
//! use boardgym::{Game, Roster};
//!
//! let game = Game::new("gomoku")?;
//! let opponent = Roster::new().agent("threatening:0.5", &game)?;
//! let mut env = VersusEnv::new(EnvOptions::new(&game), opponent, Seat::Second);
//! let mut step = env.reset(7)?;
//! while !step.is_done() {
//!     let first_legal = step.legal.iter().position(|&legal| legal).unwrap();
//!     step = env.step(first_legal)?;
//! }
//! assert!(step.info.outcome.is_some());
//! println!("{}", env.state());
//! # Ok::<(), boardgym::Error>(())
//! ```

mod batch;
mod episode;
mod rewards;
mod snapshot;
#[cfg(test)]
mod tests;
mod turn;
mod versus;

pub use batch::{Autoreset, BatchEnv, BatchSnapshot, BatchStep};
pub(crate) use episode::{Dice, Episode, PlayedByAgents, Turn, play_out};
pub use rewards::Rewards;
pub use snapshot::{Restorable, Snapshot};
pub use turn::{EnvOptions, TurnEnv};
pub use versus::{Seat, VersusEnv};
#[cfg(feature = "train")]
pub(crate) use {episode::choose_replies, rewards::RewardFunction};

use crate::{Action, Error, Outcome, Player, Result, State};

/// A game that is played through `reset` and `step`.
pub trait Environment {
    /// Starts a game. The seed decides every random choice in it.
    fn reset(&mut self, seed: u64) -> Result<Step<'_>>;

    /// Plays an action. An illegal one is an error that changes nothing.
    fn step(&mut self, action: Action) -> Result<Step<'_>>;

    /// The current position, which can be cloned and printed.
    fn state(&self) -> &State;

    /// Like [`Self::reset`], from these moves in place of a random opening.
    fn reset_to(&mut self, _seed: u64, _moves: &[Action]) -> Result<Step<'_>> {
        Err(Error::input("this environment cannot start from given moves"))
    }

    /// Applies each command to the environment at its index, and shows `record` that index and the result.
    /// An environment overrides this to share work among its games, and must give the same results.
    fn apply_batch(envs: &mut [Self], commands: &[Option<Command>], record: impl FnMut(usize, &Step)) -> Result<()>
    where
        Self: Sized,
    {
        apply_one_by_one(envs, commands, record)
    }
}

/// A call of an [`Environment`], as a value.
#[derive(Clone, Copy, Debug)]
pub enum Command<'a> {
    /// [`Environment::reset`] with this seed.
    Reset(u64),
    /// [`Environment::reset_to`] with this seed and these moves.
    ResetTo(u64, &'a [Action]),
    /// [`Environment::step`] with this action.
    Step(Action),
}

fn apply_one_by_one(
    envs: &mut [impl Environment],
    commands: &[Option<Command>],
    mut record: impl FnMut(usize, &Step),
) -> Result<()> {
    for (index, (env, command)) in envs.iter_mut().zip(commands).enumerate() {
        let result = match *command {
            Some(Command::Reset(seed)) => env.reset(seed),
            Some(Command::ResetTo(seed, moves)) => env.reset_to(seed, moves),
            Some(Command::Step(action)) => env.step(action),
            None => continue,
        };
        // Read in place: moving a step out of its result costs a quick game a tenth of its time.
        match &result {
            Ok(step) => record(index, step),
            Err(error) => return Err(error.clone()),
        }
    }
    Ok(())
}

/// What `reset` and `step` give. It borrows the environment's buffers, so stepping allocates nothing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The position as `info.viewer` sees it, laid out as plane, row, column.
    pub observation: &'a [f32],
    /// Which actions are legal; none once the game has ended.
    pub legal: &'a [bool],
    /// For the player who took the step.
    pub reward: f32,
    /// The game has ended by its rules.
    pub terminated: bool,
    /// The game was cut short by its own ply limit, or by [`EnvOptions::max_plies`].
    pub truncated: bool,
    /// The rest.
    pub info: Info,
}

impl Step<'_> {
    /// Whether the next call must be `reset`.
    pub fn is_done(&self) -> bool {
        self.terminated || self.truncated
    }
}

/// Facts about the position that a step led to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// Whose side the observation takes: while the game goes on, the player to move.
    pub viewer: Player,
    /// How the game ended, if it has.
    pub outcome: Option<Outcome>,
    /// Moves made so far, by both players. Rolls do not count.
    pub plies: usize,
}
