//! Fast layers for the Flex device, as custom Burn operations. `nn::stock` defines what they compute.
//!
//! Every sum is taken in an order that depends only on the shapes and the number of threads,
//! which is what makes a resumed run bit-identical.

mod adam;
mod bfloat16;
mod convolution;
mod dense;
mod filters;
mod kernel;
mod lines;
mod norm;
mod recent;
#[cfg(test)]
mod tests;
mod tiles;
mod unchecked;
mod winograd;

use burn::tensor::Device;

use crate::threads::{self, share};
pub use adam::{AdamStep, squared_norm};
pub use convolution::{convolve, convolve_in_bfloat16};
pub use dense::dense;
pub use lines::on_lines;
pub use norm::normalise;

/// Whether tensors on `device` can use these kernels.
pub fn serves(device: &Device) -> bool {
    device.clone().without_autodiff() == Device::flex()
}

/// Runs two jobs, side by side on the CPU so that each fills the other's serial gaps. `first` stays on this thread.
pub fn join<A: Send, B: Send>(
    device: &Device,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if serves(device) { threads::join(first, second) } else { (first(), second()) }
}

/// Runs plain loops with the widest vector instructions that this CPU has. Mark the closure `#[inline(always)]`.
#[inline(always)]
fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Like [`vectorised`], for a given instruction set. The `FnOnce` bound matters: any other kind of closure
/// is called through a shim that is compiled without those instructions, and runs ten times slower.
#[inline(always)]
fn with_instructions<T>(simd: impl pulp::Simd, work: impl FnOnce() -> T) -> T {
    simd.vectorize(work)
}

/// Adds up equally long parts in their order.
fn sum_parts(parts: Vec<Vec<f32>>) -> Vec<f32> {
    let add = |mut total: Vec<f32>, part: Vec<f32>| {
        total.iter_mut().zip(part).for_each(|(sum, value)| *sum += value);
        total
    };
    parts.into_iter().reduce(add).unwrap_or_default()
}

/// A gradient as it passes back through a ReLU that gave `output`.
#[inline(always)]
fn through_relu(gradient: f32, output: f32) -> f32 {
    if output > 0.0 { gradient } else { 0.0 }
}

/// Raises `value` to `floor`. Unlike `f32::max` it keeps NaN, so that a diverged network shows in the loss.
#[inline(always)]
fn at_least(value: f32, floor: f32) -> f32 {
    if value < floor { floor } else { value }
}

/// The floor for [`at_least`] that makes it a ReLU, or nothing.
fn floor(relu: bool) -> f32 {
    if relu { 0.0 } else { f32::NEG_INFINITY }
}
