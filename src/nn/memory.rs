//! Refuses work that the machine has no memory for, since a failed allocation would abort the process.

use sysinfo::System;

use crate::{Error, Result};

/// Less is not worth asking about.
const SMALL_BYTES: usize = 64 << 20;

/// `None` where the system does not tell.
fn free_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let free = (system.total_memory() > 0).then(|| system.available_memory() + system.free_swap());
    free.into_iter().chain(system.cgroup_limits().map(|limits| limits.total_memory)).min()
}

pub fn require_memory(bytes: usize, what: &str) -> Result<()> {
    if bytes < SMALL_BYTES {
        return Ok(());
    }
    // Reserving touches no page, and shows a limit on the address space, such as that of `ulimit -v`.
    let can_reserve = || {
        let mut probe = Vec::<u8>::new();
        probe.try_reserve_exact(bytes).is_ok() && std::hint::black_box(probe).capacity() >= bytes
    };
    if free_bytes().is_none_or(|limit| bytes as u64 <= limit) && can_reserve() {
        return Ok(());
    }
    Err(Error::input(format!(
        "{what} needs about {} MB of memory, which is more than this process can get",
        bytes >> 20
    )))
}
