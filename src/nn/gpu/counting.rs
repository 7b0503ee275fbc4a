//! Counts what the host asks of the device. Counts are the same on any adapter, where times are not.

use std::{cell::Cell, sync::Arc};

use burn::cubecl::logging::{LaunchObservation, LaunchObserver};

thread_local! {
    static DISPATCHES: Cell<usize> = const { Cell::new(0) };
    static WAITS: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    /// As CubeCL reports them, so Burn's own are among them.
    pub dispatches: usize,
    pub blocking_reads: usize,
}

struct Counter;

impl LaunchObserver for Counter {
    fn launched(&self, _: &'static str) {
        DISPATCHES.set(DISPATCHES.get() + 1);
    }
}

pub fn note_wait() {
    WAITS.set(WAITS.get() + 1);
}

/// What `job` asks for on this thread.
pub fn count_work(job: impl FnOnce()) -> Work {
    let _observation = LaunchObservation::new(Arc::new(Counter));
    let (dispatches, waits) = (DISPATCHES.get(), WAITS.get());
    job();
    Work { dispatches: DISPATCHES.get() - dispatches, blocking_reads: WAITS.get() - waits }
}
