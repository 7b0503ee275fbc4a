//! The checkpoint file: named sections between a format version and a checksum.

use std::collections::BTreeMap;
use std::io::Read;
use std::{fs::File, path::Path};

use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use super::write_atomically;
use crate::{Error, Result};

/// The newest format, which is the one written.
pub const FORMAT: u32 = 1;

const MAGIC: &[u8; 8] = b"BOARDGYM";
const CHECKSUM_BYTES: usize = 32;

#[derive(Debug, Default, PartialEq)]
pub struct Container(BTreeMap<String, Vec<u8>>);

impl Container {
    pub fn put(&mut self, name: &str, bytes: Vec<u8>) {
        self.0.insert(name.to_owned(), bytes);
    }

    pub fn put_json(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        serde_json::to_vec(value).map(|bytes| self.put(name, bytes)).map_err(Error::failure)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Result<&[u8]> {
        self.0
            .get(name)
            .map(Vec::as_slice)
            .ok_or_else(|| Error::input(format!("the checkpoint has no `{name}` section")))
    }

    pub fn get_json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_slice(self.get(name)?).map_err(|cause| Error::input(format!("section `{name}`: {cause}")))
    }

    /// Like [`Self::get_json`], after `upgrade` has added what an earlier release did not store.
    pub fn get_upgraded<T: DeserializeOwned>(&self, name: &str, upgrade: fn(&mut serde_json::Value)) -> Result<T> {
        let mut section = self.get_json(name)?;
        upgrade(&mut section);
        serde_json::from_value(section).map_err(|cause| Error::input(format!("section `{name}`: {cause}")))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        self.with_parts(|parts| write_atomically(path, parts))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.with_parts(|parts| parts.concat())
    }

    /// Hands over the file's bytes in parts, so that a large replay is not copied.
    fn with_parts<T>(&self, take: impl FnOnce(&[&[u8]]) -> T) -> T {
        let version = FORMAT.to_le_bytes();
        let headers: Vec<Vec<u8>> = (self.0.iter())
            .map(|(name, bytes)| [&[name.len() as u8], name.as_bytes(), &(bytes.len() as u64).to_le_bytes()].concat())
            .collect();
        let mut parts: Vec<&[u8]> = vec![MAGIC, &version];
        parts.extend(headers.iter().zip(self.0.values()).flat_map(|(header, bytes)| [&header[..], &bytes[..]]));
        let checksum = parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
        parts.push(&checksum);
        take(&parts)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::read_unless_damaged(path)?.ok_or_else(|| {
            Error::input(format!(
                "{} is {}",
                path.display(),
                if Self::is_at(path) { "damaged" } else { "no checkpoint" }
            ))
        })
    }

    /// Whether there is a file that begins as a checkpoint does.
    pub fn is_at(path: &Path) -> bool {
        let mut start = [0; MAGIC.len()];
        path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *MAGIC
    }

    /// `None` if the checksum does not hold. A newer format is an error, so that nothing takes it for damage.
    pub fn read_unless_damaged(path: &Path) -> Result<Option<Self>> {
        let read = || {
            let mut file = File::open(path)?;
            let mut bytes = Vec::new();
            // A large file of some other kind is not worth reading.
            file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
            if bytes == MAGIC {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        Self::parse(&read().map_err(|cause| Error::reading(path, cause))?).map_err(|error| error.at(path.display()))
    }

    pub fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        let checked =
            bytes.split_last_chunk::<CHECKSUM_BYTES>().filter(|(body, sum)| Sha256::digest(body)[..] == sum[..]);
        let Some((version, sections)) = checked.and_then(|(body, _)| body.strip_prefix(MAGIC)?.split_first_chunk())
        else {
            return Ok(None);
        };
        match u32::from_le_bytes(*version) {
            1..=FORMAT => Ok(Self::parse_sections(sections)),
            newer => Err(Error::input(format!(
                "it has format {newer}, and this trainer reads up to {FORMAT}: upgrade boardgym"
            ))),
        }
    }

    fn parse_sections(mut rest: &[u8]) -> Option<Self> {
        let mut container = Self::default();
        while let Some(&name_length) = rest.split_off_first() {
            let name = str::from_utf8(rest.split_off(..usize::from(name_length))?).ok()?;
            let length = u64::from_le_bytes(rest.split_off(..size_of::<u64>())?.try_into().ok()?);
            container.put(name, rest.split_off(..usize::try_from(length).ok()?)?.to_vec());
        }
        Some(container)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written() -> (Container, Vec<u8>) {
        let folder = temp_dir::TempDir::new().unwrap();
        let mut container = Container::default();
        container.put("weights", vec![1, 2, 3]);
        container.put("empty", Vec::new());
        container.write(&folder.path().join("a.ckpt")).unwrap();
        (container, std::fs::read(folder.path().join("a.ckpt")).unwrap())
    }

    #[test]
    fn every_truncation_and_flipped_bit_is_noticed() {
        let (container, bytes) = written();
        assert_eq!(Container::parse(&bytes).unwrap(), Some(container));
        for at in 0..bytes.len() {
            assert_eq!(Container::parse(&bytes[..at]).unwrap(), None);
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << (at % 8);
            assert_eq!(Container::parse(&flipped).unwrap(), None);
        }
    }

    #[test]
    fn a_newer_format_is_refused_by_name() {
        let mut bytes = [&MAGIC[..], &(FORMAT + 1).to_le_bytes()].concat();
        bytes.extend(Sha256::digest(&bytes));
        assert!(Container::parse(&bytes).unwrap_err().to_string().contains(&format!("format {}", FORMAT + 1)));
    }
}
