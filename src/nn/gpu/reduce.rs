//! Sums and maxima over a cube's threads, in a fixed order. Every thread must call them, and each gets the result.

use burn::cubecl::{self, prelude::*};

use super::UNITS;

#[cube]
fn reduce(value: f32, #[comptime] lanes: usize, #[comptime] takes_greater: bool) -> f32 {
    let mut values = Shared::<[f32]>::new_slice(UNITS);
    let unit = UNIT_POS as usize;
    values[unit] = value;
    sync_cube();
    #[unroll]
    for round in 0..comptime!((UNITS / lanes).ilog2() as usize) {
        let half = comptime!(UNITS >> (round + 1));
        if unit < half {
            let own = values[unit];
            let other = values[unit + half];
            if takes_greater {
                values[unit] = select(other > own, other, own);
            } else {
                values[unit] = own + other;
            }
        }
        sync_cube();
    }
    let result = values[unit % lanes];
    sync_cube();
    result
}

#[cube]
pub fn cube_sum(value: f32) -> f32 {
    reduce(value, 1usize, false)
}

#[cube]
pub fn cube_max(value: f32) -> f32 {
    reduce(value, 1usize, true)
}

/// The sum over the threads whose numbers are equal modulo `lanes`, a power of 2.
#[cube]
pub fn lane_sum(value: f32, #[comptime] lanes: usize) -> f32 {
    reduce(value, lanes, false)
}
