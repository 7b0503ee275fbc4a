//! Proofs that a short run of the exact solver finds.

use std::sync::Arc;

use super::{SolverOptions, Watch};
use crate::Action;
use crate::rules::{Proof, Rules, Spec, Status};

const TABLE_BYTES_PER_STATE: usize = 16;

/// The results of as many of `actions` as `states` are enough for. Each counts as lasting as long as it can.
///
/// Every call has a new table and no book, so that the answer depends on nothing but the arguments.
pub fn solved_proofs<R: Rules>(
    (rules, spec): (Arc<R>, &Spec),
    position: &R::Position,
    actions: &[Action],
    states: u64,
) -> Vec<Proof> {
    let Ok(options) = SolverOptions::new(spec, states as usize * TABLE_BYTES_PER_STATE, false) else {
        return Vec::new();
    };
    let (mover, solver) = (rules.mover(position), rules.clone().solver(options));
    let plies = rules.most_plies_left(position).unwrap_or(spec.cells()).min(u8::MAX.into()) as u8;
    let (mut states_left, mut proofs) = (states, Vec::new());
    for (done, &action) in actions.iter().enumerate() {
        // The first actions fill the table for the others, so each may take twice its share.
        let mut watch = Watch::limited(states_left.min(2 * states_left / (actions.len() - done) as u64));
        let next = rules.after(position, action);
        let value = match rules.status(&next) {
            Status::Over(outcome) => Ok(outcome.value_for(mover)),
            Status::ToMove(_) => solver.reaches(&next, mover, 1, &mut watch).and_then(|wins| {
                let draws = !wins && spec.has_draws && solver.reaches(&next, mover, 0, &mut watch)?;
                Ok(if wins { 1 } else { i8::from(draws) - 1 })
            }),
        };
        states_left = states_left.saturating_sub(watch.states);
        proofs.extend(value.map(|value| Proof { action, value, plies }));
    }
    proofs
}
