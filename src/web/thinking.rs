//! Work that may take long: it has its own threads, a deadline, and stops when the page stops waiting.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use crate::{Error, Result, Rng};

/// Further requests wait, and their time only starts when their work does.
const JOBS_AT_ONCE: usize = 4;

pub struct Thinker {
    pub think_time: Duration,
    threads: usize,
    places: Arc<Semaphore>,
    rng: Mutex<Rng>,
}

pub struct Deadline {
    at: Instant,
    pub limit: Duration,
    is_abandoned: Arc<AtomicBool>,
    was_reached: AtomicBool,
}

impl Deadline {
    pub fn allows_more(&self) -> bool {
        let allows = Instant::now() < self.at && self.is_awaited();
        self.was_reached.fetch_or(!allows, Ordering::Relaxed);
        allows
    }

    /// For a first part of the work, which must leave time for the rest.
    pub fn allows_share(&self, share: f64) -> bool {
        Instant::now() + self.limit.mul_f64(1.0 - share) < self.at && self.is_awaited()
    }

    pub fn is_awaited(&self) -> bool {
        !self.is_abandoned.load(Ordering::Relaxed)
    }

    /// Whether some work was told to stop.
    pub fn was_reached(&self) -> bool {
        self.was_reached.load(Ordering::Relaxed)
    }

    pub fn missed(&self) -> Error {
        Error::input(format!(
            "this takes more than {:.0} s, the page's limit; `trainer heatmap` has none",
            self.limit.as_secs_f64()
        ))
    }
}

struct AbandonOnDrop(Arc<AtomicBool>);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Thinker {
    pub fn new(think_time: Duration, seed: u64) -> Self {
        let places = Arc::new(Semaphore::new(JOBS_AT_ONCE));
        Self { think_time, threads: rayon::current_num_threads(), places, rng: Mutex::new(Rng::new(seed)) }
    }

    pub async fn think<T: Send + 'static>(
        &self,
        limit: Duration,
        job: impl FnOnce(&Deadline, Rng) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let waiting = AbandonOnDrop(Arc::default());
        let place = self.places.clone().acquire_owned().await.map_err(Error::failure)?;
        let (rng, threads) = (self.rng.lock().unwrap_or_else(PoisonError::into_inner).fork(), self.threads);
        let is_abandoned = waiting.0.clone();
        // In a shared pool, a job that waits for its own parts may take up another job, and run out of time meanwhile.
        let work = move || {
            let (_place, pool) = (place, crate::threads::pool(Some(threads))?);
            let deadline =
                Deadline { at: Instant::now() + limit, limit, is_abandoned, was_reached: AtomicBool::new(false) };
            pool.install(|| Error::catch(|| job(&deadline, rng)))
        };
        tokio::task::spawn_blocking(work).await.map_err(Error::failure)?
    }
}
