//! One search: a graph of positions in which each evaluation values every move of a position at once.
//!
//! All values are for the mover of the node that holds them.

use std::collections::HashMap;

use crate::rules::Status;
use crate::{Action, Player, Result, State};

/// How far a move's prior may lift it above its value.
const EXPLORATION: f32 = 1.0;
/// The priors are a softmax of the network's values at this temperature.
const PRIOR_TEMPERATURE: f32 = 0.3;
/// The share of a node's value that comes from its best move, and not from the mean of those tried.
const GREED: f32 = 0.3;
/// When the move is chosen, a value loses this over the root of its visits.
const CAUTION: f32 = 0.3;

/// A round evaluates one leaf more for this many evaluations so far, up to a limit: wide rounds are quick but blind.
const EVALUATIONS_PER_LEAF: usize = 8;
const MAX_LEAVES: usize = 16;
/// Descents that end in a known result cost no evaluation, so they need a limit of their own.
const DESCENTS_PER_EVALUATION: usize = 8;
/// About 130 MB.
const MAX_EDGES: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Proven {
    value: i8,
    plies: u16,
}

impl Proven {
    /// Sooner wins and later losses rank higher.
    fn rank(self) -> (i8, i32) {
        (self.value, -i32::from(self.value) * i32::from(self.plies))
    }
}

struct Edge {
    action: u32,
    child: Option<u32>,
    prior: f32,
    /// The network's own value.
    guess: f32,
    /// The best knowledge so far: the guess, the child's value or the proven one.
    value: f32,
    visits: u32,
    /// Descents of this round that await their evaluation.
    pending: u16,
    proven: Option<Proven>,
}

impl Edge {
    fn is_lost(&self) -> bool {
        self.proven.is_some_and(|proven| proven.value < 0)
    }

    fn prove(&mut self, proven: Proven) {
        (self.proven, self.value) = (Some(proven), proven.value.into());
    }

    /// The value, less what may be luck.
    fn safe_value(&self) -> f32 {
        self.value - if self.proven.is_some() { 0.0 } else { CAUTION / (1.0 + self.visits as f32).sqrt() }
    }
}

struct Node {
    state: State,
    mover: Player,
    edges: Vec<Edge>,
    evaluated: bool,
    /// `None` until this node, or the end of its forced line, has been evaluated.
    value: Option<f32>,
    proven: Option<Proven>,
}

impl Node {
    fn new(state: State, mover: Player) -> Self {
        let edge = |action: Action| Edge {
            action: action as u32,
            child: None,
            prior: 0.0,
            guess: 0.0,
            value: 0.0,
            visits: 0,
            pending: 0,
            proven: None,
        };
        let mut edges: Vec<Edge> = state.legal_actions().into_iter().map(edge).collect();
        for proof in state.inner.proofs() {
            let at = edges.partition_point(|edge| (edge.action as Action) < proof.action);
            edges[at].prove(Proven { value: proof.value, plies: proof.plies.into() });
        }
        let mut node = Self { state, mover, edges, evaluated: false, value: None, proven: None };
        node.update();
        node
    }

    /// The one move that does not lose, if there is only one. It needs no evaluation.
    fn forced(&self) -> Option<usize> {
        let mut open = self.edges.iter().enumerate().filter(|(_, edge)| !edge.is_lost());
        open.next().filter(|_| open.next().is_none()).map(|(at, _)| at)
    }

    fn take_values(&mut self, values: &[(Action, f32)]) {
        for (edge, &(_, value)) in self.edges.iter_mut().zip(values) {
            edge.guess = value.clamp(-1.0, 1.0);
            edge.value = edge.proven.map_or(edge.guess, |proven| proven.value.into());
            edge.prior = ((edge.guess - 1.0) / PRIOR_TEMPERATURE).exp();
        }
        self.evaluated = true;
        self.update();
    }

    /// Works out the value and the proof from the edges. A refuted move drops out of the mean altogether.
    fn update(&mut self) {
        let best_proof = self.edges.iter().filter_map(|edge| edge.proven).max_by_key(|proven| proven.rank());
        if let Some(proven) =
            best_proof.filter(|best| best.value > 0 || self.edges.iter().all(|edge| edge.proven.is_some()))
        {
            (self.proven, self.value) = (Some(proven), Some(proven.value.into()));
        } else if let Some(forced) = self.forced().map(|at| &self.edges[at]) {
            self.value = (self.evaluated || forced.visits > 0).then_some(forced.value);
        } else if self.evaluated {
            let (mut own, mut total, mut visits, mut best) = (-1.0_f32, 0.0, 1.0, (f32::MIN, 0.0));
            for edge in self.edges.iter().filter(|edge| !edge.is_lost()) {
                own = own.max(if edge.proven.is_some() { edge.value } else { edge.guess });
                total += edge.visits as f32 * edge.value;
                visits += edge.visits as f32;
                if edge.value > best.0 && edge.safe_value() > best.0 {
                    best = (edge.safe_value(), edge.value);
                }
            }
            let value = GREED * best.1 + (1.0 - GREED) * (own + total) / visits;
            self.value = Some(best_proof.map_or(value, |floor| value.max(floor.value.into())));
        }
    }

    /// PUCT among the unproven moves, with pending descents counted as visits that lost.
    fn select(&self) -> Option<usize> {
        let open = || self.edges.iter().enumerate().filter(|(_, edge)| edge.proven.is_none());
        let (visits, priors) = open().fold((1, 0.0), |(visits, priors), (_, edge)| {
            (visits + edge.visits + u32::from(edge.pending), priors + edge.prior)
        });
        let reach = EXPLORATION * (visits as f32).sqrt() / f32::max(priors, f32::MIN_POSITIVE);
        let promise = |edge: &Edge| {
            let (weight, pending) = (1.0 + edge.visits as f32, f32::from(edge.pending));
            (edge.value * weight - pending + reach * edge.prior) / (weight + pending)
        };
        open().map(|(at, edge)| (at, promise(edge))).min_by(|a, b| b.1.total_cmp(&a.1)).map(|(at, _)| at)
    }
}

/// Nodes, each with the edge that was taken from it.
type Path = Vec<(usize, usize)>;

pub struct Tree {
    nodes: Vec<Node>,
    /// Transpositions and symmetric positions share a node.
    by_key: HashMap<u128, u32>,
    /// This round's descents, and the nodes that it evaluates.
    paths: Vec<Path>,
    leaves: Vec<usize>,
    max_evaluations: usize,
    evaluations: usize,
    descents: usize,
    edges: usize,
}

impl Tree {
    pub fn new(state: &State, max_evaluations: usize) -> Result<Self> {
        let nodes = vec![Node::new(state.clone(), state.mover()?)];
        let (by_key, paths, leaves) = Default::default();
        Ok(Self { nodes, by_key, paths, leaves, max_evaluations, evaluations: 0, descents: 0, edges: 0 })
    }

    pub fn has_opinion(&self) -> bool {
        self.nodes[0].evaluated
    }

    /// Whether no further search could change the move.
    pub fn is_decided(&self) -> bool {
        self.nodes[0].proven.is_some() || self.nodes[0].forced().is_some()
    }

    pub fn can_grow(&self) -> bool {
        let has_room = self.evaluations < self.max_evaluations
            && self.descents < DESCENTS_PER_EVALUATION * self.max_evaluations
            && self.edges < MAX_EDGES;
        !self.has_opinion() || (has_room && self.nodes[0].proven.is_none())
    }

    pub fn choose_leaves(&mut self) {
        if !self.has_opinion() {
            return self.leaves.push(0);
        }
        let width = (1 + self.evaluations / EVALUATIONS_PER_LEAF).min(MAX_LEAVES);
        while self.paths.len() < width && self.evaluations + self.leaves.len() < self.max_evaluations && self.can_grow()
        {
            self.descend();
        }
    }

    pub fn leaves(&self) -> impl Iterator<Item = &State> {
        self.leaves.iter().map(|&leaf| &self.nodes[leaf].state)
    }

    /// Takes the values of [`Self::leaves`], in their order.
    pub fn absorb(&mut self, values: &[Vec<(Action, f32)>]) {
        self.evaluations += self.leaves.len();
        for (leaf, values) in std::mem::take(&mut self.leaves).into_iter().zip(values) {
            self.nodes[leaf].take_values(values);
        }
        for path in std::mem::take(&mut self.paths) {
            path.iter().for_each(|&(node, edge)| self.nodes[node].edges[edge].pending -= 1);
            self.back_up(&path);
        }
    }

    pub fn best_action(&self) -> Action {
        let root = &self.nodes[0];
        let best = match root.proven {
            Some(proven) => root.edges.iter().find(|edge| edge.proven == Some(proven)),
            None => root
                .edges
                .iter()
                .filter(|edge| !edge.is_lost())
                .min_by(|a, b| b.safe_value().total_cmp(&a.safe_value())),
        };
        best.expect("an unfinished position has a move").action as Action
    }

    pub fn root_values(&self) -> Vec<(Action, f32)> {
        self.nodes[0].edges.iter().map(|edge| (edge.action as Action, edge.value)).collect()
    }

    fn descend(&mut self) {
        self.descents += 1;
        let (mut path, mut at) = (Path::new(), 0);
        while self.nodes[at].proven.is_none() {
            let node = &self.nodes[at];
            let Some(edge) = node.forced().or_else(|| node.evaluated.then(|| node.select()).flatten()) else {
                path.iter().for_each(|&(node, edge)| self.nodes[node].edges[edge].pending += 1);
                self.leaves.extend((!self.leaves.contains(&at)).then_some(at));
                return self.paths.push(path);
            };
            path.push((at, edge));
            let Some(child) = self.child(at, edge) else { break };
            at = child;
        }
        self.back_up(&path);
    }

    /// The node that an edge leads to, unless it ends the game.
    fn child(&mut self, parent: usize, edge: usize) -> Option<usize> {
        let (new_index, node) = (self.nodes.len() as u32, &mut self.nodes[parent]);
        let edge = &mut node.edges[edge];
        if let Some(child) = edge.child {
            return Some(child as usize);
        }
        let mut state = node.state.clone();
        match state.advance(edge.action as Action).expect("edges are legal moves") {
            Status::Over(outcome) => {
                edge.prove(Proven { value: outcome.value_for(node.mover), plies: 1 });
                None
            }
            Status::ToMove(mover) => {
                let known = state.inner.key().map(|key| *self.by_key.entry(key).or_insert(new_index));
                let child = *edge.child.insert(known.unwrap_or(new_index));
                if child == new_index {
                    self.nodes.push(Node::new(state, mover));
                    self.edges += self.nodes[child as usize].edges.len();
                }
                Some(child as usize)
            }
        }
    }

    fn back_up(&mut self, path: &Path) {
        for &(at, edge) in path.iter().rev() {
            let child = self.nodes[at].edges[edge].child.map(|child| &self.nodes[child as usize]);
            let news = child.map(|child| (child.mover.sign(self.nodes[at].mover), child.proven, child.value));
            let edge = &mut self.nodes[at].edges[edge];
            edge.visits += 1;
            match news {
                Some((sign, Some(Proven { value, plies }), _)) => {
                    edge.prove(Proven { value: sign * value, plies: plies + 1 })
                }
                Some((sign, None, Some(value))) => edge.value = f32::from(sign) * value,
                _ => {}
            }
            self.nodes[at].update();
        }
    }
}
