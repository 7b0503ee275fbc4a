use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::{Device, Tensor};

use super::*;
use crate::testing::assert_close;
use crate::{Encoding, Game, Rng, State};

/// Small networks of both kinds, with both heads, dueling and not.
pub fn tiny_configs() -> Vec<NetworkConfig> {
    let variants = [
        (Kind::Simple, Head::Dense, false),
        (Kind::Residual, Head::Convolutional, true),
        (Kind::Simple, Head::Convolutional, true),
        (Kind::Residual, Head::Dense, true),
    ];
    let build = |(kind, head, dueling)| {
        let mut config = NetworkConfig { head, dueling, planes: Encoding::Extended, ..NetworkConfig::reference(kind) };
        config.simple = config::SimpleSizes { channels: vec![4, 6], dense_units: 8 };
        config.residual = config::ResidualSizes { blocks: 1, channels: 8, dense_head_channels: 2 };
        config
    };
    variants.map(build).to_vec()
}

pub fn lines_config(layers: usize, channels: usize) -> NetworkConfig {
    let lines = config::LinesSizes { layers, channels };
    NetworkConfig { kind: Kind::Lines, planes: Encoding::Lines, lines, ..NetworkConfig::default() }
}

/// A position from anywhere in each of so many random games.
pub fn random_states(game: &Game, count: usize, rng: &mut Rng) -> Vec<State> {
    let mut random_state = || {
        let mut states = vec![game.start()];
        while let Some(action) = states[states.len() - 1].random_action(rng) {
            states.push(states[states.len() - 1].after(action).unwrap());
        }
        states.swap_remove(rng.below(states.len() - 1))
    };
    (0..count).map(|_| random_state()).collect()
}

pub fn random_inputs(encoder: &Encoder, count: usize, rng: &mut Rng) -> Inputs {
    let states = random_states(&encoder.game, count, rng);
    encoder.encode(&states.iter().map(|state| (state, 0)).collect::<Vec<_>>())
}

pub fn network(game: &str, config: &NetworkConfig, seed: u64) -> Network {
    Network::new(&Game::new(game).unwrap(), config, &mut Rng::new(seed), &Device::flex()).unwrap()
}

/// A network with batch norm after a ReLU, which our GPU kernels cannot run. Its weights are the same on any device.
#[cfg(feature = "gpu-untuned")]
pub fn network_without_gpu_kernels(device: &Device) -> Network {
    use architecture::{Architecture, Operation};

    let usual = network("connect4:4x4", &tiny_configs()[1], 1);
    let mut architecture = Architecture::empty(usual.architecture.as_ref().unwrap().steps()[0].input);
    architecture.add("", "stem", Operation::Convolution { channels: 4, adds_skip: false, relu: true });
    architecture.add("", "norm", Operation::BatchNormRelu);
    architecture.add("", "output", Operation::Pointwise { channels: 2, relu: false });
    let architecture = std::sync::Arc::new(architecture);
    let layers = network::built_in(&architecture, usual.config.dueling, &mut Rng::new(1), device);
    Network { layers, architecture: Some(architecture), device: device.clone(), ..usual }
}

#[test]
fn activation_sizes_follow_the_architecture() {
    let architecture = network("connect4:4x5", &tiny_configs()[1], 1).architecture.unwrap();
    assert_eq!(architecture.activation_sizes(), [160, 160, 160, 40]);
}

#[test]
fn the_reference_networks_have_their_published_sizes() {
    // Burn counts batch norm's running means and variances as parameters.
    let running_statistics = 2 * (64 + 128 + 128 + 512);
    let [simple, residual] =
        [Kind::Simple, Kind::Residual].map(|kind| network("gomoku", &NetworkConfig::reference(kind), 0));
    assert_eq!(simple.built_in_layers().unwrap().num_params() - running_statistics, 5_575_377);
    assert_eq!(residual.built_in_layers().unwrap().num_params(), 3_584 + 10 * 147_584 + 4_128 + 210_033);
    for network in [simple, residual] {
        let estimate = Network::weight_count(&network.encoder.game, &network.config);
        assert!((estimate..estimate + 5_000).contains(&network.built_in_layers().unwrap().num_params()));
    }
}

#[test]
fn every_network_serves_every_game_and_survives_being_stored() {
    for (name, config) in Game::names().flat_map(|name| tiny_configs().into_iter().map(move |config| (name, config))) {
        let network = network(name, &config, 1);
        let game = &network.encoder.game;
        let start = game.start();
        let next = start.after(0).unwrap();
        let values = network.action_values(&[&start, &next]);
        let (actions, in_batch): (Vec<_>, Vec<_>) = values[1].iter().copied().unzip();
        assert_eq!(actions, next.legal_actions());
        let alone: Vec<f32> = network.action_values(&[&next])[0].iter().map(|&(_, value)| value).collect();
        assert_close(&alone, &in_batch, 1e-5);
        let loaded = Network::from_bytes(game, &config, &network.to_bytes().unwrap(), &Device::flex()).unwrap();
        assert_eq!((loaded.sha256(), loaded.action_values(&[&start, &next])), (network.sha256(), values));
    }
}

#[test]
fn the_seed_alone_decides_the_first_weights() {
    let hash = |seed| network("gomoku", &tiny_configs()[0], seed).sha256();
    assert_eq!(hash(1), hash(1));
    assert_ne!(hash(1), hash(2));
}

/// The optimiser's stored state has no names, so it fits only this order.
#[test]
fn tensors_keep_the_names_and_the_order_that_stored_runs_have() {
    #[derive(Default)]
    struct Names {
        path: Vec<String>,
        layers: Vec<String>,
    }
    impl ModuleVisitor for Names {
        fn enter_module(&mut self, name: &str, _: &str) {
            self.path.push(name.to_owned());
        }

        fn exit_module(&mut self, _: &str, _: &str) {
            self.path.pop();
        }

        fn visit_float<const D: usize>(&mut self, _: &Param<Tensor<D>>) {
            self.layers.push(self.path[..self.path.len() - 1].join("."));
        }
    }
    let stored_layers = |config: &NetworkConfig| {
        let mut names = Names::default();
        network("connect4:4x4", config, 1).built_in_layers().unwrap().visit(&mut names);
        names.layers.dedup();
        names.layers
    };
    let simple = [
        "body.Simple.convolutions.0",
        "body.Simple.convolutions.1",
        "body.Simple.norms.0",
        "body.Simple.norms.1",
        "body.Simple.hidden.0",
        "body.Simple.hidden.1",
        "output",
    ];
    assert_eq!(stored_layers(&tiny_configs()[0]), simple);
    let residual = [
        "body.Residual.stem",
        "body.Residual.blocks.0.0",
        "body.Residual.blocks.0.1",
        "body.Residual.squeeze",
        "output",
    ];
    assert_eq!(stored_layers(&tiny_configs()[3]), residual);
}

#[test]
fn weights_of_another_shape_are_refused() {
    let config = &tiny_configs()[0];
    let weights = network("gomoku", config, 1).to_bytes().unwrap();
    let other = Game::new("gomoku:8x8").unwrap();
    assert!(Network::from_bytes(&other, config, &weights, &Device::flex()).is_err());
}

#[test]
fn the_dueling_mean_is_over_legal_actions_only() {
    let network = network("gomoku:3x3:3", &tiny_configs()[1], 1);
    let state = network.encoder.game.position("a1 b2 c3 a3").unwrap();
    let (planes, _) = network.upload(network.encoder.encode(&[(&state, 0)]));
    let value = floats(network.layers.forward(planes).narrow(1, 1, 1).mean());
    let mean = network.action_values(&[&state])[0].iter().map(|(_, value)| value).sum::<f32>() / 5.0;
    assert_close(&[mean], &value, 1e-5);
}

#[test]
fn a_symmetry_moves_the_board_the_mask_and_the_action_alike() {
    for (name, config) in Game::names().flat_map(|name| tiny_configs().into_iter().map(move |config| (name, config))) {
        let game = Game::new(name).unwrap();
        let encoder = Encoder::new(&game, &config);
        let moves = game.random_opening(3, &mut Rng::new(2)).unwrap();
        let state = moves.iter().fold(game.start(), |state, &action| state.after(action).unwrap());
        for (index, symmetry) in game.spec().symmetries.iter().enumerate() {
            let image =
                moves.iter().fold(game.start(), |state, &action| state.after(symmetry.actions[action]).unwrap());
            let seen = encoder.encode(&[(&state, index)]);
            let real = encoder.encode(&[(&image, 0)]);
            assert_eq!((seen.planes, seen.legal), (real.planes, real.legal));
            for (action, output) in encoder.action_outputs(&state, index) {
                assert!(encoder.action_outputs(&image, 0).contains(&(symmetry.actions[action], output)));
            }
        }
    }
}
