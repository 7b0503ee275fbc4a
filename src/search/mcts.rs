//! UCT with uniform playouts, passing proven results up the tree. At a roll, the dice choose the child.

use std::ops::Range;

use crate::rules::chance::{MAX_ROLLS_IN_A_ROW, roll};
use crate::rules::{Rules, Status};
use crate::{Action, Outcome, Player, Rng};

/// For values from −1 to 1.
const EXPLORATION: f32 = 1.4;

/// The tree stops growing here, at about half a gigabyte.
const MAX_NODES: usize = 1 << 24;

const PLAYOUTS_BETWEEN_QUESTIONS: usize = 32;

struct Node {
    action: u32,
    visits: u32,
    /// The sum of results, for the player who chose `action`.
    total: f32,
    proven: Option<Outcome>,
    children: Range<u32>,
}

impl Node {
    fn new(action: Action, proven: Option<Outcome>) -> Self {
        Self { action: action as u32, visits: 0, total: 0.0, proven, children: 0..0 }
    }
}

/// How long the game may still last.
#[derive(Clone, Copy)]
struct Left {
    plies: u32,
    rolls_in_a_row: u16,
}

impl Left {
    fn after(self, is_roll: bool) -> Self {
        if is_roll {
            Self { rolls_in_a_row: self.rolls_in_a_row - 1, ..self }
        } else {
            Self { plies: self.plies - 1, rolls_in_a_row: MAX_ROLLS_IN_A_ROW }
        }
    }

    fn outcome(self, status: Status) -> Option<Outcome> {
        status.outcome().or((self.plies == 0 || self.rolls_in_a_row == 0).then_some(Outcome::Draw))
    }
}

pub fn mcts_action<R: Rules>(
    rules: &R,
    position: &R::Position,
    plies_left: u32,
    playouts: usize,
    rng: &mut Rng,
    go_on: &dyn Fn() -> bool,
) -> Action {
    let mut tree = Tree { rules, nodes: vec![Node::new(0, None)] };
    let left = Left { plies: plies_left, rolls_in_a_row: MAX_ROLLS_IN_A_ROW };
    tree.expand(0, position, left, rng);
    for done in 1..=playouts {
        if tree.nodes[0].proven.is_some() || (done % PLAYOUTS_BETWEEN_QUESTIONS == 0 && !go_on()) {
            break;
        }
        tree.simulate(0, position.clone(), left, rng);
    }
    let mover = rules.mover(position);
    let merit =
        |node: &Node| (node.proven.map_or(0, |outcome| outcome.value_for(mover)), node.visits, node.total as i64);
    let best = tree.children(0).iter().max_by_key(|node| merit(node));
    best.expect("an unfinished position has a move").action as Action
}

struct Tree<'a, R> {
    rules: &'a R,
    nodes: Vec<Node>,
}

impl<R: Rules> Tree<'_, R> {
    fn children(&self, node: usize) -> &[Node] {
        let Range { start, end } = self.nodes[node].children;
        &self.nodes[start as usize..end as usize]
    }

    fn expand(&mut self, node: usize, position: &R::Position, left: Left, rng: &mut Rng) {
        let mut actions: Vec<Action> = self.rules.chances(position).into_iter().map(|(outcome, _)| outcome).collect();
        let is_roll = !actions.is_empty();
        if !is_roll {
            actions = self.rules.legal_actions(position);
            rng.shuffle(&mut actions);
        }
        let start = self.nodes.len() as u32;
        for action in actions {
            let proven = left.after(is_roll).outcome(self.rules.status(&self.rules.after(position, action)));
            self.nodes.push(Node::new(action, proven));
        }
        self.nodes[node].children = start..self.nodes.len() as u32;
        self.prove(node, (!is_roll).then(|| self.rules.mover(position)));
    }

    /// A move is proven by one winning child, or once all its children are. A roll has no `mover`, and all must agree.
    fn prove(&mut self, node: usize, mover: Option<Player>) {
        let children = self.children(node);
        let Some(mover) = mover else {
            if children.iter().all(|child| child.proven == children[0].proven) {
                self.nodes[node].proven = children[0].proven;
            }
            return;
        };
        let best = children.iter().filter_map(|child| child.proven).max_by_key(|outcome| outcome.value_for(mover));
        if best == Some(Outcome::Win(mover)) || children.iter().all(|child| child.proven.is_some()) {
            self.nodes[node].proven = best;
        }
    }

    fn simulate(&mut self, node: usize, mut position: R::Position, left: Left, rng: &mut Rng) -> Outcome {
        let Node { visits, proven, ref children, .. } = self.nodes[node];
        if proven.is_none() && children.is_empty() && visits > 0 && self.nodes.len() < MAX_NODES {
            self.expand(node, &position, left, rng);
        }
        self.nodes[node].visits += 1;
        if let Some(outcome) = self.nodes[node].proven {
            return outcome;
        }
        if self.nodes[node].children.is_empty() {
            return self.playout(position, left, rng);
        }
        let mover = self.rules.mover(&position);
        let chances = self.rules.chances(&position);
        let is_roll = !chances.is_empty();
        let child = if is_roll { self.child_for(node, roll(&chances, rng)) } else { self.select(node, mover) };
        self.rules.play(&mut position, self.nodes[child].action as Action);
        let outcome = self.simulate(child, position, left.after(is_roll), rng);
        self.nodes[child].total += f32::from(outcome.value_for(mover));
        if self.nodes[child].proven.is_some() {
            self.prove(node, (!is_roll).then_some(mover));
        }
        outcome
    }

    fn child_for(&self, node: usize, outcome: Action) -> usize {
        let index = self.children(node).iter().position(|child| child.action as Action == outcome);
        self.nodes[node].children.start as usize + index.expect("a roll always has the same outcomes")
    }

    fn select(&self, node: usize, mover: Player) -> usize {
        let log_visits = (self.nodes[node].visits as f32).ln();
        let mut best = (0, f32::NEG_INFINITY);
        for (index, child) in self.children(node).iter().enumerate() {
            let visits = child.visits as f32;
            let upper_bound = match child.proven {
                Some(outcome) => outcome.value_for(mover).into(),
                None if child.visits == 0 => return self.nodes[node].children.start as usize + index,
                None => child.total / visits + EXPLORATION * (log_visits / visits).sqrt(),
            };
            if upper_bound > best.1 {
                best = (index, upper_bound);
            }
        }
        self.nodes[node].children.start as usize + best.0
    }

    fn playout(&self, mut position: R::Position, mut left: Left, rng: &mut Rng) -> Outcome {
        loop {
            if let Some(outcome) = left.outcome(self.rules.status(&position)) {
                return outcome;
            }
            let chances = self.rules.chances(&position);
            let action =
                if chances.is_empty() { self.rules.random_action(&position, rng) } else { roll(&chances, rng) };
            self.rules.play(&mut position, action);
            left = left.after(!chances.is_empty());
        }
    }
}
