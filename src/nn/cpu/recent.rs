//! What a thread has lately made of small weights. A search asks one network about a few positions at a time,
//! and comparing its weights is several times quicker than transforming them again.

use std::{any::Any, cell::RefCell, collections::VecDeque, sync::Arc};

/// Enough for the layers of two networks.
const MOST_ENTRIES: usize = 32;
/// Larger ones would not stay in the cache.
const MOST_WEIGHTS: usize = 9 * 64 * 64;

/// The matrix's columns, and whether it is wanted in bfloat16.
type Form = (usize, bool);

struct Entry {
    weights: Vec<f32>,
    form: Form,
    made: Arc<dyn Any + Send + Sync>,
}

thread_local! {
    /// The last used first.
    static ENTRIES: RefCell<VecDeque<Entry>> = const { RefCell::new(VecDeque::new()) };
}

/// What `make` gives, which may depend on nothing but `weights` and `form`.
pub fn recall<T: Any + Send + Sync>(weights: &[f32], form: Form, make: impl FnOnce() -> T) -> Arc<T> {
    if weights.len() > MOST_WEIGHTS {
        return Arc::new(make());
    }
    let bits = bytemuck::cast_slice::<f32, u32>;
    let fits = |entry: &Entry| entry.made.is::<T>() && entry.form == form && bits(&entry.weights) == bits(weights);
    let known = ENTRIES.with_borrow_mut(|entries| entries.remove(entries.iter().position(fits)?));
    let entry = known.unwrap_or_else(|| Entry { weights: weights.to_vec(), form, made: Arc::new(make()) });
    let made = entry.made.clone().downcast().expect("its type was checked");
    ENTRIES.with_borrow_mut(|entries| {
        entries.truncate(MOST_ENTRIES - 1);
        entries.push_front(entry);
    });
    made
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_matrix_and_type_are_recalled() {
        let asked = [([1.0, 2.0], 1), ([1.0, 3.0], 1), ([1.0, 2.0], 2), ([1.0, 2.0], 1)].into_iter().zip(0..);
        assert!(
            asked.map(|((weights, columns), number)| *recall(&weights, (columns, false), || number)).eq([0, 1, 2, 0])
        );
        assert_eq!(*recall(&[1.0, 2.0], (1, false), || "other"), "other");
    }
}
