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
    pub(crate) fn title(self) -> &'static str {
        ["updates", "environment steps", "CPU seconds"][self as usize]
    }

    pub(crate) fn of(self, record: &Record) -> Option<f64> {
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
    /// Half the 95% interval of each of the first points: those that are the mean of several seeds.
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
        "evaluation/rating" => "Rating, Elo above the start",
        "train/loss" => "Loss",
        "train/epsilon" => "Exploration, ε",
        "train/mean_q" => "Mean Q",
        "train/updates_per_second" => "Updates a second",
        "train/episode_return" => "Episode return",
        "train/episode_length" => "Episode length, plies",
        _ if let Some(term) = tag.strip_prefix("loss/") => return Some((format!("Loss term: {term}"), false)),
        _ => return Some((format!("Wins against {}", tag.strip_prefix("win_rate/")?), true)),
    };
    Some((title.to_owned(), false))
}

impl Curve {
    fn end(&self) -> f64 {
        self.points[self.points.len() - 1].0
    }

    /// There is at least one seed.
    fn mean_of(seeds: &[&Self]) -> Self {
        let longest = *seeds.iter().max_by(|a, b| a.end().total_cmp(&b.end())).expect("there is a seed");
        // From here on seeds only drop out, so the points with a margin come first.
        let start = seeds.iter().map(|seed| seed.points[0].0).fold(f64::MIN, f64::max);
        let mut places: Vec<f64> = longest.points.iter().map(|point| point.0.max(start)).collect();
        places.dedup();
        let mut mean = Self { points: Vec::new(), margins: Vec::new(), ..longest.clone() };
        for place in places {
            let values: Vec<f64> = seeds.iter().filter_map(|seed| seed.at(place)).collect();
            let (value, margin) = mean_and_margin(&values);
            mean.points.push((place, value));
            mean.margins.extend(margin);
        }
        mean
    }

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

    /// At each point, the mean over the seeds that reached it, with Student's interval where at least two did.
    pub fn mean_of(seeds: &[Self]) -> Self {
        let mut mean = Self::default();
        for curve in seeds.iter().flat_map(|seed| &seed.curves) {
            if mean.curves.iter().all(|known| known.tag != curve.tag) {
                let all = seeds.iter().flat_map(|seed| &seed.curves);
                mean.curves.push(Curve::mean_of(&all.filter(|other| other.tag == curve.tag).collect::<Vec<_>>()));
            }
        }
        mean.curves.sort_by_key(|curve| !curve.is_share);
        let Some(furthest) = seeds.iter().max_by_key(|seed| seed.stages.len()) else { return mean };
        for (index, (name, _)) in furthest.stages.iter().enumerate() {
            let starts: Vec<f64> = seeds.iter().filter_map(|seed| Some(seed.stages.get(index)?.1)).collect();
            mean.stages.push((name.clone(), mean_and_margin(&starts).0));
        }
        mean
    }
}
