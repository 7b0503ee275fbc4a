//! A text of one record a line as rows of fields, as editors and spreadsheets save it.

use super::Fault;
use crate::Error;

const MAX_LINE_BYTES: usize = 64 << 10;

pub struct Row {
    pub line: usize,
    pub fields: csv::StringRecord,
}

impl Row {
    /// Without the empty ones that pad a spreadsheet's rows.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(str::trim).filter(|field| !field.is_empty())
    }

    pub fn words(&self) -> Vec<&str> {
        self.cells().flat_map(words_of).collect()
    }
}

pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty())
}

/// Takes the comments out, and hands each one that has a line to itself to `note`. Every line stays a line.
pub fn strip_comments(text: &str, mut note: impl FnMut(usize, &str) -> Result<(), Fault>) -> Result<String, Fault> {
    let mut stripped = String::with_capacity(text.len());
    for (number, line) in (1..).zip(text.lines()) {
        if line.len() > MAX_LINE_BYTES {
            return Err((number, Error::input(format!("a line may have up to {} KiB", MAX_LINE_BYTES >> 10))));
        }
        let mut is_quoted = false;
        let begins_comment = |c: char| {
            is_quoted ^= c == '"';
            c == '#' && !is_quoted
        };
        let (content, comment) = line.split_once(begins_comment).unwrap_or((line, ""));
        // A spreadsheet quotes a comment that has its separator in it.
        let (content, comment) = line.strip_prefix("\"#").map_or((content, comment), |comment| ("", comment));
        if content.trim().is_empty() {
            note(number, comment)?;
        }
        // The reader would pass over an empty line without counting it.
        stripped.extend([if content.is_empty() { " " } else { content }, "\n"]);
    }
    Ok(stripped)
}

/// A title may have any sign in it, so the last line decides.
pub fn separator(text: &str) -> u8 {
    let last = text.lines().rfind(|line| line.contains(char::is_alphanumeric)).unwrap_or_default();
    let unquoted: String = last.split('"').step_by(2).collect();
    [b';', b'\t'].into_iter().find(|&sign| unquoted.contains(char::from(sign))).unwrap_or(b',')
}

/// Those that have any content.
pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    let records =
        builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes()).into_records();
    let row = |fields: csv::StringRecord| Row { line: fields.position().map_or(0, |at| at.line() as usize), fields };
    // Text in memory, with any number of fields, gives the reader nothing to fail on.
    records.map_while(Result::ok).map(row).filter(|row| row.cells().flat_map(words_of).next().is_some())
}
