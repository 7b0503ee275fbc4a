//! A session as the sections of a checkpoint, and back.

use serde::{Deserialize, Serialize};

use super::config::Config;
use super::evaluation::Best;
use super::opponents::Opponents;
use super::replay::Replay;
use super::session::{Progress, Session};
use super::table::{Table, TableRecord};
use crate::dqn::{Adam, Learner};
use crate::nn::Network;
use crate::store::{Container, SavedAgent};
use crate::{Error, Result, Roster};

/// What a checkpoint records about the run around the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunFacts {
    /// The hash of the weights that `--from` gave.
    pub from_sha256: Option<String>,
    pub seconds: f64,
    pub threads: usize,
    /// How much of `metrics.jsonl` had been written.
    pub metrics_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    config: String,
    facts: RunFacts,
    progress: Progress,
    tables: Vec<TableRecord>,
    loss_and_q_sums: [f32; 2],
    top_score: f64,
}

/// A checkpoint that training can go on from.
pub struct Checkpoint {
    pub config: Config,
    pub facts: RunFacts,
    pub progress: Progress,
    tables: Vec<TableRecord>,
    loss_and_q_sums: [f32; 2],
    top_score: f64,
    sections: Container,
}

/// The sections that let a checkpoint play with `weights`.
pub fn agent_sections(config: &Config, weights: Vec<u8>) -> Result<Container> {
    SavedAgent { game: config.game.clone(), config: config.network.clone(), smoke: config.smoke, weights }
        .into_container()
}

pub fn sections_of(session: &Session, facts: &RunFacts) -> Result<Container> {
    let Session { config, progress, learner, replay, opponents, tables, best } = session;
    let mut sections = agent_sections(config, learner.online().to_bytes()?)?;
    let header = Header {
        config: config.to_toml(),
        facts: facts.clone(),
        progress: progress.clone(),
        tables: tables.iter().map(|table| table.record.clone()).collect(),
        loss_and_q_sums: learner.sums(),
        top_score: best.top_score,
    };
    sections.put_json("training", &header)?;
    sections.put("target", learner.target.to_bytes()?);
    sections.put("adam", learner.adam.to_bytes());
    sections.put("replay", replay.to_bytes());
    sections.put("best", best.weights.clone());
    for (index, snapshot) in opponents.pool.iter().enumerate() {
        sections.put(&format!("pool.{index}"), snapshot.0.to_bytes()?);
    }
    Ok(sections)
}

impl Checkpoint {
    pub fn new(sections: Container) -> Result<Self> {
        let Header { config, facts, progress, tables, loss_and_q_sums, top_score } = sections.get_json("training")?;
        let config = Config::from_stored(&config)?;
        if progress.stage.index >= config.stages.len() {
            return Err(Error::input("the checkpoint is at a stage that its config lacks"));
        }
        Ok(Self { config, facts, progress, tables, loss_and_q_sums, top_score, sections })
    }

    /// The session, going on under `config`, which must agree with the checkpoint's own so far.
    pub fn into_session(self, config: &Config, roster: &Roster) -> Result<Session> {
        let (game, stage, sections) = (&config.game, &config.stages[self.progress.stage.index], &self.sections);
        let network = |name: &str| Network::from_bytes(game, &config.network, sections.get(name)?, &roster.device);
        let online = network("weights")?;
        let adam = Adam::from_bytes(&online, sections.get("adam")?)?;
        let pool = (0..).map(|index| format!("pool.{index}")).take_while(|name| sections.has(name));
        let tables = self.tables.into_iter().map(|record| Table::new(game, record, stage.replay.transitions));
        Ok(Session {
            config: config.clone(),
            progress: self.progress,
            learner: Learner::resume(online, network("target")?, adam, self.loss_and_q_sums),
            replay: Replay::from_bytes(game, stage.replay.capacity_transitions, sections.get("replay")?)?,
            opponents: Opponents::new(roster, game, pool.map(|name| network(&name)).collect::<Result<_>>()?),
            tables: tables.collect::<Result<_>>()?,
            best: Best { weights: sections.get("best")?.to_vec(), top_score: self.top_score },
        })
    }
}
