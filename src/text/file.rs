//! Text files as editors save them.

use std::{fs::File, io::Read, path::Path};

use crate::{Error, Result};

/// Reads UTF-8, or UTF-16 with a byte-order mark, and turns every kind of line ending into `\n`.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let bytes = read_bytes(File::open(path).map_err(|cause| Error::reading(path, cause))?, path, max_bytes)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let text = with_plain_lines(&text);
    match text.lines().position(|line| is_malformed && line.contains(char::REPLACEMENT_CHARACTER)) {
        Some(at) => {
            Err(Error::input(format!("{}:{}: this is not UTF-8 text; save the file as UTF-8", path.display(), at + 1)))
        }
        None => Ok(text),
    }
}

/// For text of which only the ASCII matters. What is neither UTF-8 nor UTF-16 becomes the replacement character.
pub fn read_lossy_text(source: impl Read, name: &Path, max_bytes: u64) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(source, name, max_bytes)?).0.into_owned())
}

fn read_bytes(source: impl Read, name: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(max_bytes + 1).read_to_end(&mut bytes).map_err(|cause| Error::reading(name, cause))?;
    if bytes.len() as u64 > max_bytes {
        return Err(Error::input(format!("{} is larger than the limit of {} MiB", name.display(), max_bytes >> 20)));
    }
    Ok(bytes)
}

pub fn with_plain_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
