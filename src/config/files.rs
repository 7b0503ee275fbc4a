//! Config files, and the files that they extend.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::order::{self, Order};
use super::tree;
use crate::store::upgrade;
use crate::text::read_text;
use crate::{Error, Result};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 100;
const MAX_REPAIRED_LINES: usize = 1000;

/// Where a key was set.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// A file and line, or an override.
    pub place: String,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// A file that the named one extends, or the values that a trainer spelt out in a run's `config.toml`.
    Inherited,
    /// The file that the user named.
    NamedFile,
    Override,
}

/// All the files of a config laid over one another, parents first and each once.
#[derive(Clone, Default)]
pub struct Sources {
    /// The file that the user named.
    pub root: PathBuf,
    pub table: Table,
    /// The table before the named file was laid over it.
    pub inherited: Table,
    /// Where each key was last set.
    pub origins: HashMap<String, Origin>,
    pub order: Option<Order>,
    /// For each stage, the one before it in the file that first named it, counting that file's parents.
    pub predecessors: HashMap<String, String>,
    /// The stages of each file that has been read, its parents' included.
    pub files: HashMap<PathBuf, Vec<String>>,
}

/// Reads a TOML file, and gives its text too. Pasted text brings spaces of other kinds, which count as plain ones on
/// the lines where TOML refuses them.
pub fn read_toml(path: &Path) -> Result<(Table, String)> {
    let is_odd_space = |c: char| !c.is_ascii() && (c.is_whitespace() || c == '\u{200b}');
    let mut text = read_text(path, MAX_FILE_BYTES)?;
    let mut repairs = 0;
    loop {
        let error = match text.parse::<Table>() {
            Ok(table) => return Ok((table, text)),
            Err(error) => error,
        };
        let offset = error.span().map_or(0, |span| span.start);
        let index = text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
        if repairs == MAX_REPAIRED_LINES || !lines[index].contains(is_odd_space) {
            let place = format!("{}:{}", path.display(), index + 1);
            return Err(Error::input(format!("{place}: this is not TOML: {}", error.message())));
        }
        lines[index] = lines[index].replace(is_odd_space, " ");
        text = lines.join("\n");
        repairs += 1;
    }
}

pub fn missing_config(path: &Path) -> Error {
    let hint = "`trainer init` writes the shipped configs into the current folder, and configs/README.md lists them";
    Error::input(format!("there is no config {}; {hint}", path.display()))
}

impl Sources {
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(missing_config(path));
        }
        let mut sources = Self { root: path.to_owned(), ..Self::default() };
        sources.add(path, &mut Vec::new())?;
        Ok(sources)
    }

    /// `children` are the files that lead to this one. Gives the file's stages.
    fn add(&mut self, path: &Path, children: &mut Vec<PathBuf>) -> Result<Vec<String>> {
        let identity = path.canonicalize().map_err(|cause| Error::reading(path, cause))?;
        if children.contains(&identity) {
            return Err(Error::input(format!("{} extends itself in a cycle", path.display())));
        }
        if let Some(stages) = self.files.get(&identity) {
            return Ok(stages.clone());
        }
        if self.files.len() + children.len() >= MAX_FILES {
            return Err(Error::input(format!("a config may be made of at most {MAX_FILES} files")));
        }
        let (mut table, text) = read_toml(path)?;
        if table.contains_key("variants") || table.contains_key("config") {
            return Err(Error::input(format!("{} is a sweep file: use `trainer sweep`", path.display())));
        }
        let is_stored = upgrade::is_stored_config(&table);
        if is_stored {
            upgrade::config(&mut table);
        }

        children.push(identity.clone());
        let mut stages = self.add_parents(path, table.remove("extends"), children)?;
        children.pop();
        self.add_stage_names(&table, &mut stages);

        let is_named_file = children.is_empty();
        if is_named_file {
            self.inherited = self.table.clone();
        }
        for (key, line) in lines_of_keys(&text)? {
            let is_spelt_out = is_stored && (tree::is_within(&key, "stages") || tree::is_within(&key, "network"));
            let source = if is_named_file && !is_spelt_out { Source::NamedFile } else { Source::Inherited };
            self.origins.insert(key, Origin { place: format!("{}:{line}", path.display()), source });
        }

        let listed = table.remove("order");
        tree::merge(&mut self.table, table);
        if let Some(listed) = listed {
            let order = Order::new(listed, &self.table, self.origins["order"].place.clone())?;
            stages = order.arrange(stages);
            self.order = Some(order);
        }
        self.files.insert(identity, stages.clone());
        Ok(stages)
    }

    /// Gives the parents' stages.
    fn add_parents(&mut self, path: &Path, extends: Option<Value>, children: &mut Vec<PathBuf>) -> Result<Vec<String>> {
        let parents: Vec<String> = match extends {
            None => Vec::new(),
            Some(Value::String(parent)) => vec![parent],
            Some(list) => list
                .try_into()
                .map_err(|_| Error::input("`extends` must be a path or a list of paths").at(path.display()))?,
        };
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut stages = Vec::new();
        for parent in parents {
            let added = self.add(&folder.join(&parent), children);
            for name in added.map_err(|error| error.at(format!("{} extends {parent}", path.display())))? {
                if !stages.contains(&name) {
                    stages.push(name);
                }
            }
        }
        Ok(stages)
    }

    /// Adds a file's stages to those of its parents.
    fn add_stage_names(&mut self, file: &Table, stages: &mut Vec<String>) {
        let known = order::stage_names(&self.table);
        for name in order::stage_names(file) {
            if !known.contains(&name)
                && let Some(last) = stages.last()
            {
                self.predecessors.insert(name.clone(), last.clone());
            }
            if !stages.contains(&name) {
                stages.push(name);
            }
        }
    }

    /// Where the value at a full key was set, and the key that it has there: a stage may have it from the top.
    pub fn origin<'a>(&self, key: &'a str) -> Option<(&Origin, &'a str)> {
        [key, tree::without_stage(key)].into_iter().find_map(|form| Some((self.origins.get(form)?, form)))
    }

    /// Like [`Self::origin`], or else the place of the nearest table around the key.
    pub fn nearest_place<'a>(&self, key: &'a str) -> (String, &'a str) {
        let mut outer = key;
        loop {
            // A table at the top, such as `[play]`, is not to blame for what one stage lacks.
            let is_shared_table = |form: &str| outer != key && form != outer && !form.contains('.');
            if let Some((origin, form)) = self.origin(outer).filter(|&(_, form)| !is_shared_table(form)) {
                let left_out = outer.len() - form.len();
                return (origin.place.clone(), &key[left_out..]);
            }
            match outer.rfind(['.', '[']) {
                Some(end) => outer = &outer[..end],
                None => return (self.root.display().to_string(), key),
            }
        }
    }
}

/// Every key of a TOML text, tables included, with its line, counted from 1.
fn lines_of_keys(text: &str) -> Result<Vec<(String, usize)>> {
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let root = DeTable::parse(text).map_err(Error::input)?;
    let mut keys = Vec::new();
    let mut tables = vec![(String::new(), root.get_ref())];
    while let Some((path, table)) = tables.pop() {
        for (name, value) in table {
            let key = tree::join(&path, name.get_ref());
            if let DeValue::Table(inner) = value.get_ref() {
                tables.push((key.clone(), inner));
            }
            keys.push((key, 1 + line_ends.partition_point(|&end| end < name.span().start)));
        }
    }
    Ok(keys)
}
