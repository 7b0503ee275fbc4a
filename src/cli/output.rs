//! Results go to standard output; logs and progress bars to standard error.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{sync::LazyLock, time::Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use tracing::Level;
use tracing_subscriber::{filter::dynamic_filter_fn, fmt::format::Writer, prelude::*};

use crate::arena::Tally;
use crate::{Error, Result};

/// Draws nothing unless standard error is a terminal.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints a result. When the reader has gone, as `head` does, the process ends quietly.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    prompt(&format!("{text}\n"))
}

/// Like [`print`], without ending the line.
pub fn prompt(text: &str) -> Result<()> {
    match BARS.suspend(|| io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush())) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => super::signals::exit(0),
        written => written.map_err(|cause| Error::failure(format!("cannot write to standard output: {cause}"))),
    }
}

/// Prints a line on standard error.
pub fn note(text: &str) {
    Log.write_all(format!("{text}\n").as_bytes()).ok();
}

struct Log;

impl Write for Log {
    /// Losing a log line is no reason to stop training.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stderr().write_all(bytes)).ok();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

fn elapsed(writer: &mut Writer) -> std::fmt::Result {
    write!(writer, "{:6.1}s", STARTED.elapsed().as_secs_f64())
}

static ONLY_WARNINGS: AtomicBool = AtomicBool::new(false);

/// For work of so many parts that their notes would drown its progress.
pub fn log_only_warnings() {
    ONLY_WARNINGS.store(true, Ordering::Relaxed);
}

pub fn start_logging() {
    LazyLock::force(&STARTED);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| Log)
        .with_target(false)
        .with_timer(elapsed as fn(&mut Writer) -> std::fmt::Result);
    let ours = dynamic_filter_fn(|event, _| {
        let least = if ONLY_WARNINGS.load(Ordering::Relaxed) { Level::WARN } else { Level::INFO };
        event.target().starts_with(env!("CARGO_CRATE_NAME")) && *event.level() <= least
    });
    // A program that embeds the command line may have its own subscriber.
    tracing_subscriber::registry().with(lines).with(ours).try_init().ok();
}

pub fn progress_bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are ours").progress_chars("=> ");
    BARS.add(ProgressBar::new(length).with_style(style).with_finish(indicatif::ProgressFinish::AndClear))
}

/// Lines up columns: the first to the left, the others to the right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let pad = |(column, cell): (usize, String)| match column {
        0 => format!("{cell:<0$}", width(0)),
        _ => format!("{cell:>0$}", width(column)),
    };
    rows.iter()
        .map(|row| row.iter().map(|cell| printable(cell)).enumerate().map(pad).collect::<Vec<_>>().join("  "))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Wins, draws and losses.
pub fn record(tally: Tally) -> String {
    format!("{}-{}-{}", tally.wins, tally.draws, tally.losses)
}

/// `text` on one line, with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// `word` as it must be typed in a shell.
pub fn quoted(word: &str) -> String {
    printable(&shlex::try_quote(word).unwrap_or(word.into()))
}
