//! What the training loop asks of the two networks of Double DQN, and of whatever updates them.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Batch;
use crate::Result;
use crate::config::LearnerSettings;
use crate::nn::Model;
use crate::store::Container;

/// The online network, the target network and the optimiser: in Burn, or in PyTorch.
pub trait Learner: Send + Sync {
    fn online(&self) -> &dyn Model;

    fn for_acting(&self, bfloat16: bool) -> Networks;

    /// Sets whether both networks' Q-values are the tanh of their outputs. The order of the moves stays as it was.
    fn set_bounded(&mut self, is_bounded: bool) -> Result<()>;

    fn copy_to_target(&mut self) -> Result<()>;

    /// Learns from one batch. A GPU may be left at work on it, while the host goes on.
    fn update(&mut self, samples: Samples, settings: UpdateSettings) -> Result<()>;

    /// Over the updates since [`Self::clear_sums`].
    fn sums(&self) -> Sums;

    /// The same for each term of the loss that has a name.
    fn term_sums(&self) -> BTreeMap<String, f32> {
        BTreeMap::new()
    }

    fn clear_sums(&mut self);

    /// The optimiser's learning rate, as a multiple of the config's.
    fn learning_rate_factor(&self) -> f64 {
        1.0
    }

    fn has_finite_weights(&self) -> bool;

    /// Stores the target network and the optimiser's state.
    fn save(&self, sections: &mut Container) -> Result<()>;
}

/// The settings of one update.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct UpdateSettings {
    /// As the stage's schedule has it now.
    pub learning_rate: f64,
    /// Above 0, convolutions take Muon's steps, of this size in units of the learning rate.
    pub muon_scale: f64,
    /// With each such step they lose this share of themselves, in the same units.
    pub muon_decay: f64,
    /// Gradients are scaled down to this global norm.
    pub max_gradient_norm: f64,
    /// Whether the next state's value is kept within ±1.
    pub clamp_bootstrap: bool,
    /// Without it the target network picks the next action too, which is plain DQN.
    pub double: bool,
    /// Whether our convolutions multiply in bfloat16.
    pub bfloat16: bool,
}

impl UpdateSettings {
    /// `progress` is the share of the stage's schedules that has passed.
    pub(crate) fn new(settings: &LearnerSettings, progress: f64) -> Self {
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

    pub(crate) fn muon_step(self) -> MuonStep {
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

/// The learner's networks, to choose moves with until the next update.
pub struct Networks {
    pub online: Box<dyn Model>,
    pub target: Box<dyn Model>,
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
