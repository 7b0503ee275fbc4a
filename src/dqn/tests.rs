use burn::module::Module;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor};

use super::*;
use crate::Rng;
use crate::nn::tests::{network, random_inputs, tiny_configs};
use crate::nn::{Erased, Inputs, Layers, Model, Network, NetworkConfig, floats};
use crate::testing::assert_close;

pub const SETTINGS: UpdateSettings = UpdateSettings {
    learning_rate: 1e-3,
    muon_scale: 0.0,
    muon_decay: 0.0,
    max_gradient_norm: 0.1,
    clamp_bootstrap: true,
    double: true,
    bfloat16: false,
};
const COUNT: usize = 8;

/// With every term of the loss.
pub fn batch(network: &Network, seed: u64) -> Batch {
    batch_of(network, COUNT, seed)
}

pub fn batch_of(network: &Network, count: usize, seed: u64) -> Batch {
    let (rng, encoder) = (&mut Rng::new(seed), &network.encoder);
    let mut real_rng = Rng::new(seed);
    let mut values = |each: usize| (0..count * each).map(|_| rng.unit() as f32).collect::<Vec<f32>>();
    let [positions, next] = [(); 2].map(|()| {
        // The planes of a network on lines say which cells and lines there are, so they cannot be noise.
        if network.config.is_on_lines() {
            return random_inputs(encoder, count, &mut real_rng);
        }
        Inputs {
            count,
            planes: values(encoder.shape.size()),
            legal: values(encoder.outputs()).into_iter().map(f32::round).collect(),
        }
    });
    let labels = Labels { values: values(encoder.outputs()), weights: values(encoder.outputs()) };
    let ranking =
        values(encoder.outputs()).iter().zip(&positions.legal).map(|(weight, legal)| 0.01 * weight * legal).collect();
    let steps =
        Steps { next, next_rows: (0..count as i32).collect(), rewards: values(1), discounts: vec![-0.9; count] };
    Batch {
        positions,
        taken: (0..count as i32).map(|row| row % 4).collect(),
        terms: vec![Term::TemporalDifference(steps), Term::Labels(labels), Term::Ranking(ranking)],
    }
}

fn matrix<const R: usize, const C: usize>(values: [[f32; C]; R]) -> Tensor<2> {
    Tensor::from_data(values, &Device::flex())
}

pub fn update(learner: &mut BurnLearner, batch: &Batch, settings: UpdateSettings) {
    learner.update(Samples { count: batch.positions.count, batch: &|rows| batch.rows(rows) }, settings).unwrap();
}

pub fn weights(network: &Network) -> Vec<f32> {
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
            let (planes, legal) = tracked.upload(batch(tracked, step as u64).positions);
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
        let layers = (&*theirs.layers as &dyn std::any::Any).downcast_ref::<Erased<Layers>>().unwrap().module.clone();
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
    let mut learner = BurnLearner::new(network("gomoku:4x4:3", &tiny_configs()[0], 1));
    for round in 0..2 {
        let before = learner.target.sha256();
        assert_eq!(before, learner.network().sha256());
        (0..3).for_each(|step| {
            let batch = batch(learner.network(), 3 * round + step);
            update(&mut learner, &batch, SETTINGS)
        });
        assert_eq!(learner.target.sha256(), before);
        let moved = learner
            .network()
            .tensors()
            .into_iter()
            .zip(learner.target.tensors())
            .filter(|(a, b)| floats(a.clone()) != floats(b.clone()));
        assert_eq!(moved.count(), learner.target.tensors().len(), "every weight and running statistic is trained");
        learner.copy_to_target().unwrap();
    }
}

#[test]
fn acting_neither_trains_batch_norm_nor_builds_a_graph() {
    let mut learner = BurnLearner::new(network("gomoku:4x4:3", &tiny_configs()[0], 1));
    let first = batch(learner.network(), 0);
    update(&mut learner, &first, SETTINGS);
    let (online, before) = (learner.network(), learner.network().sha256());
    let (planes, legal) = online.upload(batch(online, 1).positions);
    let values = online.forward(planes.clone(), legal.clone());
    assert!(
        !values.device().is_autodiff()
            && online.built_in_layers().unwrap().devices().iter().all(|device| !device.is_autodiff())
    );
    let alone = online.forward(planes.narrow(0, 0, 1), legal.narrow(0, 0, 1));
    assert_close(&floats(alone), &floats(values.narrow(0, 0, 1)), 1e-5);
    assert_eq!(online.snapshot().sha256(), before);
}

#[test]
fn the_ranking_loss_ignores_illegal_moves() {
    let loss = loss::ranking(matrix([[0.1, 0.0, 5.0]]), matrix([[1.0, 1.0, 0.0]]), matrix([[2.0, 0.0, 0.0]]));
    assert_close(&floats(loss), &[2.0 * (1.0 + (-1.0_f32).exp()).ln()], 1e-6);
}

#[test]
fn an_update_in_shards_is_the_whole_batchs_and_repeats_to_the_bit() {
    let train = |threads| {
        crate::threads::pool(Some(threads)).unwrap().install(|| {
            let mut learner = BurnLearner::new(network("gomoku:5x5:4", &tiny_configs()[1], 1));
            for step in 0..5 {
                let batch = batch_of(learner.network(), 43, step);
                update(&mut learner, &batch, UpdateSettings { muon_scale: 0.5, ..SETTINGS });
            }
            let online = learner.network();
            let (planes, legal) = online.upload(batch(online, 5).positions);
            (weights(online), learner.sums(), floats(online.forward(planes, legal)))
        })
    };
    let (alone, shared) = (train(1), train(3));
    // The dueling head cancels the advantages' bias, so its gradient is rounding alone, which Adam scales up to a step.
    let without_that_bias = |weights: &[f32]| [&weights[..weights.len() - 2], &weights[weights.len() - 1..]].concat();
    assert_close(&without_that_bias(&shared.0), &without_that_bias(&alone.0), 1e-5);
    assert_close(&[shared.1.loss, shared.1.mean_q], &[alone.1.loss, alone.1.mean_q], 1e-4);
    assert_close(&shared.2, &alone.2, 1e-5);
    assert_eq!(train(3), shared);
}

#[test]
fn plain_dqn_differs_from_double_dqn_only_while_the_two_networks_differ() {
    let loss = |target_seed, double| {
        let [online, target] = [1, target_seed].map(|seed| network("connect4:4x4", &tiny_configs()[3], seed));
        let (adam, batch) = (Adam::new(&online), batch(&online, 0));
        let mut learner = BurnLearner::resume(online, target, adam, Sums::default());
        update(&mut learner, &batch, UpdateSettings { double, ..SETTINGS });
        learner.sums().loss
    };
    assert_eq!(loss(1, false), loss(1, true));
    assert_ne!(loss(2, false), loss(2, true));
}

/// The last weight of a dueling network is added to all its values.
pub fn with_value_bias(network: Network, bias: f32) -> Network {
    let mut values = weights(&network);
    *values.last_mut().unwrap() = bias;
    Network { layers: crate::nn::filled(network.layers, values.into_iter()), ..network }
}

fn bounded_network(bias: f32) -> Network {
    let config = NetworkConfig { bounded: true, ..tiny_configs()[1].clone() };
    with_value_bias(network("connect4:4x4", &config, 1), bias)
}

#[test]
fn a_bounded_networks_values_are_the_tanh_of_a_plain_ones() {
    let (bounded, plain) = (bounded_network(1.5), with_value_bias(network("connect4:4x4", &tiny_configs()[1], 1), 1.5));
    let inputs = batch(&plain, 0).positions;
    let expected: Vec<f32> = plain.q_values(inputs.clone()).into_iter().map(f32::tanh).collect();
    let (planes, legal) = bounded.upload(inputs.clone());
    assert_close(&floats(bounded.forward(planes, legal)), &expected, 1e-6);
    assert_close(&bounded.q_values(inputs), &expected, 1e-6);
}

#[test]
fn a_sure_bounded_value_learns_fully_if_wrong_and_rests_if_it_can_get_no_nearer() {
    let gradient_of_bias = |reward: f32| {
        let mut learner = BurnLearner::new(bounded_network(20.0));
        let whole = batch(learner.network(), 0);
        let steps = Steps {
            rewards: vec![reward; COUNT],
            discounts: vec![0.0; COUNT],
            ..whole.terms[0].steps().unwrap().clone()
        };
        let batch = Batch { terms: vec![Term::TemporalDifference(steps)], ..whole };
        update(&mut learner, &batch, UpdateSettings { max_gradient_norm: 1e9, ..SETTINGS });
        let moments = Adam::from_bytes(learner.network(), &learner.adam_bytes()).unwrap().state().1;
        10.0 * moments.last().unwrap()[0].last().unwrap()
    };
    assert_close(&[-1.0, 3.0].map(gradient_of_bias), &[4.0, 0.0], 1e-4);
}

#[test]
fn decay_shrinks_only_the_weights_that_muon_moves() {
    let start = || network("connect4:4x4", &tiny_configs()[1], 1);
    let updated = |muon_scale, muon_decay| {
        let (mut learner, settings) = (BurnLearner::new(start()), UpdateSettings { learning_rate: 0.1, ..SETTINGS });
        update(&mut learner, &batch(&start(), 0), UpdateSettings { muon_scale, muon_decay, ..settings });
        learner.network().tensors().into_iter().map(floats).collect::<Vec<_>>()
    };
    assert_eq!(updated(0.0, 0.5), updated(0.0, 0.0));
    let (plain, decayed, filters) = (updated(0.4, 0.0), updated(0.4, 0.5), floats(start().tensors().remove(0)));
    let expected: Vec<f32> = plain[0].iter().zip(filters).map(|(moved, before)| moved - 0.05 * before).collect();
    assert_close(&decayed[0], &expected, 1e-6);
    assert_eq!((&decayed[1], decayed.last()), (&plain[1], plain.last()));
}
