//! Targets that are made once: a small search values each position as it is played, and the game's end adds returns.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::agent::guided::{self, SearchSettings, Tree};
use crate::config::Stage;
use crate::dqn::{Evidence, Target, Valuation};
use crate::nn::Network;
use crate::{Action, Result, State};

/// The searched values become shares of the ranking by a softmax at this temperature.
const SHARE_TEMPERATURE: f32 = 0.05;

/// A position's search, and what the returns need of it. Values are for its mover.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Appraisal {
    pub valuation: Valuation,
    pub best_value: f32,
    pub played_value: f32,
    /// Whether the best value is proven.
    pub is_certain: bool,
    /// Whether the move played was the only one that did not lose.
    pub was_forced: bool,
}

/// A position's search, before its move is chosen.
pub struct Searched {
    tree: Tree,
    /// Each legal action with the value that goes into the targets.
    values: Vec<(Action, f32)>,
}

/// The online network values the moves of each state, and so chooses those that are followed up.
/// In Double DQN, the target network values where they lead.
pub fn search(
    states: &[&State],
    [online, target]: &[Network; 2],
    stage: &Stage,
    has_rewards: bool,
) -> Result<Vec<Searched>> {
    // A search knows only the results, so it cannot value moves that earn something on the way.
    let further = if has_rewards { 0 } else { stage.play.search_evaluations };
    let settings = SearchSettings {
        evaluations: 1 + further,
        breadth: further / 2,
        gamma: stage.learner.gamma as f32,
        asks_for_proofs: stage.learner.has_labels(),
    };
    let plant = |state: &&State| {
        let proofs = match stage.learner.label_search_states {
            _ if !settings.asks_for_proofs => Vec::new(),
            0 => state.inner.forcing_proofs(),
            states => state.inner.searched_proofs(states),
        };
        Tree::new(state, &proofs, settings)
    };
    let mut trees: Vec<Tree> = states.par_iter().with_max_len(1).map(plant).collect::<Result<_>>()?;
    let judge = if stage.learner.double { target } else { online };
    guided::in_groups(&mut trees, judge, |group| {
        guided::grow(group, online, Tree::has_opinion)?;
        guided::grow(group, judge, Tree::is_decided)
    })?;
    let mut searched: Vec<_> = trees.into_iter().map(|tree| Searched { values: tree.root_values(), tree }).collect();
    if further == 0 && stage.learner.double {
        for (Searched { tree, values }, judged) in searched.iter_mut().zip(judge.action_values(states)) {
            let moves = values.iter_mut().zip(judged).zip(&tree.root().edges);
            for ((value, judged), _) in moves.filter(|(_, edge)| edge.proven.is_none()) {
                value.1 = judged.1.clamp(-1.0, 1.0);
            }
        }
    }
    Ok(searched)
}

impl Searched {
    /// The values to choose a move by.
    pub fn choices(&self) -> Vec<(Action, f32)> {
        self.tree.root_values()
    }

    pub fn into_appraisal(self, played: Action) -> Appraisal {
        let root = self.tree.root();
        let place = |action: Action| self.values.partition_point(|&(legal, _)| legal < action);
        let (best, played) = (place(root.best().action as Action), place(played).min(self.values.len() - 1));
        let best_value = self.values[best].1;
        // A value that the search passed over is not to be trusted above the best.
        let odds = |value: f32| ((value - best_value).min(0.0) / SHARE_TEMPERATURE).exp();
        let all_odds: f32 = self.values.iter().map(|&(_, value)| odds(value)).sum();
        let moves = root.edges.iter().zip(&self.values).enumerate();
        let targets = moves.filter_map(|(at, (edge, &(action, value)))| {
            let visits = edge.visits + u32::from(at == played);
            let evidence = if edge.proven.is_some() { Evidence::PROOF } else { Evidence::of_visits(visits) };
            let rank_share = (f32::from(u8::MAX) * odds(value) / all_odds).round() as u8;
            let is_known = evidence > Evidence::of_visits(0) || rank_share > 0;
            is_known.then_some(Target { action: action as u16, evidence, rank_share, value })
        });
        let favourite = root.edges.iter().max_by(|a, b| a.guess.total_cmp(&b.guess)).expect("there is a move");
        let surprise = (best_value - favourite.guess).abs().max(root.edges[best].value - favourite.value);
        Appraisal {
            valuation: Valuation { targets: targets.collect(), surprise },
            best_value,
            played_value: self.values[played].1,
            is_certain: root.proven.is_some(),
            was_forced: root.forced() == Some(played),
        }
    }
}

/// What the returns need of a ply beside its appraisal.
pub struct Ply {
    pub action: Action,
    /// What the move earned, the game's result included.
    pub reward: f32,
    /// As in a transition: ±γ, or 0 after the last move.
    pub discount: f32,
    pub on_policy: bool,
}

/// Gives each move played its λ-return. Going backwards, a position is worth its best move, plus λ times what the
/// move played brought beyond its value. A move that the learner did not choose says nothing of the others.
pub fn add_returns(plies: &[Ply], appraisals: &mut [Appraisal], lambda: f32) {
    let mut value = 0.0;
    for (ply, appraisal) in plies.iter().zip(appraisals).rev() {
        let (targets, got) = (&mut appraisal.valuation.targets, ply.reward + ply.discount * value);
        let unproven =
            |target: &&mut Target| usize::from(target.action) == ply.action && target.evidence != Evidence::PROOF;
        let mut beyond = 0.0;
        if let Some(target) = targets.iter_mut().find(unproven) {
            (target.value, beyond) = (got, got - appraisal.played_value);
        }
        let trust = match appraisal {
            Appraisal { is_certain: true, .. } => 0.0,
            Appraisal { was_forced: true, .. } => 1.0,
            _ => f32::from(ply.on_policy) * lambda,
        };
        value = (appraisal.best_value + trust * beyond).clamp(-1.0, 1.0);
    }
}
