//! Long work runs on other threads. The calling thread watches for Ctrl-C and runs the user's Python code, which may
//! count on that thread's state, as with `torch.no_grad`.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use boardgym::{Error, ErrorKind, Result, TimeLimit};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::{carried, exception};

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

/// Python code that a worker thread has the calling thread run.
type Callback = Box<dyn FnOnce(Python, &Caller) + Send>;

/// The Python thread that has given a pool its work, as the pool's threads see it.
#[derive(Default)]
struct Caller {
    /// `None` while there is no work. Dropping the sender tells the calling thread that the work has ended.
    callbacks: Mutex<Option<Sender<Callback>>>,
    /// What is raised once the work has stopped.
    stop_reason: Mutex<Option<Error>>,
    is_stopping: AtomicBool,
}

/// Each call has a pool to itself, so the user's code may call the library in turn.
struct Pool {
    /// Threads do not survive a fork.
    process: u32,
    thread_count: Option<usize>,
    threads: ThreadPool,
    caller: Arc<Caller>,
}

static IDLE_POOLS: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

thread_local!(static CALLER: OnceCell<Arc<Caller>> = const { OnceCell::new() });

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` on a thread that is in none of our pools.
fn current_caller() -> Option<Arc<Caller>> {
    CALLER.with(|caller| caller.get().cloned())
}

impl Caller {
    /// Tells whether this is the first reason.
    fn stop_with(&self, reason: Error) -> bool {
        locked(&self.stop_reason).get_or_insert(reason);
        !self.is_stopping.swap(true, Relaxed)
    }

    /// Runs callbacks and watches for Ctrl-C until the work has ended.
    fn serve(&self, callbacks: &Receiver<Callback>) {
        loop {
            let callback = match callbacks.recv_timeout(BETWEEN_SIGNAL_CHECKS) {
                Ok(callback) => Some(callback),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            Python::attach(|py| {
                if let Err(raised) = py.check_signals() {
                    self.stop_with(carried(raised));
                }
                if let Some(callback) = callback {
                    callback(py, self);
                }
            });
        }
    }
}

impl Pool {
    /// An idle pool of this size, or else a new one.
    fn take(thread_count: Option<usize>) -> Result<Self> {
        let process = std::process::id();
        let mut idle = locked(&IDLE_POOLS);
        if let Some(index) = idle.iter().position(|pool| pool.process == process && pool.thread_count == thread_count) {
            return Ok(idle.swap_remove(index));
        }
        let caller = Arc::<Caller>::default();
        let shared = caller.clone();
        let threads = boardgym::threads::pool_with(thread_count, move || {
            CALLER.with(|caller| drop(caller.set(shared.clone())));
        })?;
        Ok(Self { process, thread_count, threads, caller })
    }
}

/// Has a pool's thread keep one Python thread state for life. Making one for each call of a game's rules would take
/// longer than most rules do.
pub fn with_thread_state(work: Box<dyn FnOnce() + Send>) {
    Python::attach(|py| py.detach(work));
}

/// Runs `work` on all cores, without the GIL. It must heed [`go_on`].
pub fn run<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    run_on(py, None, work)
}

pub fn run_on<T: Send>(py: Python, threads: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    crate::logging::start();
    let pool = Pool::take(threads).map_err(exception)?;
    let caller = &pool.caller;
    let (sender, callbacks) = mpsc::channel();
    *locked(&caller.callbacks) = Some(sender);
    caller.is_stopping.store(false, Relaxed);
    let threads = &pool.threads;
    let result = py.detach(move || {
        let mut result = None;
        threads.in_place_scope(|scope| {
            scope.spawn(|_| {
                result = Some(Error::catch(work));
                locked(&caller.callbacks).take();
            });
            caller.serve(&callbacks);
        });
        result.expect("the scope waits for the work")
    });
    let stop_reason = locked(&caller.stop_reason).take();
    locked(&IDLE_POOLS).push(pool);
    match stop_reason {
        Some(reason) => Err(exception(reason)),
        None => result.map_err(exception),
    }
}

/// False once the work in hand has been asked to stop.
pub fn go_on() -> bool {
    CALLER.with(|caller| caller.get().is_none_or(|caller| !caller.is_stopping.load(Relaxed)))
}

pub fn require_go_on() -> Result<()> {
    if go_on() { Ok(()) } else { Err(Error::new(ErrorKind::Interrupted, "interrupted")) }
}

/// [`go_on`], as agents take it.
pub fn until_stopped() -> TimeLimit {
    TimeLimit::when(|| !go_on())
}

/// Asks the work in hand to stop, and has [`run`] raise `reason`.
pub fn stop_with(reason: Error) {
    if let Some(caller) = current_caller() {
        caller.stop_with(reason);
    } else {
        Python::attach(|py| exception(reason).write_unraisable(py, None));
    }
}

/// Runs `function` on the calling thread. A first Ctrl-C within it lets it run again, so that training can end its step
/// and save.
pub fn on_caller<T: Send + 'static>(function: impl Fn(Python) -> PyResult<T> + Send + 'static) -> Result<T> {
    let Some(callbacks) = current_caller().and_then(|caller| locked(&caller.callbacks).clone()) else {
        return Python::attach(function).map_err(carried);
    };
    let (result_sender, result_receiver) = mpsc::channel();
    let callback = move |py: Python, caller: &Caller| {
        let mut result = function(py);
        if let Err(raised) = &result
            && raised.is_instance_of::<PyKeyboardInterrupt>(py)
            && caller.stop_with(carried(raised.clone_ref(py)))
        {
            result = function(py);
        }
        result_sender.send(result.map_err(carried)).ok();
    };
    callbacks.send(Box::new(callback)).ok();
    result_receiver.recv().map_err(Error::failure)?
}
