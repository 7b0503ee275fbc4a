//! `trainer init`

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::{Context, output};
use crate::Result;
use crate::config::shipped_files;
use crate::store::{make_folder_of, write_atomically};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the folder `configs` goes
    #[arg(default_value = ".")]
    folder: PathBuf,
}

/// A file that is already there is never replaced.
pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let root = arguments.folder.join("configs");
    let mut written = 0;
    let mut kept = 0;
    for file in shipped_files() {
        let path = root.join(file.path());
        if path.exists() {
            kept += 1;
            if fs::read(&path).ok().as_deref() != Some(file.contents()) {
                tracing::warn!("keeping {}, which differs from the shipped file", path.display());
            }
            continue;
        }
        make_folder_of(&path)?;
        write_atomically(&path, &[file.contents()])?;
        written += 1;
    }
    if context.json {
        return output::print(json!({ "folder": root.display().to_string(), "written": written, "kept": kept }));
    }
    output::print(format!(
        "Wrote {written} files to {}; {kept} were there already.\nNext: trainer run configs/stage4_threeway.toml",
        root.display()
    ))
}
