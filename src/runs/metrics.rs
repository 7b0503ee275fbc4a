//! `metrics.jsonl`, which keeps what training reports.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::store::unless_unsupported;
use crate::train::Event;
use crate::{Error, Result};

/// One line of `metrics.jsonl`. The counts and seconds are those of the whole run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The stage's name.
    pub stage: String,
    /// Updates of the network.
    pub updates: u64,
    /// Games finished in training.
    pub games: u64,
    /// Those of them that the ply limit ended.
    #[serde(default)]
    pub cut_off: u64,
    /// Plies played in training, by both sides. `None` in a run that did not count them from its start.
    #[serde(default)]
    pub steps: Option<u64>,
    /// By the clock, without pauses.
    pub seconds: f64,
    /// Of all its threads. `None` where `steps` is.
    #[serde(default)]
    pub cpu_seconds: Option<f64>,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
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
        unless_unsupported(self.file.sync_data())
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
