//! Draws the curves of some runs: a panel for each measure, a colour for each run.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::curves::{Curve, Curves};
use super::picture::{Drawn, FONT, Picture};

const PANEL: (u32, u32) = (520, 320);
const MAX_COLUMNS: usize = 3;
const LEGEND_LINE: u32 = 26;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

pub struct CurvePicture {
    /// Each run's name and curves.
    pub runs: Vec<(String, Curves)>,
}

impl CurvePicture {
    /// One curve for each measure that any run has.
    fn panels(&self) -> Vec<&Curve> {
        let mut panels: Vec<&Curve> = Vec::new();
        for curve in self.runs.iter().flat_map(|(_, run)| &run.curves) {
            if panels.iter().all(|panel| panel.tag != curve.tag) {
                panels.push(curve);
            }
        }
        panels.sort_by_key(|panel| !panel.is_share);
        panels
    }

    /// Rows and columns of panels.
    fn grid(&self) -> (usize, usize) {
        let panels = self.panels().len().max(1);
        let rows = panels.div_ceil(MAX_COLUMNS);
        (rows, panels.div_ceil(rows))
    }

    fn legend_height(&self) -> u32 {
        LEGEND_LINE * (self.runs.len() as u32 + 1)
    }

    fn draw_panel<B: DrawingBackend>(&self, panel: &Curve, area: &DrawingArea<B, Shift>) -> Drawn<B> {
        let all_points = self.runs.iter().flat_map(|(_, run)| &run.curves).flat_map(|curve| &curve.points);
        let end = all_points.map(|point| point.0).max().unwrap_or(0).max(1);
        let lines: Vec<_> = (self.runs.iter().zip(COLOURS.iter().cycle()))
            .filter_map(|((_, run), colour)| {
                Some((run, run.curves.iter().find(|curve| curve.tag == panel.tag)?, colour))
            })
            .collect();
        let values = lines.iter().flat_map(|(_, curve, _)| &curve.points).map(|point| point.1);
        let (low, high) = values.fold((0.0_f64, if panel.is_share { 1.0 } else { 1e-6_f64 }), |(low, high), value| {
            (low.min(value), high.max(value))
        });
        let high = high + 0.03 * (high - low);
        let mut chart = ChartBuilder::on(area)
            .caption(&panel.title, (FONT, 21))
            .margin(12)
            .margin_right(24)
            .x_label_area_size(44)
            .y_label_area_size(52)
            .build_cartesian_2d(0..end, low..high)?;
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(6).y_labels(6).light_line_style(TRANSPARENT).disable_x_mesh().bold_line_style(BLACK.mix(0.08));
        let percent = |share: &f64| format!("{:.0}%", 100.0 * share);
        if panel.is_share {
            mesh.y_label_formatter(&percent);
        }
        mesh.x_desc("updates").label_style((FONT, 16)).draw()?;
        for (run, curve, colour) in lines {
            for &(_, start) in run.stages.iter().skip(1) {
                chart.draw_series(DashedLineSeries::new(
                    [(start, low), (start, high)],
                    4,
                    4,
                    colour.mix(0.5).into(),
                ))?;
            }
            chart.draw_series(
                LineSeries::new(curve.points.iter().copied(), colour.stroke_width(2))
                    .point_size(u32::from(curve.points.len() < 40)),
            )?;
        }
        Ok(())
    }
}

impl Picture for CurvePicture {
    fn size(&self) -> (u32, u32) {
        let (rows, columns) = self.grid();
        (columns as u32 * PANEL.0, rows as u32 * PANEL.1 + self.legend_height())
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>) -> Drawn<B> {
        area.fill(&WHITE)?;
        let (legend, panels) = area.split_vertically(self.legend_height());
        for (line, ((name, run), colour)) in (1..).zip(self.runs.iter().zip(COLOURS.iter().cycle())) {
            let y = line * LEGEND_LINE as i32;
            let stages: Vec<&str> = run.stages.iter().map(|(name, _)| name.as_str()).collect();
            let label = format!("{name}   (stages: {})", stages.join(", ")).replace(char::is_control, " ");
            legend.draw(&Rectangle::new([(24, y - 2), (56, y + 2)], colour.filled()))?;
            legend.draw_text(&label, &(FONT, 19).into_font().color(&BLACK), (66, y - 9))?;
        }
        for (panel, area) in self.panels().into_iter().zip(panels.split_evenly(self.grid())) {
            self.draw_panel(panel, &area)?;
        }
        area.present()
    }
}
