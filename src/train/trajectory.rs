//! One game in flight, and the transitions that its moves make.

use serde::{Deserialize, Serialize};

use super::appraisal::{Appraisal, Ply, add_returns};
use crate::config::{OpponentKind, Stage};
use crate::dqn::{Transition, Transitions, Valuation};
use crate::env::{Episode, RewardFunction};
use crate::{Action, Error, Game, Player, Result, Rng, State};

/// All that must be saved of a game: the rest follows from replaying its moves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GameRecord {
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
    /// One for each move, where targets are made once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub appraisals: Vec<Appraisal>,
    pub rng: Rng,
}

/// A move's part in returns of several steps.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    /// The learner chose it by its values. Any other move says nothing of them, so no further step begins with it.
    pub on_policy: bool,
    /// How many steps its own transition may take beyond the first.
    pub reach: u8,
    /// What a user's reward function gave its mover.
    #[serde(default)]
    pub own_reward: f32,
}

impl Trace {
    /// With a geometric reach, the mean of the targets is the λ-return.
    pub fn draw(on_policy: bool, lambda: f64, rng: &mut Rng) -> Self {
        let reach = (0..u8::MAX).take_while(|_| lambda > 0.0 && rng.chance(lambda)).count() as u8;
        Self { on_policy, reach, own_reward: 0.0 }
    }
}

/// A transition that later moves may still add to. Its next state is set when it is complete.
struct Open {
    transition: Transition,
    mover: Player,
    reach: u8,
}

pub struct Trajectory {
    pub episode: Episode,
    pub opponent: OpponentKind,
    pub snapshot: usize,
    pub learner_seat: Player,
    pub opening_plies: usize,
    pub appraisals: Vec<Appraisal>,
    traces: Vec<Trace>,
    /// Oldest first.
    open: Vec<Open>,
}

impl Trajectory {
    pub fn new(game: &Game, record: GameRecord, transitions: Transitions) -> Result<Self> {
        let GameRecord { opponent, snapshot, learner_seat, opening_plies, moves, traces, appraisals, rng } = record;
        if transitions == Transitions::Valued && (appraisals.len(), traces.len()) != (moves.len(), moves.len()) {
            return Err(Error::input("a game in flight lacks the values of its moves"));
        }
        let episode = Episode::new(game, &[], rng)?;
        let mut new = Self {
            episode,
            opponent,
            snapshot,
            learner_seat,
            opening_plies,
            appraisals,
            traces: Vec::new(),
            open: Vec::new(),
        };
        for (ply, action) in moves.into_iter().enumerate() {
            new.play(action, traces.get(ply).copied().unwrap_or_default(), transitions)?;
        }
        Ok(new)
    }

    pub fn record(&self) -> GameRecord {
        GameRecord {
            opponent: self.opponent.clone(),
            snapshot: self.snapshot,
            learner_seat: self.learner_seat,
            opening_plies: self.opening_plies,
            moves: self.episode.moves.clone(),
            traces: self.traces.clone(),
            appraisals: self.appraisals.clone(),
            rng: self.episode.rng.clone(),
        }
    }

    pub fn is_learner(&self, player: Player) -> bool {
        player == self.learner_seat || self.opponent == OpponentKind::SelfPlay
    }

    /// `trace` with the move's own reward. It is kept, so that resuming asks the function nothing twice.
    pub fn rewarded(&self, action: Action, trace: Trace, reward: Option<&RewardFunction>) -> Result<Trace> {
        let (state, Some(reward)) = (&self.episode.state, reward) else { return Ok(trace) };
        let next = state.after(action).map_err(|error| self.blame_opponent(error))?;
        Ok(Trace { own_reward: reward.reward(state, action, &next)?, ..trace })
    }

    fn blame_opponent(&self, error: Error) -> Error {
        let name = if let OpponentKind::Named(name) = &self.opponent { name } else { "the learner" };
        self.episode.state.blame(error.at(format!("the move of {name}")), "in this position")
    }

    /// Plays a move, and gives the transitions that it completes. The last move completes the loser's too.
    pub fn play(&mut self, action: Action, trace: Trace, transitions: Transitions) -> Result<Vec<Transition>> {
        let before = self.episode.state.clone();
        let (mover, terms, own_reward) = (before.mover()?, before.inner.shaping(action), trace.own_reward);
        self.episode.play(action).map_err(|error| self.blame_opponent(error))?;
        self.traces.push(trace);

        match transitions {
            Transitions::Valued => return Ok(Vec::new()),
            Transitions::Solitaire if !self.is_learner(mover) => return Ok(Vec::new()),
            Transitions::Solitaire => {
                let next = self.episode.state.clone();
                return Ok(vec![Transition { state: before, action, next, terms, own_reward, extra_steps: 0 }]);
            }
            Transitions::Negamax | Transitions::Learner => {}
        }
        let every_ply = transitions == Transitions::Negamax;
        let begins_step = |open: &Open, mover: Player| every_ply || open.mover == mover;
        let cut = self.open.extract_if(.., |open| !trace.on_policy && begins_step(open, mover));
        let mut complete: Vec<Transition> =
            cut.map(|open| Transition { next: before.clone(), ..open.transition }).collect();
        for open in &mut self.open {
            open.transition.extra_steps += u8::from(begins_step(open, mover));
            open.transition.own_reward += f32::from(mover.sign(open.mover)) * own_reward;
            for (total, term) in open.transition.terms.iter_mut().zip(terms) {
                *total += i16::from(mover.sign(open.mover)) * term;
            }
        }
        if every_ply || self.is_learner(mover) {
            let transition = Transition {
                state: before,
                action,
                next: self.episode.state.clone(),
                terms,
                own_reward,
                extra_steps: 0,
            };
            self.open.push(Open { transition, mover, reach: trace.reach });
        }
        let is_spent = |open: &Open, next: Player| open.transition.extra_steps == open.reach && begins_step(open, next);
        let state = &self.episode.state;
        let spent = self.open.extract_if(.., |open| state.to_move().is_none_or(|next| is_spent(open, next)));
        complete.extend(spent.map(|open| Transition { next: state.clone(), ..open.transition }));
        Ok(complete)
    }

    /// The plies of a game that has ended or is broken off, with their returns among their targets.
    pub fn into_valued(mut self, game: &Game, stage: &Stage) -> Result<Vec<(State, Action, Valuation)>> {
        let (rewards, gamma) = (stage.rewards.for_game(game)?, stage.learner.gamma as f32);
        let (mut state, mut states, mut plies) = (game.start(), Vec::new(), Vec::new());
        for (&action, trace) in self.episode.moves.iter().zip(&self.traces) {
            let (mover, next) = (state.mover()?, state.after(action)?);
            let shaping = if rewards.is_shaped() { rewards.shaping(state.inner.shaping(action)) } else { 0.0 };
            let result = next.outcome().map_or(0.0, |outcome| outcome.value_for(mover).into());
            let reward = result + shaping + stage.rewards.own_weight as f32 * trace.own_reward;
            let discount = next.to_move().map_or(0.0, |next| f32::from(next.sign(mover)) * gamma);
            plies.push(Ply { action, reward, discount, on_policy: trace.on_policy });
            states.push(std::mem::replace(&mut state, next));
        }
        add_returns(&plies, &mut self.appraisals, stage.replay.lambda as f32);
        let valued = states.into_iter().zip(plies).zip(self.appraisals);
        Ok(valued.map(|((state, ply), appraisal)| (state, ply.action, appraisal.valuation)).collect())
    }
}
