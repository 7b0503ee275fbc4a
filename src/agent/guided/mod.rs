//! Search on top of a network. It knows the rules and the network's values, and no solver or book.

mod kept;
mod node;
mod roll;
#[cfg(test)]
mod tests;
mod tree;

use rayon::prelude::*;

use super::Agent;
use crate::{Action, Result, Rng, State, threads};
use kept::KeptTrees;
pub use tree::{MoveReward, SearchSettings, Tree};

/// How many evaluations the searches that advance together may have between them, which bounds their memory.
const EVALUATIONS_AT_ONCE: usize = 1 << 15;
/// Fewer searches than this make batches too narrow to be worth a thread of their own.
const TREES_PER_SHARD: usize = 2;

/// Judges many positions at once.
pub trait Evaluator: Send + Sync {
    /// For each state, each legal action in rising order with its value for the mover, from −1 to 1.
    fn action_values(&self, states: &[&State]) -> Result<Vec<Vec<(Action, f32)>>>;

    /// Whether it works on the thread that asks. If not, it wants few batches, and wide ones.
    fn is_on_host(&self) -> bool {
        true
    }
}

/// The search of `search:N`, on any Q-values.
pub struct Guided<E> {
    evaluator: E,
    /// The most positions that are valued for one move.
    evaluations: usize,
    kept: KeptTrees,
}

/// Runs `work` on as many shares of the trees as suit the evaluator, each with about as many that are undecided.
pub fn in_groups(
    trees: &mut [Tree],
    evaluator: &impl Evaluator,
    work: impl Fn(&mut [&mut Tree]) -> Result<()> + Sync,
) -> Result<()> {
    let size = if evaluator.is_on_host() { threads::share(trees.len(), TREES_PER_SHARD) } else { usize::MAX };
    let mut groups: Vec<Vec<&mut Tree>> = (0..trees.len().div_ceil(size)).map(|_| Vec::new()).collect();
    let (decided, open): (Vec<_>, Vec<_>) = trees.iter_mut().partition(|tree| tree.is_decided());
    for (tree, group) in open.into_iter().chain(decided).zip((0..groups.len()).cycle()) {
        groups[group].push(tree);
    }
    threads::each_alone(groups, |mut group| work(&mut group)).into_iter().collect()
}

/// Grows the trees together, with one batch for each round. Each goes by its own counts alone,
/// so its neighbours do not change its result.
pub fn grow(trees: &mut [&mut Tree], evaluator: &impl Evaluator, is_done: impl Fn(&Tree) -> bool) -> Result<()> {
    loop {
        let mut growing: Vec<_> = trees.iter_mut().filter(|tree| tree.can_grow() && !is_done(tree)).collect();
        if growing.is_empty() {
            return Ok(());
        }
        let least = threads::least_per_task(1);
        growing.par_iter_mut().with_min_len(least).for_each(|tree| tree.choose_leaves());
        let leaves: Vec<&State> = growing.iter().flat_map(|tree| tree.leaves()).collect();
        // A round may need nothing but values that are remembered from the last move.
        let values = if leaves.is_empty() { Vec::new() } else { evaluator.action_values(&leaves)? };
        let mut values = values.into_iter();
        let answers: Vec<Vec<_>> =
            growing.iter().map(|tree| values.by_ref().take(tree.leaves().count()).collect()).collect();
        growing.into_par_iter().zip(answers).with_min_len(least).for_each(|(tree, answers)| tree.absorb(&answers));
    }
}

impl<E: Evaluator> Guided<E> {
    /// It values at most so many positions for a move.
    pub fn new(evaluator: E, evaluations: usize) -> Self {
        Self { evaluator, evaluations, kept: KeptTrees::default() }
    }

    /// The actions that are not proven to lose, best first, each with its value less what may be luck.
    /// Once the result is proven, only the actions that win soonest or lose last.
    pub fn ranked_actions(&self, state: &State) -> Result<Vec<(Action, f32)>> {
        let is_done = |tree: &Tree| tree.is_decided() || (tree.has_opinion() && state.time_limit().is_reached());
        let ranked = |tree: &Tree| {
            let root = tree.root();
            let edges = root.edges.iter().filter(|edge| match root.proven {
                Some(proven) => edge.proven == Some(proven),
                None => !edge.is_lost(),
            });
            edges.map(|edge| (edge.action as Action, edge.safe_value())).collect::<Vec<_>>()
        };
        let mut actions = self.search(&[state], is_done, ranked)?.remove(0);
        actions.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(actions)
    }

    /// What `read` finds in each state's tree, once it has grown.
    fn search<T>(
        &self,
        states: &[&State],
        is_done: impl Fn(&Tree) -> bool + Sync,
        read: impl Fn(&Tree) -> T,
    ) -> Result<Vec<T>> {
        let settings = SearchSettings {
            evaluations: self.evaluations,
            breadth: 0,
            gamma: 1.0,
            asks_for_proofs: true,
            is_clamped: true,
            reward: None,
        };
        let tree_of = |state: &&State| match self.kept.continue_from(state) {
            Some(tree) => Ok(tree),
            None => Tree::new(state, state.inner.forcing_proofs(), settings.clone()),
        };
        let mut trees: Vec<Tree> = states.iter().map(tree_of).collect::<Result<_>>()?;
        in_groups(&mut trees, &self.evaluator, |group| grow(group, &self.evaluator, &is_done))?;
        let found = trees.iter().map(read).collect();
        self.kept.keep(trees);
        Ok(found)
    }
}

impl<E: Evaluator> Agent for Guided<E> {
    fn act(&self, state: &State, _: &mut Rng) -> Result<Action> {
        let is_done = |tree: &Tree| tree.is_decided() || (tree.has_opinion() && state.time_limit().is_reached());
        Ok(self.search(&[state], is_done, Tree::best_action)?[0])
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        let states: Vec<&State> = turns.iter().map(|(state, _)| *state).collect();
        let mut actions = Vec::new();
        for group in states.chunks(EVALUATIONS_AT_ONCE.div_ceil(self.evaluations)) {
            let limits: Vec<_> = group.iter().map(|state| state.time_limit()).filter(|limit| limit.is_set()).collect();
            let is_out_of_time = || limits.iter().any(|limit| limit.is_reached());
            let is_done = |tree: &Tree| tree.is_decided() || (tree.has_opinion() && is_out_of_time());
            actions.extend(self.search(group, is_done, Tree::best_action)?);
        }
        Ok(actions)
    }

    fn is_deterministic(&self) -> bool {
        true
    }

    /// An evaluator that works elsewhere needs the wide batches of many searches.
    fn is_quick(&self) -> bool {
        !self.evaluator.is_on_host()
    }

    fn values(&self, state: &State) -> Option<Vec<(Action, f32)>> {
        let is_done = |tree: &Tree| tree.has_opinion() && state.time_limit().is_reached();
        self.search(&[state], is_done, Tree::root_values).ok()?.pop()
    }
}
