//! The small search that values each position as it is played.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::targets::{Evidence, Target, Targets};
use crate::agent::guided::{self, MoveReward, SearchSettings, Tree};
use crate::config::Stage;
use crate::dqn::Networks;
use crate::dqn::method::ActionValues;
use crate::{Action, Result, State};

/// The searched values become shares of the ranking by a softmax at this temperature.
const SHARE_TEMPERATURE: f32 = 0.05;

/// A position's search, before its move is chosen.
pub struct Search {
    tree: Tree,
    /// The values that go into the targets: the tree's or, without a look-ahead, the target network's.
    values: ActionValues,
}

/// A position's targets, and what the returns need of its search. Values are for its mover.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchResult {
    #[serde(rename = "valuation")]
    pub targets: Targets,
    pub best_value: f32,
    pub played_value: f32,
    /// Whether the best value is proven.
    pub is_certain: bool,
    /// Whether the move played was the only one that did not lose.
    pub was_forced: bool,
    /// What the dice that followed the move played brought beyond their mean, where the search knows that.
    #[serde(default)]
    pub luck: f32,
}

/// The online network values the moves of each state, and so chooses those that are followed up.
/// In Double DQN, the target network values where they lead.
pub fn search(
    states: &[&State],
    networks: &Networks,
    stage: &Stage,
    reward: Option<MoveReward>,
) -> Result<Vec<Search>> {
    let look_ahead = stage.play.search_evaluations;
    let settings = SearchSettings {
        evaluations: 1 + look_ahead,
        breadth: look_ahead / 2,
        gamma: stage.learner.gamma as f32,
        asks_for_proofs: stage.learner.has_labels(),
        is_clamped: stage.learner.clamp_bootstrap,
        reward,
    };
    let new_tree = |state: &&State| {
        let proofs = if !settings.asks_for_proofs {
            Vec::new()
        } else if stage.learner.label_search_states == 0 {
            state.inner.forcing_proofs()
        } else {
            state.inner.searched_proofs(stage.learner.label_search_states)
        };
        Tree::new(state, proofs, settings.clone())
    };
    let mut trees: Vec<Tree> = states.par_iter().with_max_len(1).map(new_tree).collect::<Result<_>>()?;
    let judge = if stage.learner.double { &networks.target } else { &networks.online };
    guided::in_groups(&mut trees, judge, |group| {
        guided::grow(group, &networks.online, Tree::has_opinion)?;
        guided::grow(group, judge, Tree::is_decided)
    })?;
    let mut searches: Vec<Search> =
        trees.into_par_iter().map(|tree| Search { values: tree.root_values(), tree }).collect();
    // Without a look-ahead, the target network would have no say at all.
    if look_ahead == 0 && stage.learner.double {
        for (search, judged) in searches.iter_mut().zip(judge.action_values(states)) {
            search.take_unproven_values(&judged, settings.is_clamped);
        }
    }
    Ok(searches)
}

impl Search {
    /// The values to choose a move by.
    pub fn action_values(&self) -> ActionValues {
        self.tree.root_values()
    }

    fn take_unproven_values(&mut self, judged: &ActionValues, is_clamped: bool) {
        for (at, edge) in self.tree.root().edges.iter().enumerate() {
            if edge.proven.is_none() {
                let value = judged[at].1;
                self.values[at].1 = if is_clamped { value.clamp(-1.0, 1.0) } else { value };
            }
        }
    }

    pub fn into_result(self, played: Action, after: &State) -> SearchResult {
        let luck = self.tree.luck(played, after);
        let root = self.tree.root();
        let index_of = |action: Action| self.values.partition_point(|&(legal, _)| legal < action);
        let best = index_of(root.best().action as Action);
        let played = index_of(played);
        let best_value = self.values[best].1;
        // A value that the search passed over is not to be trusted above the best.
        let odds = |value: f32| ((value - best_value).min(0.0) / SHARE_TEMPERATURE).exp();
        let all_odds: f32 = self.values.iter().map(|&(_, value)| odds(value)).sum();

        let mut moves = Vec::new();
        for (at, (edge, &(action, value))) in root.edges.iter().zip(&self.values).enumerate() {
            let visits = edge.visits + u32::from(at == played);
            let evidence = if edge.proven.is_some() { Evidence::PROOF } else { Evidence::of_visits(visits) };
            let rank_share = (f32::from(u8::MAX) * odds(value) / all_odds).round() as u8;
            if evidence > Evidence::of_visits(0) || rank_share > 0 {
                moves.push(Target { action: action as u16, evidence, rank_share, value });
            }
        }
        moves.shrink_to_fit();
        let favourite = root.edges.iter().max_by(|a, b| a.guess.total_cmp(&b.guess)).expect("there is a move");
        let surprise = (best_value - favourite.guess).abs().max(root.edges[best].value - favourite.value);
        SearchResult {
            targets: Targets { moves, surprise },
            best_value,
            played_value: self.values[played].1,
            is_certain: root.proven.is_some(),
            was_forced: root.forced() == Some(played),
            luck,
        }
    }
}
