//! Numbers that stand for positions.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Symmetry;

/// A hash wide enough for [`Rules::key`](super::Rules::key).
pub fn key_of(position: &impl Hash) -> u128 {
    let mut hasher = DefaultHasher::new();
    position.hash(&mut hasher);
    let high = hasher.finish();
    hasher.write_u8(1);
    u128::from(high) << 64 | u128::from(hasher.finish())
}

/// The least Zobrist hash of any symmetric image, given what each occupied cell holds.
/// The table compares 104 bits of it, so a false match takes some 10³⁰ look-ups.
pub fn canonical_key(symmetries: &[Symmetry], contents: impl Iterator<Item = (usize, u16)>, extra: u8) -> u128 {
    let mut images = [scramble(u64::MAX - u64::from(extra)); 8];
    for (cell, content) in contents {
        for (image, symmetry) in images.iter_mut().zip(symmetries) {
            *image ^= scramble((symmetry.cells[cell] as u64) << 16 | u64::from(content));
        }
    }
    images[..symmetries.len()].iter().copied().min().expect("the identity is a symmetry")
}

#[inline]
fn scramble(value: u64) -> u128 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let first = fold(value ^ 0x243F_6A88_85A3_08D3, 0x9E37_79B9_7F4A_7C15);
    u128::from(fold(first, 0xBF58_476D_1CE4_E5B9)) << 64
        | u128::from(fold(first.rotate_left(29), 0x94D0_49BB_1331_11EB))
}
