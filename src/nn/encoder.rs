//! Turns states into a network's inputs.

use std::sync::Arc;

use rayon::prelude::*;

use super::architecture::Shape;
use super::{Head, NetworkConfig};
use crate::rules::{Lines, Slots, Symmetry};
use crate::threads::least_per_task;
use crate::{Action, Encoding, Game, Player, State};

/// Fewer states than this are not worth another thread.
const STATES_PER_TASK: usize = 16;

/// A batch of positions as numbers.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub count: usize,
    /// Laid out as position, row, column, plane.
    pub planes: Vec<f32>,
    /// For each position and network output, 1 if it belongs to a legal action and otherwise 0.
    pub legal: Vec<f32>,
}

#[derive(Clone, Debug)]
pub struct Encoder {
    pub game: Game,
    /// Of one position's planes.
    pub shape: Shape,
    encoding: Encoding,
    head: Head,
    /// For a network on lines. It is the same under every symmetry, so it is shown none.
    lines: Option<Arc<Lines>>,
}

impl Encoder {
    pub fn new(game: &Game, config: &NetworkConfig) -> Self {
        let spec = game.spec();
        let lines = spec.lines.clone().filter(|_| config.is_on_lines());
        let shape = match &lines {
            Some(lines) => Shape { rows: lines.levels, columns: lines.columns, channels: lines.planes() },
            None => Shape { rows: spec.rows, columns: spec.columns, channels: spec.planes(config.planes) },
        };
        Self { game: game.clone(), shape, encoding: config.planes, head: config.head, lines }
    }

    /// For a network that takes the observation as it is, and has an output for each action.
    pub fn by_action(game: &Game, encoding: Encoding) -> Self {
        let [channels, rows, columns] = game.observation_shape(encoding);
        Self { game: game.clone(), shape: Shape { rows, columns, channels }, encoding, head: Head::Dense, lines: None }
    }

    /// How many Q-values the network gives for a position.
    pub fn outputs(&self) -> usize {
        let spec = self.game.spec();
        match self.head {
            Head::Dense => spec.actions,
            Head::Convolutional if self.lines.is_some() => self.shape.cells(),
            Head::Convolutional => spec.cells() * spec.slots_per_cell,
        }
    }

    /// Each legal action with the output that holds its value once the board is seen under `symmetry`.
    pub fn action_outputs(&self, state: &State, symmetry: usize) -> Vec<(Action, usize)> {
        if let Some(lines) = &self.lines {
            return landing_cells(lines, state, &state.inner.stones().unwrap_or_default());
        }
        let spec = self.game.spec();
        let Symmetry { cells, actions } = &spec.symmetries[symmetry];
        let per_cell = spec.slots_per_cell;
        let mut pairs = state.inner.slots();
        for (action, output) in &mut pairs {
            *output = match self.head {
                Head::Dense => actions[*action],
                Head::Convolutional if let Slots::Listed { slots, .. } = &spec.slots => slots[actions[*action]],
                Head::Convolutional if per_cell == 1 => cells[*output],
                Head::Convolutional => cells[*output / per_cell] * per_cell + *output % per_cell,
            };
        }
        pairs
    }

    /// Looks a legal action up in what [`Self::action_outputs`] gave.
    pub fn output_of(action_outputs: &[(Action, usize)], action: Action) -> usize {
        action_outputs[action_outputs.partition_point(|&(legal, _)| legal < action)].1
    }

    /// Encodes each state under its symmetry, for its mover. A finished game is all zeros.
    pub fn encode(&self, states: &[(&State, usize)]) -> Inputs {
        self.encode_as(states, |_, mover| mover)
    }

    /// The same for `viewer(index, mover)`.
    pub fn encode_as(&self, states: &[(&State, usize)], viewer: impl Fn(usize, Player) -> Player + Sync) -> Inputs {
        let spec = self.game.spec();
        let count = states.len();
        let planes = self.shape.channels;
        let cells = self.shape.cells();
        let mut inputs =
            Inputs { count, planes: vec![0.0; count * cells * planes], legal: vec![0.0; count * self.outputs()] };
        let rows = inputs.planes.par_chunks_mut(cells * planes).zip(inputs.legal.par_chunks_mut(self.outputs()));
        rows.zip(states).enumerate().with_min_len(least_per_task(STATES_PER_TASK)).for_each_init(
            Vec::new,
            |observation, (index, ((by_cell, legal), &(state, symmetry)))| {
                let Some(mover) = state.to_move() else { return };
                if let Some(lines) = &self.lines {
                    let stones = state.inner.stones().unwrap_or_default();
                    lines.write_planes(&stones, viewer(index, mover), by_cell);
                    for (_, output) in landing_cells(lines, state, &stones) {
                        legal[output] = 1.0;
                    }
                    return;
                }
                observation.resize(planes * cells, 0.0);
                state.inner.observe(viewer(index, mover), self.encoding, observation);
                for (cell, &moved) in spec.symmetries[symmetry].cells.iter().enumerate() {
                    for (plane, value) in by_cell[moved * planes..][..planes].iter_mut().enumerate() {
                        *value = observation[plane * cells + cell];
                    }
                }
                for (_, output) in self.action_outputs(state, symmetry) {
                    legal[output] = 1.0;
                }
            },
        );
        inputs
    }
}

/// Each legal action with the cell that it fills.
fn landing_cells(lines: &Lines, state: &State, stones: &[Option<Player>]) -> Vec<(Action, usize)> {
    let with_cell = |action| (action, lines.landing_cell(stones, action).unwrap_or(action));
    state.legal_actions().into_iter().map(with_cell).collect()
}
