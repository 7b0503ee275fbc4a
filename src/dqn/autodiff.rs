//! An update through Burn's operations and its autodiff: any module, on any device.

use std::ops::Range;

use burn::tensor::{Device, Int, Tensor, TensorData};

use super::learner::{Batches, Engine};
use super::{Adam, Batch, Labels, Steps, UpdateSettings, loss};
use crate::nn::{FlatGradients, Inputs, Network, cpu, floats};
use crate::{Error, threads};

pub struct AutodiffEngine {
    pub adam: Adam,
    /// Reading them makes a GPU wait, so they stay on the device.
    pub sums: Tensor<1>,
}

fn matrix(values: Vec<f32>, rows: usize, device: &Device) -> Tensor<2> {
    let shape = [rows, values.len() / rows];
    Tensor::from_data(TensorData::new(values, shape), device)
}

fn column(indices: Vec<i32>, device: &Device) -> Tensor<2, Int> {
    let shape = [indices.len(), 1];
    Tensor::from_data(TensorData::new(indices, shape), device)
}

impl Engine for AutodiffEngine {
    fn update(
        &mut self,
        online: Network,
        target: &Network,
        (count, batch): Batches,
        settings: UpdateSettings,
    ) -> Network {
        let learn = |samples: Range<usize>| {
            let (tracked, share) = (online.tracked(), samples.len() as f32 / count as f32);
            let (gradients, measures) = gradients([&tracked, &online, target], batch(samples), share, settings);
            (tracked.snapshot(), gradients, measures)
        };
        let shards = threads::in_shards(count, online.least_training_shard(), learn);
        let add = |(trained, mut total, sums): (Network, FlatGradients, Tensor<1>), (_, part, measures)| {
            for (total, part) in total.iter_mut().zip::<FlatGradients>(part) {
                *total = total.take().zip(part).map(|(total, part)| total + part);
            }
            (trained, total, sums + measures)
        };
        let (trained, gradients, measures) = shards.into_iter().reduce(add).expect("a batch is never empty");
        self.sums = self.sums.clone() + measures;
        // The trained copy has the new running statistics. Once the other is gone, its weights change in place.
        drop(online);
        self.adam.step(trained, gradients, settings)
    }

    fn sums(&self) -> [f32; 2] {
        let sums = floats(self.sums.clone());
        [sums[0], sums[1]]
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

/// The gradients of the loss, and a tensor of the loss and the mean Q-value, all times `share`.
pub fn gradients(
    [tracked, online, target]: [&Network; 3],
    Batch { now, taken, steps, labels, ranking }: Batch,
    share: f32,
    settings: UpdateSettings,
) -> (FlatGradients, Tensor<1>) {
    let (count, device) = (now.count, &tracked.device);
    let (planes, legal) = tracked.upload(now);
    let (unbounded, targets) = cpu::join(
        &target.device,
        || tracked.unbounded(planes, legal.clone()),
        || steps.map(|steps| targets([online, target], steps, settings)),
    );
    let is_bounded = tracked.config.bounded;
    let values = if is_bounded { loss::bounded(unbounded.clone()) } else { unbounded.clone() };
    // A target that a tanh cannot reach would push the weights on without end.
    let reachable = |targets: Tensor<2>| if is_bounded { targets.clamp(-1.0, 1.0) } else { targets };
    let taken_values = values.clone().gather(1, column(taken, device));
    let terms = [
        targets.map(|targets| loss::squared_error(taken_values.clone(), Tensor::from_inner(reachable(targets)), None)),
        labels.map(|Labels { values: known, weights }| {
            loss::squared_error(values, reachable(matrix(known, count, device)), Some(matrix(weights, count, device)))
        }),
        ranking.map(|ranking| loss::ranking(unbounded, legal, matrix(ranking, count, device))),
    ];
    let total = terms.into_iter().flatten().reduce(Tensor::add).expect("a batch has targets") * share;
    let gradients = tracked.layers.gradients(total.backward());
    (gradients, Tensor::cat(vec![total.without_autodiff(), taken_values.without_autodiff().mean() * share], 0))
}

fn targets(
    networks: [&Network; 2],
    Steps { next, next_rows, rewards, discounts }: Steps,
    settings: UpdateSettings,
) -> Tensor<2> {
    let (count, device) = (next_rows.len(), &networks[1].device);
    let next_values = next_values(networks, next, settings.double).gather(0, column(next_rows, device));
    let [rewards, discounts] = [rewards, discounts].map(|values| matrix(values, count, device));
    loss::targets(rewards, discounts, next_values, settings.clamp_bootstrap)
}

fn next_values([online, target]: [&Network; 2], next: Inputs, double: bool) -> Tensor<2> {
    let (planes, legal) = target.upload(next);
    let judge = |network: &Network| network.forward(planes.clone(), legal.clone());
    if !double {
        let judged = judge(target);
        return loss::next_values(judged.clone(), judged, legal);
    }
    let (chosen, judged) = cpu::join(&target.device, || judge(online), || judge(target));
    loss::next_values(chosen, judged, legal)
}
