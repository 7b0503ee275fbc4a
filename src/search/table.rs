//! The solvers' transposition table.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// What is known of a value: it lies from `lower` to `upper`. It is exact only when the two meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub lower: i8,
    pub upper: i8,
}

/// Buckets of entries that threads share without locks.
///
/// An entry is two words: the key's high 40 bits with the data, and the key's low 64 bits XORed with
/// that word. A torn entry so matches no key. Keys of up to 104 bits are told apart exactly.
pub struct Table {
    buckets: Vec<Bucket>,
}

type Entry = [AtomicU64; 2];

#[derive(Default)]
#[repr(align(64))]
struct Bucket([Entry; 4]);

const DATA_BITS: u32 = 24;

impl Table {
    pub fn new(memory_bytes: usize) -> Result<Self> {
        let count = (memory_bytes / size_of::<Bucket>()).max(1);
        let mut buckets = Vec::new();
        let refusal = |_| Error::input(format!("this machine cannot give the solver {} MB", memory_bytes >> 20));
        buckets.try_reserve_exact(count).map_err(refusal)?;
        buckets.resize_with(count, Bucket::default);
        Ok(Self { buckets })
    }

    #[inline]
    fn bucket(&self, key: u128) -> &Bucket {
        let mixed = (key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        &self.buckets[((u128::from(mixed) * self.buckets.len() as u128) >> 64) as usize]
    }

    /// The entry's word of data, if it holds `key`.
    #[inline]
    fn read(entry: &Entry, key: u128) -> Option<u64> {
        let word = entry[0].load(Relaxed);
        let check = entry[1].load(Relaxed);
        let matches = word ^ check == key as u64 && word >> DATA_BITS == ((key >> 64) as u64) << DATA_BITS >> DATA_BITS;
        (matches && word as u8 != 0).then_some(word)
    }

    #[inline]
    pub fn get(&self, key: u128) -> Option<Bounds> {
        let word = self.bucket(key).0.iter().find_map(|entry| Self::read(entry, key))?;
        Some(Bounds { lower: (word >> 8) as i8, upper: (word >> 16) as i8 })
    }

    /// Stores bounds that took `states` to find, in place of the bucket's cheapest entry.
    #[inline]
    pub fn put(&self, key: u128, bounds: Bounds, states: u64) {
        let entries = &self.bucket(key).0;
        let mut work = 1 + states.max(1).ilog2() as u8;
        let entry = match entries.iter().find_map(|entry| Some((entry, Self::read(entry, key)?))) {
            Some((entry, word)) => {
                work = work.max(word as u8);
                entry
            }
            None => entries.iter().min_by_key(|entry| entry[0].load(Relaxed) as u8).expect("a bucket has entries"),
        };
        let data = u32::from_le_bytes([work, bounds.lower as u8, bounds.upper as u8, 0]);
        let word = ((key >> 64) as u64) << DATA_BITS | u64::from(data);
        entry[0].store(word, Relaxed);
        entry[1].store(word ^ key as u64, Relaxed);
    }
}
