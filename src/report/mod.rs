//! What runs have done, read from their folders, as numbers, pictures and tables.

mod curve_picture;
mod curves;
mod heatmap_picture;
mod overview;
mod picture;
mod table;
#[cfg(test)]
mod tests;

pub use curve_picture::CurvePicture;
pub use curves::Curves;
pub use heatmap_picture::HeatmapPicture;
pub use overview::Overview;
pub use picture::{Format, write_picture};
pub use table::as_csv;
