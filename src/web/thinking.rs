//! Work that may take long: it has its own threads, a deadline, and stops when the page stops waiting.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use crate::{Error, Result, Rng, TimeLimit};

/// Further requests wait, and their time only starts when their work does.
const JOBS_AT_ONCE: usize = 4;
/// A heatmap or a review may take as long as this many moves.
const MOVES_A_LONG_JOB: u32 = 6;

/// How much time a job gets.
#[derive(Clone, Copy)]
pub enum Effort {
    OneMove,
    Long,
}

pub struct Thinker {
    think_time: Duration,
    threads: usize,
    permits: Arc<Semaphore>,
    rng: Mutex<Rng>,
}

/// The time that one job has. Its clones share their flags.
#[derive(Clone)]
pub struct Deadline {
    started: Instant,
    allowed: Duration,
    /// The page has stopped waiting for the answer.
    is_abandoned: Arc<AtomicBool>,
    was_reached: Arc<AtomicBool>,
}

impl Deadline {
    pub fn is_reached(&self) -> bool {
        let is_reached = self.has_used(1.0);
        self.was_reached.fetch_or(is_reached, Ordering::Relaxed);
        is_reached
    }

    /// Whether some work was told to stop.
    pub fn was_reached(&self) -> bool {
        self.was_reached.load(Ordering::Relaxed)
    }

    pub fn time_limit(&self) -> TimeLimit {
        let deadline = self.clone();
        TimeLimit::when(move || deadline.is_reached())
    }

    /// For a first part of the work, which must leave time for the rest.
    pub fn time_limit_at_share(&self, share: f64) -> TimeLimit {
        let deadline = self.clone();
        TimeLimit::when(move || deadline.has_used(share))
    }

    /// For work whose answer is no use in part: it stops only when the page stops waiting.
    pub fn until_abandoned(&self) -> TimeLimit {
        let is_abandoned = self.is_abandoned.clone();
        TimeLimit::when(move || is_abandoned.load(Ordering::Relaxed))
    }

    pub fn missed(&self) -> Error {
        Error::input(format!(
            "this takes more than {:.0} s, the page's limit; `trainer heatmap` has none",
            self.allowed.as_secs_f64()
        ))
    }

    fn has_used(&self, share: f64) -> bool {
        self.started.elapsed() >= self.allowed.mul_f64(share) || self.is_abandoned.load(Ordering::Relaxed)
    }
}

/// The server drops a request's future when its connection closes.
struct AbandonOnDrop(Arc<AtomicBool>);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Thinker {
    pub fn new(think_time: Duration, seed: u64) -> Self {
        let permits = Arc::new(Semaphore::new(JOBS_AT_ONCE));
        Self { think_time, threads: rayon::current_num_threads(), permits, rng: Mutex::new(Rng::new(seed)) }
    }

    pub async fn think<T: Send + 'static>(
        &self,
        effort: Effort,
        job: impl FnOnce(&Deadline, Rng) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let allowed = match effort {
            Effort::OneMove => self.think_time,
            Effort::Long => self.think_time * MOVES_A_LONG_JOB,
        };
        let is_abandoned = Arc::new(AtomicBool::new(false));
        let _abandon_on_drop = AbandonOnDrop(is_abandoned.clone());
        let permit = self.permits.clone().acquire_owned().await.map_err(Error::failure)?;
        let rng = self.rng.lock().unwrap_or_else(PoisonError::into_inner).fork();
        let threads = self.threads;
        let work = move || {
            let _permit = permit;
            // In a shared pool, a job that waits for its own parts may take up another job, and run out of time.
            let pool = crate::threads::pool(Some(threads))?;
            let deadline = Deadline { started: Instant::now(), allowed, is_abandoned, was_reached: Arc::default() };
            pool.install(|| Error::catch(|| job(&deadline, rng)))
        };
        tokio::task::spawn_blocking(work).await.map_err(Error::failure)?
    }
}
