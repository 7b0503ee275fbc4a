//! The configs that come with the program.

use include_dir::{Dir, File, include_dir};

static CONFIGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/configs");

/// Each has its path below `configs`.
pub fn shipped_files() -> Vec<&'static File<'static>> {
    fn below(folder: &'static Dir) -> Vec<&'static File<'static>> {
        folder.files().chain(folder.dirs().flat_map(below)).collect()
    }
    below(&CONFIGS)
}
