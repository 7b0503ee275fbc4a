//! A drawing as PNG or SVG.

use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;
use sha2::{Digest, Sha256};

use crate::text::hexadecimal;
use crate::{Error, Result};

pub const FONT: &str = "sans-serif";

pub type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

pub trait Picture {
    fn size(&self) -> (u32, u32);

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>) -> Drawn<B>;
}

#[derive(Clone, Copy)]
pub enum Format {
    Png,
    Svg,
}

impl Format {
    /// Also checks that the folder exists, so that a long computation is not wasted on a typo.
    pub fn of(path: &Path) -> Result<Self> {
        if path.parent().is_some_and(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
            return Err(Error::input(format!("--out {}: there is no such folder", path.display())));
        }
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "png" => Ok(Self::Png),
            Some(extension) if extension == "svg" => Ok(Self::Svg),
            _ => Err(Error::input(format!("--out {} must end in .png or .svg", path.display()))),
        }
    }
}

fn checksum(bytes: &[u8]) -> String {
    hexadecimal(&Sha256::digest(bytes))
}

/// Whether [`render`] made the file `picture` with exactly this table.
pub fn came_with(picture: &[u8], table: &[u8]) -> bool {
    String::from_utf8_lossy(picture).contains(&checksum(table))
}

/// The file notes the checksums of the `tables` that go with it, so that a later report can tell them from edited ones.
pub fn render(picture: &impl Picture, format: Format, tables: &[&[u8]]) -> Result<Vec<u8>> {
    let checksums = tables.iter().map(|table| checksum(table)).collect::<Vec<_>>().join(" ");
    // The font is built in, so that pictures need none installed.
    plotters::style::register_font(FONT, FontStyle::Normal, epaint_default_fonts::UBUNTU_LIGHT)
        .map_err(|_| Error::failure("the built-in font cannot be read"))?;
    let size = picture.size();
    let bytes = match format {
        Format::Svg => {
            let mut text = String::new();
            picture.draw(&SVGBackend::with_string(&mut text, size).into_drawing_area()).map_err(Error::failure)?;
            if !tables.is_empty() {
                text += &format!("<!-- tables: {checksums} -->\n");
            }
            text.into_bytes()
        }
        Format::Png => {
            let mut pixels = vec![0; 3 * (size.0 * size.1) as usize];
            let mut bytes = Vec::new();
            picture.draw(&BitMapBackend::with_buffer(&mut pixels, size).into_drawing_area()).map_err(Error::failure)?;
            let mut encoder = png::Encoder::new(&mut bytes, size.0, size.1);
            encoder.set_color(png::ColorType::Rgb);
            if !tables.is_empty() {
                encoder.add_text_chunk("tables".to_owned(), checksums).map_err(Error::failure)?;
            }
            encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)).map_err(Error::failure)?;
            bytes
        }
    };
    Ok(bytes)
}
