//! Records as named numbers, which is what curves are drawn from.

use std::collections::HashMap;

use super::Record;
use crate::train::Event;

/// Takes a run's records in their order.
#[derive(Default)]
pub struct Scalars {
    /// The updates and seconds at which speed was last measured.
    clock: (u64, f64),
    stages_begun: u32,
    last_updates: HashMap<String, u64>,
}

impl Scalars {
    /// Each tag has at most one value for an update: a stage that makes none adds nothing.
    pub fn of(&mut self, record: &Record) -> Vec<(String, f64)> {
        let mut scalars: Vec<(String, f64)> = match &record.event {
            &Event::Training {
                loss,
                ref loss_terms,
                mean_q,
                epsilon,
                learning_rate,
                episode_return,
                episode_length,
            } => {
                let (updates, seconds) = std::mem::replace(&mut self.clock, (record.updates, record.seconds));
                let speed = record.updates.saturating_sub(updates) as f64 / (record.seconds - seconds);
                let named = [
                    ("loss", loss.into()),
                    ("epsilon", epsilon),
                    ("mean_q", mean_q.into()),
                    ("learning_rate", learning_rate),
                    ("updates_per_second", speed),
                    ("episode_return", episode_return.unwrap_or(f64::NAN)),
                    ("episode_length", episode_length.unwrap_or(f64::NAN)),
                ];
                let terms = loss_terms.iter().map(|(name, &value)| (format!("loss/{name}"), value.into()));
                named.map(|(name, value)| (format!("train/{name}"), value)).into_iter().chain(terms).collect()
            }
            Event::Evaluation { win_rates, score, rating, .. } => {
                let mut named: Vec<(String, f64)> =
                    win_rates.iter().map(|(opponent, &rate)| (format!("win_rate/{opponent}"), rate)).collect();
                if !win_rates.is_empty() {
                    named.push(("evaluation/score".to_owned(), *score));
                }
                if let Some(rating) = rating {
                    named.push(("evaluation/rating".to_owned(), *rating));
                }
                named
            }
            Event::StageStart => {
                self.stages_begun += 1;
                vec![("train/stage".to_owned(), f64::from(self.stages_begun - 1))]
            }
            _ => Vec::new(),
        };
        scalars.retain(|(tag, value)| {
            value.is_finite() && self.last_updates.insert(tag.clone(), record.updates) < Some(record.updates)
        });
        scalars
    }
}
