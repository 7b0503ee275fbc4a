//! A run's metrics as curves over its updates.

use serde::Serialize;

use crate::train::{Record, Scalars};

#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    /// As in TensorBoard, such as `train/loss`.
    pub tag: String,
    pub title: String,
    /// Whether it is a share, from 0 to 1.
    pub is_share: bool,
    pub points: Vec<(u64, f64)>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Curves {
    /// The win rates come first.
    pub curves: Vec<Curve>,
    /// Each stage, with the update at which it began.
    pub stages: Vec<(String, u64)>,
}

/// The title of a tag that is drawn, and whether it is a share.
fn describe(tag: &str) -> Option<(String, bool)> {
    let (title, is_share) = match tag {
        "train/loss" => ("Loss", false),
        "train/epsilon" => ("Exploration, ε", false),
        "train/mean_q" => ("Mean Q", false),
        "train/updates_per_second" => ("Updates a second", false),
        _ => return Some((format!("Wins against {}", tag.strip_prefix("win_rate/")?), true)),
    };
    Some((title.to_owned(), is_share))
}

impl Curves {
    pub fn new(records: &[Record]) -> Self {
        let (mut all, mut scalars) = (Self::default(), Scalars::default());
        for record in records {
            if all.stages.last().is_none_or(|(name, _)| *name != record.stage) {
                all.stages.push((record.stage.clone(), record.updates));
            }
            for (tag, value) in scalars.of(record) {
                let point = (record.updates, value);
                match all.curves.iter_mut().find(|curve| curve.tag == tag) {
                    Some(curve) => curve.points.push(point),
                    None => all.curves.extend(describe(&tag).map(|(title, is_share)| Curve {
                        tag,
                        title,
                        is_share,
                        points: vec![point],
                    })),
                }
            }
        }
        all.curves.sort_by_key(|curve| !curve.is_share);
        all
    }

    /// Averages neighbours until no curve has more than `most` points.
    pub fn thinned(mut self, most: usize) -> Self {
        for Curve { points, .. } in &mut self.curves {
            let mean = |group: &[(u64, f64)]| {
                (group[group.len() - 1].0, group.iter().map(|point| point.1).sum::<f64>() / group.len() as f64)
            };
            *points = points.chunks(points.len().div_ceil(most)).map(mean).collect();
        }
        self
    }
}
