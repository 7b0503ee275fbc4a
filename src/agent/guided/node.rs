//! A position in a search, with what is known of each move. All values are for its mover.

use crate::rules::Proof;
use crate::{Action, Player, State};

/// How far a move's prior may lift it above its value.
const EXPLORATION: f32 = 1.0;
/// The priors are a softmax of the network's values at this temperature.
const PRIOR_TEMPERATURE: f32 = 0.3;
/// The share of a node's value that comes from its best move, and not from the mean of those tried.
const GREED: f32 = 0.3;
/// When the move is chosen, a value loses this over the root of its visits.
const CAUTION: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Proven {
    pub value: i8,
    pub plies: u16,
}

impl Proven {
    /// Sooner wins and later losses rank higher.
    pub fn rank(self) -> (i8, i32) {
        (self.value, -i32::from(self.value) * i32::from(self.plies))
    }
}

/// Where a move leads, once it has been tried: to an index among the tree's nodes, or among its rolls.
#[derive(Clone, Copy)]
pub enum Child {
    Node(u32),
    Roll(u32),
}

pub struct Edge {
    pub action: u32,
    pub child: Option<Child>,
    pub prior: f32,
    /// The network's own value.
    pub guess: f32,
    /// The best knowledge so far: the guess, the child's value or the proven one.
    pub value: f32,
    /// What the move earns its mover beside the game's result. It is known once the move has been tried.
    pub reward: f32,
    /// The move ends the game, so its value is exact. It is no proof, since another move may earn more.
    pub is_final: bool,
    pub visits: u32,
    /// Descents of this round that await their evaluation.
    pub pending: u16,
    pub proven: Option<Proven>,
}

impl Edge {
    pub fn is_lost(&self) -> bool {
        self.proven.is_some_and(|proven| proven.value < 0)
    }

    fn is_exact(&self) -> bool {
        self.proven.is_some() || self.is_final
    }

    pub fn prove(&mut self, proven: Proven, gamma: f32) {
        self.proven = Some(proven);
        self.value = f32::from(proven.value) * gamma.powi(i32::from(proven.plies) - 1);
    }

    /// The value, less what may be luck.
    pub fn safe_value(&self) -> f32 {
        self.value - if self.is_exact() { 0.0 } else { CAUTION / (1.0 + self.visits as f32).sqrt() }
    }
}

pub struct Node {
    pub state: State,
    pub mover: Player,
    pub edges: Vec<Edge>,
    /// What the rules proved before any search.
    pub proofs: Vec<Proof>,
    /// The evaluator's values from the search of an earlier move, until this search would have asked for them.
    pub remembered: Option<Vec<(Action, f32)>>,
    pub evaluated: bool,
    /// `None` until this node, or the end of its forced line, has been evaluated.
    pub value: Option<f32>,
    pub proven: Option<Proven>,
}

impl Node {
    pub fn new(state: State, mover: Player, proofs: Vec<Proof>, gamma: f32) -> Self {
        let edge = |action: Action| Edge {
            action: action as u32,
            child: None,
            prior: 0.0,
            guess: 0.0,
            value: 0.0,
            reward: 0.0,
            is_final: false,
            visits: 0,
            pending: 0,
            proven: None,
        };
        let mut edges: Vec<Edge> = state.legal_actions().into_iter().map(edge).collect();
        for proof in &proofs {
            let at = edges.partition_point(|edge| (edge.action as Action) < proof.action);
            edges[at].prove(Proven { value: proof.value, plies: proof.plies.into() }, gamma);
        }
        let mut node =
            Self { state, mover, edges, proofs, remembered: None, evaluated: false, value: None, proven: None };
        node.update();
        node
    }

    /// For a new search of the same position: the proofs and the evaluator's values, but no visits.
    pub fn restarted(&self, state: State, gamma: f32) -> Self {
        let guesses = || self.edges.iter().map(|edge| (edge.action as Action, edge.guess)).collect();
        let remembered = if self.evaluated { Some(guesses()) } else { self.remembered.clone() };
        Self { remembered, ..Self::new(state, self.mover, self.proofs.clone(), gamma) }
    }

    /// Whether `state` is its position, though other moves may have led to it.
    pub fn is_at(&self, state: &State) -> bool {
        self.state == *state || state.inner.key().is_some_and(|key| self.state.inner.key() == Some(key))
    }

    /// The one move that does not lose, if there is only one. It needs no evaluation.
    pub fn forced(&self) -> Option<usize> {
        let mut open = self.edges.iter().enumerate().filter(|(_, edge)| !edge.is_lost());
        open.next().filter(|_| open.next().is_none()).map(|(at, _)| at)
    }

    pub fn take_values(&mut self, values: &[(Action, f32)], is_clamped: bool) {
        let top = if is_clamped { 1.0 } else { values.iter().map(|&(_, value)| value).fold(f32::MIN, f32::max) };
        for (edge, &(_, value)) in self.edges.iter_mut().zip(values) {
            edge.guess = if is_clamped { value.clamp(-1.0, 1.0) } else { value };
            edge.value = if edge.is_exact() { edge.value } else { edge.guess };
            edge.prior = ((edge.guess - top) / PRIOR_TEMPERATURE).exp();
        }
        self.evaluated = true;
        self.update();
    }

    /// Works out the value and the proof from the edges. A refuted move drops out of the mean altogether.
    pub fn update(&mut self) {
        let best_proof = self.edges.iter().filter_map(|edge| edge.proven).max_by_key(|proven| proven.rank());
        if let Some(proven) =
            best_proof.filter(|best| best.value > 0 || self.edges.iter().all(|edge| edge.proven.is_some()))
        {
            self.proven = Some(proven);
            self.value = Some(proven.value.into());
        } else if let Some(forced) = self.forced().map(|at| &self.edges[at]) {
            self.value = (self.evaluated || forced.visits > 0).then_some(forced.value);
        } else if self.evaluated {
            let value = self.estimate();
            self.value = Some(best_proof.map_or(value, |floor| value.max(floor.value.into())));
        }
    }

    /// A blend of the best move's value and the mean over the visits, in which the network's value counts as one visit.
    fn estimate(&self) -> f32 {
        let mut network_value = f32::MIN;
        let mut total = 0.0;
        let mut visits = 1.0;
        let mut best_safe_value = f32::MIN;
        let mut best_value = 0.0;
        for edge in self.edges.iter().filter(|edge| !edge.is_lost()) {
            network_value = network_value.max(if edge.is_exact() { edge.value } else { edge.guess });
            total += edge.visits as f32 * edge.value;
            visits += edge.visits as f32;
            // The first test saves most of the square roots.
            if edge.value > best_safe_value && edge.safe_value() > best_safe_value {
                best_safe_value = edge.safe_value();
                best_value = edge.value;
            }
        }
        GREED * best_value + (1.0 - GREED) * (network_value + total) / visits
    }

    /// Moves that were tried under the same sampled outcomes share their luck. This shifts their values alike, until
    /// their mean is that of the network's values for them.
    pub fn remove_luck(&mut self) {
        let is_rolled = |edge: &&mut Edge| matches!(edge.child, Some(Child::Roll(_)));
        let rolled: Vec<&mut Edge> = self.edges.iter_mut().filter(is_rolled).collect();
        let luck = rolled.iter().map(|edge| edge.value - edge.guess).sum::<f32>() / rolled.len() as f32;
        for edge in rolled {
            edge.value -= luck;
        }
        self.update();
    }

    /// The move to play.
    pub fn best(&self) -> &Edge {
        let open = self.edges.iter().filter(|edge| !edge.is_lost());
        let best = match self.proven {
            Some(proven) => self.edges.iter().find(|edge| edge.proven == Some(proven)),
            None => open.min_by(|a, b| b.safe_value().total_cmp(&a.safe_value())),
        };
        best.expect("an unfinished position has a move")
    }

    /// The likeliest move that no descent has taken yet.
    pub fn untried(&self) -> Option<usize> {
        let is_untried = |edge: &Edge| edge.proven.is_none() && edge.visits == 0 && edge.pending == 0;
        let untried = self.edges.iter().enumerate().filter(|(_, edge)| is_untried(edge));
        untried.min_by(|a, b| b.1.guess.total_cmp(&a.1.guess)).map(|(at, _)| at)
    }

    /// PUCT among the unproven moves, with pending descents counted as visits that lost.
    pub fn select(&self) -> Option<usize> {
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
