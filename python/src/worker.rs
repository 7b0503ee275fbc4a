//! Long work runs on other threads. The calling thread watches for Ctrl-C and runs the user's Python code.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use boardgym::{Error, Result};
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::exception;

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

/// Threads do not survive a fork, so each process makes its own.
pub fn pool() -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = slot.filter(|&(owner, _)| owner == std::process::id()) {
        return Ok(pool);
    }
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(16 << 20)
        .build()
        .map_err(|cause| exception(Error::failure(cause)))?;
    Ok(slot.insert((std::process::id(), Box::leak(Box::new(pool)))).1)
}

type Errand = Box<dyn FnOnce(Python) -> PyResult<()> + Send>;

/// How work reaches the thread that asked for it.
pub struct Caller(Sender<Errand>);

impl Caller {
    /// If `errand` raises, that is what [`run`] raises.
    pub fn call<T: Send + 'static>(&self, errand: impl FnOnce(Python) -> PyResult<T> + Send + 'static) -> Result<T> {
        let (answer, answered) = mpsc::channel();
        self.0.send(Box::new(move |py| errand(py).map(|value| drop(answer.send(value))))).ok();
        answered.recv().map_err(Error::failure)
    }
}

/// Runs `work` without the GIL. On an exception it sets `stop`, which `work` must heed soon.
pub fn run<T: Send>(py: Python, stop: &AtomicBool, work: impl FnOnce(Caller) -> Result<T> + Send) -> PyResult<T> {
    let (pool, (mut result, mut raised)) = (pool()?, (None, None));
    stop.store(false, Relaxed);
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (caller, errands) = mpsc::channel::<Errand>();
            // The channel closes when the work is done, even if that drops its own end early.
            scope.spawn(|_| {
                result = Some(work(Caller(caller.clone())));
                drop(caller);
            });
            loop {
                let errand = match errands.recv_timeout(BETWEEN_SIGNAL_CHECKS) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    received => received.ok(),
                };
                if raised.is_none() {
                    raised = Python::attach(|py| {
                        py.check_signals().and_then(|()| errand.map_or(Ok(()), |errand| errand(py)))
                    })
                    .err();
                    stop.store(raised.is_some(), Relaxed);
                }
            }
        });
    });
    match raised {
        Some(error) => Err(error),
        None => result.expect("the scope waits for the work").map_err(exception),
    }
}
