//! The two networks of Double DQN, and what updates them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::autodiff::AutodiffEngine;
use super::{Adam, Batch};
use crate::config::LearnerSettings;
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
    /// `progress` is the share of the stage's schedules that has passed.
    pub fn new(settings: &LearnerSettings, progress: f64) -> Self {
        Self {
            learning_rate: settings.learning_rate.at(progress),
            muon_scale: settings.muon_scale,
            muon_decay: settings.muon_decay,
            max_gradient_norm: settings.max_gradient_norm,
            clamp_bootstrap: settings.clamp_bootstrap,
            double: settings.double,
            bfloat16: settings.bfloat16,
        }
    }

    pub fn muon_step(self) -> MuonStep {
        let decay = if self.muon_scale > 0.0 { self.muon_decay } else { 0.0 };
        MuonStep {
            kept: (1.0 - decay * self.learning_rate) as f32,
            size: (self.muon_scale * self.learning_rate) as f32,
        }
    }
}

/// The new weights are `kept` times the old ones, less `size` times Muon's direction.
#[derive(Clone, Copy)]
pub struct MuonStep {
    pub kept: f32,
    pub size: f32,
}

/// Copies of the learner's networks, to choose moves with.
pub struct Networks {
    pub online: Network,
    pub target: Network,
}

/// Sums over some updates, from which a report takes its means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 2]", into = "[f32; 2]")]
pub struct Sums {
    pub loss: f32,
    /// The mean Q-value of the actions taken.
    pub mean_q: f32,
}

impl From<[f32; 2]> for Sums {
    fn from([loss, mean_q]: [f32; 2]) -> Self {
        Self { loss, mean_q }
    }
}

impl From<Sums> for [f32; 2] {
    fn from(sums: Sums) -> Self {
        [sums.loss, sums.mean_q]
    }
}

/// The positions of one update.
#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub count: usize,
    /// Turns any range of them into numbers.
    pub batch: &'a (dyn Fn(Range<usize>) -> Batch + Sync),
}

/// A way to make updates, with the optimiser's state. [`Learner`] says what the methods do.
pub trait Engine: Send + Sync {
    fn update(&mut self, online: Network, target: &Network, samples: Samples, settings: UpdateSettings) -> Network;
    fn sums(&self) -> Sums;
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

fn engine_for(network: &Network, adam: Adam, sums: Sums) -> Box<dyn Engine> {
    #[cfg(feature = "gpu-untuned")]
    if let Some(network) = crate::nn::gpu::GpuNetwork::of(network) {
        return Box::new(super::gpu::GpuEngine::new(network, &adam, sums));
    }
    Box::new(AutodiffEngine::new(adam, sums, &network.device))
}

impl Learner {
    pub fn new(online: Network) -> Self {
        let target = online.snapshot();
        let adam = Adam::new(&online);
        Self::resume(online, target, adam, Sums::default())
    }

    pub fn resume(online: Network, target: Network, adam: Adam, sums: Sums) -> Self {
        Self { engine: engine_for(&online, adam, sums), online: Some(online), target }
    }

    pub fn online(&self) -> &Network {
        self.online.as_ref().expect("no update is under way")
    }

    pub fn for_acting(&self, bfloat16: bool) -> Networks {
        Networks {
            online: self.online().snapshot().in_bfloat16(bfloat16),
            target: self.target.snapshot().in_bfloat16(bfloat16),
        }
    }

    /// Sets whether both networks' Q-values are the tanh of their outputs. The order of the moves stays as it was.
    pub fn set_bounded(&mut self, is_bounded: bool) {
        self.online.as_mut().expect("no update is under way").config.bounded = is_bounded;
        self.target.config.bounded = is_bounded;
    }

    pub fn copy_to_target(&mut self) {
        self.target = self.online().snapshot();
    }

    /// Over the updates since [`Self::clear_sums`].
    pub fn sums(&self) -> Sums {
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
        let online = self.online.take().expect("no update is under way").in_bfloat16(settings.bfloat16);
        let target = self.target.snapshot().in_bfloat16(settings.bfloat16);
        let updated = self.engine.update(online, &target, Samples { count, batch: &batch }, settings);
        self.online = Some(updated.in_bfloat16(false));
    }

    /// Returns once the device has made every update.
    pub fn wait(&self) {
        self.engine.wait();
    }
}
