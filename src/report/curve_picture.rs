//! Draws curves: a panel for each measure, a colour for each run or group of seeds.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::curves::{Axis, Curve, Curves};
use super::picture::{Drawn, FONT, Picture};

const PANEL: (u32, u32) = (560, 380);
const MAX_COLUMNS: usize = 3;
const LEGEND_LINE: u32 = 30;
/// Further groups are drawn, and counted below the legend.
const MAX_LEGEND_LINES: usize = 64;
const MAX_LABEL_CHARS: usize = 140;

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

/// Beyond those, hues go round by the golden angle, which never comes back to one, in three shades.
fn colour(index: usize, count: usize) -> RGBColor {
    if count <= COLOURS.len() {
        return COLOURS[index];
    }
    let hue = (0.57 + index as f64 * 0.381_966).fract();
    let lightness = [0.42, 0.28, 0.58][index % 3];
    let (red, green, blue) = HSLColor(hue, 0.8, lightness).to_backend_color().rgb;
    RGBColor(red, green, blue)
}

/// Such as 250, 12.5k or 3M.
fn compact(value: &f64) -> String {
    let (unit, suffix) =
        [(1e6, "M"), (1e3, "k")].into_iter().find(|(unit, _)| value.abs() >= *unit).unwrap_or((1.0, ""));
    format!("{}{suffix}", (value / unit * 1e6).round() / 1e6 + 0.0)
}

pub struct CurvePicture {
    /// Each run's or group's name and curves.
    pub runs: Vec<(String, Curves)>,
    pub axis: Axis,
    /// Only measures whose tag has one of these in it are drawn; all if there are none.
    pub measures: Vec<String>,
}

impl CurvePicture {
    /// One curve for each measure that any run has.
    pub fn panels(&self) -> Vec<&Curve> {
        let mut panels: Vec<&Curve> = Vec::new();
        for curve in self.runs.iter().flat_map(|(_, run)| &run.curves) {
            let is_wanted = self.measures.is_empty() || self.measures.iter().any(|wanted| curve.tag.contains(wanted));
            if is_wanted && panels.iter().all(|panel| panel.tag != curve.tag) {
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
        LEGEND_LINE * (self.runs.len().min(MAX_LEGEND_LINES) + self.notes().len() + 1) as u32
    }

    fn notes(&self) -> Vec<String> {
        let longest = self.runs.iter().map(|(_, run)| &run.stages).max_by_key(|stages| stages.len());
        let names: Vec<&str> = longest.into_iter().flatten().map(|(name, _)| name.as_str()).collect();
        let has_bands = self.runs.iter().flat_map(|(_, run)| &run.curves).any(|curve| !curve.margins.is_empty());
        let notes = [
            (self.runs.len() > MAX_LEGEND_LINES).then(|| format!("and {} more", self.runs.len() - MAX_LEGEND_LINES)),
            has_bands.then(|| "Means over the seeds that came so far, with 95% intervals.".to_owned()),
            (names.len() > 1).then(|| format!("Dashed lines part the stages: {}", names.join(", "))),
        ];
        notes.into_iter().flatten().collect()
    }

    fn draw_panel<B: DrawingBackend>(&self, panel: &Curve, area: &DrawingArea<B, Shift>) -> Drawn<B> {
        let all_points = self.runs.iter().flat_map(|(_, run)| &run.curves).flat_map(|curve| &curve.points);
        let end = all_points.map(|point| point.0).fold(1e-3, f64::max);
        let lines: Vec<_> = (self.runs.iter().enumerate())
            .filter_map(|(index, (_, run))| {
                Some((run, run.curves.iter().find(|curve| curve.tag == panel.tag)?, colour(index, self.runs.len())))
            })
            .collect();
        let values = lines.iter().flat_map(|(_, curve, _)| &curve.points).map(|point| point.1);
        let (low, high) = values.fold((0.0_f64, 1e-6_f64), |(low, high), value| (low.min(value), high.max(value)));
        // The bands of a few seeds can be far wider than the curves, which set the scale.
        let (low, top) = if panel.is_share { (0.0, 1.0) } else { (1.15 * low, 1.15 * high) };
        let mut chart = ChartBuilder::on(area)
            .caption(&panel.title, (FONT, 25))
            .margin(12)
            .margin_right(28)
            .x_label_area_size(56)
            .y_label_area_size(64)
            .build_cartesian_2d(0.0..end, low..top + 0.03 * (top - low))?;
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(6).y_labels(6).light_line_style(TRANSPARENT).disable_x_mesh().bold_line_style(BLACK.mix(0.08));
        let label = |value: &f64| if panel.is_share { format!("{:.0}%", 100.0 * value) } else { compact(value) };
        mesh.x_desc(self.axis.title())
            .x_label_formatter(&compact)
            .y_label_formatter(&label)
            .label_style((FONT, 20))
            .draw()?;
        let mut boundaries: Vec<f64> = Vec::new();
        for (run, curve, colour) in &lines {
            for &(_, start) in run.stages.iter().skip(1) {
                if boundaries.iter().all(|known| (known - start).abs() > end / 200.0) {
                    let is_shared = lines
                        .iter()
                        .all(|(run, ..)| run.stages.iter().any(|stage| (stage.1 - start).abs() <= end / 200.0));
                    let style = if is_shared { BLACK.mix(0.4) } else { colour.mix(0.6) };
                    chart.draw_series(DashedLineSeries::new([(start, low), (start, top)], 4, 4, style.into()))?;
                    boundaries.push(start);
                }
            }
            let edge = |sign: f64| {
                curve
                    .points
                    .iter()
                    .zip(&curve.margins)
                    .map(move |(&(at, mean), margin)| (at, (mean + sign * margin).clamp(low, top)))
            };
            let band: Vec<_> = edge(1.0).chain(edge(-1.0).rev()).collect();
            chart.draw_series(
                (!band.is_empty() && self.runs.len() <= MAX_LEGEND_LINES).then(|| Polygon::new(band, colour.mix(0.16))),
            )?;
        }
        for (_, curve, colour) in lines {
            let line = LineSeries::new(curve.points.iter().copied(), colour.stroke_width(2));
            chart.draw_series(line.point_size(u32::from(curve.points.len() < 40)))?;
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
        let names = self.runs.iter().map(|(name, _)| name.clone()).take(MAX_LEGEND_LINES);
        for (index, text) in names.chain(self.notes()).enumerate() {
            let y = (index as i32 + 1) * LEGEND_LINE as i32;
            let is_name = index < self.runs.len().min(MAX_LEGEND_LINES);
            if is_name {
                legend.draw(&Rectangle::new([(24, y - 3), (56, y + 3)], colour(index, self.runs.len()).filled()))?;
            }
            let label: String = text.replace(char::is_control, " ").chars().take(MAX_LABEL_CHARS).collect();
            let size = (2.3 * f64::from(self.size().0 - 80) / label.chars().count() as f64).min(if is_name {
                23.0
            } else {
                20.0
            });
            legend.draw_text(
                &label,
                &(FONT, size).into_font().color(&BLACK),
                (if is_name { 66 } else { 24 }, y - 11),
            )?;
        }
        for (panel, area) in self.panels().into_iter().zip(panels.split_evenly(self.grid())) {
            self.draw_panel(panel, &area)?;
        }
        area.present()
    }
}
