//! One search: a graph of positions in which each evaluation values every move of a position at once.

use std::collections::HashMap;
use std::sync::Arc;

use super::node::{Child, Node, Proven};
use super::roll::{Branch, BranchEnd, most_neglected, positions_after_rolls, sampled_positions};
use crate::rules::{NO_LIMIT, Proof, Status, key_of};
use crate::{Action, Player, Result, Rng, State};

/// A round evaluates one leaf more for this many evaluations so far, up to a limit: wide rounds are quick but blind.
const EVALUATIONS_PER_LEAF: usize = 8;
const MAX_LEAVES: usize = 16;
/// Descents that end in a known result cost no evaluation, so they need a limit of their own.
const DESCENTS_PER_EVALUATION: usize = 8;
/// The outcomes of a roll are all valued only if that can be done for about so many moves.
const MOVES_TO_COMPARE: usize = 8;
const MOST_ROLL_SAMPLES: usize = 256;
/// About 130 MB.
pub const MAX_EDGES: usize = 1 << 22;

/// Nodes, each with the edge that was taken from it.
type Path = Vec<(usize, usize)>;

/// What a move earns its mover beside the game's result, given the positions before and after it.
pub type MoveReward = Arc<dyn Fn(&State, Action, &State) -> Result<f32> + Send + Sync>;

#[derive(Clone)]
pub struct SearchSettings {
    /// The most positions that the evaluator is asked about.
    pub evaluations: usize,
    /// So many of the likeliest moves are each tried once before any is followed up.
    pub breadth: usize,
    /// The discount for each ply.
    pub gamma: f32,
    /// Whether the rules are asked what they can prove in each new position.
    pub asks_for_proofs: bool,
    /// Whether values are kept within ±1. Only then is a win the most that a move can bring, and so a proof.
    pub is_clamped: bool,
    pub reward: Option<MoveReward>,
}

pub struct Tree {
    settings: SearchSettings,
    nodes: Vec<Node>,
    rolls: Vec<Vec<Branch>>,
    /// Whether the search has come to a roll that it cannot afford.
    is_spent: bool,
    /// Whether it cannot afford every outcome of a roll, and so compares the root's moves under the same sampled ones.
    shares_rolls: bool,
    /// Transpositions and symmetric positions share a node.
    by_key: HashMap<u128, u32>,
    /// This round's descents, and the nodes that it evaluates.
    paths: Vec<Path>,
    leaves: Vec<usize>,
    evaluations: usize,
    descents: usize,
    edges: usize,
    /// The search of an earlier move. Its positions need neither the rules' proofs nor the evaluator again.
    earlier: Option<Box<Tree>>,
}

impl Tree {
    /// `proofs` are those of `state`.
    pub fn new(state: &State, proofs: Vec<Proof>, settings: SearchSettings) -> Result<Self> {
        Ok(Self::with_root(Node::new(state.clone(), state.mover()?, proofs, settings.gamma), settings))
    }

    /// A new search from a position of this tree. It reuses this tree's proofs and values, and grows as it would without.
    pub fn continued(self, key: u128, state: &State) -> Self {
        let known = self.node_of(key, state).expect("the tree holds the position");
        let next = Self::with_root(known.restarted(state.clone(), self.settings.gamma), self.settings.clone());
        Self { earlier: Some(Box::new(self)), ..next }
    }

    fn with_root(root: Node, settings: SearchSettings) -> Self {
        Self {
            settings,
            nodes: vec![root],
            rolls: Vec::new(),
            is_spent: false,
            shares_rolls: false,
            by_key: HashMap::new(),
            paths: Vec::new(),
            leaves: Vec::new(),
            evaluations: 0,
            descents: 0,
            edges: 0,
            earlier: None,
        }
    }

    /// The node of this very position. A mirror image has the same key, but other actions.
    pub fn node_of(&self, key: u128, state: &State) -> Option<&Node> {
        let node = &self.nodes[*self.by_key.get(&key)? as usize];
        (node.state == *state).then_some(node)
    }

    pub fn edge_count(&self) -> usize {
        self.edges
    }

    pub fn forget_earlier(&mut self) {
        self.earlier = None;
    }

    pub fn has_opinion(&self) -> bool {
        self.nodes[0].evaluated
    }

    /// Whether no further search could change the move.
    pub fn is_decided(&self) -> bool {
        self.nodes[0].proven.is_some() || self.nodes[0].forced().is_some()
    }

    pub fn can_grow(&self) -> bool {
        let has_room = self.evaluations < self.settings.evaluations
            && self.descents < DESCENTS_PER_EVALUATION * self.settings.evaluations
            && self.edges < MAX_EDGES
            && !self.is_spent;
        !self.has_opinion() || (has_room && self.nodes[0].proven.is_none())
    }

    pub fn choose_leaves(&mut self) {
        if !self.has_opinion() {
            self.leaves.push(0);
            return;
        }
        let width = (1 + self.evaluations / EVALUATIONS_PER_LEAF).min(MAX_LEAVES);
        let width = width.max(self.settings.breadth.saturating_sub(self.descents));
        while self.has_room_in_round(width)
            && self.evaluations + self.leaves.len() < self.settings.evaluations
            && self.can_grow()
        {
            self.descend();
        }
    }

    fn has_room_in_round(&self, width: usize) -> bool {
        if self.shares_rolls { self.root().untried().is_some() } else { self.paths.len() < width }
    }

    /// The positions of this round that the evaluator has to value.
    pub fn leaves(&self) -> impl Iterator<Item = &State> {
        let nodes = self.leaves.iter().map(|&leaf| &self.nodes[leaf]);
        nodes.filter(|node| node.remembered.is_none()).map(|node| &node.state)
    }

    /// Takes the values of [`Self::leaves`], in their order.
    pub fn absorb(&mut self, values: &[Vec<(Action, f32)>]) {
        self.evaluations += self.leaves.len();
        let is_clamped = self.settings.is_clamped;
        let mut values = values.iter();
        for leaf in std::mem::take(&mut self.leaves) {
            let node = &mut self.nodes[leaf];
            match node.remembered.take() {
                Some(remembered) => node.take_values(&remembered, is_clamped),
                None => node.take_values(values.next().expect("there are values for every leaf"), is_clamped),
            }
        }
        for path in std::mem::take(&mut self.paths) {
            for &(node, edge) in &path {
                self.nodes[node].edges[edge].pending -= 1;
            }
            self.back_up(&path);
        }
        if self.shares_rolls {
            self.nodes[0].remove_luck();
            self.is_spent = true;
        }
    }

    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    pub fn best_action(&self) -> Action {
        self.root().best().action as Action
    }

    pub fn root_values(&self) -> Vec<(Action, f32)> {
        self.nodes[0].edges.iter().map(|edge| (edge.action as Action, edge.value)).collect()
    }

    /// How much more than the mean the dice have brought the root's mover, if `action` and a roll have led to `after`.
    /// It is 0 unless the search has valued every outcome of that roll.
    pub fn luck(&self, action: Action, after: &State) -> f32 {
        let root = self.root();
        let edge = &root.edges[root.edges.partition_point(|edge| (edge.action as Action) < action)];
        let Some(Child::Roll(roll)) = edge.child.filter(|_| !self.shares_rolls) else { return 0.0 };
        let has_happened = |branch: &&Branch| match branch.end {
            BranchEnd::Node(node) => self.nodes[node].is_at(after),
            BranchEnd::Over(outcome) => after.outcome() == Some(outcome),
        };
        let branch = self.rolls[roll as usize].iter().find(has_happened);
        let value = branch.and_then(|branch| self.news_of_branch(branch, root.mover).1);
        let mean = self.news_of_roll(roll as usize, root.mover).1;
        value.zip(mean).map_or(0.0, |(value, mean)| value - mean)
    }

    fn descend(&mut self) {
        self.descents += 1;
        let mut path = Path::new();
        let mut at = 0;
        while self.nodes[at].proven.is_none() {
            let Some(edge) = self.next_edge(at) else { return self.await_values(path, &[at]) };
            path.push((at, edge));
            match self.child(at, edge) {
                None if self.is_spent => return,
                None => break,
                Some(Child::Node(child)) => at = child as usize,
                Some(Child::Roll(roll)) => {
                    let unvalued = self.unvalued_branches(roll as usize);
                    if !unvalued.is_empty() {
                        return self.await_values(path, &unvalued);
                    }
                    let Some(branch) = most_neglected(&mut self.rolls[roll as usize]) else { break };
                    branch.visits += 1;
                    let BranchEnd::Node(child) = branch.end else { break };
                    at = child;
                }
            }
        }
        self.back_up(&path);
    }

    /// Keeps a descent until this round has evaluated these nodes.
    fn await_values(&mut self, path: Path, nodes: &[usize]) {
        for &(node, edge) in &path {
            self.nodes[node].edges[edge].pending += 1;
        }
        for node in nodes {
            if !self.leaves.contains(node) {
                self.leaves.push(*node);
            }
        }
        self.paths.push(path);
    }

    fn unvalued_branches(&self, roll: usize) -> Vec<usize> {
        let mut nodes = Vec::new();
        for branch in &self.rolls[roll] {
            if let BranchEnd::Node(node) = branch.end
                && self.nodes[node].value.is_none()
            {
                nodes.push(node);
            }
        }
        nodes
    }

    /// The edge by which a descent leaves a node, or `None` if the node has to be evaluated first.
    fn next_edge(&self, at: usize) -> Option<usize> {
        let node = &self.nodes[at];
        if let Some(forced) = node.forced() {
            return Some(forced);
        }
        let is_widening = at == 0 && (self.shares_rolls || self.descents <= self.settings.breadth);
        if is_widening && let Some(untried) = node.untried() {
            return Some(untried);
        }
        if node.evaluated { node.select() } else { None }
    }

    /// What an edge leads to, unless it ends the game or the search is spent.
    fn child(&mut self, parent: usize, edge_index: usize) -> Option<Child> {
        let node = &mut self.nodes[parent];
        let edge = &mut node.edges[edge_index];
        if edge.child.is_some() || edge.is_final {
            return edge.child;
        }
        let action = edge.action as Action;
        let mut state = node.state.clone();
        let status = state.advance(action).expect("edges are legal moves");
        if let Some(reward) = &self.settings.reward {
            edge.reward = reward(&node.state, action, &state).unwrap_or_else(|error| error.raise());
        }
        let child = match status {
            Status::Over(outcome) if self.settings.is_clamped => {
                edge.prove(Proven { value: outcome.value_for(node.mover), plies: 1 }, self.settings.gamma);
                return None;
            }
            Status::Over(outcome) => {
                edge.is_final = true;
                edge.value = edge.reward + f32::from(outcome.value_for(node.mover));
                return None;
            }
            Status::ToMove(_) if state.is_roll() => Child::Roll(self.add_roll(state, parent)? as u32),
            Status::ToMove(mover) => Child::Node(self.node_for(state, mover) as u32),
        };
        self.nodes[parent].edges[edge_index].child = Some(child);
        Some(child)
    }

    /// A roll is worth the mean over all its outcomes. A few of them would be mostly luck, so a roll with more
    /// outcomes than there are evaluations left ends the search. If the very first would leave too few for the other
    /// moves, the root's moves are each tried with the same sampled outcomes instead, which shows how they differ.
    fn add_roll(&mut self, state: State, parent: usize) -> Option<usize> {
        let evaluations_left = self.settings.evaluations.saturating_sub(self.evaluations + self.leaves.len());
        let is_the_first = parent == 0 && self.rolls.is_empty();
        let moves = self.root().edges.len();
        let rolls_to_afford = if is_the_first { (moves - 1).clamp(1, MOVES_TO_COMPARE) } else { 1 };
        let affordable = evaluations_left / rolls_to_afford;
        let all = if self.shares_rolls { None } else { positions_after_rolls(state.clone(), affordable) };
        let positions = match all {
            Some(positions) => positions,
            None if is_the_first || (parent == 0 && self.shares_rolls) => {
                self.shares_rolls = true;
                let root = &self.root().state;
                let seed = key_of(&(root.to_bytes(), root.plies())) as u64;
                let samples = ((self.settings.evaluations - 1) / moves).clamp(1, MOST_ROLL_SAMPLES);
                sampled_positions(&state, samples, &mut Rng::new(seed))
            }
            None => {
                self.is_spent = true;
                return None;
            }
        };
        let mut branches = Vec::new();
        for (state, probability) in positions {
            let end = match state.inner.status() {
                Status::Over(outcome) => BranchEnd::Over(outcome),
                Status::ToMove(mover) => BranchEnd::Node(self.node_for(state, mover)),
            };
            branches.push(Branch { probability, end, visits: 0 });
        }
        self.rolls.push(branches);
        Some(self.rolls.len() - 1)
    }

    /// The node of a position, which is made unless the tree has it.
    fn node_for(&mut self, state: State, mover: Player) -> usize {
        let new_index = self.nodes.len() as u32;
        // Symmetric positions share a key, and a reward may tell them apart.
        let key = if self.settings.is_clamped { key_in_search(&state) } else { None };
        let index = key.map_or(new_index, |key| *self.by_key.entry(key).or_insert(new_index));
        if index == new_index {
            self.nodes.push(self.new_node(key, state, mover));
            self.edges += self.nodes[index as usize].edges.len();
        }
        index as usize
    }

    fn new_node(&self, key: Option<u128>, state: State, mover: Player) -> Node {
        if let (Some(earlier), Some(key)) = (&self.earlier, key)
            && let Some(known) = earlier.node_of(key, &state)
        {
            return known.restarted(state, self.settings.gamma);
        }
        let proofs = if self.settings.asks_for_proofs { state.inner.forcing_proofs() } else { Vec::new() };
        Node::new(state, mover, proofs, self.settings.gamma)
    }

    /// What a node says of the move that `mover` made into it: a proof, and its discounted value if it has one.
    fn news_of(&self, node: usize, mover: Player) -> (Option<Proven>, Option<f32>) {
        let node = &self.nodes[node];
        let sign = node.mover.sign(mover);
        let proven =
            node.proven.map(|Proven { value, plies }| Proven { value: sign * value, plies: plies.saturating_add(1) });
        (proven, node.value.map(|value| f32::from(sign) * self.settings.gamma * value))
    }

    fn news_of_branch(&self, branch: &Branch, mover: Player) -> (Option<Proven>, Option<f32>) {
        match branch.end {
            BranchEnd::Node(node) => self.news_of(node, mover),
            BranchEnd::Over(outcome) => {
                let value = outcome.value_for(mover);
                (Some(Proven { value, plies: 1 }).filter(|_| self.settings.is_clamped), Some(value.into()))
            }
        }
    }

    /// The same for a roll. It is proven only if every outcome has the same result.
    fn news_of_roll(&self, roll: usize, mover: Player) -> (Option<Proven>, Option<f32>) {
        let mut proofs = Vec::new();
        let mut mean = Some(0.0);
        for branch in &self.rolls[roll] {
            let (proven, value) = self.news_of_branch(branch, mover);
            proofs.push(proven);
            mean = mean.zip(value).map(|(mean, value)| mean + branch.probability * value);
        }
        let results: Vec<Option<i8>> = proofs.iter().map(|proven| proven.map(|proven| proven.value)).collect();
        let longest = proofs.into_iter().flatten().max_by_key(|proven| proven.plies);
        (longest.filter(|_| !self.shares_rolls && results.iter().all(|&result| result == results[0])), mean)
    }

    fn back_up(&mut self, path: &Path) {
        for &(at, edge) in path.iter().rev() {
            let mover = self.nodes[at].mover;
            let news = match self.nodes[at].edges[edge].child {
                Some(Child::Node(child)) => self.news_of(child as usize, mover),
                Some(Child::Roll(roll)) => self.news_of_roll(roll as usize, mover),
                None => (None, None),
            };
            let edge = &mut self.nodes[at].edges[edge];
            edge.visits += 1;
            match news {
                (Some(proven), _) => edge.prove(proven, self.settings.gamma),
                (None, Some(value)) => edge.value = edge.reward + value,
                (None, None) => {}
            }
            self.nodes[at].update();
        }
    }
}

/// Under a ply limit, a position counts together with its plies. So the graph has no cycle, and a draw by the limit
/// is not taken for a draw wherever the position comes up.
pub fn key_in_search(state: &State) -> Option<u128> {
    let key = state.inner.key()?;
    Some(if state.inner.spec().ply_limit() == NO_LIMIT { key } else { key_of(&(key, state.plies())) })
}
