//! The built-in networks on a GPU, in kernels of our own. `nn::stock` and `nn::lines` define what they compute.
//!
//! All weights lie in one buffer. A kernel is compiled for a layer's shape and takes the size of the batch as a number,
//! so nothing is tuned, and no batch makes anything compile again.

pub mod adapter;
mod buffer;
mod counting;
mod head;
mod lines;
mod multiply;
mod network;
mod norm;
mod pass;
mod plan;
mod product;
mod reduce;

pub use buffer::{Buffer, UNITS, client, grid, submit, units, wait};
pub use counting::count_work;
pub use head::HeadShape;
pub use network::GpuNetwork;
pub use pass::Pass;
pub use plan::{Plan, Role, Segment};
pub use product::Stack;
pub use reduce::{cube_max, cube_sum};
