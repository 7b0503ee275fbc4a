//! Files that are either whole or as they were, whenever the process dies.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Result};

pub fn write_atomically(path: &Path, parts: &[&[u8]]) -> Result<()> {
    replace(path, |temporary| {
        let mut file = File::create(temporary)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        unless_unsupported(file.sync_all())
    })
}

/// Gives `path` the contents of `source`, sharing its blocks where the file system can.
/// That is safe because checkpoints are replaced, never changed.
pub fn link_atomically(source: &Path, path: &Path) -> Result<()> {
    make_folder_of(path)?;
    replace(path, |temporary| {
        fs::hard_link(source, temporary).or_else(|_| {
            fs::copy(source, temporary)?;
            unless_unsupported(File::options().write(true).open(temporary)?.sync_all())
        })
    })
}

pub fn make_folder_of(path: &Path) -> Result<()> {
    path.parent().into_iter().try_for_each(fs::create_dir_all).map_err(|cause| Error::writing(path, cause))
}

/// Some shared drives cannot sync. Their files still outlive the process, if not a power cut.
pub fn unless_unsupported(synced: io::Result<()>) -> io::Result<()> {
    synced.or_else(|cause| match cause.kind() {
        io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput => Ok(()),
        _ => Err(cause),
    })
}

fn replace(path: &Path, create: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let temporary = path.with_added_extension("partial");
    // A leftover may be a link to a good checkpoint, so it must not be written through.
    fs::remove_file(&temporary).ok();
    let replaced = create(&temporary).and_then(|()| fs::rename(&temporary, path));
    // Renaming onto another link to the same file leaves both names.
    fs::remove_file(&temporary).ok();
    replaced.map_err(|cause| Error::writing(path, cause))?;
    // This makes the new name survive a power cut. Not every system can open a folder.
    if let Some(folder) = path.parent().and_then(|folder| File::open(folder).ok()) {
        folder.sync_all().ok();
    }
    Ok(())
}
