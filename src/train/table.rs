//! One game in flight, and the transitions that its moves make.

use serde::{Deserialize, Serialize};

use super::config::{OpponentKind, Transitions};
use super::replay::Transition;
use crate::{Action, Game, Player, Result, Rng, State};

/// All that must be saved of a game: the rest follows from replaying its moves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableRecord {
    pub opponent: OpponentKind,
    /// Which snapshot, if the opponent is the pool.
    pub snapshot: usize,
    pub learner_seat: Player,
    /// Both sides move uniformly for this many plies.
    pub opening_plies: usize,
    pub moves: Vec<Action>,
    /// One for each move. A move without one has the default.
    #[serde(default)]
    pub traces: Vec<Trace>,
    pub rng: Rng,
}

/// A move's part in returns of several steps.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    /// The learner chose it by its values. Any other move says nothing of them, so no further step begins with it.
    pub on_policy: bool,
    /// How many steps its own transition may take beyond the first.
    pub reach: u8,
}

impl Trace {
    /// With a geometric reach, the mean of the targets is the λ-return.
    pub fn draw(on_policy: bool, lambda: f64, rng: &mut Rng) -> Self {
        Self { on_policy, reach: (0..u8::MAX).take_while(|_| lambda > 0.0 && rng.chance(lambda)).count() as u8 }
    }
}

/// A transition that later moves may still add to.
struct Open {
    transition: Transition,
    mover: Player,
    reach: u8,
}

pub struct Table {
    pub record: TableRecord,
    pub state: State,
    /// Oldest first.
    open: Vec<Open>,
}

impl Table {
    pub fn new(game: &Game, mut record: TableRecord, transitions: Transitions) -> Result<Self> {
        let (moves, traces) = (std::mem::take(&mut record.moves), std::mem::take(&mut record.traces));
        let mut table = Self { record, state: game.start(), open: Vec::new() };
        for (ply, action) in moves.into_iter().enumerate() {
            table.play(action, traces.get(ply).copied().unwrap_or_default(), transitions)?;
        }
        Ok(table)
    }

    pub fn is_learner(&self, player: Player) -> bool {
        player == self.record.learner_seat || self.record.opponent == OpponentKind::SelfPlay
    }

    /// Plays a move, and gives the transitions that it completes. The last move completes the loser's too.
    pub fn play(&mut self, action: Action, trace: Trace, transitions: Transitions) -> Result<Vec<Transition>> {
        let (mover, before, terms) = (self.state.mover()?, self.state.clone(), self.state.inner.shaping(action));
        self.state.play(action)?;
        self.record.moves.push(action);
        self.record.traces.push(trace);

        let every_ply = transitions == Transitions::Negamax;
        let begins_step = |open: &Open, mover: Player| every_ply || open.mover == mover;
        let mut complete: Vec<Open> =
            self.open.extract_if(.., |open| !trace.on_policy && begins_step(open, mover)).collect();
        for open in &mut self.open {
            open.transition.extra_steps += u8::from(begins_step(open, mover));
            open.transition.next = self.state.clone();
            for (total, term) in open.transition.terms.iter_mut().zip(terms) {
                *total += i16::from(mover.sign(open.mover)) * term;
            }
        }
        if every_ply || self.is_learner(mover) {
            let transition = Transition { state: before, action, next: self.state.clone(), terms, extra_steps: 0 };
            self.open.push(Open { transition, mover, reach: trace.reach });
        }
        let is_spent = |open: &Open, next: Player| open.transition.extra_steps == open.reach && begins_step(open, next);
        complete.extend(self.open.extract_if(.., |open| self.state.to_move().is_none_or(|next| is_spent(open, next))));
        Ok(complete.into_iter().map(|open| open.transition).collect())
    }
}
