//! `trainer init`

use std::fs;
use std::path::PathBuf;

use include_dir::{Dir, File, include_dir};
use serde_json::json;

use super::{Context, output};
use crate::store::write_atomically;
use crate::{Error, Result};

static CONFIGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/configs");

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the folder `configs` goes
    #[arg(default_value = ".")]
    folder: PathBuf,
}

fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files)).collect()
}

/// A file that is already there is never replaced.
pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let root = arguments.folder.join("configs");
    let (mut written, mut kept) = (0, 0);
    for file in files(&CONFIGS) {
        let path = root.join(file.path());
        if path.exists() {
            kept += 1;
            if fs::read(&path).ok().as_deref() != Some(file.contents()) {
                tracing::warn!("keeping {}, which differs from the shipped file", path.display());
            }
            continue;
        }
        path.parent().into_iter().try_for_each(fs::create_dir_all).map_err(|cause| Error::writing(&path, cause))?;
        write_atomically(&path, &[file.contents()])?;
        written += 1;
    }
    if context.json {
        return output::print(json!({ "folder": root.display().to_string(), "written": written, "kept": kept }));
    }
    output::print(format!(
        "Wrote {written} configs to {}; {kept} were there already.\nNext: trainer run configs/stage4_threeway.toml",
        root.display()
    ))
}
