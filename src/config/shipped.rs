//! The configs that come with the program.

use std::path::Path;

use include_dir::{Dir, File, include_dir};

static CONFIGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/configs");

/// Raised in each release that changes a shipped config, so that runs of an earlier one can go on as they began.
pub const SHIPPED_REVISION: u32 = 1;

/// Each has its path below `configs`.
pub fn shipped_files() -> Vec<&'static File<'static>> {
    fn below(folder: &'static Dir) -> Vec<&'static File<'static>> {
        folder.files().chain(folder.dirs().flat_map(below)).collect()
    }
    below(&CONFIGS)
}

/// The lines of every shipped file of which `path` may be a copy.
pub fn shipped_lines(path: &Path) -> Vec<&'static str> {
    let originals = shipped_files().into_iter().filter(|file| path.ends_with(file.path()));
    originals.filter_map(File::contents_utf8).flat_map(str::lines).collect()
}
