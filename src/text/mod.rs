//! Text as people type and save it.

mod file;
mod numbers;

pub use file::{read_lossy_text, read_text, with_plain_lines};
pub use numbers::{hexadecimal, parse_count};
