//! The metrics of some runs as one CSV table.

use std::collections::{BTreeMap, BTreeSet};

use super::Axis;
use crate::runs::{Record, Scalars};
use crate::train::Event;
use crate::{Error, Result};

const MEASURES: [&str; 6] = [
    "train/loss",
    "train/mean_q",
    "train/epsilon",
    "train/learning_rate",
    "train/updates_per_second",
    "evaluation/score",
];

/// After the win rates, whose columns scripts may count to.
const LATER_MEASURES: [&str; 5] =
    ["train/episode_return", "train/episode_length", "steps", "cpu_seconds", "evaluation/rating"];

const FIRST_HEADINGS: [&str; 6] = ["run", "stage", "event", "updates", "games", "seconds"];

fn heading(tag: &str) -> &str {
    tag.trim_start_matches("train/").trim_start_matches("evaluation/")
}

/// A spreadsheet would run a cell that begins like a formula.
pub(super) fn as_text(text: &str) -> String {
    if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

/// A row for each training and evaluation record. A cell is empty where its record has no such measure.
pub fn as_csv(runs: &[(String, Vec<Record>)]) -> Result<Vec<u8>> {
    let mut rows = Vec::new();
    for (name, records) in runs {
        let mut scalars = Scalars::default();
        for record in records {
            let event = match record.event {
                Event::Training { .. } => "training",
                Event::Evaluation { .. } => "evaluation",
                _ => "",
            };
            let clocks = [("steps", Axis::Steps), ("cpu_seconds", Axis::Cpu)]
                .map(|(tag, axis)| Some((tag.to_owned(), axis.of(record)?)));
            let values: BTreeMap<String, f64> =
                scalars.of(record).into_iter().chain(clocks.into_iter().flatten()).collect();
            rows.extend((!event.is_empty()).then_some((name, record, event, values)));
        }
    }
    let found: BTreeSet<&str> = rows.iter().flat_map(|row| row.3.keys()).map(String::as_str).collect();
    let under = |prefix: &'static str| found.iter().copied().filter(move |tag| tag.starts_with(prefix));
    let tags: Vec<&str> =
        MEASURES.into_iter().chain(under("win_rate/")).chain(LATER_MEASURES).chain(under("loss/")).collect();
    let headings = tags.iter().map(|tag| heading(tag));
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(FIRST_HEADINGS.into_iter().chain(headings)).map_err(Error::failure)?;
    for (name, Record { stage, updates, games, seconds, .. }, event, values) in &rows {
        let start = [
            as_text(name),
            as_text(stage),
            event.to_string(),
            updates.to_string(),
            games.to_string(),
            seconds.to_string(),
        ];
        let measures = tags.iter().map(|&tag| {
            values.get(tag).map_or(String::new(), |&value| {
                if tag == "steps" { value.to_string() } else { (value as f32).to_string() }
            })
        });
        writer.write_record(start.into_iter().chain(measures)).map_err(Error::failure)?;
    }
    writer.into_inner().map_err(Error::failure)
}
