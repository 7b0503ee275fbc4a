use burn::module::Module;
use burn::tensor::Device;

use super::*;
use crate::testing::assert_close;
use crate::{Encoding, Game, Rng};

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
        (config.simple.channels, config.simple.dense_units) = (vec![4, 6], 8);
        (config.residual.blocks, config.residual.channels, config.residual.dense_head_channels) = (1, 8, 2);
        config
    };
    variants.map(build).to_vec()
}

pub fn network(game: &str, config: &NetworkConfig, seed: u64) -> Network {
    Network::new(&Game::new(game).unwrap(), config, &mut Rng::new(seed), &Device::flex()).unwrap()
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
        let (start, next) = (game.start(), game.start().after(0).unwrap());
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

#[test]
fn weights_of_another_shape_are_refused() {
    let (config, other) = (&tiny_configs()[0], Game::new("gomoku:8x8").unwrap());
    assert!(
        Network::from_bytes(&other, config, &network("gomoku", config, 1).to_bytes().unwrap(), &Device::flex())
            .is_err()
    );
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
        let (encoder, moves) = (Encoder::new(&game, &config), game.random_opening(3, &mut Rng::new(2)).unwrap());
        let state = moves.iter().fold(game.start(), |state, &action| state.after(action).unwrap());
        for (index, symmetry) in game.spec().symmetries.iter().enumerate() {
            let image =
                moves.iter().fold(game.start(), |state, &action| state.after(symmetry.actions[action]).unwrap());
            let (seen, real) = (encoder.encode(&[(&state, index)]), encoder.encode(&[(&image, 0)]));
            assert_eq!((seen.planes, seen.legal), (real.planes, real.legal));
            for (action, output) in encoder.action_outputs(&state, index) {
                assert!(encoder.action_outputs(&image, 0).contains(&(symmetry.actions[action], output)));
            }
        }
    }
}
