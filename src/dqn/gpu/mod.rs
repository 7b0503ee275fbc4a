//! The update of a built-in network on a GPU: one upload, a few dozen dispatches and no wait.

mod loss;
mod muon;
mod optimiser;

use super::learner::{Batches, Engine};
use super::{Adam, Batch, UpdateSettings};
use crate::nn::Network;
use crate::nn::gpu::{self, Buffer, Pass, Resident};
use loss::Packed;
use muon::Muon;
use optimiser::FlatAdam;

pub struct GpuEngine {
    adam: FlatAdam,
    muon: Muon,
    sums: Buffer,
    has_updated: bool,
}

fn resident(network: &Network) -> &Resident {
    Resident::of(network).expect("a learner's networks share a device")
}

impl GpuEngine {
    pub fn new(network: &Resident, adam: &Adam, sums: [f32; 2]) -> Self {
        let (adam, muon) = (FlatAdam::new(&network.plan, adam), Muon::new(&network.plan));
        Self { adam, muon, sums: Buffer::floats(sums.into()), has_updated: false }
    }

    /// The gradients, and each position's loss and Q-value.
    fn gradients(&self, networks: [&Network; 2], batch: Batch, settings: UpdateSettings) -> [Buffer; 2] {
        let ([online, target], is_bounded) = (networks.map(resident), networks[0].config.bounded);
        let packed = Packed::new(batch);
        let now = packed.now(online);
        if !self.has_updated {
            now.values();
        }
        let judged = packed.next(target).as_ref().map(Pass::values);
        let chosen = packed.next(online).filter(|_| settings.double).as_ref().map(Pass::values);
        let measures = Buffer::unwritten(2 * now.count);
        let findings = now.learn(|values| {
            let judged = judged.as_ref().unwrap_or(values);
            packed.loss([values, chosen.as_ref().unwrap_or(judged), judged], &measures, settings, is_bounded)
        });
        [self.adam.gather(&findings), measures]
    }
}

impl Engine for GpuEngine {
    /// The first update runs every kernel, needed or not, so that no later stage stops to compile.
    fn update(
        &mut self,
        online: Network,
        target: &Network,
        (count, batch): Batches,
        settings: UpdateSettings,
    ) -> Network {
        let old = resident(&online);
        let [gradients, measures] = self.gradients([&online, target], batch(0..count), settings);
        loss::add_means(&measures, count, &self.sums);
        let parameters = self.adam.step(&old.parameters, &gradients, settings);
        if settings.muon_scale > 0.0 || !self.has_updated {
            self.muon.step(&parameters, &self.adam.means, settings.muon_step());
        }
        self.has_updated = true;
        gpu::submit();
        Network { layers: Box::new(old.with_parameters(parameters)), ..online }
    }

    fn sums(&self) -> [f32; 2] {
        let sums = self.sums.read();
        [sums[0], sums[1]]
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
