//! The network on lines as an ONNX graph. It follows `nn/lines/stock.rs`.

use super::onnx::Builder;
use super::onnx_messages::{Attribute, INT64};
use crate::nn::ExportedTensor;
use crate::nn::lines::{LINE_SCALE, LineNetwork, Matrix};
use crate::rules::line_planes::{EMPTY, ENEMY, LANDING, MOST_LACKING, OWN};

/// Activations are laid out as position, cell, channel.
const CELLS: i64 = 1;
const CHANNELS: i64 = 2;

/// What all layers need to know of the positions.
struct Position {
    /// For each line, its cells; and for each cell, its lines.
    line_cells: String,
    cell_lines: String,
    empty: String,
    kind: String,
    /// [`LINE_SCALE`] for a live line, and 0 for a dead one.
    line_scale: String,
}

/// One layer's part of the stacked tensors.
struct Weights {
    matrices: String,
    kinds: String,
    biases: String,
}

impl Builder {
    /// Gives each action's advantage, and the position's value. `tensors` are the network's exported ones.
    pub(super) fn on_lines(
        &mut self,
        network: &LineNetwork,
        tensors: &[ExportedTensor],
        observation: &str,
    ) -> (String, String) {
        let lines = &network.lines;
        let [stem, matrices, kinds, biases, head] = std::array::from_fn(|at| self.weights(&tensors[at]));
        // The basic planes come first, and the network has no use for them.
        let planes = self.node("Flatten", &[observation], []);
        let planes = self.slice(&planes, 1, -((lines.planes() * lines.cells()) as i64), i64::MAX);
        let planes = self.reshape(&planes, &[0, lines.planes() as i64, lines.cells() as i64]);
        let planes = self.node("Transpose", &[&planes], [Attribute::of_integers("perm", &[0, 2, 1])]);
        let position = self.position(network, &planes);

        let x = self.node("MatMul", &[&planes, &stem], []);
        let mut x = self.on_empty_cells(&x, &position);
        for layer in 0..network.sizes.layers {
            let [matrices, kinds, biases] = [&matrices, &kinds, &biases].map(|stack| self.entry(stack, layer));
            x = self.line_layer(network, &x, &position, &Weights { matrices, kinds, biases });
        }

        let top = self.max_over_cells(&x);
        let total = self.sum(&x, CELLS);
        let count = self.sum(&position.empty, CELLS);
        let one = self.float(1.0);
        let count = self.node("Max", &[&count, &one], []);
        let mean = self.node("Div", &[&total, &count], []);
        let mut advantages = self.product(&x, &head, 0);
        let by_max = self.product(&top, &head, 1);
        let by_mean = self.product(&mean, &head, 2);
        if lines.has_gravity() {
            let landing = self.slice(&planes, CHANNELS, LANDING as i64, LANDING as i64 + 1);
            let landing = self.node("Flatten", &[&landing], []);
            let of_landing_cells = self.node("Mul", &[&advantages, &landing], []);
            let by_level = self.reshape(&of_landing_cells, &[0, lines.levels as i64, lines.columns as i64]);
            let by_column = self.sum(&by_level, 1);
            advantages = self.node("Flatten", &[&by_column], []);
        }
        (advantages, self.node("Add", &[&by_max, &by_mean], []))
    }

    fn position(&mut self, network: &LineNetwork, planes: &str) -> Position {
        let shape = vec![network.lines.lines.len(), network.lines.cells()];
        let line_cells =
            self.weights(&ExportedTensor { name: "line_cells".into(), shape, values: network.lines.incidence() });
        let cell_lines = self.node("Transpose", &[&line_cells], []);
        let [own, enemy, empty] =
            [OWN, ENEMY, EMPTY].map(|plane| self.slice(planes, CHANNELS, plane as i64, plane as i64 + 1));
        let one = self.float(1.0);
        let most_lacking = self.float(MOST_LACKING as f32);
        let [has_own, has_enemy, lacking] =
            [(&own, &one), (&enemy, &one), (&empty, &most_lacking)].map(|(plane, most)| {
                let count = self.node("MatMul", &[&line_cells, plane], []);
                self.node("Min", &[&count, most], [])
            });
        let dead = self.node("Mul", &[&has_own, &has_enemy], []);
        let live = self.node("Sub", &[&one, &dead], []);
        let own_kind = self.node("Mul", &[&has_own, &lacking], []);
        let enemy_kind = self.node("Add", &[&lacking, &most_lacking], []);
        let enemy_kind = self.node("Mul", &[&has_enemy, &enemy_kind], []);
        let kind = self.node("Add", &[&own_kind, &enemy_kind], []);
        let kind = self.node("Mul", &[&kind, &live], []);
        let kind = self.node("Flatten", &[&kind], []);
        let kind = self.node("Cast", &[&kind], [Attribute::of_integer("to", INT64.into())]);
        let scale = self.float(LINE_SCALE);
        let line_scale = self.node("Mul", &[&live, &scale], []);
        Position { line_cells, cell_lines, empty, kind, line_scale }
    }

    fn line_layer(&mut self, network: &LineNetwork, x: &str, position: &Position, weights: &Weights) -> String {
        let Weights { matrices, kinds, biases } = weights;
        let to_lines = self.product(x, matrices, Matrix::ToLines as usize);
        let line = self.node("MatMul", &[&position.line_cells, &to_lines], []);
        let of_kind = self.node("Gather", &[kinds, &position.kind], []);
        let line = self.node("Add", &[&line, &of_kind], []);
        let line = self.node("Relu", &[&line], []);
        let line = self.node("Mul", &[&line, &position.line_scale], []);
        let from_lines = self.node("MatMul", &[&position.cell_lines, &line], []);

        let top = self.max_over_cells(x);
        let mut terms = vec![
            self.product(x, matrices, Matrix::Own as usize),
            self.product(&from_lines, matrices, Matrix::FromLines as usize),
            self.product(&top, matrices, Matrix::Pooled as usize),
            self.entry(biases, 0),
        ];
        if network.sizes.has_gravity {
            // A negative pad drops the lowest level.
            let columns = network.lines.columns as i64;
            let pads = self.integers(&[0, -columns, 0, 0, columns, 0]);
            let above = self.node("Pad", &[x, &pads], []);
            terms.push(self.product(&above, matrices, Matrix::Above as usize));
        }
        let hidden = self.node("Sum", &terms.iter().map(String::as_str).collect::<Vec<_>>(), []);
        let hidden = self.node("Relu", &[&hidden], []);
        let mixed = self.product(&hidden, matrices, Matrix::Mix as usize);
        let bias = self.entry(biases, 1);
        let sum = self.node("Sum", &[x, &mixed, &bias], []);
        self.on_empty_cells(&sum, position)
    }

    /// A ReLU, with zeros for the stones.
    fn on_empty_cells(&mut self, value: &str, position: &Position) -> String {
        let rectified = self.node("Relu", &[value], []);
        self.node("Mul", &[&rectified, &position.empty], [])
    }

    fn max_over_cells(&mut self, value: &str) -> String {
        self.node("ReduceMax", &[value], [Attribute::of_integers("axes", &[CELLS])])
    }

    fn product(&mut self, value: &str, stack: &str, index: usize) -> String {
        let weights = self.entry(stack, index);
        self.node("MatMul", &[value, &weights], [])
    }

    fn entry(&mut self, stack: &str, index: usize) -> String {
        let index = self.constant(Vec::new(), INT64, &(index as i64).to_le_bytes());
        self.node("Gather", &[stack, &index], [])
    }

    pub(super) fn reshape(&mut self, value: &str, shape: &[i64]) -> String {
        let shape = self.integers(shape);
        self.node("Reshape", &[value, &shape], [])
    }
}
