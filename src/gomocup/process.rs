//! An outside program, talked to in lines. It and all that it starts are killed when this is dropped.

use std::io::{BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::launch::Launch;
use crate::{Error, Result};

/// A program that writes more than this unread has to wait.
const MAX_WAITING_LINES: usize = 64;

/// A program with all that it starts: a process group, or on Windows a job.
type Group = Arc<Mutex<Box<dyn ChildWrapper>>>;

/// Those that are alive, for [`kill_all`].
static GROUPS: Mutex<Vec<Group>> = Mutex::new(Vec::new());

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to exit without running destructors. No program starts afterwards.
pub fn kill_all() {
    let groups = locked(&GROUPS);
    for group in groups.iter() {
        locked(group).start_kill().ok();
    }
    std::mem::forget(groups);
}

#[derive(Debug, PartialEq)]
pub enum Silence {
    TimedOut,
    Closed,
}

/// Both pipes have a thread, so that a program that neither reads nor writes cannot block its caller.
pub struct Process {
    group: Group,
    input: Sender<String>,
    output: Receiver<String>,
}

impl Process {
    pub fn start(Launch { program, arguments, folder }: &Launch) -> Result<Self> {
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
            if let Some(folder) = folder {
                command.current_dir(folder);
            }
        });
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut groups = locked(&GROUPS);
        let mut child =
            command.spawn().map_err(|cause| Error::input(format!("cannot start `{}`: {cause}", program.display())))?;
        let (mut stdin, stdout) = child.stdin().take().zip(child.stdout().take()).expect("both are piped");
        let group = Arc::new(Mutex::new(child));
        groups.push(group.clone());
        let ((input, to_write), (read, output)) = (mpsc::channel::<String>(), mpsc::sync_channel(MAX_WAITING_LINES));
        thread::spawn(move || to_write.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            std::iter::from_fn(|| super::read_line(&mut stdout).ok()?).try_for_each(|line| read.send(line))
        });
        Ok(Self { group, input, output })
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
            let status = locked(&self.group).try_wait();
            match status {
                Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_millis(2)),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        locked(&self.group).kill().ok();
        locked(&GROUPS).retain(|group| !Arc::ptr_eq(group, &self.group));
    }
}
