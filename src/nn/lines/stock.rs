//! The network on lines in Burn's own operations. It runs on any device, and defines what the kernels must compute.

use burn::tensor::activation::relu;
use burn::tensor::{Tensor, TensorData};

use super::{BIASES, KINDS, LINE_SCALE, LineNetwork, Matrix};
use crate::rules::line_planes::{EMPTY, ENEMY, MOST_LACKING, OWN};

impl LineNetwork {
    /// What [`Self::forward`] gives. It works on all cells and lines, and multiplies stones and dead lines by 0.
    pub fn stock_forward(&self, planes: Tensor<4>) -> Tensor<4> {
        let [count, levels, columns, _] = planes.dims();
        let cells = levels * columns;
        let channels = self.sizes.channels;
        let lines = self.lines.lines.len();
        let planes = planes.reshape([count, cells, self.sizes.planes]);
        let incidence =
            Tensor::<3>::from_data(TensorData::new(self.lines.incidence(), [1, lines, cells]), &planes.device());
        let sum_over_line = |of_cells: Tensor<3>| incidence.clone().matmul(of_cells);
        let sum_over_cell = |of_lines: Tensor<3>| incidence.clone().transpose().matmul(of_lines);

        let plane = |index: usize| planes.clone().narrow(2, index, 1);
        let empty = plane(EMPTY);
        let has_own = sum_over_line(plane(OWN)).clamp_max(1.0);
        let has_enemy = sum_over_line(plane(ENEMY)).clamp_max(1.0);
        let lacking = sum_over_line(empty.clone()).clamp_max(MOST_LACKING as f32);
        let live: Tensor<3> = 1.0 - has_own.clone() * has_enemy.clone();
        let kind = (has_own * lacking.clone() + has_enemy * (lacking + MOST_LACKING as f32)) * live.clone();
        let kind = kind.int().reshape([count * lines]);

        let mut x = relu(planes.clone().matmul(self.stem.val().unsqueeze())) * empty.clone();
        for layer in 0..self.sizes.layers {
            let matrix = |matrix| self.matrices.val().narrow(0, self.sizes.matrix(layer, matrix), 1);
            let bias = |index| self.biases.val().narrow(0, layer * BIASES + index, 1).unsqueeze::<3>();
            let kinds = self.kinds.val().narrow(0, layer * KINDS, KINDS).select(0, kind.clone());

            let line =
                sum_over_line(x.clone().matmul(matrix(Matrix::ToLines))) + kinds.reshape([count, lines, channels]);
            let line = relu(line) * live.clone() * LINE_SCALE;
            let mut hidden = x.clone().matmul(matrix(Matrix::Own))
                + sum_over_cell(line).matmul(matrix(Matrix::FromLines))
                + x.clone().max_dim(1).matmul(matrix(Matrix::Pooled))
                + bias(0);
            if self.sizes.has_gravity {
                let nothing = x.clone().narrow(1, 0, columns).zeros_like();
                let above = Tensor::cat(vec![x.clone().narrow(1, columns, cells - columns), nothing], 1);
                hidden = hidden + above.matmul(matrix(Matrix::Above));
            }
            x = relu(x + relu(hidden).matmul(matrix(Matrix::Mix)) + bias(1)) * empty.clone();
        }

        let head = |row, input: Tensor<3>| (input * self.head.val().narrow(0, row, 1).unsqueeze()).sum_dim(2);
        let mean = x.clone().sum_dim(1) / empty.sum_dim(1).clamp_min(1.0);
        let value = head(1, x.clone().max_dim(1)) + head(2, mean);
        Tensor::cat(vec![head(0, x), value.expand([count, cells, 1])], 2).reshape([count, levels, columns, 2])
    }
}
