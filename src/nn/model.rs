//! A Q-network as agents, the training loop and checkpoints see it, whether Burn or PyTorch runs it.

use rayon::prelude::*;

use super::{Encoder, Inputs, NetworkConfig};
use crate::{Action, Result, State, threads};

/// Each shard prepares the weights anew, which fewer positions than this do not repay.
pub(super) const POSITIONS_PER_SHARD: usize = 4;
/// Picking the legal moves' values out of fewer positions than this is not worth another thread.
const ROWS_PER_TASK: usize = 64;

/// A failure of a user's code is raised, as it is in a game's rules: see [`Error::raise`](crate::Error::raise).
pub trait Model: Send + Sync {
    fn config(&self) -> &NetworkConfig;

    fn encoder(&self) -> &Encoder;

    /// Whether it works on the thread that asks. If not, it wants few batches, and wide ones.
    fn is_on_host(&self) -> bool;

    /// For each position and output, the Q-value for the mover. Those of illegal actions mean nothing.
    fn q_values(&self, inputs: Inputs) -> Vec<f32>;

    /// The weights, as checkpoints hold them.
    fn to_bytes(&self) -> Result<Vec<u8>>;

    /// A network of the same architecture, with the weights that [`Self::to_bytes`] gave.
    fn with_weights(&self, weights: &[u8], is_bounded: bool) -> Result<Box<dyn Model>>;

    /// A copy that further training leaves as it is.
    fn frozen(&self) -> Result<Box<dyn Model>> {
        self.with_weights(&self.to_bytes()?, self.config().bounded)
    }

    /// Of the weights, in hexadecimal.
    fn sha256(&self) -> String;

    /// For each state, each legal action with its Q-value for the mover.
    fn action_values(&self, states: &[&State]) -> Vec<Vec<(Action, f32)>> {
        let least = if self.is_on_host() { POSITIONS_PER_SHARD } else { usize::MAX };
        let shards = threads::in_shards(states.len(), least, |shard| values_of_shard(self, &states[shard]));
        shards.into_iter().flatten().collect()
    }
}

fn values_of_shard(model: &(impl Model + ?Sized), states: &[&State]) -> Vec<Vec<(Action, f32)>> {
    let encoder = model.encoder();
    let upright: Vec<_> = states.iter().map(|&state| (state, 0)).collect();
    let values = model.q_values(encoder.encode(&upright));
    let of_state = |(state, row): (&&State, &[f32])| {
        encoder.action_outputs(state, 0).into_iter().map(|(action, output)| (action, row[output])).collect()
    };
    let rows = states.par_iter().zip(values.par_chunks(encoder.outputs()));
    rows.with_min_len(threads::least_per_task(ROWS_PER_TASK)).map(of_state).collect()
}
