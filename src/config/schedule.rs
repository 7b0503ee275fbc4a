//! Numbers that change over a stage.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "toml::Value")]
pub enum Schedule {
    Constant(f64),
    Ramp(Ramp),
}

/// Holds `from` until the share `start` of the stage, and reaches `to` at the share `end`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ramp {
    from: f64,
    to: f64,
    #[serde(default)]
    start: f64,
    #[serde(default = "whole")]
    end: f64,
    /// Whether it changes by a constant factor, and not by a constant step.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    geometric: bool,
}

fn whole() -> f64 {
    1.0
}

impl TryFrom<toml::Value> for Schedule {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let parsed = match value {
            toml::Value::Table(_) => value.try_into().map(Self::Ramp),
            toml::Value::Integer(_) | toml::Value::Float(_) => value.try_into().map(Self::Constant),
            _ => return Err(format!("expected a number or {{ from = A, to = B }}, found {value}")),
        };
        match parsed.map_err(|error| format!("{}; write a number or {{ from = A, to = B }}", error.message()))? {
            Self::Ramp(Ramp { start, end, .. }) if !(0.0 <= start && start < end && end <= 1.0) => {
                Err(format!("a schedule needs 0 ≤ start < end ≤ 1, and has {start} and {end}"))
            }
            Self::Ramp(Ramp { from, to, geometric: true, .. }) if !(from > 0.0 && to > 0.0) => {
                Err(format!("a geometric schedule needs both ends above 0, and has {from} and {to}"))
            }
            schedule => Ok(schedule),
        }
    }
}

impl Schedule {
    /// The value once the share `progress` of the stage is done.
    pub fn at(self, progress: f64) -> f64 {
        match self {
            Self::Constant(value) => value,
            Self::Ramp(Ramp { to, end, .. }) if progress >= end => to,
            Self::Ramp(Ramp { from, to, start, end, geometric }) => {
                let done = ((progress - start) / (end - start)).max(0.0);
                if geometric { from * (to / from).powf(done) } else { from + (to - from) * done }
            }
        }
    }

    /// The first value and the last. All others lie between them.
    pub fn ends(self) -> [f64; 2] {
        [self.at(0.0), self.at(1.0)]
    }
}
