//! Draws a heatmap as PNG or SVG.

use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::store::write_atomically;
use crate::{Error, Result};

const FONT: &str = "sans-serif";
const CELL: i32 = 64;
const MARGIN: i32 = 48;
const TOP: i32 = 84;
const LEGEND: i32 = 64;
const TITLE_SIZE: i32 = 18;

/// From the lowest score to the highest. Lightness falls all the way, so it reads in grey too.
const SHADES: [[f64; 3]; 3] = [[255.0, 247.0, 220.0], [90.0, 180.0, 180.0], [20.0, 45.0, 110.0]];

pub struct Heatmap {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<f64>>,
    /// The scores at the two ends of the colour scale.
    pub range: [f64; 2],
    pub decimals: usize,
}

impl Heatmap {
    pub fn format(&self, score: f64) -> String {
        format!("{score:.0$}", self.decimals)
    }

    pub fn row_label(&self, row: usize) -> String {
        if self.rows.len() > 1 { (row + 1).to_string() } else { String::new() }
    }

    fn size(&self) -> (i32, i32) {
        let title_width = self.title.chars().count() as i32 * TITLE_SIZE / 2;
        (2 * MARGIN + title_width.max(self.columns.len() as i32 * CELL), TOP + self.rows.len() as i32 * CELL + LEGEND)
    }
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

pub fn write(heatmap: &Heatmap, format: Format, path: &Path) -> Result<()> {
    // The font is built in, so that pictures need none installed.
    plotters::style::register_font(FONT, FontStyle::Normal, epaint_default_fonts::UBUNTU_LIGHT)
        .map_err(|_| Error::failure("the built-in font cannot be read"))?;
    let size = (heatmap.size().0 as u32, heatmap.size().1 as u32);
    let bytes = match format {
        Format::Svg => {
            let mut text = String::new();
            draw(heatmap, &SVGBackend::with_string(&mut text, size).into_drawing_area()).map_err(Error::failure)?;
            text.into_bytes()
        }
        Format::Png => {
            let (mut pixels, mut bytes) = (vec![0; 3 * (size.0 * size.1) as usize], Vec::new());
            draw(heatmap, &BitMapBackend::with_buffer(&mut pixels, size).into_drawing_area())
                .map_err(Error::failure)?;
            let mut encoder = png::Encoder::new(&mut bytes, size.0, size.1);
            encoder.set_color(png::ColorType::Rgb);
            encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)).map_err(Error::failure)?;
            bytes
        }
    };
    write_atomically(path, &[&bytes])
}

/// The colour at the share `level` of the scale.
fn shade(level: f64) -> RGBColor {
    let (from, to, part) =
        if level < 0.5 { (SHADES[0], SHADES[1], 2.0 * level) } else { (SHADES[1], SHADES[2], 2.0 * level - 1.0) };
    let [red, green, blue] =
        std::array::from_fn(|channel| (from[channel] + (to[channel] - from[channel]) * part) as u8);
    RGBColor(red, green, blue)
}

fn draw<B: DrawingBackend>(
    heatmap: &Heatmap,
    area: &DrawingArea<B, Shift>,
) -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
    let write = |text: &str, at: (i32, i32), size: i32, colour: RGBColor| {
        area.draw_text(text, &(FONT, size).into_font().color(&colour).pos(Pos::new(HPos::Center, VPos::Center)), at)
    };
    let ((width, height), [low, high]) = (heatmap.size(), heatmap.range);
    let left = (width - heatmap.columns.len() as i32 * CELL) / 2;
    area.fill(&WHITE)?;
    write(&heatmap.title, (width / 2, 28), TITLE_SIZE, BLACK)?;
    for (x, label) in (left..).step_by(CELL as usize).zip(&heatmap.columns) {
        write(label, (x + CELL / 2, TOP - 14), 18, BLACK)?;
    }
    for (y, (index, row)) in (TOP..).step_by(CELL as usize).zip(heatmap.rows.iter().enumerate()) {
        write(&heatmap.row_label(index), (left - 16, y + CELL / 2), 18, BLACK)?;
        for (x, &score) in (left..).step_by(CELL as usize).zip(row) {
            let level = ((score - low) / (high - low)).clamp(0.0, 1.0);
            area.draw(&Rectangle::new([(x + 1, y + 1), (x + CELL - 1, y + CELL - 1)], shade(level).filled()))?;
            write(&heatmap.format(score), (x + CELL / 2, y + CELL / 2), 22, if level > 0.65 { WHITE } else { BLACK })?;
        }
    }
    let (steps, y) = (40, height - LEGEND / 2);
    for step in 0..steps {
        let x = width / 2 + 4 * step - 2 * steps;
        area.draw(&Rectangle::new(
            [(x, y - 7), (x + 4, y + 7)],
            shade(f64::from(step) / f64::from(steps - 1)).filled(),
        ))?;
    }
    write(&heatmap.format(low), (width / 2 - 2 * steps - 24, y), 16, BLACK)?;
    write(&heatmap.format(high), (width / 2 + 2 * steps + 24, y), 16, BLACK)?;
    area.present()
}
