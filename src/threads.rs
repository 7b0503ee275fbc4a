//! How work is spread over the threads.
//!
//! Where a job falls into independent shards, each thread takes one from start to end. That needs one hand-over,
//! where splitting each of its steps would need hundreds.

use std::{cell::Cell, ops::Range, sync::OnceLock};

use rayon::prelude::*;

use crate::{Error, Result};

thread_local! {
    static IS_IN_SHARD: Cell<bool> = const { Cell::new(false) };
}

/// Deep enough for the searches.
const STACK_BYTES: usize = 16 << 20;

/// It is handed a thread's whole work, and runs it.
type Wrapper = fn(Box<dyn FnOnce() + Send>);

static WRAPPER: OnceLock<Wrapper> = OnceLock::new();

/// Has the threads of all later pools run within `wrapper`, as the Python package needs.
pub fn wrap_threads(wrapper: Wrapper) {
    WRAPPER.get_or_init(|| wrapper);
}

/// So many threads, or one for each core.
pub fn pool(threads: Option<usize>) -> Result<rayon::ThreadPool> {
    pool_with(threads, || {})
}

/// The same, where each thread begins by calling `prepare`.
pub fn pool_with(threads: Option<usize>, prepare: impl Fn() + Send + Sync + 'static) -> Result<rayon::ThreadPool> {
    let wrapper = WRAPPER.get().copied().unwrap_or(|work| work());
    let spawn = |thread: rayon::ThreadBuilder| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || wrapper(Box::new(|| thread.run()))).map(drop)
    };
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .start_handler(move |_| prepare())
        .spawn_handler(spawn)
        .build()
        .map_err(Error::failure)
}

/// How many of `items` each thread takes, given that fewer than `least` are not worth a thread.
pub fn share(items: usize, least: usize) -> usize {
    let threads = rayon::current_num_threads().min(items / least_per_task(least)).max(1);
    items.div_ceil(threads).max(1)
}

/// For `with_min_len`: `least`, but within a shard so many that nothing is split.
pub fn least_per_task(least: usize) -> usize {
    if IS_IN_SHARD.get() { usize::MAX } else { least.max(1) }
}

/// Gives each thread a range of `items`, and the results in order. The work within a shard is not split again.
pub fn in_shards<T: Send>(items: usize, least: usize, work: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
    let size = share(items, least);
    each_alone((0..items).step_by(size).map(|first| first..items.min(first + size)).collect(), work)
}

/// Works on each of `shards` on one thread. A single shard may use them all.
pub fn each_alone<S: Send, T: Send>(shards: Vec<S>, work: impl Fn(S) -> T + Sync) -> Vec<T> {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_IN_SHARD.set(self.0);
        }
    }
    if shards.len() == 1 || IS_IN_SHARD.get() {
        return shards.into_iter().map(work).collect();
    }
    let alone = |shard| {
        let _restore = Restore(IS_IN_SHARD.replace(true));
        work(shard)
    };
    shards.into_par_iter().with_max_len(1).map(alone).collect()
}

/// `rayon::join`, but in turn within a shard.
pub fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    if IS_IN_SHARD.get() { (first(), second()) } else { rayon::join(first, second) }
}
