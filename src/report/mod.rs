//! Runs and results as numbers, pictures and tables.

mod balance;
mod comparison;
mod curve_picture;
mod curves;
mod groups;
mod heatmap_picture;
mod overview;
mod picture;
mod results;
mod seeds;
mod table;
#[cfg(test)]
mod tests;
mod writing;

pub use balance::{BalanceFigure, usual_players};
pub use comparison::{Comparison, Terms};
pub use curve_picture::CurvePicture;
pub use curves::{Axis, Curves};
pub use groups::Group;
pub use heatmap_picture::HeatmapPicture;
pub use overview::{Overview, newest_run};
pub use picture::{Format, came_with, render};
pub use seeds::SeedResults;
pub use table::as_csv;
pub use writing::{Compared, Report, WrittenReport};
