//! A session as the sections of a checkpoint, and back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprints;
use crate::config::{Config, Transitions};
use crate::dqn::{BurnLearner, Learner, Sums, TorchLearner, method};
use crate::nn::NetworkConfig;
use crate::store::{Container, SavedAgent, upgrade};
use crate::torch::OwnParts;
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
    /// `None` if Burn makes the updates.
    pub torch: Option<OwnParts>,
    pub fingerprints: Fingerprints,
    /// The code, device and threads that have trained all of it. `None` if they are unknown or have changed, if a
    /// user's own code had a part, or if a budget was raised: then its config alone would not give these weights.
    pub trainer: Option<String>,
}

impl Inputs {
    /// A line for each part of the user's own that only one of the two has.
    pub fn added_or_removed_parts(&self, new: &Self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut compare = |part: &str, had_it: bool, has_it: bool| {
            if had_it != has_it {
                lines.push(format!("it had {} {part}", if had_it { "a" } else { "no" }));
            }
        };
        compare("reward function", self.has_reward_function, new.has_reward_function);
        let old_torch = self.torch.clone().unwrap_or_default();
        let new_torch = new.torch.clone().unwrap_or_default();
        compare("`loss` of your own", old_torch.loss, new_torch.loss);
        compare("custom `optimizer`", old_torch.optimizer, new_torch.optimizer);
        if self.torch.is_some() != new.torch.is_some() {
            lines.push(format!("{} made its updates", if self.torch.is_some() { "PyTorch" } else { "Burn" }));
        }
        lines
    }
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
    best_rating: f64,
    /// `None` if it is as the config says.
    best_is_bounded: Option<bool>,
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

fn latest_agent(session: &Session) -> Result<SavedAgent> {
    let online = session.learner.online();
    Ok(SavedAgent {
        game: session.config.game.clone(),
        config: online.config().clone(),
        smoke: session.config.smoke,
        transitions: Some(session.stage.replay.transitions),
        weights: online.to_bytes()?,
    })
}

/// The holder of the title or, until a trained network has played for it, the latest.
pub fn best_agent(session: &Session) -> Result<SavedAgent> {
    let Session { config, progress, best, .. } = session;
    if session.has_untrained_holder() && !progress.stage.finished {
        return latest_agent(session);
    }
    Ok(SavedAgent {
        game: config.game.clone(),
        config: NetworkConfig { bounded: best.is_bounded, ..config.network.clone() },
        smoke: config.smoke,
        transitions: best.transitions,
        weights: best.weights.clone(),
    })
}

pub fn sections_of(session: &Session, facts: &RunFacts) -> Result<Container> {
    let Session { config, progress, learner, method, opponents, games, best, stage: _, reward: _ } = session;
    let mut sections = latest_agent(session)?.into_container()?;
    let header = Header {
        config: config.to_toml(),
        facts: facts.clone(),
        progress: progress.clone(),
        games: games.iter().enumerate().map(|(index, game)| game.save(method.save_game(index))).collect(),
        loss_and_q_sums: learner.sums(),
        best_rating: best.rating,
        best_is_bounded: Some(best.is_bounded),
        best_updates: best.updates,
        best_transitions: best.transitions,
    };
    sections.put_json("training", &header)?;
    learner.save(&mut sections)?;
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
        let Header { config, facts, progress, games, loss_and_q_sums, .. } = header;
        let config = Config::from_stored(&config)?;
        if progress.stage.index >= config.stages.len() {
            return Err(Error::input("the checkpoint is at a stage that its config lacks"));
        }
        let best = Best {
            weights: sections.get("best")?.to_vec(),
            is_bounded: header.best_is_bounded.unwrap_or(config.network.bounded),
            rating: header.best_rating,
            updates: header.best_updates,
            transitions: header.best_transitions,
        };
        Ok(Self { config, facts, progress, games, loss_and_q_sums, best, sections })
    }

    /// The session, going on under `config`, which must agree with the checkpoint's own so far.
    pub fn into_session(self, config: &Config, resources: &Resources) -> Result<Session> {
        let Resources { agents, device, reward, torch } = resources;
        let (game, stage, sections) = (&config.game, &config.stages[self.progress.stage.index], &self.sections);
        let learner: Box<dyn Learner> = match torch {
            Some(parts) => Box::new(TorchLearner::load(&**parts, config, sections, self.loss_and_q_sums)?),
            None => Box::new(BurnLearner::load(config, sections, self.loss_and_q_sums, device)?),
        };
        let mut pool = Vec::new();
        for name in (0..).map(|index| format!("pool.{index}")).take_while(|name| sections.has(name)) {
            pool.push(learner.online().with_weights(sections.get(&name)?, config.network.bounded)?);
        }
        let mut method = method::for_stage(game, stage, reward.clone());
        method.load_replay(sections, stage)?;
        let mut games = Vec::new();
        for record in self.games {
            let (trajectory, plies) = Trajectory::load(game, &record)?;
            method.load_game(plies, record.method_state, stage)?;
            games.push(trajectory);
        }
        let mut session = Session {
            config: config.clone(),
            stage: stage.clone(),
            progress: self.progress,
            learner,
            method,
            opponents: Opponents::new(agents, game, pool),
            reward: reward.clone(),
            games,
            best: self.best,
        };
        session.adopt_stage()?;
        Ok(session)
    }
}
