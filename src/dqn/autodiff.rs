//! An update through Burn's operations and its autodiff: any module, on any device.

use std::ops::Range;

use burn::tensor::{Device, Int, Tensor, TensorData};

use super::Samples;
use super::burn_learner::Engine;
use super::loss::{self, matrix};
use super::terms::Predictions;
use super::{Adam, Batch, Steps, Sums, Term, UpdateSettings};
use crate::nn::{FlatGradients, Inputs, Network, cpu, floats};
use crate::{Error, threads};

pub struct AutodiffEngine {
    adam: Adam,
    /// The two [`Sums`]. Reading them makes a GPU wait, so they stay on the device.
    sums: Tensor<1>,
}

/// What one thread finds in its share of a batch, weighted by that share.
struct Shard {
    /// The online network, with batch norm's new running statistics.
    trained: Network,
    gradients: FlatGradients,
    sums: Tensor<1>,
}

impl Shard {
    fn add(mut self, other: Self) -> Self {
        for (total, part) in self.gradients.iter_mut().zip(other.gradients) {
            *total = total.take().zip(part).map(|(total, part)| total + part);
        }
        Self { sums: self.sums + other.sums, ..self }
    }
}

impl AutodiffEngine {
    pub fn new(adam: Adam, sums: Sums, device: &Device) -> Self {
        Self { adam, sums: Tensor::from_data([sums.loss, sums.mean_q], device) }
    }
}

impl Engine for AutodiffEngine {
    fn update(&mut self, online: Network, target: &Network, samples: Samples, settings: UpdateSettings) -> Network {
        let learn_from = |rows: Range<usize>| {
            let share = rows.len() as f32 / samples.count as f32;
            learn(&online, target, (samples.batch)(rows), share, settings)
        };
        let shards = threads::in_shards(samples.count, online.least_training_shard(), learn_from);
        let whole = shards.into_iter().reduce(Shard::add).expect("a batch is never empty");
        self.sums = self.sums.clone() + whole.sums;
        // The trained copy shares its weights with this one. Once it is alone, they change in place.
        drop(online);
        self.adam.step(whole.trained, whole.gradients, settings)
    }

    fn sums(&self) -> Sums {
        let sums = floats(self.sums.clone());
        Sums { loss: sums[0], mean_q: sums[1] }
    }

    fn clear_sums(&mut self) {
        self.sums = self.sums.zeros_like();
    }

    fn adam_bytes(&self) -> Vec<u8> {
        self.adam.to_bytes()
    }

    fn wait(&self) {
        self.sums.device().sync().unwrap_or_else(|cause| Error::failure(cause).raise());
    }
}

/// Takes `batch`, which is this `share` of the update's, forwards and back.
fn learn(online: &Network, target: &Network, batch: Batch, share: f32, settings: UpdateSettings) -> Shard {
    let Batch { positions, taken, terms } = batch;
    let tracked = online.tracked();
    let (planes, legal) = tracked.upload(positions);
    let (unbounded, step_targets) = cpu::join(
        &target.device,
        || tracked.unbounded(planes, legal.clone()),
        || terms.iter().find_map(Term::steps).map(|steps| step_targets(online, target, steps.clone(), settings)),
    );
    let is_bounded = tracked.config.bounded;
    let values = if is_bounded { loss::bounded(unbounded.clone()) } else { unbounded.clone() };
    let taken_values = values.clone().gather(1, column(taken, &tracked.device));
    let predictions = Predictions { values, unbounded, is_bounded, taken_values, legal, step_targets };

    let losses: Vec<Tensor<1>> = terms.into_iter().map(|term| term.loss(&predictions)).collect();
    let total = losses.into_iter().reduce(Tensor::add).expect("a batch has a term") * share;
    let gradients = tracked.layers.gradients(total.backward());
    let mean_q = predictions.taken_values.without_autodiff().mean() * share;
    Shard { trained: tracked.snapshot(), gradients, sums: Tensor::cat(vec![total.without_autodiff(), mean_q], 0) }
}

fn column(indices: Vec<i32>, device: &Device) -> Tensor<2, Int> {
    let shape = [indices.len(), 1];
    Tensor::from_data(TensorData::new(indices, shape), device)
}

fn step_targets(online: &Network, target: &Network, steps: Steps, settings: UpdateSettings) -> Tensor<2> {
    let count = steps.next_rows.len();
    let device = &target.device;
    let next_values =
        next_values(online, target, steps.next, settings.double).gather(0, column(steps.next_rows, device));
    let rewards = matrix(steps.rewards, count, device);
    let discounts = matrix(steps.discounts, count, device);
    loss::targets(rewards, discounts, next_values, settings.clamp_bootstrap)
}

fn next_values(online: &Network, target: &Network, next: Inputs, double: bool) -> Tensor<2> {
    let (planes, legal) = target.upload(next);
    let judge = |network: &Network| network.forward(planes.clone(), legal.clone());
    if !double {
        let judged = judge(target);
        return loss::next_values(judged.clone(), judged, legal);
    }
    let (chosen, judged) = cpu::join(&target.device, || judge(online), || judge(target));
    loss::next_values(chosen, judged, legal)
}
