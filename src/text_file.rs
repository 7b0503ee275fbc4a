//! Text files as editors save them.

use std::{fs::File, io::Read, path::Path};

use crate::{Error, Result};

/// Reads UTF-8, or UTF-16 with a byte-order mark, and turns every kind of line ending into `\n`.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    read_text_from(File::open(path).map_err(|cause| Error::reading(path, cause))?, path, max_bytes)
}

pub fn read_text_from(source: impl Read, name: &Path, max_bytes: u64) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(max_bytes + 1).read_to_end(&mut bytes).map_err(|cause| Error::reading(name, cause))?;
    if bytes.len() as u64 > max_bytes {
        return Err(Error::input(format!("{} is larger than the limit of {} MiB", name.display(), max_bytes >> 20)));
    }
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<u16>>())
    };
    let text = match &bytes[..] {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        bytes => str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
            let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
            Error::input(format!("{}:{line}: this is not UTF-8 text; save the file as UTF-8", name.display()))
        })?,
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
