//! Holds a config's values against their limits, which `settings.rs` states beside each key.

use std::{fmt::Display, ops::RangeInclusive};

use super::schedule::Schedule;
use super::{Config, Problem};
use crate::{AgentLoader, Game, Result};

pub(super) fn problems(config: &Config, agents: &AgentLoader) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (key, complaint) in config.network.problems(&config.game) {
        problems.push(Problem::new(key, complaint));
    }
    for stage in &config.stages {
        let path = format!("stages.{}", stage.name);
        // The name becomes that of a file.
        if stage.name.is_empty() || !stage.name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
            problems.push(Problem::new(&path, "a stage's name may have only letters, digits, _ and -"));
        }
        stage.check(&mut Checker { game: &config.game, agents, path, problems: &mut problems });
    }
    problems
}

/// Collects the problems of one stage.
pub struct Checker<'a> {
    pub game: &'a Game,
    agents: &'a AgentLoader,
    /// `stages.NAME`
    path: String,
    problems: &'a mut Vec<Problem>,
}

impl Checker<'_> {
    pub fn require(&mut self, key: &str, holds: bool, complaint: impl Display) {
        if !holds {
            self.problems.push(Problem::new(format!("{}.{key}", self.path), complaint));
        }
    }

    pub fn range<T: PartialOrd + Display>(&mut self, key: &str, value: T, range: RangeInclusive<T>) {
        self.require(key, range.contains(&value), format!("{value} is outside {} to {}", range.start(), range.end()));
    }

    pub fn schedule(&mut self, key: &str, schedule: Schedule, range: RangeInclusive<f64>) {
        for value in schedule.ends() {
            self.range(key, value, range.clone());
        }
    }

    pub fn succeeds<T>(&mut self, key: &str, result: Result<T>) {
        if let Err(error) = result {
            self.require(key, false, error);
        }
    }

    pub fn agent(&mut self, key: &str, name: &str) {
        self.succeeds(key, self.agents.agent(name, self.game));
    }
}
