//! Where a command may write. It replaces only a file that the user named, and never an input or a run's own.

use std::path::{Path, PathBuf};

use super::{RunFolder, write_atomically};
use crate::{Error, Result};

fn is_same_file(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

/// Refuses an output path that is one of the command's inputs or belongs to a run.
pub fn require_replaceable(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let shown = path.display();
    if inputs.iter().any(|input| is_same_file(input, path)) {
        return Err(Error::input(format!("this command reads {shown}, and would replace it: name another file")));
    }
    // A link may lead into a run, or be one of its files.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    match RunFolder::that_owns(path).or_else(|| RunFolder::that_owns(&target)) {
        Some(run) => Err(Error::input(format!("{shown} belongs to the run {}: name another file", run.name()))),
        None => Ok(()),
    }
}

/// `path`, and then the same with `-2`, `-3` and so on before its extension.
fn numbered(path: &Path) -> impl Iterator<Item = PathBuf> {
    let with_number = move |number: u64| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    };
    std::iter::once(path.to_owned()).chain((2..).map(with_number))
}

fn is_free(path: &Path) -> bool {
    path.symlink_metadata().is_err() && RunFolder::that_owns(path).is_none()
}

pub fn first_free_name(path: &Path) -> PathBuf {
    numbered(path).find(|path| is_free(path)).expect("there is no end to the numbers")
}

/// Writes a file whose name the user did not give, and returns its path. If the name is taken, it gets a number,
/// unless the file there has the same bytes or `is_outdated` recognises it as an earlier version.
pub fn write_unnamed(path: &Path, bytes: &[u8], is_outdated: impl Fn(&[u8]) -> bool) -> Result<PathBuf> {
    let is_ours = |path: &Path| {
        RunFolder::that_owns(path).is_none() && std::fs::read(path).is_ok_and(|old| old == bytes || is_outdated(&old))
    };
    let chosen = numbered(path).find(|path| is_free(path) || is_ours(path)).expect("there is no end to the numbers");
    if chosen != path {
        tracing::warn!("{} stays as it is, and the new file is {}", path.display(), chosen.display());
    }
    write_atomically(&chosen, &[bytes])?;
    Ok(chosen)
}

/// Writes the file that the user named or, without one, `usual` or its first free numbered name. Returns the path.
pub fn write_output(named: Option<&Path>, usual: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let Some(path) = named else { return write_unnamed(usual, bytes, |_| false) };
    write_atomically(path, &[bytes])?;
    Ok(path.to_owned())
}
