//! Runs and results as numbers, pictures and tables.

mod curve_picture;
mod curves;
mod heatmap_picture;
mod overview;
mod picture;
mod results;
mod table;
#[cfg(test)]
mod tests;

pub use curve_picture::CurvePicture;
pub use curves::Curves;
pub use heatmap_picture::HeatmapPicture;
pub use overview::Overview;
pub use picture::{Format, write_picture};
pub use results::{match_as_json, solution_as_json};
pub use table::as_csv;
