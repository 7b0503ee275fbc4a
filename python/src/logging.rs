//! The library's warnings become Python's, and its notes go to the logger `boardgym`.

use std::fmt::Debug;
use std::sync::Once;

use pyo3::prelude::*;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

struct ToPython;

impl<S: Subscriber> Layer<S> for ToPython {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let metadata = event.metadata();
        let mut message = String::new();
        if !metadata.target().starts_with("boardgym") || *metadata.level() > Level::INFO {
            return;
        }
        event.record(&mut |_: &Field, value: &dyn Debug| message = format!("{value:?}"));
        let is_note = *metadata.level() == Level::INFO;
        let report = move |py: Python| {
            match is_note {
                true => {
                    py.import("logging")?.call_method1("getLogger", ("boardgym",))?.call_method1("info", (&message,))
                }
                false => py.import("warnings")?.call_method1("warn", (&message,)),
            }
            .map(drop)
        };
        crate::worker::on_caller(report).unwrap_or_else(crate::worker::stop_with);
    }
}

/// Not done on import, since the command line has its own log.
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| drop(tracing_subscriber::registry().with(ToPython).try_init()));
}
