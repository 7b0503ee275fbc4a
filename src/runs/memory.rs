//! How much memory a run needs.

use crate::Result;
use crate::config::{Config, Stage};
use crate::dqn::method::bytes_per_transition;
use crate::nn::architecture::Architecture;
use crate::nn::{Network, require_memory};

/// Both networks, the best one, the gradients and Adam's two moments; and all these again in a checkpoint.
const COPIES_OF_WEIGHTS: usize = 14;
/// An update keeps each layer's output for the backward pass, and makes its gradient.
const COPIES_OF_ACTIVATIONS: usize = 2;
/// Values, masks, targets, weights and their gradients: each has a number for every action of every position.
const COPIES_OF_OUTPUTS: usize = 8;
/// Choosing moves keeps only a layer's input, its output and a skip connection.
const LAYERS_WHILE_ACTING: usize = 3;

/// Fails if some stage would not fit this machine.
pub fn require_for(config: &Config) -> Result<()> {
    let most = config.stages.iter().map(|stage| stage_bytes(config, stage)).max().unwrap_or(0);
    require_memory(most, "with this network, batch and replay, training")
}

fn stage_bytes(config: &Config, stage: &Stage) -> usize {
    let game = &config.game;
    let sizes = Architecture::for_game(game, &config.network).map_or(Vec::new(), |network| network.activation_sizes());

    // A checkpoint holds a second copy of each snapshot.
    let snapshots = if stage.plays_the_pool() { 2 * stage.pool.snapshots } else { 0 };
    let weights = (COPIES_OF_WEIGHTS + snapshots) * Network::weight_count(game, &config.network);

    let per_position = COPIES_OF_ACTIVATIONS * sizes.iter().sum::<usize>() + COPIES_OF_OUTPUTS * game.action_count();
    let learning = stage.learner.batch_size * per_position;
    let largest = sizes.iter().max().unwrap_or(&0);
    let acting = stage.play.games_at_once * LAYERS_WHILE_ACTING * largest;

    let transitions = stage.replay.capacity_transitions.min(most_transitions(config));
    size_of::<f32>() * (weights + learning.max(acting)) + transitions * bytes_per_transition(game, stage)
}

/// About as many as the whole run can store. A short run never fills a large replay.
fn most_transitions(config: &Config) -> usize {
    let mut total: usize = 0;
    for stage in &config.stages {
        if stage.budget.updates == 0 {
            return usize::MAX;
        }
        let learnt = (stage.budget.updates as usize).saturating_mul(stage.learner.transitions_per_update);
        total = total.saturating_add(learnt).saturating_add(stage.replay.warmup_transitions);
    }
    total
}
