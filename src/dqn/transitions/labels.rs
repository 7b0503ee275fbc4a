//! The proven labels of a position in the replay.

use std::sync::OnceLock;

use crate::rules::Proof;
use crate::{Game, State};

/// A [`Proof`] in a quarter of its size.
#[derive(Clone, Copy)]
struct Packed(u16, i8, u8);

/// Searched proofs are worked out when a record is first sampled. They follow from the position alone,
/// so checkpoints leave them out.
#[derive(Default)]
pub struct LabelCache(OnceLock<Box<[Packed]>>);

impl LabelCache {
    pub fn most_bytes(game: &Game, search_states: u64) -> usize {
        size_of::<Self>() + if search_states == 0 { 0 } else { game.action_count() * size_of::<Packed>() }
    }

    /// What the rules show at once and, if `search_states` is above 0, what a search of that size adds.
    pub fn proofs(&self, state: &State, search_states: u64) -> Vec<Proof> {
        if search_states == 0 {
            return state.inner.proofs();
        }
        let search = || {
            let proofs = state.inner.searched_proofs(search_states).into_iter();
            proofs.filter_map(|proof| Some(Packed(proof.action.try_into().ok()?, proof.value, proof.plies))).collect()
        };
        let unpack = |&Packed(action, value, plies): &Packed| Proof { action: action.into(), value, plies };
        self.0.get_or_init(search).iter().map(unpack).collect()
    }
}
