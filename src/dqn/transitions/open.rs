//! From the plies of one game to its transitions, which may span several steps.

use super::replay::Transition;
use crate::config::Transitions;
use crate::dqn::Ply;
use crate::{Player, Result, State};

/// A transition that later moves may still add to.
struct Open {
    transition: Transition,
    mover: Player,
    /// How many steps it may take beyond the first.
    reach: u8,
}

impl Open {
    fn end_in(self, next: &State) -> Transition {
        Transition { next: next.clone(), ..self.transition }
    }
}

/// Those of one game, oldest first.
#[derive(Default)]
pub struct OpenTransitions(Vec<Open>);

impl OpenTransitions {
    /// Takes a ply, and gives the transitions that it completes. The last move completes the loser's too.
    pub fn add(&mut self, ply: Ply, kind: Transitions) -> Result<Vec<Transition>> {
        let Ply { before, action, after, is_learners, trace, .. } = ply;
        let mover = before.mover()?;
        let terms = before.inner.shaping(action);
        let user_reward = trace.user_reward;
        let new = Transition { state: before, action, next: after.clone(), terms, user_reward, extra_steps: 0 };
        if kind == Transitions::Solitaire {
            return Ok(if is_learners { vec![new] } else { Vec::new() });
        }

        // In negamax every ply is a step. Otherwise a step is the learner's move and the replies to it.
        let is_negamax = kind == Transitions::Negamax;
        let begins_step = |open: &Open, mover: Player| is_negamax || open.mover == mover;
        let mut complete = Vec::new();
        if !trace.on_policy {
            let cut = self.0.extract_if(.., |open| begins_step(open, mover));
            complete.extend(cut.map(|open| open.end_in(&new.state)));
        }
        for open in &mut self.0 {
            let sign = mover.sign(open.mover);
            open.transition.extra_steps += u8::from(begins_step(open, mover));
            open.transition.user_reward += f32::from(sign) * user_reward;
            for (total, term) in open.transition.terms.iter_mut().zip(terms) {
                *total += i16::from(sign) * term;
            }
        }
        if is_negamax || is_learners {
            self.0.push(Open { transition: new, mover, reach: trace.reach });
        }
        let is_spent = |open: &mut Open| match after.to_move() {
            Some(next_mover) => open.transition.extra_steps == open.reach && begins_step(open, next_mover),
            None => true,
        };
        complete.extend(self.0.extract_if(.., is_spent).map(|open| open.end_in(&after)));
        Ok(complete)
    }
}
