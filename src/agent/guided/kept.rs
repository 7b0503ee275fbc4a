//! The trees of a searching agent's last moves, which make its next ones quicker.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::tree::{MAX_EDGES, Tree, key_in_search};
use crate::State;

/// An agent is not told that a game has ended, so its last tree stays until newer ones push it out.
const MAX_TREES: usize = 256;

/// Oldest first. Together they are no larger than one search may be.
#[derive(Default)]
pub struct KeptTrees(Mutex<VecDeque<Tree>>);

impl KeptTrees {
    fn trees(&self) -> MutexGuard<'_, VecDeque<Tree>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The search of `state` on the newest tree that holds it, if one does.
    pub fn continue_from(&self, state: &State) -> Option<Tree> {
        let key = key_in_search(state)?;
        let mut trees = self.trees();
        let at = trees.iter().rposition(|tree| tree.node_of(key, state).is_some())?;
        Some(trees.remove(at)?.continued(key, state))
    }

    pub fn keep(&self, searched: Vec<Tree>) {
        let mut trees = self.trees();
        for mut tree in searched.into_iter().filter(|tree| tree.edge_count() > 0) {
            tree.forget_earlier();
            trees.push_back(tree);
        }
        let mut edges: usize = trees.iter().map(Tree::edge_count).sum();
        while trees.len() > 1 && (edges > MAX_EDGES || trees.len() > MAX_TREES) {
            edges -= trees.pop_front().map_or(0, |oldest| oldest.edge_count());
        }
    }
}
