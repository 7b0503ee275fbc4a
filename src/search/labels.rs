//! Proofs that a short run of the exact solver finds.

use std::sync::Arc;

use super::{Solver, SolverOptions, Unsolved, Watch, solver_for};
use crate::rules::{Proof, Rules, SearchHints, Spec, Status};
use crate::{Action, Player};

const TABLE_BYTES_PER_STATE: usize = 16;

/// The results of as many of `actions` as `states` are enough for. Each counts as lasting as long as it can.
///
/// Every call has a new table and no book, so that the answer depends on nothing but the arguments.
pub fn solved_proofs<R: Rules>(
    rules: &Arc<R>,
    spec: &Spec,
    position: &R::Position,
    actions: &[Action],
    states: u64,
    plies_to_the_limit: u32,
) -> Vec<Proof> {
    let options = SolverOptions { memory_bytes: states as usize * TABLE_BYTES_PER_STATE, uses_book: false };
    let Ok(solver) = solver_for(rules, spec, options) else { return Vec::new() };
    let mover = rules.mover(position);
    let plies_left = rules.search_hints().most_plies_left(position).unwrap_or(spec.cells());
    let plies = u8::try_from(plies_left).unwrap_or(u8::MAX);
    let mut states_left = states;
    let mut proofs = Vec::new();
    for (done, &action) in actions.iter().enumerate() {
        // The first actions fill the table for the others, so each may take twice its share.
        let mut watch = Watch::limited(states_left.min(2 * states_left / (actions.len() - done) as u64));
        watch.plies_left = plies_to_the_limit - 1;
        let next = rules.after(position, action);
        let value = match rules.status(&next) {
            Status::Over(outcome) => Ok(outcome.value_for(mover)),
            Status::ToMove(_) => value_for(mover, &next, &*solver, spec, &mut watch),
        };
        states_left = states_left.saturating_sub(watch.states);
        if let Ok(value) = value {
            proofs.push(Proof { action, value, plies });
        }
    }
    proofs
}

fn value_for<P>(
    side: Player,
    position: &P,
    solver: &dyn Solver<P>,
    spec: &Spec,
    watch: &mut Watch,
) -> Result<i8, Unsolved> {
    if solver.reaches(position, side, 1, watch)? {
        Ok(1)
    } else if spec.has_draws && solver.reaches(position, side, 0, watch)? {
        Ok(0)
    } else {
        Ok(-1)
    }
}
