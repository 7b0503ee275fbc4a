//! The page's files, built into the program.

use include_dir::{Dir, include_dir};

static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/web/assets");

/// Each file's route, type and contents.
pub fn all() -> impl Iterator<Item = (String, &'static str, &'static [u8])> {
    ASSETS.files().map(|file| {
        let name = file.path().to_string_lossy();
        let kind = match name.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/javascript; charset=utf-8",
        };
        (format!("/{}", name.trim_end_matches("index.html")), kind, file.contents())
    })
}
