//! A session as the sections of a checkpoint, and back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::dqn::{Adam, Learner, Replay, Transitions, ValuedReplay};
use crate::nn::Network;
use crate::store::{Container, SavedAgent};
use crate::train::{Best, GameRecord, Opponents, Parts, Progress, Session, Trajectory};
use crate::{Error, Result};

/// All but the config that decides a run's weights.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    /// The hash of the weights that it began with, if those were a parent's.
    pub from_sha256: Option<String>,
    /// The hash of each opponent that is read from a file, by its path in the config.
    #[serde(default)]
    pub opponent_sha256: BTreeMap<String, String>,
    #[serde(default)]
    pub has_reward_function: bool,
    /// The code, device and threads that have trained all of it. `None` if they are unknown or have changed, if a
    /// user's own code had a part, or if a budget was raised: then its config alone would not give these weights.
    #[serde(default)]
    pub trainer: Option<String>,
}

/// What a checkpoint records about the run around the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunFacts {
    #[serde(flatten)]
    pub inputs: Inputs,
    pub seconds: f64,
    /// `None` in a run that did not count them, or its steps, from its start.
    #[serde(default)]
    pub cpu_seconds: Option<f64>,
    pub threads: usize,
    /// That of the shipped configs when it began.
    #[serde(default)]
    pub shipped_revision: u32,
    /// How much of `metrics.jsonl` had been written.
    pub metrics_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    config: String,
    facts: RunFacts,
    progress: Progress,
    #[serde(rename = "tables")]
    games: Vec<GameRecord>,
    loss_and_q_sums: [f32; 2],
    top_score: f64,
    #[serde(default)]
    best_updates: Option<u64>,
    #[serde(default)]
    best_transitions: Option<Transitions>,
}

/// A checkpoint that training can go on from.
pub struct Checkpoint {
    pub config: Config,
    pub facts: RunFacts,
    pub progress: Progress,
    games: Vec<GameRecord>,
    loss_and_q_sums: [f32; 2],
    best: Best,
    sections: Container,
}

/// The sections that let a checkpoint play with `weights`.
pub fn agent_sections(config: &Config, weights: Vec<u8>, transitions: Option<Transitions>) -> Result<Container> {
    SavedAgent { game: config.game.clone(), config: config.network.clone(), smoke: config.smoke, transitions, weights }
        .into_container()
}

pub fn sections_of(session: &Session, facts: &RunFacts) -> Result<Container> {
    let Session { config, progress, learner, replay, valued, opponents, games, best, reward: _ } = session;
    let mut sections = agent_sections(config, learner.online().to_bytes()?, Some(session.stage().replay.transitions))?;
    let header = Header {
        config: config.to_toml(),
        facts: facts.clone(),
        progress: progress.clone(),
        games: games.iter().map(Trajectory::record).collect(),
        loss_and_q_sums: learner.sums(),
        top_score: best.top_score,
        best_updates: best.updates,
        best_transitions: best.transitions,
    };
    sections.put_json("training", &header)?;
    sections.put("target", learner.target.to_bytes()?);
    sections.put("adam", learner.adam_bytes());
    sections.put("replay", replay.to_bytes());
    if valued.taken() > 0 {
        sections.put("valued", valued.to_bytes());
    }
    if facts.inputs.has_reward_function {
        sections.put("own_rewards", replay.own_rewards());
    }
    sections.put("best", best.weights.clone());
    for (index, snapshot) in opponents.pool.iter().enumerate() {
        sections.put(&format!("pool.{index}"), snapshot.0.to_bytes()?);
    }
    Ok(sections)
}

impl Checkpoint {
    pub fn new(sections: Container) -> Result<Self> {
        let header: Header = sections.get_json("training")?;
        let Header { config, facts, progress, games, loss_and_q_sums, top_score, best_updates, best_transitions } =
            header;
        let config = Config::from_stored(&config)?;
        let refusal = || Error::input("the checkpoint is at a stage that its config lacks");
        let stage = config.stages.get(progress.stage.index).ok_or_else(refusal)?;
        let transitions = if best_updates.is_some() { best_transitions } else { Some(stage.replay.transitions) };
        let best = Best { weights: sections.get("best")?.to_vec(), top_score, updates: best_updates, transitions };
        Ok(Self { config, facts, progress, games, loss_and_q_sums, best, sections })
    }

    /// The session, going on under `config`, which must agree with the checkpoint's own so far.
    pub fn into_session(self, config: &Config, Parts { roster, reward }: &Parts) -> Result<Session> {
        let (game, stage, sections) = (&config.game, &config.stages[self.progress.stage.index], &self.sections);
        let network = |name: &str| Network::from_bytes(game, &config.network, sections.get(name)?, &roster.device);
        let online = network("weights")?;
        let adam = Adam::from_bytes(&online, sections.get("adam")?)?;
        let pool = (0..).map(|index| format!("pool.{index}")).take_while(|name| sections.has(name));
        let games = self.games.into_iter().map(|record| Trajectory::new(game, record, stage.replay.transitions));
        let own_rewards = sections.get("own_rewards").unwrap_or_default();
        let valued = sections.get("valued").ok().map(|bytes| ValuedReplay::from_bytes(game, bytes));
        Ok(Session {
            config: config.clone(),
            progress: self.progress,
            learner: Learner::resume(online, network("target")?, adam, self.loss_and_q_sums),
            replay: Replay::from_bytes(game, stage.replay.capacity_transitions, sections.get("replay")?, own_rewards)?,
            valued: valued.transpose()?.unwrap_or_else(|| ValuedReplay::new(game)),
            opponents: Opponents::new(roster, game, pool.map(|name| network(&name)).collect::<Result<_>>()?),
            reward: reward.clone(),
            games: games.collect::<Result<_>>()?,
            best: self.best,
        })
    }
}
