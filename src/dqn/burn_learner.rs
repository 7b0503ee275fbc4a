//! The built-in learner: both networks in Burn, updated through its autodiff or our GPU kernels.

use burn::tensor::Device;

use super::autodiff::AutodiffEngine;
use super::{Adam, Learner, Networks, Samples, Sums, UpdateSettings};
use crate::Result;
use crate::config::Config;
use crate::nn::{Model, Network};
use crate::store::Container;

/// A way to make updates, with the optimiser's state. [`BurnLearner`] says what the methods do.
pub trait Engine: Send + Sync {
    fn update(&mut self, online: Network, target: &Network, samples: Samples, settings: UpdateSettings) -> Network;
    fn sums(&self) -> Sums;
    fn clear_sums(&mut self);
    fn adam_bytes(&self) -> Vec<u8>;
    fn wait(&self);
}

/// Both networks live on a plain device, so acting builds no graph and leaves batch norm alone.
pub struct BurnLearner {
    /// Only empty during an update.
    online: Option<Network>,
    pub target: Network,
    engine: Box<dyn Engine>,
}

fn engine_for(network: &Network, adam: Adam, sums: Sums) -> Box<dyn Engine> {
    #[cfg(feature = "gpu-untuned")]
    if let Some(network) = crate::nn::gpu::GpuNetwork::of(network) {
        return Box::new(super::gpu::GpuEngine::new(network, &adam, sums));
    }
    Box::new(AutodiffEngine::new(adam, sums, &network.device))
}

impl BurnLearner {
    pub fn new(online: Network) -> Self {
        let target = online.snapshot();
        let adam = Adam::new(&online);
        Self::resume(online, target, adam, Sums::default())
    }

    pub fn resume(online: Network, target: Network, adam: Adam, sums: Sums) -> Self {
        Self { engine: engine_for(&online, adam, sums), online: Some(online), target }
    }

    pub fn load(config: &Config, sections: &Container, sums: Sums, device: &Device) -> Result<Self> {
        let network = |name: &str| Network::from_bytes(&config.game, &config.network, sections.get(name)?, device);
        let online = network("weights")?;
        let adam = Adam::from_bytes(&online, sections.get("adam")?)?;
        Ok(Self::resume(online, network("target")?, adam, sums))
    }

    /// The online network.
    pub fn network(&self) -> &Network {
        self.online.as_ref().expect("no update is under way")
    }

    /// What [`Adam::from_bytes`] reads, on any device.
    pub fn adam_bytes(&self) -> Vec<u8> {
        self.engine.adam_bytes()
    }

    /// Returns once the device has made every update.
    pub fn wait(&self) {
        self.engine.wait();
    }
}

impl Learner for BurnLearner {
    fn online(&self) -> &dyn Model {
        self.network()
    }

    fn for_acting(&self, bfloat16: bool) -> Networks {
        Networks {
            online: Box::new(self.network().snapshot().in_bfloat16(bfloat16)),
            target: Box::new(self.target.snapshot().in_bfloat16(bfloat16)),
        }
    }

    fn set_bounded(&mut self, is_bounded: bool) -> Result<()> {
        self.online.as_mut().expect("no update is under way").config.bounded = is_bounded;
        self.target.config.bounded = is_bounded;
        Ok(())
    }

    fn copy_to_target(&mut self) -> Result<()> {
        self.target = self.network().snapshot();
        Ok(())
    }

    fn update(&mut self, samples: Samples, settings: UpdateSettings) -> Result<()> {
        let online = self.online.take().expect("no update is under way").in_bfloat16(settings.bfloat16);
        let target = self.target.snapshot().in_bfloat16(settings.bfloat16);
        self.online = Some(self.engine.update(online, &target, samples, settings).in_bfloat16(false));
        Ok(())
    }

    fn sums(&self) -> Sums {
        self.engine.sums()
    }

    fn clear_sums(&mut self) {
        self.engine.clear_sums();
    }

    fn has_finite_weights(&self) -> bool {
        self.network().is_finite()
    }

    fn save(&self, sections: &mut Container) -> Result<()> {
        sections.put("target", self.target.to_bytes()?);
        sections.put("adam", self.adam_bytes());
        Ok(())
    }
}
