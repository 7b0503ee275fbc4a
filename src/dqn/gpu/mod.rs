//! The update of a built-in network on a GPU: a few uploads, a few dozen dispatches and no wait.

mod loss;
mod muon;
mod optimiser;

use super::Samples;
use super::burn_learner::Engine;
use super::{Adam, Batch, Sums, UpdateSettings};
use crate::nn::Network;
use crate::nn::gpu::{self, Buffer, GpuNetwork};
use loss::{GpuBatch, Values};
use muon::Muon;
use optimiser::FlatAdam;

pub struct GpuEngine {
    adam: FlatAdam,
    muon: Muon,
    sums: Buffer,
    has_updated: bool,
}

fn on_gpu(network: &Network) -> &GpuNetwork {
    GpuNetwork::of(network).expect("a learner's networks share a device")
}

impl GpuEngine {
    pub fn new(network: &GpuNetwork, adam: &Adam, sums: Sums) -> Self {
        Self {
            adam: FlatAdam::new(&network.plan, adam),
            muon: Muon::new(&network.plan),
            sums: Buffer::floats(vec![sums.loss, sums.mean_q]),
            has_updated: false,
        }
    }

    /// The gradients of the online network. The batch's loss and mean Q-value are added to the sums.
    fn gradients(&self, online: &Network, target: &Network, batch: Batch, settings: UpdateSettings) -> Buffer {
        let batch = GpuBatch::new(batch);
        let pass = batch.positions(on_gpu(online));
        if !self.has_updated {
            pass.values();
        }
        let judged = batch.next_values(on_gpu(target));
        let chosen = if settings.double { batch.next_values(on_gpu(online)) } else { None };
        let measures = Buffer::unwritten(2 * pass.count);
        let partials = pass.learn(|positions| {
            // Without next positions the kernel reads neither, but it needs buffers all the same.
            let judging = judged.as_ref().unwrap_or(positions);
            let choosing = chosen.as_ref().unwrap_or(judging);
            batch.loss(Values { positions, choosing, judging }, &measures, settings, online.config.bounded)
        });
        loss::add_means(&measures, pass.count, &self.sums);
        self.adam.gather(&partials)
    }
}

impl Engine for GpuEngine {
    /// The first update runs every kernel, needed or not, so that no later stage stops to compile.
    fn update(&mut self, online: Network, target: &Network, samples: Samples, settings: UpdateSettings) -> Network {
        let batch = (samples.batch)(0..samples.count);
        let gradients = self.gradients(&online, target, batch, settings);
        let old = on_gpu(&online);
        let parameters = self.adam.step(&old.parameters, &gradients, settings);
        if settings.muon_scale > 0.0 || !self.has_updated {
            self.muon.step(&parameters, &self.adam.means, settings.muon_step());
        }
        self.has_updated = true;
        gpu::submit();
        Network { layers: Box::new(old.with_parameters(parameters)), ..online }
    }

    fn sums(&self) -> Sums {
        let sums = self.sums.read();
        Sums { loss: sums[0], mean_q: sums[1] }
    }

    fn clear_sums(&mut self) {
        self.sums = Buffer::floats(vec![0.0; 2]);
    }

    fn adam_bytes(&self) -> Vec<u8> {
        self.adam.to_bytes()
    }

    fn wait(&self) {
        gpu::wait();
    }
}
