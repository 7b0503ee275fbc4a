//! An outside program, talked to in lines. It and all that it starts are killed when this is dropped.

use std::io::{BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// A program that writes more than this unread has to wait.
const MAX_WAITING_LINES: usize = 64;

/// The process groups that are alive, for [`kill_all`].
static GROUPS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// For a process that is about to exit without running destructors. No program starts afterwards.
pub fn kill_all() {
    let groups = GROUPS.lock().unwrap_or_else(PoisonError::into_inner);
    groups.iter().copied().for_each(kill_group);
    std::mem::forget(groups);
}

#[cfg(unix)]
fn kill_group(leader: u32) {
    use nix::sys::signal::{Signal, killpg};
    killpg(nix::unistd::Pid::from_raw(leader as i32), Signal::SIGKILL).ok();
}

#[cfg(not(unix))]
fn kill_group(_: u32) {}

#[derive(Debug, PartialEq)]
pub enum Silence {
    TimedOut,
    Closed,
}

/// Both pipes have a thread, so that a program that neither reads nor writes cannot block its caller.
pub struct Process {
    child: Child,
    input: Sender<String>,
    output: Receiver<String>,
}

impl Process {
    pub fn start(program: &str, arguments: &[String]) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut groups = GROUPS.lock().unwrap_or_else(PoisonError::into_inner);
        let mut child = command.spawn().map_err(|cause| Error::input(format!("cannot start `{program}`: {cause}")))?;
        groups.push(child.id());
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((input, to_write), (read, output)) = (mpsc::channel::<String>(), mpsc::sync_channel(MAX_WAITING_LINES));
        thread::spawn(move || to_write.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            std::iter::from_fn(|| super::read_line(&mut stdout).ok()?).try_for_each(|line| read.send(line))
        });
        Ok(Self { child, input, output })
    }

    /// A program that has gone shows when its answer is awaited.
    pub fn send(&self, line: &str) {
        self.input.send(format!("{line}\r\n")).ok();
    }

    pub fn receive(&self, deadline: Instant) -> Result<String, Silence> {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(Silence::TimedOut)?;
        self.output.recv_timeout(left).map_err(|error| match error {
            RecvTimeoutError::Timeout => Silence::TimedOut,
            RecvTimeoutError::Disconnected => Silence::Closed,
        })
    }

    /// Gives the program time to end by itself, and tells how it did.
    pub fn wait(&mut self, patience: Duration) -> Option<std::process::ExitStatus> {
        let deadline = Instant::now() + patience;
        loop {
            match self.child.try_wait() {
                Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_millis(2)),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        kill_group(self.child.id());
        self.child.kill().ok();
        self.child.wait().ok();
        GROUPS.lock().unwrap_or_else(PoisonError::into_inner).retain(|&group| group != self.child.id());
    }
}
