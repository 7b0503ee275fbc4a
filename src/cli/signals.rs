//! Ctrl-C, SIGTERM and SIGHUP.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_PATIENT: AtomicBool = AtomicBool::new(false);
static STOP_REQUESTED: AtomicBool = AtomicBool::new(false);

/// From here on a signal ends the process with the status 130.
pub fn listen() {
    let on_signal = || {
        if STOP_REQUESTED.swap(true, Ordering::Relaxed) || !IS_PATIENT.load(Ordering::Relaxed) {
            exit(130);
        }
    };
    let outlives_terminal = ignore_hang_ups();
    // A program that embeds the command line may have its own handler.
    ctrlc::set_handler(on_signal).ok();
    if outlives_terminal {
        ignore_hang_ups();
    }
}

/// Tells whether they were ignored already, as under `nohup`.
#[cfg(unix)]
#[expect(unsafe_code, reason = "there is no safe way to ask for a signal's handler")]
fn ignore_hang_ups() -> bool {
    use nix::sys::signal::{SigHandler, Signal, signal};
    // SAFETY: no handler is installed, and the old one is not called.
    matches!(unsafe { signal(Signal::SIGHUP, SigHandler::SigIgn) }, Ok(SigHandler::SigIgn))
}

#[cfg(not(unix))]
fn ignore_hang_ups() -> bool {
    false
}

/// From here on only a second signal ends the process. The first is left to [`stop_requested`].
pub fn be_patient() {
    IS_PATIENT.store(true, Ordering::Relaxed);
}

pub fn stop_requested() -> bool {
    STOP_REQUESTED.load(Ordering::Relaxed)
}

/// Ends the process at once, and any engines with it.
pub fn exit(status: i32) -> ! {
    crate::gomocup::kill_all();
    std::process::exit(status)
}
