use burn::module::Module;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor};

use super::*;
use crate::Rng;
use crate::nn::tests::{network, tiny_configs};
use crate::nn::{Erased, Inputs, Layers, Network, floats};
use crate::testing::assert_close;

const SETTINGS: UpdateSettings = UpdateSettings {
    learning_rate: 1e-3,
    muon_scale: 0.0,
    max_gradient_norm: 0.1,
    clamp_bootstrap: true,
    double: true,
};
const COUNT: usize = 8;

fn batch(network: &Network, seed: u64) -> Batch {
    let (rng, encoder) = (&mut Rng::new(seed), &network.encoder);
    let mut values = |each: usize| (0..COUNT * each).map(|_| rng.unit() as f32).collect::<Vec<f32>>();
    let [now, next] = [(); 2].map(|()| Inputs {
        count: COUNT,
        planes: values(encoder.planes() * encoder.game.spec().cells()),
        legal: values(encoder.outputs()).into_iter().map(f32::round).collect(),
    });
    let labels = Some(Labels { values: values(encoder.outputs()), weights: values(encoder.outputs()) });
    Batch {
        now,
        next,
        next_rows: (0..COUNT as i32).collect(),
        taken: (0..COUNT as i32).map(|row| row % 4).collect(),
        rewards: values(1),
        discounts: vec![-0.9; COUNT],
        labels,
    }
}

fn matrix<const R: usize, const C: usize>(values: [[f32; C]; R]) -> Tensor<2> {
    Tensor::from_data(values, &Device::flex())
}

fn weights(network: &Network) -> Vec<f32> {
    network.tensors().into_iter().flat_map(floats).collect()
}

#[test]
fn the_online_network_picks_a_legal_action_and_the_target_network_values_it() {
    let next = loss::next_values(matrix([[9.0, -2.0, -3.0]]), matrix([[0.1, 0.2, 0.7]]), matrix([[0.0, 1.0, 1.0]]));
    assert_eq!(floats(loss::targets(matrix([[0.5]]), matrix([[-0.5]]), next, false)), [0.4]);
}

#[test]
fn a_finished_game_has_no_legal_action_and_still_a_finite_target() {
    let next = loss::next_values(matrix([[1.0, 2.0]]), matrix([[3.0, 4.0]]), matrix([[0.0, 0.0]]));
    assert_eq!(floats(loss::targets(matrix([[-1.0]]), matrix([[0.0]]), next, false)), [-1.0]);
}

#[test]
fn clamping_bounds_the_bootstrapped_value_and_not_the_reward() {
    assert_eq!(floats(loss::targets(matrix([[0.5]]), matrix([[1.0]]), matrix([[3.0]]), true)), [1.5]);
}

#[test]
fn the_optimiser_is_burns_adam_on_gradients_clipped_by_their_global_norm() {
    let mut ours = network("connect4:4x4", &tiny_configs()[3], 1);
    let (mut theirs, mut adam) = (ours.tracked(), Adam::new(&ours));
    let mut stock = AdamConfig::new().with_epsilon(1e-8).init();
    // Adam ignores a constant scale, so only steps that are clipped by different factors can show a fault.
    for (step, scale) in [100.0, 0.001, 10.0, 0.01].into_iter().enumerate() {
        let loss = |tracked: &Network| {
            let (planes, legal) = tracked.upload(batch(tracked, step as u64).now);
            (tracked.forward(planes, legal) - 1.0).powi_scalar(2).mean() * scale
        };
        let tracked = ours.tracked();
        let gradients = tracked.layers.gradients(loss(&tracked).backward());
        let norm = gradients
            .iter()
            .flatten()
            .flat_map(|gradient| floats(gradient.clone()))
            .map(|value| value * value)
            .sum::<f32>()
            .sqrt();
        assert_eq!(norm > 1.0, scale > 1.0);
        ours = adam.step(ours, gradients, UpdateSettings { learning_rate: 0.01, max_gradient_norm: 1.0, ..SETTINGS });
        let layers = theirs.built_in_layers().unwrap().clone();
        let clipped = GradientsParams::from_grads((loss(&theirs) * (1.0 / norm).min(1.0)).backward(), &layers);
        theirs.layers = Box::new(Erased { module: stock.step(0.01, layers, clipped), forward: Layers::forward });
    }
    assert_close(&weights(&ours), &weights(&theirs), 1e-3);
}

#[test]
fn muons_direction_evens_out_the_singular_values() {
    let momentum = Tensor::from_data([0.0, -30.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0], &Device::flex());
    let direction = floats(muon::direction(momentum, 2));
    assert!((-2.4..-1.3).contains(&direction[1]) && (1.3..2.4).contains(&direction[2]), "{direction:?}");
    assert_eq!(direction.iter().filter(|&&value| value == 0.0).count(), 6);
    assert_eq!(floats(muon::direction(Tensor::zeros([4], &Device::flex()), 2)), [0.0; 4]);
}

#[test]
fn the_target_network_stays_as_it_was_copied() {
    let mut learner = Learner::new(network("gomoku:4x4:3", &tiny_configs()[0], 1));
    for round in 0..2 {
        let before = learner.target.sha256();
        assert_eq!(before, learner.online().sha256());
        (0..3).for_each(|step| learner.update(batch(learner.online(), 3 * round + step), SETTINGS));
        assert_eq!(learner.target.sha256(), before);
        let moved = learner
            .online()
            .tensors()
            .into_iter()
            .zip(learner.target.tensors())
            .filter(|(a, b)| floats(a.clone()) != floats(b.clone()));
        assert_eq!(moved.count(), learner.target.tensors().len(), "every weight and running statistic is trained");
        learner.copy_to_target();
    }
}

#[test]
fn acting_neither_trains_batch_norm_nor_builds_a_graph() {
    let mut learner = Learner::new(network("gomoku:4x4:3", &tiny_configs()[0], 1));
    learner.update(batch(learner.online(), 0), SETTINGS);
    let (online, before) = (learner.online(), learner.online().sha256());
    let (planes, legal) = online.upload(batch(online, 1).now);
    let values = online.forward(planes.clone(), legal.clone());
    assert!(
        !values.device().is_autodiff()
            && online.built_in_layers().unwrap().devices().iter().all(|device| !device.is_autodiff())
    );
    let alone = online.forward(planes.narrow(0, 0, 1), legal.narrow(0, 0, 1));
    assert_close(&floats(alone), &floats(values.narrow(0, 0, 1)), 1e-5);
    assert_eq!(online.snapshot().sha256(), before);
}

#[cfg(any(feature = "ndarray", feature = "gpu-untuned"))]
mod devices {
    use super::*;
    use crate::nn::DeviceName;

    /// The Q-values, then the gradients, then the Q-values after training and a trip back to the CPU.
    fn train_on(device: &Device, start: &Network) -> [Vec<f32>; 3] {
        let moved = |network: &Network, device| {
            Network::from_bytes(&start.encoder.game, &start.config, &network.to_bytes().unwrap(), device).unwrap()
        };
        let values = |network: &Network| {
            let (planes, legal) = network.upload(batch(start, 9).now);
            floats(network.forward(planes, legal))
        };
        let mut learner = Learner::new(moved(start, device));
        let before = values(learner.online());
        let (gradients, _) = learner.gradients(&learner.online().tracked(), batch(start, 0), SETTINGS);
        (0..3).for_each(|step| learner.update(batch(start, step), SETTINGS));
        learner.update(batch(start, 3), UpdateSettings { muon_scale: 0.5, ..SETTINGS });
        let adam = learner.adam.to_bytes();
        assert_eq!(Adam::from_bytes(start, &adam).unwrap().to_bytes(), adam);
        [
            before,
            gradients.into_iter().flatten().flat_map(floats).collect(),
            values(&moved(learner.online(), &start.device)),
        ]
    }

    fn assert_matches_the_cpu(name: DeviceName) {
        let device = name.open().unwrap();
        for config in &tiny_configs()[..2] {
            let start = network("connect4:4x5", config, 1);
            let ([before, gradients, after], cpu) = (train_on(&device, &start), train_on(&Device::flex(), &start));
            assert_close(&before, &cpu[0], 1e-4);
            assert_close(&gradients, &cpu[1], 1e-3);
            // Batch norm cancels the biases before it, so their gradients are rounding noise, which Adam magnifies.
            let tolerance = if config.kind == crate::nn::Kind::Simple { 1e-2 } else { 1e-3 };
            assert_close(&after, &cpu[2], tolerance);
            let largest =
                |values: &mut dyn Iterator<Item = f32>| values.fold(0.0_f32, |largest, value| largest.max(value.abs()));
            let learnt = largest(&mut after.iter().zip(&before).map(|(after, before)| after - before));
            assert!(
                learnt > 3.0 * tolerance * largest(&mut after.iter().copied()),
                "training must show above the tolerance"
            );
        }
    }

    #[test]
    #[cfg(feature = "ndarray")]
    fn ndarray_trains_like_the_cpu() {
        assert_matches_the_cpu(DeviceName::Ndarray);
    }

    #[test]
    #[cfg(feature = "gpu-untuned")]
    fn wgpu_trains_like_the_cpu() {
        assert_matches_the_cpu(DeviceName::Gpu);
    }
}

#[test]
fn plain_dqn_differs_from_double_dqn_only_while_the_two_networks_differ() {
    let loss = |target_seed, double| {
        let [online, target] = [1, target_seed].map(|seed| network("connect4:4x4", &tiny_configs()[3], seed));
        let (adam, batch) = (Adam::new(&online), batch(&online, 0));
        let mut learner = Learner::resume(online, target, adam, [0.0; 2]);
        learner.update(batch, UpdateSettings { double, ..SETTINGS });
        learner.sums()[0]
    };
    assert_eq!(loss(1, false), loss(1, true));
    assert_ne!(loss(2, false), loss(2, true));
}
