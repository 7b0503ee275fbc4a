//! Draws a heatmap.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::picture::{Drawn, FONT, Picture};
use crate::Game;
use crate::arena::Heatmap;

const CELL: i32 = 64;
const MARGIN: i32 = 48;
const TOP: i32 = 84;
const LEGEND: i32 = 64;
const TITLE_SIZE: i32 = 18;

/// From the lowest score to the highest. Lightness falls all the way, so it reads in grey too.
const SHADES: [[f64; 3]; 3] = [[255.0, 247.0, 220.0], [90.0, 180.0, 180.0], [20.0, 45.0, 110.0]];

pub struct HeatmapPicture<'a> {
    pub game: &'a Game,
    pub heatmap: &'a Heatmap,
}

impl HeatmapPicture<'_> {
    pub fn title(&self) -> String {
        format!("{}: {}", self.game, self.heatmap.title)
    }

    fn extent(&self) -> (i32, i32) {
        let columns = self.heatmap.columns.len() as i32;
        let rows = self.heatmap.rows.len() as i32;
        let title_width = self.title().chars().count() as i32 * TITLE_SIZE / 2;
        (2 * MARGIN + title_width.max(columns * CELL), TOP + rows * CELL + LEGEND)
    }
}

/// The colour at the share `level` of the scale.
fn shade(level: f64) -> RGBColor {
    let (from, to, part) =
        if level < 0.5 { (SHADES[0], SHADES[1], 2.0 * level) } else { (SHADES[1], SHADES[2], 2.0 * level - 1.0) };
    let [red, green, blue] =
        std::array::from_fn(|channel| (from[channel] + (to[channel] - from[channel]) * part) as u8);
    RGBColor(red, green, blue)
}

impl Picture for HeatmapPicture<'_> {
    fn size(&self) -> (u32, u32) {
        (self.extent().0 as u32, self.extent().1 as u32)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>) -> Drawn<B> {
        let heatmap = self.heatmap;
        let write = |text: &str, at: (i32, i32), size: i32, colour: RGBColor| {
            area.draw_text(text, &(FONT, size).into_font().color(&colour).pos(Pos::new(HPos::Center, VPos::Center)), at)
        };
        let (width, height) = self.extent();
        let [low, high] = heatmap.range;
        let left = (width - heatmap.columns.len() as i32 * CELL) / 2;
        area.fill(&WHITE)?;
        write(&self.title(), (width / 2, 28), TITLE_SIZE, BLACK)?;
        for (x, label) in (left..).step_by(CELL as usize).zip(&heatmap.columns) {
            write(label, (x + CELL / 2, TOP - 14), 18, BLACK)?;
        }
        for (y, (index, row)) in (TOP..).step_by(CELL as usize).zip(heatmap.rows.iter().enumerate()) {
            write(&heatmap.row_label(index), (left - 16, y + CELL / 2), 18, BLACK)?;
            for (x, &score) in (left..).step_by(CELL as usize).zip(row) {
                let level = ((score - low) / (high - low)).clamp(0.0, 1.0);
                area.draw(&Rectangle::new([(x + 1, y + 1), (x + CELL - 1, y + CELL - 1)], shade(level).filled()))?;
                write(
                    &heatmap.format(score),
                    (x + CELL / 2, y + CELL / 2),
                    22,
                    if level > 0.65 { WHITE } else { BLACK },
                )?;
            }
        }
        let steps = 40;
        let y = height - LEGEND / 2;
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
}
