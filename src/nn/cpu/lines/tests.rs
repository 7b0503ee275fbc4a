use super::*;
use crate::Rng;
use crate::nn::floats;
use crate::nn::tests::{lines_config, network, random_inputs};
use crate::testing::assert_close;

/// The outputs, then each gradient.
fn passes<const W: usize>(simd: impl Simd) -> Vec<Vec<f32>> {
    let network = network("connect4:5x5", &lines_config(2, W), 1);
    let LineNetwork { lines, sizes, .. } = network.built_in_layers().unwrap().on_lines().unwrap().clone();
    let kernel = Kernel::<W> { lines, sizes, is_learning: true, kept: OnceLock::new() };
    let mut operands = vec![random_inputs(&network.encoder, 3, &mut Rng::new(1)).planes];
    operands.extend(network.tensors().into_iter().map(floats));
    let operands: Vec<&[f32]> = operands.iter().map(Vec::as_slice).collect();
    let outputs = simd.vectorize(ForwardPass { kernel: &kernel, operands: &operands });
    let gradients = simd.vectorize(BackwardPass { kernel: &kernel, operands: &operands, gradient: &outputs });
    [vec![outputs], gradients].concat()
}

/// `.ci/run` runs this unoptimised too, where the kernels' stack frames are at their largest.
#[test]
fn every_vector_width_gives_the_same_on_a_quarter_of_a_threads_stack() {
    fn check<const W: usize>() {
        let expected = passes::<W>(pulp::Scalar).concat();
        assert_close(&passes::<W>(pulp::Scalar128b).concat(), &expected, 1e-4);
        assert_close(&passes::<W>(pulp::Scalar512b).concat(), &expected, 1e-4);
    }
    rayon::ThreadPoolBuilder::new().stack_size(512 << 10).build().unwrap().install(check::<48>);
}
