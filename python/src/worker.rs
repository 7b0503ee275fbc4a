//! Long work runs on other threads. The calling thread watches for Ctrl-C and runs the user's Python code, which may
//! count on that thread's state, as with `torch.no_grad`.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use boardgym::{Error, ErrorKind, Result};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{carried, exception};

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

type Errand = Box<dyn FnOnce(Python, &Desk) + Send>;

/// How the threads of a pool reach the one that has given them work.
#[derive(Default)]
struct Desk {
    errands: Mutex<Option<Sender<Errand>>>,
    /// What is raised once the work has stopped.
    reason: Mutex<Option<Error>>,
    is_stopping: AtomicBool,
}

/// Each call has a pool to itself, so the user's code may call the library in turn.
struct Team {
    /// Threads do not survive a fork.
    process: u32,
    threads: Option<usize>,
    pool: ThreadPool,
    desk: Arc<Desk>,
}

static IDLE: Mutex<Vec<Team>> = Mutex::new(Vec::new());

thread_local!(static DESK: OnceCell<Arc<Desk>> = const { OnceCell::new() });

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn own_desk() -> Option<Arc<Desk>> {
    DESK.with(|desk| desk.get().cloned())
}

impl Desk {
    /// Tells whether this is the first reason.
    fn stop_with(&self, reason: Error) -> bool {
        locked(&self.reason).get_or_insert(reason);
        !self.is_stopping.swap(true, Relaxed)
    }

    fn serve(&self, errands: &Receiver<Errand>) {
        loop {
            let errand = match errands.recv_timeout(BETWEEN_SIGNAL_CHECKS) {
                Err(RecvTimeoutError::Disconnected) => return,
                received => received.ok(),
            };
            Python::attach(|py| {
                py.check_signals().unwrap_or_else(|raised| _ = self.stop_with(carried(raised)));
                errand.into_iter().for_each(|errand| errand(py, self));
            });
        }
    }
}

impl Team {
    fn take(threads: Option<usize>) -> Result<Self> {
        let (mut idle, process) = (locked(&IDLE), std::process::id());
        if let Some(at) = idle.iter().position(|team| (team.process, team.threads) == (process, threads)) {
            return Ok(idle.swap_remove(at));
        }
        let desk = Arc::<Desk>::default();
        let shared = desk.clone();
        let builder = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(16 << 20);
        let pool = builder.start_handler(move |_| DESK.with(|own| drop(own.set(shared.clone())))).build();
        Ok(Self { process, threads, pool: pool.map_err(Error::failure)?, desk })
    }
}

/// Runs `work` on all cores, without the GIL. It must heed [`go_on`].
pub fn run<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    run_on(py, None, work)
}

pub fn run_on<T: Send>(py: Python, threads: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    crate::logging::start();
    let (team, mut result) = (Team::take(threads).map_err(exception)?, None);
    let (desk, (sender, errands)) = (&team.desk, mpsc::channel());
    *locked(&desk.errands) = Some(sender);
    desk.is_stopping.store(false, Relaxed);
    let (slot, pool) = (&mut result, &team.pool);
    py.detach(move || {
        pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                *slot = Some(Error::catch(work));
                locked(&desk.errands).take();
            });
            desk.serve(&errands);
        });
    });
    let reason = locked(&desk.reason).take();
    locked(&IDLE).push(team);
    reason.map_or_else(|| result.expect("the scope waits for the work"), Err).map_err(exception)
}

pub fn go_on() -> bool {
    DESK.with(|desk| desk.get().is_none_or(|desk| !desk.is_stopping.load(Relaxed)))
}

pub fn require_go_on() -> Result<()> {
    go_on().then_some(()).ok_or_else(|| Error::new(ErrorKind::Interrupted, "interrupted"))
}

/// Asks the work in hand to stop, and has [`run`] raise `reason`.
pub fn stop_with(reason: Error) {
    match own_desk() {
        Some(desk) => _ = desk.stop_with(reason),
        None => Python::attach(|py| exception(reason).write_unraisable(py, None)),
    }
}

/// Runs `errand` on the calling thread. A first Ctrl-C within it lets it run again, so that training can end its step
/// and save.
pub fn on_caller<T: Send + 'static>(errand: impl Fn(Python) -> PyResult<T> + Send + 'static) -> Result<T> {
    let Some(errands) = own_desk().and_then(|desk| locked(&desk.errands).clone()) else {
        return Python::attach(errand).map_err(carried);
    };
    let (answer, answered) = mpsc::channel();
    let patiently = move |py: Python, desk: &Desk| match errand(py) {
        Err(raised)
            if raised.is_instance_of::<PyKeyboardInterrupt>(py) && desk.stop_with(carried(raised.clone_ref(py))) =>
        {
            errand(py)
        }
        result => result,
    };
    errands.send(Box::new(move |py, desk| drop(answer.send(patiently(py, desk).map_err(carried))))).ok();
    answered.recv().map_err(Error::failure)?
}
