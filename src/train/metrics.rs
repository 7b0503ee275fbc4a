//! What training reports, and `metrics.jsonl`, which keeps it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// One line of `metrics.jsonl`. The counts and seconds are those of the whole run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub stage: String,
    pub updates: u64,
    pub games: u64,
    pub seconds: f64,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    StageStart,
    /// The loss and Q-value are means over the updates since the last such line.
    Training {
        loss: f32,
        mean_q: f32,
        epsilon: f64,
        learning_rate: f64,
    },
    /// `best` says whether this network became the run's best agent.
    Evaluation {
        win_rates: BTreeMap<String, f64>,
        score: f64,
        best: bool,
    },
    BudgetRaised,
    StageEnd {
        games_by_opponent: BTreeMap<String, u64>,
    },
}

pub struct MetricsFile {
    file: File,
    path: PathBuf,
}

impl MetricsFile {
    /// Opens the file and cuts off what was written after the checkpoint that knew `length` bytes of it.
    pub fn open(path: &Path, length: u64) -> Result<Self> {
        let open = || {
            let mut file = File::options().create(true).truncate(false).write(true).open(path)?;
            file.set_len(length.min(file.metadata()?.len()))?;
            file.seek(SeekFrom::End(0))?;
            Ok(file)
        };
        Ok(Self { file: open().map_err(|cause| Error::writing(path, cause))?, path: path.to_owned() })
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        let line = serde_json::to_string(record).map_err(Error::failure)? + "\n";
        self.file.write_all(line.as_bytes()).map_err(|cause| Error::writing(&self.path, cause))
    }

    /// Makes all lines durable, and gives the file's length.
    pub fn sync(&mut self) -> Result<u64> {
        self.file
            .sync_data()
            .and_then(|()| self.file.stream_position())
            .map_err(|cause| Error::writing(&self.path, cause))
    }
}

/// The first `length` bytes of a metrics file, or what there is of them.
pub fn read_start(path: &Path, length: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes)).ok();
    bytes
}

/// The records of a metrics file. A line that is still being written, or is from a later version, is passed over.
pub fn read_records(path: &Path) -> Result<Vec<Record>> {
    let lines = BufReader::new(File::open(path).map_err(|cause| Error::reading(path, cause))?).split(b'\n');
    let records = lines.filter_map(|line| line.map(|line| serde_json::from_slice(&line).ok()).transpose());
    records.collect::<Result<_, _>>().map_err(|cause| Error::reading(path, cause))
}
