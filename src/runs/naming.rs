//! The name of a run.

use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::text::hexadecimal;
use crate::{Error, Result};

/// `chosen`, if it can be a folder's name. Otherwise the name comes from the config's path below
/// `configs` or the current folder: `configs/connect4/stage0_sparse.toml` gives `connect4-stage0_sparse`.
pub fn run_name(config: &Path, chosen: Option<&str>) -> Result<String> {
    if let Some(name) = chosen {
        let plain =
            !name.contains(['/', '\\']) && matches!(Path::new(name).components().next(), Some(Component::Normal(_)));
        let refusal = || Error::input(format!("--name `{name}` must be a plain folder name, without slashes"));
        return plain.then(|| name.to_owned()).ok_or_else(refusal);
    }
    let canonical = |path: &Path| path.canonicalize().map_err(|cause| Error::reading(path, cause));
    Ok(name_from_path(&canonical(config)?, &canonical(Path::new("."))?))
}

pub fn name_from_path(config: &Path, current: &Path) -> String {
    let stem = config.with_extension("");
    let inside = stem.strip_prefix(current).ok();
    let parts: Vec<_> = inside.unwrap_or(&stem).iter().map(|part| part.to_string_lossy()).collect();
    let (folders, file) = parts.split_at(parts.len().saturating_sub(1));
    match (inside, folders.iter().rposition(|folder| folder == "configs")) {
        (Some(_), Some(0)) => parts[1..].join("-"),
        (Some(_), _) => parts.join("-"),
        (None, Some(configs)) => parts[configs + 1..].join("-"),
        // Elsewhere the whole path would be too long, and the file's name alone might collide.
        (None, None) => {
            let folder: PathBuf = folders.iter().map(|part| part.as_ref()).collect();
            let hash = Sha256::digest(folder.to_string_lossy().as_bytes());
            format!("{}-{}", file.concat(), hexadecimal(&hash[..3]))
        }
    }
}
