//! Config files, and the files that they extend.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::order::{self, Order};
use super::shipped::shipped_lines;
use super::{schema, tree};
use crate::text::read_text;
use crate::{Error, Result};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 100;

/// Where a key was set.
#[derive(Clone, Debug)]
pub struct Origin {
    /// A file and line, or an override.
    pub place: String,
    /// Later files, and then the overrides, have higher ones.
    pub layer: usize,
    /// Whether a user chose to write it: shipped lines and the `config.toml` of a run are not warned of.
    pub is_deliberate: bool,
}

/// All the files of a config laid over one another, parents first and each once.
#[derive(Clone, Default)]
pub struct Sources {
    pub table: Table,
    /// Where each key was last set.
    pub origins: HashMap<String, Origin>,
    pub order: Option<Order>,
    /// For each stage that was first named after another in its file and that file's parents, that other.
    pub predecessors: Vec<(String, String)>,
    pub root: PathBuf,
    /// The stages of each file that has been read, its parents' included.
    finished: HashMap<PathBuf, Vec<String>>,
}

/// Reads a TOML file. A space of another kind, as pasted text brings, counts as a space where TOML allows no other.
pub fn read_toml(path: &Path) -> Result<(Table, String)> {
    let mut text = read_text(path, MAX_FILE_BYTES)?;
    let is_odd_space = |c: char| !c.is_ascii() && (c.is_whitespace() || c == '\u{200b}');
    let mut repairs_left = 1000;
    loop {
        let error = match text.parse::<Table>() {
            Ok(table) => return Ok((table, text)),
            Err(error) => error,
        };
        let line = line_at(&text, error.span().map_or(0, |span| span.start));
        if repairs_left == 0 || !text.lines().nth(line - 1).is_some_and(|line| line.contains(is_odd_space)) {
            return Err(Error::input(format!("{}:{line}: this is not TOML: {}", path.display(), error.message())));
        }
        let repaired =
            |(number, text): (usize, &str)| if number == line { text.replace(is_odd_space, " ") } else { text.into() };
        (text, repairs_left) = ((1..).zip(text.split_inclusive('\n')).map(repaired).collect(), repairs_left - 1);
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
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

    pub fn layers(&self) -> usize {
        self.finished.len()
    }

    /// Gives the file's stages.
    fn add(&mut self, path: &Path, open: &mut Vec<PathBuf>) -> Result<Vec<String>> {
        let identity = path.canonicalize().map_err(|cause| Error::reading(path, cause))?;
        if open.contains(&identity) {
            return Err(Error::input(format!("{} extends itself in a cycle", path.display())));
        }
        if let Some(stages) = self.finished.get(&identity) {
            return Ok(stages.clone());
        }
        if self.finished.len() + open.len() >= MAX_FILES {
            return Err(Error::input(format!("a config may be made of at most {MAX_FILES} files")));
        }
        let ((mut table, text), mut stages) = (read_toml(path)?, Vec::new());
        open.push(identity.clone());
        for parent in parents(table.remove("extends")).map_err(|error| error.at(path.display()))? {
            let inherited = self.add(&path.parent().unwrap_or(Path::new("")).join(&parent), open);
            let mut inherited = inherited.map_err(|error| error.at(format!("{} extends {parent}", path.display())))?;
            inherited.retain(|name| !stages.contains(name));
            stages.extend(inherited);
        }
        open.pop();
        for name in order::stage_names(&table) {
            if let Some(last) = stages.last().filter(|_| !order::stage_names(&self.table).contains(&name)) {
                self.predecessors.push((name.clone(), last.clone()));
            }
            stages.extend((!stages.contains(&name)).then_some(name));
        }
        self.note_origins(path, &identity, &text, schema::is_resolved(&table))?;
        let listed = table.remove("order");
        tree::merge(&mut self.table, table);
        if let Some(listed) = listed {
            let order = self.order.insert(Order::new(listed, &self.table, self.origins["order"].clone())?);
            stages = order.arrange(stages);
        }
        self.finished.insert(identity, stages.clone());
        Ok(stages)
    }

    fn note_origins(&mut self, path: &Path, identity: &Path, text: &str, is_resolved: bool) -> Result<()> {
        let (shipped, lines, layer) = (shipped_lines(identity), text.lines().collect::<Vec<_>>(), self.layers());
        let starts: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let root = DeTable::parse(text).map_err(Error::input)?;
        let mut tables = vec![(String::new(), root.get_ref())];
        while let Some((outer, table)) = tables.pop() {
            for (key, value) in table {
                let (full, line) =
                    (tree::join(&outer, key.get_ref()), starts.partition_point(|&at| at < key.span().start));
                if let DeValue::Table(inner) = value.get_ref() {
                    tables.push((full.clone(), inner));
                }
                let (place, is_deliberate) =
                    (format!("{}:{}", path.display(), line + 1), !is_resolved && !shipped.contains(&lines[line]));
                self.origins.insert(full, Origin { place, layer, is_deliberate });
            }
        }
        Ok(())
    }

    /// Where the value at a resolved key was set, and the key that it has there: a stage may have it from the top.
    pub fn origin<'a>(&self, key: &'a str) -> Option<(&Origin, &'a str)> {
        let shared = tree::split_stage(key).map(|(_, shared)| shared);
        [Some(key), shared].into_iter().flatten().find_map(|form| Some((self.origins.get(form)?, form)))
    }

    /// Like [`Self::origin`], or else the place of the nearest table around the key.
    pub fn nearest_place<'a>(&self, key: &'a str) -> (String, &'a str) {
        let ends = [key.len()].into_iter().chain(key.rmatch_indices(['.', '[']).map(|(at, _)| at));
        let found =
            ends.into_iter().find_map(|end| self.origin(&key[..end]).map(|(origin, form)| (origin, end - form.len())));
        found.map_or((self.root.display().to_string(), key), |(origin, start)| (origin.place.clone(), &key[start..]))
    }
}

fn parents(extends: Option<Value>) -> Result<Vec<String>> {
    match extends {
        None => Ok(Vec::new()),
        Some(Value::String(path)) => Ok(vec![path]),
        Some(list) => list.try_into().map_err(|_| Error::input("`extends` must be a path or a list of paths")),
    }
}
