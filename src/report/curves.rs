//! Metrics as curves: a run's own, or the mean of several seeds with its band.

use serde::{Deserialize, Serialize};

use crate::arena::mean_and_margin;
use crate::runs::{Record, Scalars};

/// What curves are drawn against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    /// Updates of the network
    #[default]
    Updates,
    /// Plies played in training
    Steps,
    /// Seconds of all threads
    Cpu,
}

impl Axis {
    pub fn title(self) -> &'static str {
        ["updates", "environment steps", "CPU seconds"][self as usize]
    }

    pub fn of(self, record: &Record) -> Option<f64> {
        [Some(record.updates as f64), record.steps.map(|steps| steps as f64), record.cpu_seconds][self as usize]
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    /// As in TensorBoard, such as `train/loss`.
    pub tag: String,
    pub title: String,
    /// Whether it is a share, from 0 to 1.
    pub is_share: bool,
    #[serde(serialize_with = "with_whole_counts")]
    pub points: Vec<(f64, f64)>,
    /// Half the 95% interval of each point, if it is the mean of several seeds.
    pub margins: Vec<f64>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Curves {
    /// The win rates come first.
    pub curves: Vec<Curve>,
    /// Each stage, with the point at which it began.
    #[serde(serialize_with = "with_whole_starts")]
    pub stages: Vec<(String, f64)>,
}

fn number(value: f64) -> serde_json::Value {
    if value.fract() == 0.0 { (value as u64).into() } else { value.into() }
}

fn with_whole_counts<S: serde::Serializer>(points: &[(f64, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(points.iter().map(|&(at, value)| (number(at), value)))
}

fn with_whole_starts<S: serde::Serializer>(stages: &[(String, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(stages.iter().map(|(name, start)| (name, number(*start))))
}

/// The title of a tag that is drawn, and whether it is a share.
fn describe(tag: &str) -> Option<(String, bool)> {
    let title = match tag {
        "train/loss" => "Loss",
        "train/epsilon" => "Exploration, ε",
        "train/mean_q" => "Mean Q",
        "train/updates_per_second" => "Updates a second",
        "train/episode_return" => "Episode return",
        "train/episode_length" => "Episode length, plies",
        _ => return Some((format!("Wins against {}", tag.strip_prefix("win_rate/")?), true)),
    };
    Some((title.to_owned(), false))
}

impl Curve {
    /// On the straight line between two points, and nowhere beyond the ends.
    fn at(&self, place: f64) -> Option<f64> {
        let after = self.points.partition_point(|point| point.0 < place);
        let (right, value) = *self.points.get(after)?;
        if right == place {
            return Some(value);
        }
        let (left, before) = self.points[after.checked_sub(1)?];
        Some(before + (value - before) * (place - left) / (right - left))
    }
}

impl Curves {
    /// Records that have no place on the axis are left out.
    pub fn new(records: &[Record], axis: Axis) -> Self {
        let mut all = Self::default();
        let mut scalars = Scalars::default();
        for (record, place) in records.iter().filter_map(|record| Some((record, axis.of(record)?))) {
            if all.stages.last().is_none_or(|(name, _)| *name != record.stage) {
                all.stages.push((record.stage.clone(), place));
            }
            for (tag, value) in scalars.of(record) {
                match all.curves.iter_mut().find(|curve| curve.tag == tag) {
                    Some(curve) => curve.points.push((place, value)),
                    None => all.curves.extend(describe(&tag).map(|(title, is_share)| Curve {
                        tag,
                        title,
                        is_share,
                        points: vec![(place, value)],
                        margins: Vec::new(),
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
            let mean = |group: &[(f64, f64)]| {
                (group[group.len() - 1].0, group.iter().map(|point| point.1).sum::<f64>() / group.len() as f64)
            };
            *points = points.chunks(points.len().div_ceil(most)).map(mean).collect();
        }
        self
    }

    /// The mean over seeds, wherever all of them have a value, with Student's interval.
    pub fn mean_of(seeds: &[Self]) -> Self {
        let Some(first) = seeds.first() else { return Self::default() };
        let mean_curve = |curve: &Curve| {
            let each = seeds.iter().map(|seed| seed.curves.iter().find(|own| own.tag == curve.tag));
            let each: Vec<&Curve> = each.collect::<Option<_>>()?;
            let start = each.iter().map(|own| own.points[0].0).fold(f64::MIN, f64::max);
            let end = each.iter().map(|own| own.points[own.points.len() - 1].0).fold(f64::MAX, f64::min);
            let mut places: Vec<f64> = curve.points.iter().map(|point| point.0.max(start).min(end)).collect();
            places.dedup();
            let summary = |place: f64| {
                Some((place, mean_and_margin(&each.iter().map(|own| own.at(place)).collect::<Option<Vec<_>>>()?)))
            };
            let summaries: Vec<_> = places.into_iter().filter_map(summary).collect();
            let points: Vec<_> = summaries.iter().map(|&(place, (mean, _))| (place, mean)).collect();
            let margins = summaries.iter().filter_map(|&(_, (_, margin))| margin).collect();
            (!points.is_empty()).then(|| Curve { points, margins, ..curve.clone() })
        };
        let mean_start = |(index, (name, _)): (usize, &(String, f64))| {
            let starts: Vec<f64> = seeds.iter().map(|seed| Some(seed.stages.get(index)?.1)).collect::<Option<_>>()?;
            Some((name.clone(), mean_and_margin(&starts).0))
        };
        Self {
            curves: first.curves.iter().filter_map(mean_curve).collect(),
            stages: first.stages.iter().enumerate().map_while(mean_start).collect(),
        }
    }
}
