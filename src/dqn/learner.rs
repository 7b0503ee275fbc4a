//! One Double-DQN update.

use burn::tensor::{Device, Int, Tensor, TensorData};

use super::loss;
use super::optimiser::Adam;
use crate::nn::{FlatGradients, Inputs, Network, cpu, floats};

/// Transitions as numbers. Rewards and labels are for the mover in `now`.
#[derive(Clone, Debug)]
pub struct Batch {
    pub now: Inputs,
    pub next: Inputs,
    /// Each transition's row in `next`; any row where the discount is 0.
    pub next_rows: Vec<i32>,
    /// The network output of each action taken.
    pub taken: Vec<i32>,
    pub rewards: Vec<f32>,
    /// −γ if the other side moves in `next`, +γ if the same side does, 0 if the game is over.
    pub discounts: Vec<f32>,
    pub labels: Option<Labels>,
}

/// Known values for some outputs of each position. The others have the weight 0.
#[derive(Clone, Debug)]
pub struct Labels {
    pub values: Vec<f32>,
    pub weights: Vec<f32>,
}

#[derive(Clone, Copy, Debug)]
pub struct UpdateSettings {
    pub learning_rate: f64,
    /// Above 0, convolutions take Muon's steps, of this size in units of the learning rate.
    pub muon_scale: f64,
    pub max_gradient_norm: f64,
    pub clamp_bootstrap: bool,
    /// Without it the target network picks the next action too, which is plain DQN.
    pub double: bool,
}

/// Both networks live on a plain device, so acting builds no graph and leaves batch norm alone.
pub struct Learner {
    /// Only empty during an update.
    online: Option<Network>,
    pub target: Network,
    pub adam: Adam,
    /// Running sums of the loss and the mean Q-value. Reading them makes a GPU wait, so they stay on the device.
    sums: Tensor<1>,
}

fn matrix(values: Vec<f32>, rows: usize, device: &Device) -> Tensor<2> {
    let shape = [rows, values.len() / rows];
    Tensor::from_data(TensorData::new(values, shape), device)
}

fn column(indices: Vec<i32>, device: &Device) -> Tensor<2, Int> {
    let shape = [indices.len(), 1];
    Tensor::from_data(TensorData::new(indices, shape), device)
}

impl Learner {
    pub fn new(online: Network) -> Self {
        let (target, adam) = (online.snapshot(), Adam::new(&online));
        Self::resume(online, target, adam, [0.0; 2])
    }

    pub fn resume(online: Network, target: Network, adam: Adam, sums: [f32; 2]) -> Self {
        Self { sums: Tensor::from_data(sums, &online.device), online: Some(online), target, adam }
    }

    pub fn online(&self) -> &Network {
        self.online.as_ref().expect("no update is under way")
    }

    pub fn copy_to_target(&mut self) {
        self.target = self.online().snapshot();
    }

    /// The loss and the mean Q-value of the actions taken, summed over the updates since [`Self::clear_sums`].
    pub fn sums(&self) -> [f32; 2] {
        let sums = floats(self.sums.clone());
        [sums[0], sums[1]]
    }

    pub fn clear_sums(&mut self) {
        self.sums = self.sums.zeros_like();
    }

    pub fn update(&mut self, batch: Batch, settings: UpdateSettings) {
        let tracked = self.online().tracked();
        let (gradients, measures) = self.gradients(&tracked, batch, settings);
        self.sums = self.sums.clone() + measures;
        // The tracked copy has the new running statistics. Once the others are gone, its weights change in place.
        let trained = tracked.snapshot();
        drop((tracked, self.online.take()));
        self.online = Some(self.adam.step(trained, gradients, settings));
    }

    /// The gradients of the loss, and a tensor of the loss and the mean Q-value.
    pub(super) fn gradients(
        &self,
        tracked: &Network,
        batch: Batch,
        settings: UpdateSettings,
    ) -> (FlatGradients, Tensor<1>) {
        let Batch { now, next, next_rows, taken, rewards, discounts, labels } = batch;
        let (count, plain) = (now.count, &self.target.device);
        let predict = || {
            let (planes, legal) = tracked.upload(now);
            tracked.forward(planes, legal)
        };
        let (values, next_values) = cpu::join(plain, predict, || self.next_values(next, settings.double));
        let next_values = next_values.gather(0, column(next_rows, plain));
        let targets = loss::targets(
            matrix(rewards, count, plain),
            matrix(discounts, count, plain),
            next_values,
            settings.clamp_bootstrap,
        );
        let taken_values = values.clone().gather(1, column(taken, &tracked.device));
        let mut total = loss::squared_error(taken_values.clone(), Tensor::from_inner(targets), None);
        if let Some(labels) = labels {
            let [known, weights] = [labels.values, labels.weights].map(|values| matrix(values, count, &tracked.device));
            total = total + loss::squared_error(values, known, Some(weights));
        }
        let gradients = tracked.layers.gradients(total.backward());
        (gradients, Tensor::cat(vec![total.without_autodiff(), taken_values.without_autodiff().mean()], 0))
    }

    fn next_values(&self, next: Inputs, double: bool) -> Tensor<2> {
        let (planes, legal) = self.target.upload(next);
        let judge = |network: &Network| network.forward(planes.clone(), legal.clone());
        if !double {
            let target = judge(&self.target);
            return loss::next_values(target.clone(), target, legal);
        }
        let (online, target) = cpu::join(&self.target.device, || judge(self.online()), || judge(&self.target));
        loss::next_values(online, target, legal)
    }
}
