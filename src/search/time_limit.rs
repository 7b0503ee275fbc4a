//! How a limit on thinking reaches whoever thinks.

use std::sync::Arc;
use std::time::{Duration, Instant};

/// When an agent should stop thinking, and play the best move that it has found.
///
/// It travels with the position, so it reaches an agent through batches and through agents that wrap it.
///
/// ```
/// use std::time::Duration;
/// use boardgym::{Game, Rng, Roster, TimeLimit};
///
/// let game = Game::new("gomoku")?;
/// let agent = Roster::new().agent("minimax:20", &game)?;
/// let state = game.start().with_time_limit(&TimeLimit::after(Duration::from_millis(10)));
/// let action = agent.act(&state, &mut Rng::new(0))?;
/// assert!(state.legal_actions().contains(&action));
/// # Ok::<(), boardgym::Error>(())
/// ```
#[derive(Clone)]
pub struct TimeLimit(Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl TimeLimit {
    /// No limit, as a position has unless it is given one.
    pub const NONE: Self = Self(None);

    /// A limit that is reached when `duration` has passed from now.
    pub fn after(duration: Duration) -> Self {
        let started = Instant::now();
        Self::when(move || started.elapsed() >= duration)
    }

    /// A limit that is reached once `is_reached` says so, such as after Ctrl-C.
    pub fn when(is_reached: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(is_reached)))
    }

    /// Whether it is time to answer. A long search should ask every few milliseconds.
    pub fn is_reached(&self) -> bool {
        self.0.as_ref().is_some_and(|is_reached| is_reached())
    }

    /// Whether it can ever be reached.
    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }
}
