//! The `trainer` command.

use std::process::ExitCode;

/// Training frees and reallocates megabytes every few microseconds, which the system allocator hands back to the kernel.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    boardgym::cli::main(boardgym::Roster::new())
}
