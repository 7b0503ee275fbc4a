//! One update, from whichever replay the stage keeps.

use super::Session;
use crate::Result;
use crate::dqn::{Sampler, Transitions, UpdateSettings, ValuedSampler};

impl Session {
    pub(super) fn update(&mut self) -> Result<()> {
        let (share, stage) = (self.schedule_share(), &self.config.stages[self.progress.stage.index]);
        let (settings, rng, encoder) = (&stage.learner, &mut self.progress.rng, &self.learner.target.encoder.clone());
        let update = UpdateSettings {
            learning_rate: settings.learning_rate.at(share),
            muon_scale: settings.muon_scale,
            muon_decay: settings.muon_decay,
            max_gradient_norm: settings.max_gradient_norm,
            clamp_bootstrap: settings.clamp_bootstrap,
            double: settings.double,
            bfloat16: settings.bfloat16,
        };
        let (symmetries, label_weight) = (stage.replay.symmetries, settings.proven_label_weight.at(share) as f32);
        if stage.replay.transitions == Transitions::Valued {
            let (priority, ranking_weight) = (stage.replay.priority as f32, settings.ranking_weight as f32);
            let sampler =
                ValuedSampler { encoder, replay: &self.valued, symmetries, priority, label_weight, ranking_weight };
            let draws: Vec<_> = (0..settings.batch_size).map(|_| sampler.draw(rng)).collect();
            self.learner.update(draws.len(), |range| sampler.sample(&draws[range]), update);
        } else {
            let sampler = Sampler {
                encoder,
                rewards: &stage.rewards.for_game(&self.config.game)?,
                own_weight: stage.rewards.own_weight as f32,
                transitions: stage.replay.transitions,
                gamma: settings.gamma as f32,
                symmetries,
                label_weight,
                label_search_states: settings.label_search_states,
            };
            let draws: Vec<_> = (0..settings.batch_size).map(|_| sampler.draw(&self.replay, rng)).collect();
            self.learner.update(draws.len(), |range| sampler.sample(&self.replay, &draws[range]), update);
        }
        Ok(())
    }
}
