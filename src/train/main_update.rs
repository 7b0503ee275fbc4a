//! The update in which the main command spends most of its time, by itself, so that it can be timed.

use burn::tensor::Device;

use super::{Resources, Session};
use crate::config::{Config, main_config};
use crate::dqn::{BurnLearner, Learner, Samples, UpdateSettings};
use crate::store::pretrained;
use crate::{AgentLoader, Result, Roster};

/// The longest stage of the main config. Its replay is filled by the shipped agent, because the cost of a position
/// depends on its stones, and those of an untrained network's games are not typical.
pub struct MainUpdate(Session);

impl MainUpdate {
    /// Without `batch_size`, the stage has its own.
    pub fn new(batch_size: Option<usize>, seed: u64) -> Result<Self> {
        let main = main_config();
        let mut stage = main.stages.iter().max_by_key(|stage| stage.budget.updates).expect("it has stages").clone();
        stage.learner.batch_size = batch_size.unwrap_or(stage.learner.batch_size);
        let config = Config { seed, stages: vec![stage], ..main };
        let agents = AgentLoader::new(Roster::default());
        let resources = Resources { agents, device: Device::flex(), reward: None, torch: None };
        let mut session = Session::new(&config, Some(pretrained(&config.game)?), &resources)?;
        // The first games to end are the short ones, so play on until the replay has long ones too.
        while session.progress.games < session.stage.play.games_at_once as u64 {
            session.play()?;
        }
        Ok(Self(session))
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// Samples a batch, encodes it and learns from it, as training does. The learner may have any network.
    pub fn make(&mut self, learner: &mut BurnLearner) -> Result<()> {
        let Session { config, method, progress, .. } = &mut self.0;
        let stage = config.last_stage();
        let encoder = learner.target.encoder.clone();
        let sample = method.sample(&encoder, stage, 0.0, &mut progress.rng)?;
        let samples = Samples { count: stage.learner.batch_size, batch: &sample };
        learner.update(samples, UpdateSettings::new(&stage.learner, 0.0))
    }
}
