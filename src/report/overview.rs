//! A run at a glance. An overview reads no checkpoint, so it is quick enough to repeat while the run trains.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::config::Config;
use crate::runs::{Record, read_records};
use crate::store::{RunFolder, SavedAgent};
use crate::text::read_text;
use crate::train::Event;
use crate::{Game, Result, torch};

const MAX_CONFIG_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RunState {
    Training,
    /// It can be resumed.
    Stopped,
    Finished,
    Unreadable,
}

/// The evaluation that chose the best agent.
#[derive(Clone, Debug, Serialize)]
pub struct BestResult {
    pub updates: u64,
    pub score: f64,
    pub win_rates: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Overview {
    pub name: String,
    pub state: RunState,
    pub game: Option<String>,
    /// Whether this program knows its game and, if it is a PyTorch module, its network.
    pub is_playable: bool,
    pub smoke: bool,
    pub stage: Option<String>,
    pub updates: u64,
    pub games: u64,
    pub seconds: f64,
    pub best: Option<BestResult>,
    pub progress: Option<Progress>,
    /// Why it is unreadable.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Progress {
    /// Counted from 1.
    pub stage: usize,
    pub stages: usize,
    /// Of all budgets.
    pub share: f64,
    /// At the mean speed so far.
    pub seconds_left: Option<f64>,
}

impl Progress {
    fn of(config: &Config, records: &[Record]) -> Option<Self> {
        let last = records.last()?;
        let first = records.iter().find(|record| record.stage == last.stage)?;
        let index = config.stages.iter().position(|stage| stage.name == last.stage)?;
        let spent = config.stages[index]
            .budget
            .share(last.updates.saturating_sub(first.updates), last.games.saturating_sub(first.games));
        let share = config.share_done(index, if matches!(last.event, Event::StageEnd { .. }) { 1.0 } else { spent });
        let seconds_left = (share > 0.0).then(|| last.seconds * (1.0 - share) / share);
        Some(Self { stage: index + 1, stages: config.stages.len(), share, seconds_left })
    }
}

impl RunState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Training => "training",
            Self::Stopped => "stopped",
            Self::Finished => "finished",
            Self::Unreadable => "unreadable",
        }
    }
}

impl Overview {
    pub fn config_text(folder: &RunFolder) -> Result<String> {
        read_text(&folder.config(), MAX_CONFIG_BYTES)
    }

    pub fn read(folder: &RunFolder) -> Self {
        let is_training = folder.is_locked();
        let config = Self::config_text(folder).and_then(|text| Config::outline(&text));
        let records = read_records(&folder.metrics());
        let problem = config.as_ref().err().or(records.as_ref().err()).map(ToString::to_string);
        let (game, config) = config.ok().unzip();
        let records = records.unwrap_or_default();
        let ends_the_run = |record: &Record| {
            let last_stage = config.as_ref().and_then(|config| config.stages.last());
            matches!(record.event, Event::StageEnd { .. }) && last_stage.is_some_and(|stage| stage.name == record.stage)
        };
        let last = records.last();
        let state = match () {
            () if is_training => RunState::Training,
            () if problem.is_some() => RunState::Unreadable,
            () if last.is_some_and(ends_the_run) => RunState::Finished,
            () => RunState::Stopped,
        };
        let best = records.iter().rev().find_map(|record| match &record.event {
            Event::Evaluation { win_rates, score, best: true, .. } if !win_rates.is_empty() => {
                Some(BestResult { updates: record.updates, score: *score, win_rates: win_rates.clone() })
            }
            _ => None,
        });
        let progress = config.as_ref().and_then(|config| Progress::of(config, &records));
        Self {
            name: folder.name(),
            state,
            is_playable: config
                .as_ref()
                .is_some_and(|config| game == Some(config.game.to_string()) && torch::is_known(&config.network)),
            game,
            smoke: config.as_ref().is_some_and(|config| config.smoke),
            stage: last.map(|record| record.stage.clone()),
            updates: last.map_or(0, |record| record.updates),
            games: last.map_or(0, |record| record.games),
            seconds: last.map_or(0.0, |record| record.seconds),
            best,
            progress,
            problem,
        }
    }
}

/// The newest run that has made updates and that this program can play, of `game` if one is given. A smoke run counts only if there is no other.
pub fn newest_run(runs: &Path, game: Option<&Game>) -> Option<RunFolder> {
    let mut smoke_run = None;
    for folder in RunFolder::all(runs) {
        let overview = Overview::read(&folder);
        let is_of_another_game = !overview.is_playable
            && game.zip(overview.game).is_some_and(|(game, name)| !game.name().starts_with(&name));
        if is_of_another_game || (overview.updates == 0 && overview.problem.is_none()) {
            continue;
        }
        match SavedAgent::read(&folder.path) {
            Ok(agent) if game.is_some_and(|game| *game != agent.game) => {}
            Ok(agent) if !torch::is_known(&agent.config) => {
                tracing::warn!("passing over {}: this program lacks its PyTorch class", folder.path.display());
            }
            Ok(agent) if agent.smoke => smoke_run = smoke_run.or(Some(folder)),
            Ok(_) => return Some(folder),
            Err(error) => tracing::warn!("passing over a run: {error}"),
        }
    }
    smoke_run
}
