//! Config files, and the files that they extend.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::{Problem, tree};
use crate::text_file::read_text;
use crate::{Error, Result};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 100;

/// All the files of a config laid over one another, parents first and each once.
#[derive(Default)]
pub struct Sources {
    pub table: Table,
    /// Where each key was last set.
    pub origins: HashMap<String, String>,
    root: PathBuf,
    finished: Vec<PathBuf>,
}

impl Sources {
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            let hint = "`trainer init` writes the shipped configs into the current folder";
            return Err(Error::input(format!("there is no config {}; {hint}", path.display())));
        }
        let mut sources = Self { root: path.to_owned(), ..Self::default() };
        sources.add(path, &mut Vec::new())?;
        Ok(sources)
    }

    fn add(&mut self, path: &Path, open: &mut Vec<PathBuf>) -> Result<()> {
        let identity = path.canonicalize().map_err(|cause| Error::reading(path, cause))?;
        if open.contains(&identity) {
            return Err(Error::input(format!("{} extends itself in a cycle", path.display())));
        }
        if self.finished.contains(&identity) {
            return Ok(());
        }
        if self.finished.len() + open.len() >= MAX_FILES {
            return Err(Error::input(format!("a config may be made of at most {MAX_FILES} files")));
        }
        let text = read_text(path, MAX_FILE_BYTES)?;
        let place = |offset: usize| {
            format!("{}:{}", path.display(), 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
        };
        let syntax_error = |error: toml::de::Error| {
            Error::input(format!(
                "{}: this is not TOML: {}",
                place(error.span().map_or(0, |span| span.start)),
                error.message()
            ))
        };
        let mut table: Table = text.parse().map_err(syntax_error)?;
        open.push(identity);
        for parent in parents(table.remove("extends")).map_err(|error| error.at(path.display()))? {
            let parent_path = path.parent().unwrap_or(Path::new("")).join(&parent);
            self.add(&parent_path, open).map_err(|error| error.at(format!("{} extends {parent}", path.display())))?;
        }
        self.finished.extend(open.pop());
        self.note_origins("", DeTable::parse(&text).map_err(syntax_error)?.get_ref(), &place);
        tree::merge(&mut self.table, table);
        Ok(())
    }

    fn note_origins(&mut self, path: &str, table: &DeTable, place: &dyn Fn(usize) -> String) {
        for (key, value) in table {
            let path = tree::join(path, key.get_ref());
            if let DeValue::Table(inner) = value.get_ref() {
                self.note_origins(&path, inner, place);
            }
            self.origins.insert(path, place(key.span().start));
        }
    }

    /// Where the value at `key` was written, and the key that it has there: a stage may have it from the shared settings.
    fn origin<'a>(&self, key: &'a str) -> (String, &'a str) {
        let shared = key.strip_prefix("stages.").and_then(|rest| rest.split_once('.')).map(|(_, shared)| shared);
        let trimmed = key.rmatch_indices(['.', '[']).map(|(at, _)| key.len() - at);
        for cut in [0].into_iter().chain(trimmed) {
            for form in [Some(key), shared].into_iter().flatten() {
                if let Some(place) = form.len().checked_sub(cut).and_then(|end| self.origins.get(form.get(..end)?)) {
                    return (place.clone(), form);
                }
            }
        }
        (self.root.display().to_string(), key)
    }

    pub fn report(&self, problems: &[Problem]) -> Error {
        let mut lines: Vec<String> = Vec::new();
        for (key, complaint) in problems {
            let line = match self.origin(key) {
                _ if key.starts_with("--set") => format!("{key}: {complaint}"),
                (place, _) if place.starts_with("--set") => format!("{place}: {complaint}"),
                (place, key) => format!("{place}: {key}: {complaint}"),
            };
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        match &lines[..] {
            [line] => Error::input(line),
            _ => {
                Error::input(format!("{} has {} problems:\n  {}", self.root.display(), lines.len(), lines.join("\n  ")))
            }
        }
    }
}

fn parents(extends: Option<Value>) -> Result<Vec<String>> {
    match extends {
        None => Ok(Vec::new()),
        Some(Value::String(path)) => Ok(vec![path]),
        Some(list) => list.try_into().map_err(|_| Error::input("`extends` must be a path or a list of paths")),
    }
}
