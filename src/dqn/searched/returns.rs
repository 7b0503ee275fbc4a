//! The λ-returns of a game that has ended, which become the targets of the moves that were played.

use super::search::SearchResult;
use super::targets::Evidence;
use crate::config::Stage;
use crate::dqn::Ply;
use crate::env::Rewards;
use crate::{Action, Result};

/// What the returns need of a ply beside its search.
pub struct Step {
    pub rolls_before: Vec<Action>,
    pub action: Action,
    /// What the move earned its mover, the game's result included.
    pub reward: f32,
    /// −γ if the other side moves next, +γ if the same side does, 0 if the game is over.
    pub discount: f32,
    pub on_policy: bool,
}

impl Step {
    pub fn of(ply: &Ply, rewards: &Rewards, stage: &Stage) -> Result<Self> {
        let mover = ply.before.mover()?;
        let result = ply.after.outcome().map_or(0.0, |outcome| outcome.value_for(mover).into());
        let shaping = rewards.shaping_of(&ply.before, ply.action);
        let reward = result + shaping + stage.rewards.own_weight as f32 * ply.trace.user_reward;
        let discount = match ply.after.to_move() {
            Some(next_mover) => f32::from(next_mover.sign(mover)) * stage.learner.gamma as f32,
            None => 0.0,
        };
        Ok(Self {
            rolls_before: ply.rolls_before.clone(),
            action: ply.action,
            reward,
            discount,
            on_policy: ply.trace.on_policy,
        })
    }
}

/// Gives each move played its λ-return. Going backwards, a position is worth its best move, plus λ times what the
/// move played brought beyond its value. A move that the learner did not choose says nothing of the others.
///
/// With dice, what a move brings beyond its value is mostly luck, which would drown the differences between the moves.
/// So the luck that the search knows of is taken out, and the rest goes to all moves of the position alike.
pub fn add_returns(steps: &[Step], results: &mut [SearchResult], lambda: f32, is_clamped: bool, has_chance: bool) {
    let mut next_value = 0.0;
    for (step, result) in steps.iter().zip(results).rev() {
        let step_return = step.reward + step.discount * next_value - result.luck;
        let played = result.targets.moves.iter_mut().find(|target| usize::from(target.action) == step.action);
        let mut error = 0.0;
        if let Some(target) = played.filter(|target| target.evidence != Evidence::PROOF) {
            target.value = step_return;
            error = step_return - result.played_value;
        }
        if has_chance {
            for target in &mut result.targets.moves {
                if usize::from(target.action) != step.action && target.evidence != Evidence::PROOF {
                    target.value += error;
                }
            }
        }
        let trust = if result.is_certain {
            0.0
        } else if result.was_forced {
            1.0
        } else if step.on_policy {
            lambda
        } else {
            0.0
        };
        next_value = result.best_value + trust * error;
        if is_clamped {
            next_value = next_value.clamp(-1.0, 1.0);
        }
    }
}
