//! Tests that every device learns as the CPU does.

use burn::tensor::Device;

use super::tests::{SETTINGS, batch_of, update, weights};
use super::{Adam, Batch, BurnLearner, Learner, Sums, UpdateSettings};
use crate::nn::{DeviceName, Kind, Model, Network};
use crate::testing::assert_close;

fn moved(network: &Network, device: &Device) -> Network {
    Network::from_bytes(&network.encoder.game, &network.config, &network.to_bytes().unwrap(), device).unwrap()
}

/// The batches and settings take turns, so that each term and each option is met alone and with others.
fn varied(network: &Network, step: u64) -> (Batch, UpdateSettings) {
    let mut batch = batch_of(network, [8, 5, 11][step as usize % 3], step);
    match step % 4 {
        1 => batch.terms.retain(|term| term.steps().is_none()),
        2 => batch.terms.retain(|term| term.steps().is_some()),
        _ => {}
    }
    let muon_scale = if step % 5 < 3 { 0.0 } else { 0.5 };
    (
        batch,
        UpdateSettings {
            muon_scale,
            muon_decay: (step % 2) as f64,
            double: step % 7 != 3,
            clamp_bootstrap: step % 3 != 1,
            ..SETTINGS
        },
    )
}

struct Trained {
    first_values: Vec<f32>,
    /// Adam's first mean is a tenth of the gradient.
    gradients: Vec<f32>,
    sums: Sums,
    weights: Vec<f32>,
    last_values: Vec<f32>,
}

/// Trains on the first device, and then, by way of what a checkpoint holds, on the second.
fn train(start: &Network, devices: [&Device; 2], updates: u64) -> Trained {
    let values = |network: &Network| network.q_values(batch_of(start, 3, 99).positions);
    let mut learner = BurnLearner::new(moved(start, devices[0]));
    let first_values = values(learner.network());
    update(&mut learner, &batch_of(start, 8, 0), UpdateSettings { max_gradient_norm: 1e9, ..SETTINGS });
    let moments = Adam::from_bytes(start, &learner.adam_bytes()).unwrap().state().1;
    for step in 1..updates {
        let (batch, settings) = varied(start, step);
        update(&mut learner, &batch, settings);
        if step == 4 {
            learner.copy_to_target().unwrap();
        } else if step == updates - 4 {
            let [online, target] = [learner.network(), &learner.target].map(|network| moved(network, devices[1]));
            let adam = Adam::from_bytes(&online, &learner.adam_bytes()).unwrap();
            learner = BurnLearner::resume(online, target, adam, learner.sums());
        }
    }
    let (gradients, last_values) =
        (moments.into_iter().flat_map(|[mean, _]| mean).collect(), values(learner.network()));
    Trained { first_values, gradients, sums: learner.sums(), weights: weights(learner.network()), last_values }
}

fn distance(first: &[f32], second: &[f32]) -> f32 {
    first.iter().zip(second).map(|(first, second)| (first - second).powi(2)).sum::<f32>().sqrt()
}

fn assert_trains_like_the_cpu(start: &Network, devices: [DeviceName; 2], updates: u64) {
    let found = train(start, devices.map(|name| name.open().unwrap()).each_ref(), updates);
    let cpu = train(start, [&Device::flex(); 2], updates);
    assert_close(&found.first_values, &cpu.first_values, 1e-4);
    assert_close(&found.gradients, &cpu.gradients, 1e-4);
    assert_close(&[found.sums.loss, found.sums.mean_q], &[cpu.sums.loss, cpu.sums.mean_q], 1e-3);
    // Batch norm and a dueling head cancel some biases. Their gradients are rounding noise, which Adam magnifies,
    // and which batch norm's running means then follow.
    let noise = 1e-5 * cpu.gradients.iter().fold(0.0_f32, |largest, gradient| largest.max(gradient.abs()));
    let is_noise =
        |at: usize| cpu.gradients[at].abs() < noise && (cpu.gradients[at], found.gradients[at]) != (0.0, 0.0);
    let [before, ours, theirs] = [&weights(start), &found.weights, &cpu.weights]
        .map(|all| (0..all.len()).filter(|&at| !is_noise(at)).map(|at| all[at]).collect::<Vec<_>>());
    let apart = distance(&ours, &theirs) / distance(&before, &theirs);
    let [for_weights, for_values] = if start.config.kind == Kind::Simple { [0.03, 0.1] } else { [0.003; 2] };
    let values_apart = distance(&found.last_values, &cpu.last_values) / distance(&cpu.first_values, &cpu.last_values);
    assert!(apart < for_weights && values_apart < for_values, "{apart} and {values_apart} of what was learnt");
}

#[test]
#[cfg(feature = "ndarray")]
fn ndarray_trains_like_the_cpu() {
    for config in &crate::nn::tests::tiny_configs()[..2] {
        assert_trains_like_the_cpu(&crate::nn::tests::network("connect4:4x5", config, 1), [DeviceName::Ndarray; 2], 6);
    }
}

#[cfg(feature = "gpu-untuned")]
mod gpu;
