//! The two networks of Double DQN, and what updates them.

use std::ops::Range;

use burn::tensor::Tensor;

use super::autodiff::AutodiffEngine;
use super::{Adam, Batch};
use crate::nn::Network;

#[derive(Clone, Copy, Debug)]
pub struct UpdateSettings {
    pub learning_rate: f64,
    /// Above 0, convolutions take Muon's steps, of this size in units of the learning rate.
    pub muon_scale: f64,
    /// With each such step they lose this share of themselves, in the same units.
    pub muon_decay: f64,
    pub max_gradient_norm: f64,
    pub clamp_bootstrap: bool,
    /// Without it the target network picks the next action too, which is plain DQN.
    pub double: bool,
    pub bfloat16: bool,
}

impl UpdateSettings {
    /// The share of the weights that a step of Muon keeps, and the step's size.
    pub fn muon_step(self) -> [f32; 2] {
        let decay = if self.muon_scale > 0.0 { self.muon_decay } else { 0.0 };
        [1.0 - decay * self.learning_rate, self.muon_scale * self.learning_rate].map(|number| number as f32)
    }
}

/// A number of samples, and what turns any range of them into numbers.
pub type Batches<'a> = (usize, &'a (dyn Fn(Range<usize>) -> Batch + Sync));

/// A way to make updates, with the optimiser's state. [`Learner`] says what the methods do.
pub trait Engine: Send + Sync {
    fn update(&mut self, online: Network, target: &Network, batches: Batches, settings: UpdateSettings) -> Network;
    fn sums(&self) -> [f32; 2];
    fn clear_sums(&mut self);
    fn adam_bytes(&self) -> Vec<u8>;
    fn wait(&self);
}

/// Both networks live on a plain device, so acting builds no graph and leaves batch norm alone.
pub struct Learner {
    /// Only empty during an update.
    online: Option<Network>,
    pub target: Network,
    engine: Box<dyn Engine>,
}

fn engine_for(network: &Network, adam: Adam, sums: [f32; 2]) -> Box<dyn Engine> {
    #[cfg(feature = "gpu-untuned")]
    if let Some(resident) = crate::nn::gpu::Resident::of(network) {
        return Box::new(super::gpu::GpuEngine::new(resident, &adam, sums));
    }
    Box::new(AutodiffEngine { adam, sums: Tensor::from_data(sums, &network.device) })
}

impl Learner {
    pub fn new(online: Network) -> Self {
        let (target, adam) = (online.snapshot(), Adam::new(&online));
        Self::resume(online, target, adam, [0.0; 2])
    }

    pub fn resume(online: Network, target: Network, adam: Adam, sums: [f32; 2]) -> Self {
        Self { engine: engine_for(&online, adam, sums), online: Some(online), target }
    }

    pub fn online(&self) -> &Network {
        self.online.as_ref().expect("no update is under way")
    }

    /// Copies of the online and the target network.
    pub fn for_acting(&self, bfloat16: bool) -> [Network; 2] {
        [self.online(), &self.target].map(|network| network.snapshot().in_bfloat16(bfloat16))
    }

    pub fn copy_to_target(&mut self) {
        self.target = self.online().snapshot();
    }

    /// The loss and the mean Q-value of the actions taken, summed over the updates since [`Self::clear_sums`].
    pub fn sums(&self) -> [f32; 2] {
        self.engine.sums()
    }

    pub fn clear_sums(&mut self) {
        self.engine.clear_sums();
    }

    /// What [`Adam::from_bytes`] reads, on any device.
    pub fn adam_bytes(&self) -> Vec<u8> {
        self.engine.adam_bytes()
    }

    /// Learns from `count` samples. `batch` turns any range of them into numbers.
    /// A GPU is left at work on it, while the host goes on.
    pub fn update(&mut self, count: usize, batch: impl Fn(Range<usize>) -> Batch + Sync, settings: UpdateSettings) {
        let online = self.online.take().expect("no update is under way");
        let [online, target] = [online, self.target.snapshot()].map(|network| network.in_bfloat16(settings.bfloat16));
        self.online = Some(self.engine.update(online, &target, (count, &batch), settings).in_bfloat16(false));
    }

    /// Returns once the device has made every update.
    pub fn wait(&self) {
        self.engine.wait();
    }
}
