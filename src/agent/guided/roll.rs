//! What a move that is followed by dice may lead to.

use crate::{Outcome, Rng, State};

/// One way in which the dice may fall, up to the next decision.
pub struct Branch {
    pub probability: f32,
    pub end: BranchEnd,
    pub visits: u32,
}

#[derive(Clone, Copy)]
pub enum BranchEnd {
    Node(usize),
    Over(Outcome),
}

/// Every position that the dice may bring, with its probability. `None` if there are more than `most`.
pub fn positions_after_rolls(state: State, most: usize) -> Option<Vec<(State, f32)>> {
    let mut found = Vec::new();
    let mut rolls = vec![(state, 1.0)];
    while let Some((state, probability)) = rolls.pop() {
        let chances = state.chances();
        if found.len() + rolls.len() + chances.len() > most {
            return None;
        }
        for (outcome, chance) in chances {
            let next = state.after(outcome).expect("an outcome can be played");
            let list = if next.is_roll() { &mut rolls } else { &mut found };
            list.push((next, probability * chance as f32));
        }
    }
    Some(found)
}

/// The positions after so many sampled outcomes, each with an equal probability.
pub fn sampled_positions(state: &State, samples: usize, rng: &mut Rng) -> Vec<(State, f32)> {
    let mut positions = Vec::new();
    for _ in 0..samples {
        let mut rolled = state.clone();
        rolled.roll(&mut rng.fork());
        positions.push((rolled, 1.0 / samples as f32));
    }
    positions
}

/// The branch that has had the fewest visits for its probability, among those in which the game goes on.
pub fn most_neglected(branches: &mut [Branch]) -> Option<&mut Branch> {
    let due = |branch: &Branch| branch.probability / (1 + branch.visits) as f32;
    let open = branches.iter_mut().filter(|branch| matches!(branch.end, BranchEnd::Node(_)));
    open.min_by(|a, b| due(b).total_cmp(&due(a)))
}
