//! The targets and the loss, as pure functions of tensors.

use burn::tensor::{Device, Tensor, TensorData, activation::log_softmax};

/// Sinks an illegal action's value. It is finite because −∞ times a discount of 0 is NaN.
pub const ILLEGAL: f32 = 1e9;

/// A move that is worth this much more than another should be e times as likely to be the best.
pub const RANKING_TEMPERATURE: f32 = 0.1;

pub fn matrix(values: Vec<f32>, rows: usize, device: &Device) -> Tensor<2> {
    let shape = [rows, values.len() / rows];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// Sinks the illegal actions. It selects, because fast math may turn `values + (legal - 1) * ILLEGAL` into 0.
fn masked(values: Tensor<2>, legal: Tensor<2>) -> Tensor<2> {
    values.mask_fill(legal.equal_elem(0.0), -ILLEGAL)
}

/// The value of each next state for its mover: the online network chooses, the target network judges.
pub fn next_values(online: Tensor<2>, target: Tensor<2>, legal: Tensor<2>) -> Tensor<2> {
    let chosen = masked(online, legal).argmax(1);
    target.gather(1, chosen)
}

/// A discount is negative where the other side moves next, and 0 where the game ended.
pub fn targets(rewards: Tensor<2>, discounts: Tensor<2>, next_values: Tensor<2>, clamp: bool) -> Tensor<2> {
    rewards + discounts * if clamp { next_values.clamp(-1.0, 1.0) } else { next_values }
}

/// The tanh of `values`, with gradients that pass it unscaled. A squared error then has the gradient of a
/// cross-entropy, so a sure and wrong value still learns.
pub fn bounded(values: Tensor<2>) -> Tensor<2> {
    let fixed = values.clone().detach();
    fixed.clone().tanh() + (values - fixed)
}

/// The weighted squared error of each row, averaged over the rows.
pub fn squared_error(values: Tensor<2>, targets: Tensor<2>, weights: Option<Tensor<2>>) -> Tensor<1> {
    let errors = values - targets;
    let mut squares = errors.clone() * errors;
    if let Some(weights) = weights {
        squares = squares * weights;
    }
    squares.sum_dim(1).mean()
}

/// The cross-entropy from a softmax of the legal values to `weights`, averaged over the rows.
/// It spends the network's precision on the order of the best moves, which is all that play depends on.
pub fn ranking(values: Tensor<2>, legal: Tensor<2>, weights: Tensor<2>) -> Tensor<1> {
    -(log_softmax(masked(values / RANKING_TEMPERATURE, legal), 1) * weights).sum_dim(1).mean()
}
