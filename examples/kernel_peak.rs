//! How near the matrix products come to one core's peak, in GFLOP/s: `cargo run --release --example kernel_peak`.

#[allow(dead_code, reason = "only the products are timed")]
#[path = "../src/nn/cpu/unchecked.rs"]
mod unchecked;

use std::{hint::black_box, time::Instant};

use pulp::{Simd, WithSimd};
use unchecked::{Matrix, PANEL_VECTORS, Panels, multiply, multiply_panels};

/// The rows of one of Winograd's products: four images of nine tiles.
const TILES: usize = 36;

/// The best rate of many short trials, since other load only ever slows one down.
#[inline(always)]
fn gflops(operations: usize, mut work: impl FnMut()) -> f64 {
    let (repeats, mut best) = (100_000_000 / operations, 0.0_f64);
    for _ in 0..200 {
        let started = Instant::now();
        for _ in 0..repeats {
            work();
        }
        best = best.max((repeats * operations) as f64 / started.elapsed().as_secs_f64() / 1e9);
    }
    best
}

struct Measure;

impl WithSimd for Measure {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let half = black_box(simd.splat_f32s(0.5));
        let peak = gflops(
            10_000 * 12 * 2 * S::F32_LANES,
            #[inline(always)]
            || {
                let mut sums = black_box([half; 12]);
                for _ in 0..10_000 {
                    for sum in &mut sums {
                        *sum = simd.mul_add_e_f32s(*sum, half, half);
                    }
                }
                black_box(sums);
            },
        );
        println!("multiply-adds in registers: {peak:.0}");
        for channels in [32, 128] {
            let (operations, vectors) = (2 * TILES * channels * channels, channels / S::F32_LANES);
            let (left, right) = (vec![0.5; TILES * channels], vec![half; channels * vectors]);
            let (left, mut product) = (Matrix::row_major(&left, channels), vec![half; TILES * vectors]);
            let count = vectors / PANEL_VECTORS;
            let rows = Panels { count, row_step: vectors, panel_step: PANEL_VECTORS };
            let packed = Panels { count, row_step: PANEL_VECTORS, panel_step: channels * PANEL_VECTORS };
            let ours = gflops(
                operations,
                #[inline(always)]
                || {
                    multiply_panels::<S, false>(
                        simd,
                        (black_box(&mut product), rows),
                        black_box(left),
                        (&right, packed),
                    )
                },
            );
            let right = Matrix::row_major(bytemuck::cast_slice(&right), channels);
            let library = gflops(operations, || multiply(bytemuck::cast_slice_mut(&mut product), left, right, 1));
            println!("{TILES}×{channels} times {channels}×{channels}: ours {ours:.0}, the gemm crate {library:.0}");
        }
    }
}

fn main() {
    pulp::Arch::new().dispatch(Measure);
}
