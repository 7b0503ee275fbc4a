//! One search: a graph of positions in which each evaluation values every move of a position at once.

use std::collections::HashMap;
use std::sync::Arc;

use super::node::{Node, Proven};
use crate::rules::{Proof, Status};
use crate::{Action, Player, Result, State};

/// A round evaluates one leaf more for this many evaluations so far, up to a limit: wide rounds are quick but blind.
const EVALUATIONS_PER_LEAF: usize = 8;
const MAX_LEAVES: usize = 16;
/// Descents that end in a known result cost no evaluation, so they need a limit of their own.
const DESCENTS_PER_EVALUATION: usize = 8;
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
            && self.edges < MAX_EDGES;
        !self.has_opinion() || (has_room && self.nodes[0].proven.is_none())
    }

    pub fn choose_leaves(&mut self) {
        if !self.has_opinion() {
            self.leaves.push(0);
            return;
        }
        let width = (1 + self.evaluations / EVALUATIONS_PER_LEAF).min(MAX_LEAVES);
        let width = width.max(self.settings.breadth.saturating_sub(self.descents));
        while self.paths.len() < width
            && self.evaluations + self.leaves.len() < self.settings.evaluations
            && self.can_grow()
        {
            self.descend();
        }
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

    fn descend(&mut self) {
        self.descents += 1;
        let mut path = Path::new();
        let mut at = 0;
        while self.nodes[at].proven.is_none() {
            let Some(edge) = self.next_edge(at) else {
                for &(node, edge) in &path {
                    self.nodes[node].edges[edge].pending += 1;
                }
                if !self.leaves.contains(&at) {
                    self.leaves.push(at);
                }
                self.paths.push(path);
                return;
            };
            path.push((at, edge));
            let Some(child) = self.child(at, edge) else { break };
            at = child;
        }
        self.back_up(&path);
    }

    /// The edge by which a descent leaves a node, or `None` if the node has to be evaluated first.
    fn next_edge(&self, at: usize) -> Option<usize> {
        let node = &self.nodes[at];
        if let Some(forced) = node.forced() {
            return Some(forced);
        }
        let is_widening = at == 0 && self.descents <= self.settings.breadth;
        if is_widening && let Some(untried) = node.untried() {
            return Some(untried);
        }
        if node.evaluated { node.select() } else { None }
    }

    /// The node that an edge leads to, unless it ends the game.
    fn child(&mut self, parent: usize, edge: usize) -> Option<usize> {
        let new_index = self.nodes.len() as u32;
        let node = &mut self.nodes[parent];
        let edge = &mut node.edges[edge];
        if let Some(child) = edge.child {
            return Some(child as usize);
        }
        if edge.is_final {
            return None;
        }
        let action = edge.action as Action;
        let mut state = node.state.clone();
        let status = state.advance(action).expect("edges are legal moves");
        if let Some(reward) = &self.settings.reward {
            edge.reward = reward(&node.state, action, &state).unwrap_or_else(|error| error.raise());
        }
        match status {
            Status::Over(outcome) if self.settings.is_clamped => {
                edge.prove(Proven { value: outcome.value_for(node.mover), plies: 1 }, self.settings.gamma);
                None
            }
            Status::Over(outcome) => {
                edge.is_final = true;
                edge.value = edge.reward + f32::from(outcome.value_for(node.mover));
                None
            }
            Status::ToMove(mover) => {
                // Symmetric positions share a key, and a reward may tell them apart.
                let key = if self.settings.is_clamped { state.inner.key() } else { None };
                let known = key.map(|key| *self.by_key.entry(key).or_insert(new_index));
                let child = *edge.child.insert(known.unwrap_or(new_index));
                if child == new_index {
                    self.nodes.push(self.new_node(key, state, mover));
                    self.edges += self.nodes[child as usize].edges.len();
                }
                Some(child as usize)
            }
        }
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

    fn back_up(&mut self, path: &Path) {
        for &(at, edge) in path.iter().rev() {
            let child = self.nodes[at].edges[edge].child.map(|child| &self.nodes[child as usize]);
            let news = child.map(|child| (child.mover.sign(self.nodes[at].mover), child.proven, child.value));
            let edge = &mut self.nodes[at].edges[edge];
            edge.visits += 1;
            match news {
                Some((sign, Some(Proven { value, plies }), _)) => {
                    edge.prove(Proven { value: sign * value, plies: plies + 1 }, self.settings.gamma)
                }
                Some((sign, None, Some(value))) => {
                    edge.value = edge.reward + f32::from(sign) * self.settings.gamma * value;
                }
                _ => {}
            }
            self.nodes[at].update();
        }
    }
}
