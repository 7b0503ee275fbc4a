//! The page's files, built into the program.

use include_dir::{Dir, include_dir};

static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/web/assets");

pub struct Asset {
    pub route: String,
    pub content_type: &'static str,
    pub contents: &'static [u8],
}

pub fn all() -> impl Iterator<Item = Asset> {
    ASSETS.files().map(|file| {
        let name = file.path().to_string_lossy();
        let content_type = match name.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/javascript; charset=utf-8",
        };
        Asset { route: format!("/{}", name.trim_end_matches("index.html")), content_type, contents: file.contents() }
    })
}
