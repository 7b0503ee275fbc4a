//! A session as the sections of a checkpoint, and back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::{Config, Transitions};
use crate::dqn::{Adam, Learner, Sums, method};
use crate::nn::Network;
use crate::store::{Container, SavedAgent, upgrade};
use crate::train::{Best, GameRecord, Opponents, Progress, Resources, Session, Trajectory};
use crate::{Error, Result};

/// All but the config that decides a run's weights.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    /// The hash of the weights that it began with, if those were a parent's.
    pub from_sha256: Option<String>,
    /// The hash of each opponent that is read from a file, by its path in the config.
    pub opponent_sha256: BTreeMap<String, String>,
    pub has_reward_function: bool,
    /// The code, device and threads that have trained all of it. `None` if they are unknown or have changed, if a
    /// user's own code had a part, or if a budget was raised: then its config alone would not give these weights.
    pub trainer: Option<String>,
}

/// What a checkpoint records about the run around the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunFacts {
    #[serde(flatten)]
    pub inputs: Inputs,
    pub seconds: f64,
    /// `None` in a run that did not count them, or its steps, from its start.
    pub cpu_seconds: Option<f64>,
    pub threads: usize,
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
    loss_and_q_sums: Sums,
    top_score: f64,
    best_updates: Option<u64>,
    best_transitions: Option<Transitions>,
}

/// A checkpoint that training can go on from.
pub struct Checkpoint {
    pub config: Config,
    pub facts: RunFacts,
    pub progress: Progress,
    games: Vec<GameRecord>,
    loss_and_q_sums: Sums,
    best: Best,
    sections: Container,
}

/// The sections that let a checkpoint play with `weights`.
pub fn agent_sections(config: &Config, weights: Vec<u8>, transitions: Option<Transitions>) -> Result<Container> {
    SavedAgent { game: config.game.clone(), config: config.network.clone(), smoke: config.smoke, transitions, weights }
        .into_container()
}

pub fn sections_of(session: &Session, facts: &RunFacts) -> Result<Container> {
    let Session { config, progress, learner, method, opponents, games, best, reward: _ } = session;
    let mut sections = agent_sections(config, learner.online().to_bytes()?, Some(session.stage().replay.transitions))?;
    let header = Header {
        config: config.to_toml(),
        facts: facts.clone(),
        progress: progress.clone(),
        games: games.iter().enumerate().map(|(index, game)| game.save(method.save_game(index))).collect(),
        loss_and_q_sums: learner.sums(),
        top_score: best.top_score,
        best_updates: best.updates,
        best_transitions: best.transitions,
    };
    sections.put_json("training", &header)?;
    sections.put("target", learner.target.to_bytes()?);
    sections.put("adam", learner.adam_bytes());
    method.save_replay(&mut sections);
    sections.put("best", best.weights.clone());
    for (index, snapshot) in opponents.pool.iter().enumerate() {
        sections.put(&format!("pool.{index}"), snapshot.0.to_bytes()?);
    }
    Ok(sections)
}

impl Checkpoint {
    pub fn new(sections: Container) -> Result<Self> {
        let header: Header = sections.get_upgraded("training", upgrade::training)?;
        let Header { config, facts, progress, games, loss_and_q_sums, top_score, best_updates, best_transitions } =
            header;
        let config = Config::from_stored(&config)?;
        if progress.stage.index >= config.stages.len() {
            return Err(Error::input("the checkpoint is at a stage that its config lacks"));
        }
        let weights = sections.get("best")?.to_vec();
        let best = Best { weights, top_score, updates: best_updates, transitions: best_transitions };
        Ok(Self { config, facts, progress, games, loss_and_q_sums, best, sections })
    }

    /// The session, going on under `config`, which must agree with the checkpoint's own so far.
    pub fn into_session(self, config: &Config, Resources { agents, device, reward }: &Resources) -> Result<Session> {
        let (game, stage, sections) = (&config.game, &config.stages[self.progress.stage.index], &self.sections);
        let network = |name: &str| Network::from_bytes(game, &config.network, sections.get(name)?, device);
        let online = network("weights")?;
        let adam = Adam::from_bytes(&online, sections.get("adam")?)?;
        let pool = (0..).map(|index| format!("pool.{index}")).take_while(|name| sections.has(name));
        let mut method = method::for_stage(game, stage, reward.is_some());
        method.load_replay(sections, stage)?;
        let mut games = Vec::new();
        for record in self.games {
            let (trajectory, plies) = Trajectory::load(game, &record)?;
            method.load_game(plies, record.method_state, stage)?;
            games.push(trajectory);
        }
        Ok(Session {
            config: config.clone(),
            progress: self.progress,
            learner: Learner::resume(online, network("target")?, adam, self.loss_and_q_sums),
            method,
            opponents: Opponents::new(agents, game, pool.map(|name| network(&name)).collect::<Result<_>>()?),
            reward: reward.clone(),
            games,
            best: self.best,
        })
    }
}
