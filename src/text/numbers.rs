//! Numbers as text.

use std::ops::RangeInclusive;

use crate::{Error, Result};

/// Reads `100000`, `100_000` or `1e5`.
pub fn parse_count(text: &str, range: RangeInclusive<usize>) -> Result<usize> {
    let value = text.trim().replace('_', "").parse::<f64>().ok().filter(|value| value.fract() == 0.0 && *value >= 0.0);
    let refusal = || Error::input(format!("it must be a whole number from {} to {}", range.start(), range.end()));
    value.map(|value| value as usize).filter(|count| range.contains(count)).ok_or_else(refusal)
}

/// Two digits for each byte, as hashes are written.
pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
