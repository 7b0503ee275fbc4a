//! The learner of a run whose updates PyTorch makes.

use std::collections::BTreeMap;

use burn::tensor::Device;

use super::{Learner, Networks, Samples, Sums, UpdateSettings};
use crate::config::Config;
use crate::nn::{Model, Network};
use crate::store::Container;
use crate::torch::{Blueprint, Parts, Start, TorchModel, Trainer, batch_arrays, to_safetensors};
use crate::{Result, Rng};

const STATE_SECTION: &str = "torch";
const TERMS_SECTION: &str = "loss_terms";

pub struct TorchLearner {
    trainer: Box<dyn Trainer>,
    online: TorchModel,
    target: TorchModel,
    sums: Sums,
    term_sums: BTreeMap<String, f32>,
    /// As of the last update.
    learning_rate_factor: f32,
}

impl TorchLearner {
    /// Without a parent's weights, the config's network gets those that it would get in Burn.
    pub fn new(parts: &dyn Parts, config: &Config, parent: Option<&[u8]>, rng: &mut Rng) -> Result<Self> {
        let Config { game, network, .. } = config;
        let first_weights = match parent {
            Some(weights) => Some(weights.to_vec()),
            None if network.torch_class().is_some() => None,
            None => Some(Network::new(game, network, &mut rng.fork(), &Device::flex())?.to_bytes()?),
        };
        let online = first_weights.map(|weights| to_safetensors(game, network, &weights)).transpose()?;
        Self::start(parts, config, online.as_deref(), None, None)
    }

    pub fn load(parts: &dyn Parts, config: &Config, sections: &Container, sums: Sums) -> Result<Self> {
        let online = to_safetensors(&config.game, &config.network, sections.get("weights")?)?;
        let target = to_safetensors(&config.game, &config.network, sections.get("target")?)?;
        let learner = Self::start(parts, config, Some(&online), Some(&target), Some(sections.get(STATE_SECTION)?))?;
        let (term_sums, learning_rate_factor) = sections.get_json(TERMS_SECTION)?;
        Ok(Self { sums, term_sums, learning_rate_factor, ..learner })
    }

    fn start(
        parts: &dyn Parts,
        config: &Config,
        online: Option<&[u8]>,
        target: Option<&[u8]>,
        state: Option<&[u8]>,
    ) -> Result<Self> {
        let Config { game, network, .. } = config;
        let rates = config.stages.iter().flat_map(|stage| stage.learner.learning_rate.ends());
        let start = Start { seed: config.seed, peak_learning_rate: rates.fold(0.0, f64::max), online, target, state };
        let trainer = parts.trainer(&Blueprint::new(game, network)?, start)?;
        Ok(Self {
            online: TorchModel::new(game, network, trainer.online()?),
            target: TorchModel::new(game, network, trainer.target()?),
            trainer,
            sums: Sums::default(),
            term_sums: BTreeMap::new(),
            learning_rate_factor: 1.0,
        })
    }
}

impl Learner for TorchLearner {
    fn online(&self) -> &dyn Model {
        &self.online
    }

    fn for_acting(&self, _bfloat16: bool) -> Networks {
        Networks { online: Box::new(self.online.clone()), target: Box::new(self.target.clone()) }
    }

    fn set_bounded(&mut self, is_bounded: bool) -> Result<()> {
        self.online.config.bounded = is_bounded;
        self.target.config.bounded = is_bounded;
        self.trainer.set_bounded(is_bounded)
    }

    fn copy_to_target(&mut self) -> Result<()> {
        self.trainer.copy_to_target()
    }

    fn update(&mut self, samples: Samples, settings: UpdateSettings) -> Result<()> {
        let batch = batch_arrays(self.online.encoder(), (samples.batch)(0..samples.count));
        let measures = self.trainer.update(batch, settings)?;
        self.sums.loss += measures.loss;
        self.sums.mean_q += measures.mean_q;
        for (name, value) in measures.terms {
            *self.term_sums.entry(name).or_default() += value;
        }
        self.learning_rate_factor = measures.learning_rate_factor;
        Ok(())
    }

    fn sums(&self) -> Sums {
        self.sums
    }

    fn term_sums(&self) -> BTreeMap<String, f32> {
        self.term_sums.clone()
    }

    fn clear_sums(&mut self) {
        self.sums = Sums::default();
        self.term_sums.clear();
    }

    fn learning_rate_factor(&self) -> f64 {
        self.learning_rate_factor.into()
    }

    /// The module itself refuses to give weights whose Q-values are not finite.
    fn has_finite_weights(&self) -> bool {
        true
    }

    fn save(&self, sections: &mut Container) -> Result<()> {
        sections.put("target", self.target.to_bytes()?);
        sections.put(STATE_SECTION, self.trainer.state()?);
        sections.put_json(TERMS_SECTION, &(&self.term_sums, self.learning_rate_factor))
    }
}
