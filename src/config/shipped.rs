//! The configs that come with the program.

use include_dir::{Dir, File, include_dir};
use toml::{Table, Value};

use super::{Config, resolve, tree};

static CONFIGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/configs");

/// Each has its path below `configs`.
pub fn shipped_files() -> Vec<&'static File<'static>> {
    fn below(folder: &'static Dir) -> Vec<&'static File<'static>> {
        folder.files().chain(folder.dirs().flat_map(below)).collect()
    }
    below(&CONFIGS)
}

/// `stage4_threeway.toml` as it is shipped, whatever the current folder holds.
pub fn main_config() -> Config {
    let mut table = resolve::spread_over_stages(with_parents("stage4_threeway.toml"), &mut Vec::new());
    resolve::choose_network(&mut table, |_| false);
    resolve::to_config(table, &mut Vec::new()).expect("the main config is valid")
}

fn with_parents(name: &str) -> Table {
    let text = CONFIGS.get_file(name).and_then(File::contents_utf8).expect("the file is shipped");
    let mut own: Table = text.parse().expect("shipped files are TOML");
    let Some(Value::String(parent)) = own.remove("extends") else { return own };
    let mut table = with_parents(&parent);
    tree::merge(&mut table, own);
    table
}
