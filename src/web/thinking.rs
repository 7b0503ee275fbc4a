//! Work that may take long: it has its own threads, a deadline, and stops when the page stops waiting.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, oneshot};

use crate::{Error, Result, Rng};

/// Further requests wait, and their time runs meanwhile.
const JOBS_AT_ONCE: usize = 4;

pub struct Thinker {
    pub think_time: Duration,
    threads: rayon::ThreadPool,
    places: Arc<Semaphore>,
    rng: Mutex<Rng>,
}

pub struct Deadline {
    at: Instant,
    pub limit: Duration,
    is_abandoned: Arc<AtomicBool>,
}

impl Deadline {
    pub fn allows_more(&self) -> bool {
        Instant::now() < self.at && !self.is_abandoned.load(Ordering::Relaxed)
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
    pub fn new(think_time: Duration, seed: u64) -> Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).stack_size(16 << 20);
        // A job that panics drops its answer, which fails that one request.
        let threads = threads.panic_handler(drop).build().map_err(Error::failure)?;
        Ok(Self {
            think_time,
            threads,
            places: Arc::new(Semaphore::new(JOBS_AT_ONCE)),
            rng: Mutex::new(Rng::new(seed)),
        })
    }

    pub async fn think<T: Send + 'static>(
        &self,
        limit: Duration,
        job: impl FnOnce(&Deadline, Rng) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let waiting = AbandonOnDrop(Arc::default());
        let deadline = Deadline { at: Instant::now() + limit, limit, is_abandoned: waiting.0.clone() };
        let place = self.places.clone().acquire_owned().await.map_err(Error::failure)?;
        let (rng, (answer, answered)) =
            (self.rng.lock().unwrap_or_else(PoisonError::into_inner).fork(), oneshot::channel());
        self.threads.spawn(move || {
            answer.send(job(&deadline, rng)).ok();
            drop(place);
        });
        answered.await.map_err(|_| Error::failure("the computation failed"))?
    }
}
