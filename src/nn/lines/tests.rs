use burn::tensor::{Device, Tensor, TensorData};

use super::LineNetwork;
use crate::nn::Model;
use crate::nn::tests::{lines_config, network, random_inputs, random_states};
use crate::nn::{Network, floats};
use crate::testing::assert_close;
use crate::{Encoding, Game, Player, Rng, threads};

/// With and without gravity, in three dimensions, and with lines both shorter and longer than the kinds tell apart.
const GAMES: [&str; 5] = ["gomoku", "connect4", "connect4:4x4x4", "gomoku:3x3:3", "gomoku:7x8:7"];

/// The outputs, and the gradient of each tensor for a loss that weighs every output differently.
fn outputs_and_gradients(network: &Network, forward: fn(&LineNetwork, Tensor<4>) -> Tensor<4>) -> Vec<Vec<f32>> {
    let rng = &mut Rng::new(5);
    let tracked = network.tracked();
    let (planes, _) = tracked.upload(random_inputs(&network.encoder, 7, rng));
    let module = burn::module::Module::train(network.built_in_layers().unwrap().on_lines().unwrap().clone());
    let outputs = forward(&module, planes);
    let factors: Vec<f32> = (0..outputs.dims().iter().product()).map(|_| rng.unit() as f32 - 0.5).collect();
    let factors = Tensor::from_data(TensorData::new(factors, outputs.dims()), &tracked.device);
    let gradients = (outputs.clone() * factors).sum().backward();
    let mut all = vec![floats(outputs), floats(module.matrices.val().grad(&gradients).unwrap())];
    for tensor in [module.stem, module.kinds, module.biases, module.head] {
        all.push(floats(tensor.val().grad(&gradients).unwrap()));
    }
    all
}

#[test]
fn the_kernels_give_the_values_and_gradients_of_burns_own_operations() {
    for (game, channels) in GAMES.into_iter().zip([32, 48, 16, 64, 32]) {
        let network = network(game, &lines_config(3, channels), 1);
        let expected = outputs_and_gradients(&network, LineNetwork::stock_forward);
        for (found, expected) in outputs_and_gradients(&network, LineNetwork::forward).iter().zip(expected) {
            let largest = expected.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
            assert!(largest > 1e-3);
            let scaled = |values: &[f32]| values.iter().map(|value| value / largest).collect::<Vec<_>>();
            assert_close(&scaled(found), &scaled(&expected), 1e-4);
        }
    }
}

#[test]
fn a_positions_values_are_the_same_to_the_bit_in_any_batch_and_on_any_threads() {
    for game in GAMES {
        let network = network(game, &lines_config(2, 32), 1);
        let states = random_states(&network.encoder.game, 20, &mut Rng::new(2));
        let states: Vec<_> = states.iter().collect();
        let alone: Vec<_> = states.iter().flat_map(|state| network.action_values(&[state])).collect();
        assert_eq!(threads::pool(Some(3)).unwrap().install(|| network.action_values(&states)), alone);
    }
}

#[test]
fn the_values_are_the_same_under_every_symmetry() {
    for name in GAMES {
        let network = network(name, &lines_config(2, 16), 1);
        let game = &network.encoder.game;
        let moves = game.random_opening(game.action_count().min(30) / 2, &mut Rng::new(2)).unwrap();
        let values_after = |actions: &[usize]| {
            let state = moves.iter().fold(game.start(), |state, &action| state.after(actions[action]).unwrap());
            network.action_values(&[&state]).remove(0)
        };
        let upright = values_after(&game.spec().symmetries[0].actions);
        for symmetry in &game.spec().symmetries {
            let image = values_after(&symmetry.actions);
            for &(action, value) in &upright {
                let (_, moved) = image.iter().find(|(other, _)| *other == symmetry.actions[action]).unwrap();
                assert_close(&[*moved], &[value], 1e-5);
            }
        }
    }
}

#[test]
fn stored_weights_serve_every_size_of_a_game() {
    let config = lines_config(2, 16);
    for (small, large) in [("gomoku", "gomoku:15x15"), ("connect4", "connect4:8x9"), (GAMES[2], "connect4:5x5x5")] {
        let stored = network(small, &config, 1);
        let large = Game::new(large).unwrap();
        assert!(stored.encoder.game.shares_networks_with(&large, config.planes));
        let loaded = Network::from_bytes(&large, &config, &stored.to_bytes().unwrap(), &Device::flex()).unwrap();
        assert_eq!(loaded.sha256(), stored.sha256());
        assert_eq!(loaded.action_values(&[&large.start()])[0].len(), large.action_count());
    }
    assert!(!Game::new("connect4").unwrap().shares_networks_with(&Game::new(GAMES[2]).unwrap(), config.planes));
}

#[test]
fn a_finished_game_has_finite_values() {
    let network = network("connect4", &lines_config(2, 16), 1);
    let finished = network.encoder.game.position("1212121").unwrap();
    assert_eq!(network.q_values(network.encoder.encode(&[(&finished, 0)])), [0.0; 42]);
}

#[test]
fn a_game_without_lines_and_a_width_without_a_kernel_are_refused() {
    let error = |game, channels| lines_config(2, channels).check(&Game::new(game).unwrap()).unwrap_err().to_string();
    assert!(error("aggression", 32).contains("aggression has none"));
    assert!(error("gomoku", 40).contains("network.lines.channels"));
}

/// Gomoku works its threat planes out on the grid, and these come from its list of lines alone.
#[test]
fn the_planes_from_the_lines_are_gomokus_own_threat_planes() {
    let game = Game::new("gomoku").unwrap();
    let cells = game.action_count();
    for state in random_states(&game, 200, &mut Rng::new(4)) {
        for viewer in Player::BOTH {
            let threats = state.observation(viewer, Encoding::Threats);
            let lines = state.observation(viewer, Encoding::Lines);
            let threats: Vec<&[f32]> = threats.chunks(cells).collect();
            let lines: Vec<&[f32]> = lines.chunks(cells).collect();
            assert_eq!(lines[..3], threats[..3]);
            assert_eq!(lines[3..5], threats[..2]);
            // The same planes in another order: here by side and then by kind, there by kind and then by side.
            let own_counts = [3, 5, 7, 9];
            let enemy_counts = [4, 6, 8, 10];
            let own_shapes = [11, 13, 15, 17, 19];
            let enemy_shapes = [12, 14, 16, 18, 20];
            let forks = [21, 22];
            let order = [&own_counts[..], &enemy_counts, &own_shapes, &enemy_shapes, &forks].concat();
            assert_eq!(lines[7..], order.iter().map(|&plane| threats[plane]).collect::<Vec<_>>(), "{state:?}");
        }
    }
}
