//! A run's TensorBoard event file.
//!
//! It follows from `metrics.jsonl` and gets only what a checkpoint has made final, so a resumed run never takes
//! a step back, even for a TensorBoard that is reading along.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use prost::Message;

use super::metrics::Record;
use super::scalars::Scalars;
use crate::store::write_atomically;
use crate::{Error, Result};

/// Around the time at which the run began, in seconds since 1970.
const NAME: [&str; 2] = ["events.out.tfevents.", ".boardgym"];

/// The parts of TensorFlow's `Event` message that scalars need.
#[derive(Message)]
struct Entry {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

pub struct EventFile {
    path: PathBuf,
    started: f64,
    scalars: Scalars,
    unwritten: Vec<u8>,
}

/// A TFRecord: the length and the data, each followed by its masked CRC-32C.
fn framed(entry: &Entry) -> Vec<u8> {
    let checksum = |bytes: &[u8]| crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xA282_EAD8).to_le_bytes();
    let data = entry.encode_to_vec();
    let length = (data.len() as u64).to_le_bytes();
    [&length[..], &checksum(&length), &data, &checksum(&data)].concat()
}

fn start_of_existing_file(folder: &Path) -> Option<u64> {
    let start =
        |entry: fs::DirEntry| entry.file_name().to_str()?.strip_prefix(NAME[0])?.strip_suffix(NAME[1])?.parse().ok();
    fs::read_dir(folder).ok()?.flatten().find_map(start)
}

impl EventFile {
    /// Makes the file hold exactly `records`.
    pub fn open(folder: &Path, records: &[Record]) -> Result<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let started = start_of_existing_file(folder).unwrap_or(now);
        let path = folder.join(format!("{}{started}{}", NAME[0], NAME[1]));
        let header =
            Entry { wall_time: started as f64, file_version: Some("brain.Event:2".into()), ..Entry::default() };
        let mut file = Self { path, started: started as f64, scalars: Scalars::default(), unwritten: framed(&header) };
        records.iter().for_each(|record| file.add(record));
        match fs::read(&file.path) {
            Ok(written) if file.unwritten.starts_with(&written) => drop(file.unwritten.drain(..written.len())),
            _ => write_atomically(&file.path, &[])?,
        }
        file.flush().map(|()| file)
    }

    pub fn add(&mut self, record: &Record) {
        let scalar = |(tag, value): (String, f64)| Scalar { tag, value: Some(value as f32) };
        let values: Vec<Scalar> = self.scalars.of(record).into_iter().map(scalar).collect();
        if !values.is_empty() {
            let wall_time = self.started + record.seconds;
            let step = record.updates as i64;
            self.unwritten.extend(framed(&Entry {
                wall_time,
                step,
                file_version: None,
                summary: Some(Summary { values }),
            }));
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        let written = File::options()
            .append(true)
            .create(true)
            .open(&self.path)
            .and_then(|mut file| file.write_all(&self.unwritten));
        self.unwritten.clear();
        written.map_err(|cause| Error::writing(&self.path, cause))
    }
}
