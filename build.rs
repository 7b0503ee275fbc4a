//! Gives the library a fingerprint of its source, so that a stage that other code trained is never reused.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fs, io, path::Path};

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        return paths.iter().try_for_each(|path| add(path, hasher));
    }
    fs::read(path).map(|bytes| bytes.hash(hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for path in ["src", "Cargo.lock"].map(Path::new).into_iter().filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
        add(path, &mut hasher)?;
    }
    // These are built in.
    println!("cargo::rerun-if-changed=configs\ncargo::rerun-if-changed=agents");
    println!("cargo::rustc-env=BOARDGYM_SOURCE={:016x}", hasher.finish());
    Ok(())
}
