//! The values of a game's moves, worked out from the last one backwards.
//!
//! A move is worth what the position after it is. A position is worth the better of the move that was played and the
//! best other move. So the values of a review agree with one another, and none is a search's first guess at a move.
//! A roll is worth the mean over its outcomes, so that luck is nobody's mistake.

use super::{LEAST_LOSS, LEAST_MISTAKE, resistance};
use crate::games::ExactSolver;
use crate::search::Watch;
use crate::{Action, Agent, Error, Outcome, Player, Result, Rng, State, TimeLimit};

/// What the solver may visit for one position, in games that it can solve from the start.
const SOLVER_STATES_IF_TRACTABLE: u64 = 60_000_000;
/// In other games a state costs more the more actions there are, so this is divided by their number.
const SOLVER_WORK_OTHERWISE: u64 = 400_000;
/// In those games, earlier positions are not tried after this many failures in a row.
const MOST_SOLVER_FAILURES: usize = 4;
/// So many other moves are followed up, at most, in a position that is not solved.
const MOST_ALTERNATIVES: usize = 3;

/// All values are for the mover.
pub struct Judgement {
    pub played: Action,
    pub mover: Player,
    pub rolls: Vec<Action>,
    pub value: f32,
    pub best: Action,
    /// That of the position before the move.
    pub best_value: f32,
    /// The results under perfect play on either side of the move, where they are proven.
    pub before: Option<Outcome>,
    pub after: Option<Outcome>,
    pub ends_the_game: bool,
    /// Whether `best` would have won on the spot.
    pub misses_a_win: bool,
    /// The plies in which the other side can then force a win, where those are few.
    pub loses_within: Option<usize>,
}

impl Judgement {
    pub fn loss(&self) -> f32 {
        self.best_value - self.value
    }

    pub fn is_exact(&self) -> bool {
        self.before.is_some() && self.after.is_some()
    }

    /// Whether another move is proven to win, and this one is not.
    pub fn misses_a_forced_win(&self) -> bool {
        let win = Some(Outcome::Win(self.mover));
        self.before == win && self.after != win && self.best != self.played
    }

    /// Whether the move loses soon, and another would not have.
    pub fn hastens_the_end(&self) -> bool {
        self.loses_within.is_some() && self.best != self.played
    }
}

pub struct Judge<'a> {
    pub solver: Option<&'a ExactSolver>,
    pub solver_limit: &'a TimeLimit,
    pub agent: &'a dyn Agent,
}

impl Judge<'_> {
    /// Also gives the result of the last position under perfect play, if that is proven.
    pub fn game(&self, start: State, moves: &[Action]) -> Result<(Vec<Judgement>, Option<Outcome>)> {
        let mut states = vec![start];
        for &action in moves {
            states.push(states[states.len() - 1].after(action)?);
        }
        let outcomes = self.solve_backwards(&states);
        // That of the position after the move that is being judged.
        let mut first_players_value = self.estimate(&states[moves.len()], Player::First)?;
        let mut judgements = Vec::new();
        let mut rolls = Vec::new();
        for (ply, &played) in moves.iter().enumerate().rev() {
            let Some(mover) = states[ply].to_move() else {
                rolls.insert(0, played);
                continue;
            };
            if !rolls.is_empty() {
                first_players_value = self.estimate(&states[ply + 1], Player::First)?;
            }
            let sign = f32::from(mover.sign(Player::First));
            let [proven_before, proven_after] =
                [ply, ply + 1].map(|at| outcomes[at].map(|outcome| f32::from(outcome.value_for(mover))));
            // No move is worth more than its position. Adding 0 turns −0 into 0.
            let value = proven_after.unwrap_or(sign * first_players_value + 0.0).min(proven_before.unwrap_or(1.0));
            let mut judgement = Judgement {
                played,
                mover,
                rolls: std::mem::take(&mut rolls),
                value,
                best: played,
                best_value: value,
                before: outcomes[ply],
                after: outcomes[ply + 1],
                ends_the_game: states[ply + 1].outcome().is_some(),
                misses_a_win: false,
                loses_within: None,
            };
            self.find_best(&states[ply], &mut judgement)?;
            self.find_resistance(&states[ply], &mut judgement)?;
            first_players_value = sign * judgement.best_value;
            judgements.push(judgement);
        }
        judgements.reverse();
        Ok((judgements, outcomes[moves.len()]))
    }

    fn ask_solver<T>(&self, state: &State, question: impl FnOnce(&ExactSolver, &mut Watch) -> Option<T>) -> Option<T> {
        let spec = state.inner.spec();
        let budget =
            if spec.is_tractable { SOLVER_STATES_IF_TRACTABLE } else { SOLVER_WORK_OTHERWISE / spec.actions as u64 };
        question(self.solver?, &mut Watch::new(&|states| states < budget && !self.solver_limit.is_reached()))
    }

    /// Late positions are the easy ones, and fill the table for the earlier ones.
    fn solve_backwards(&self, states: &[State]) -> Vec<Option<Outcome>> {
        let mut outcomes = vec![None; states.len()];
        let mut failures = 0;
        for (ply, state) in states.iter().enumerate().rev() {
            let next = outcomes.get(ply + 1).copied().flatten();
            let mover_keeps_a_win = next.is_some() && next == state.to_move().map(Outcome::Win);
            outcomes[ply] = if mover_keeps_a_win { next } else { forced_outcome(state) };
            if outcomes[ply].is_none() && (failures < MOST_SOLVER_FAILURES || state.inner.spec().is_tractable) {
                outcomes[ply] = self.ask_solver(state, |solver, watch| solver.outcome(state, watch).ok());
                failures = if outcomes[ply].is_some() { 0 } else { failures + 1 };
            }
        }
        // Whoever is lost stays lost with every move, though the solver may have run out of states there.
        for ply in 1..states.len() {
            let loss = states[ply - 1].to_move().map(|mover| Outcome::Win(mover.opponent()));
            if loss.is_some() && outcomes[ply - 1] == loss {
                outcomes[ply] = outcomes[ply - 1];
            }
        }
        outcomes
    }

    /// The legal moves with the agent's values, best first.
    fn ranked_moves(&self, state: &State) -> Result<Vec<(Action, f32)>> {
        let mut values = self.agent.values(state).ok_or_else(|| Error::failure("the agent gave no values"))?;
        // A network alone does not know what the rules prove.
        let proofs = state.inner.forcing_proofs();
        for (action, value) in &mut values {
            let proof = proofs.iter().find(|proof| proof.action == *action);
            *value = proof.map_or(value.clamp(-1.0, 1.0), |proof| proof.value.into());
        }
        values.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(values)
    }

    /// What a position is worth to `side`.
    fn estimate(&self, state: &State, side: Player) -> Result<f32> {
        if state.is_roll() {
            let mut mean = 0.0;
            for (outcome, chance) in state.chances() {
                // Further rolls are sampled, since their outcomes multiply.
                let mut rolled = state.after(outcome)?;
                rolled.roll(&mut Rng::new(outcome as u64));
                mean += chance as f32 * self.estimate(&rolled, side)?;
            }
            return Ok(mean);
        }
        match forced_outcome(state) {
            Some(outcome) => Ok(outcome.value_for(side).into()),
            None => Ok(f32::from(state.mover()?.sign(side)) * self.ranked_moves(state)?[0].1),
        }
    }

    fn find_best(&self, state: &State, judgement: &mut Judgement) -> Result<()> {
        let &mut Judgement { played, mover, value, .. } = judgement;
        let wins = state.inner.forcing_proofs().into_iter().filter(|proof| proof.value > 0);
        let soonest_win = wins.min_by_key(|proof| proof.plies);
        let has_won = judgement.ends_the_game && value > 0.0;
        judgement.misses_a_win = soonest_win.is_some_and(|proof| proof.plies == 1) && !has_won;
        if let Some(win) = soonest_win.filter(|_| value < 1.0 || judgement.misses_a_win) {
            judgement.best = win.action;
            judgement.best_value = 1.0;
            return Ok(());
        }
        if let Some(proven) = judgement.before.map(|outcome| outcome.value_for(mover)) {
            if f32::from(proven) == value {
                return Ok(());
            }
            if let Some(best) = self.move_that_reaches(state, proven)? {
                judgement.best = best;
                judgement.best_value = proven.into();
                if best == played {
                    judgement.after = judgement.before;
                    judgement.value = judgement.best_value;
                }
                return Ok(());
            }
            judgement.before = None;
        }
        let others = self.ranked_moves(state)?.into_iter().filter(|&(action, _)| action != played);
        let mut best = played;
        for (action, hope) in others.take(MOST_ALTERNATIVES) {
            if hope <= judgement.best_value {
                break;
            }
            let value = self.estimate(&state.after(action)?, mover)?;
            if value > judgement.best_value {
                best = action;
                judgement.best_value = value;
            }
        }
        if judgement.loss() >= LEAST_LOSS {
            judgement.best = best;
        }
        Ok(())
    }

    /// The agent's favourite among the moves that the solver proves to get at least `value`.
    fn move_that_reaches(&self, state: &State, value: i8) -> Result<Option<Action>> {
        let mover = state.mover()?;
        for (action, _) in self.ranked_moves(state)? {
            let next = state.after(action)?;
            let is_forced = forced_outcome(&next).is_some_and(|outcome| outcome.value_for(mover) >= value);
            let reaches = |solver: &ExactSolver, watch: &mut Watch| solver.reaches(&next, mover, value, watch).ok();
            if is_forced || self.ask_solver(state, reaches) == Some(true) {
                return Ok(Some(action));
            }
        }
        Ok(None)
    }

    /// Holding out means something only where a game can end at any move, as in games of lines.
    fn find_resistance(&self, state: &State, judgement: &mut Judgement) -> Result<()> {
        let winner = judgement.mover.opponent();
        if judgement.after != Some(Outcome::Win(winner)) || state.inner.spec().lines.is_none() {
            return Ok(());
        }
        judgement.loses_within = resistance::plies_to_win(&state.after(judgement.played)?, winner);
        if let Some(plies) = judgement.loses_within.filter(|_| judgement.loss() < LEAST_MISTAKE) {
            let moves: Vec<Action> = self.ranked_moves(state)?.into_iter().map(|(action, _)| action).collect();
            judgement.best = resistance::longest_defence(state, &moves, plies).unwrap_or(judgement.played);
        }
        Ok(())
    }
}

/// The result under perfect play, where the rules and their search of forcing moves show it.
fn forced_outcome(state: &State) -> Option<Outcome> {
    let Some(mover) = state.to_move() else { return state.outcome() };
    let proofs = state.inner.forcing_proofs();
    let best = proofs.iter().map(|proof| proof.value).max()?;
    let is_proven = |action: &Action| proofs.iter().any(|proof| proof.action == *action);
    (best > 0 || state.legal_actions().iter().all(is_proven)).then(|| Outcome::from_value(best.into(), mover))
}
