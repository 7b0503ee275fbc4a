//! How an engine's command becomes a program, its arguments and its folder.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Stands in for a backslash that belongs to a path while the words are split.
const KEPT_BACKSLASH: &str = "\u{e000}";

#[derive(Debug, PartialEq)]
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// `None` for the current one.
    pub folder: Option<PathBuf>,
}

impl Launch {
    /// `command` is split into words as a shell would, but no shell runs it.
    pub fn new(command: &str) -> Result<Self> {
        let words = if Path::new(command).is_file() { Some(vec![command.to_owned()]) } else { split(command) };
        let mut words = words.ok_or_else(|| Error::input("the command has an open quote"))?.into_iter();
        let program = PathBuf::from(
            words.next().ok_or_else(|| Error::input("it needs a command, as in `engine:./pbrain-example`"))?,
        );
        let arguments: Vec<String> = words.collect();
        let is_path =
            program.components().count() > 1 || (arguments.is_empty() && program.is_file() && !is_on_path(&program));
        let Some(absolute) = std::path::absolute(&program).ok().filter(|path| is_path && path.is_file()) else {
            return Ok(Self { program, arguments, folder: None });
        };
        // Engines look for their weights beside them. But a tool, or a program that is told of files here, must stay.
        let names_a_file_here = |argument: &String| {
            argument.split([':', '=']).map(Path::new).any(|path| path.is_relative() && path.exists())
        };
        let is_tool = absolute.parent().is_some_and(is_searched)
            || arguments.iter().any(|word| ["brain", "-m"].contains(&word.as_str()));
        let folder =
            absolute.parent().filter(|_| !is_tool && !arguments.iter().any(names_a_file_here)).map(Path::to_owned);
        Ok(Self { program: absolute, arguments, folder })
    }
}

fn searched_folders() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

fn is_searched(folder: &Path) -> bool {
    searched_folders().iter().any(|searched| searched == folder)
}

fn is_on_path(program: &Path) -> bool {
    searched_folders().iter().any(|folder| folder.join(program).is_file())
}

/// A backslash escapes what a shell gives a meaning to. Before a letter or a digit it is a Windows path's.
fn split(command: &str) -> Option<Vec<String>> {
    let mut marked = String::new();
    let mut rest = command;
    while let Some((before, after)) = rest.split_once('\\') {
        marked += before;
        let begins_word = marked.is_empty() || marked.ends_with([' ', '"']);
        let (kept, skipped) = match after.chars().next() {
            Some('\\') if begins_word => (KEPT_BACKSLASH.repeat(2), 1),
            Some('\\') => ("\\\\".to_owned(), 1),
            Some(next) if next.is_alphanumeric() || "._-".contains(next) => (KEPT_BACKSLASH.to_owned(), 0),
            Some(_) => ("\\".to_owned(), 0),
            None => (KEPT_BACKSLASH.to_owned(), 0),
        };
        marked += &kept;
        rest = &after[skipped..];
    }
    Some(shlex::split(&(marked + rest))?.into_iter().map(|word| word.replace(KEPT_BACKSLASH, "\\")).collect())
}
