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

    /// Up to the last field that is not empty.
    pub fn width(&self) -> usize {
        (0..self.fields.len()).rfind(|&at| !self.fields[at].trim().is_empty()).map_or(0, |last| last + 1)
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
        stripped.extend([content, "\n"]);
    }
    Ok(stripped)
}

/// A title may have any sign in it, so the last line decides.
pub fn separator(text: &str) -> u8 {
    let last = text.lines().rfind(|line| line.contains(char::is_alphanumeric)).unwrap_or_default();
    let unquoted: String = last.split('"').step_by(2).collect();
    [b';', b'\t'].into_iter().find(|&sign| unquoted.contains(char::from(sign))).unwrap_or(b',')
}

/// Whether it has two letters in a row, as a title does and no move.
pub fn is_wordy(text: &str) -> bool {
    let has_word = text.split(|c: char| !c.is_alphabetic()).any(|word| word.chars().count() > 1);
    has_word && !text.trim().eq_ignore_ascii_case("start")
}

pub fn require_short_lines(text: &str) -> Result<(), Fault> {
    match text.lines().position(|line| line.len() > MAX_LINE_BYTES) {
        Some(at) => Err((at + 1, Error::input(format!("a line may have up to {} KiB", MAX_LINE_BYTES >> 10)))),
        None => Ok(()),
    }
}

/// Those that have any content.
pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, Fault>> {
    let mut builder = csv::ReaderBuilder::new();
    let records =
        builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes()).into_records();
    let row = |fields: csv::StringRecord| {
        let position = fields.position().expect("the reader notes it");
        let written = &text[position.byte() as usize..];
        // That position is before any empty lines.
        let line = position.line() as usize + written.bytes().take_while(|&byte| byte == b'\n').count();
        // The reader lets an unclosed quote swallow the rows after it. A field that was properly quoted
        // appears in the source exactly as quoting it again would write it.
        let is_unclosed =
            |field: &str| field.contains('\n') && !written.contains(&format!("\"{}\"", field.replace('"', "\"\"")));
        if fields.iter().any(is_unclosed) {
            return Err((line, Error::input("a quote in this row is never closed")));
        }
        Ok(Row { line, fields })
    };
    let is_empty = |row: &Row| row.cells().flat_map(words_of).next().is_none();
    // Text in memory, with any number of fields, gives the reader nothing to fail on.
    records.map_while(Result::ok).map(row).filter(move |row| !row.as_ref().is_ok_and(is_empty))
}
