use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{EnvOptions, Environment, Seated, Step, Turn, TurnEnv, play_out};
use crate::{Action, Agent, Error, Mix, Player, Result, Rng, State};

/// A start in which the game ends before the learner's first move is drawn again, up to this often.
const MAX_STARTS: usize = 2000;

/// Where the learner sits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Seat {
    /// It moves first.
    First,
    /// The opponent moves first.
    Second,
    /// Each game's seed decides.
    Random,
}

/// One learner against an opponent. A step is the learner's move and every reply to it.
///
/// Observations and rewards are the learner's; a shaped reward of the opponent's counts against it.
/// A reset always gives a game in which the learner is to move.
#[derive(Clone)]
pub struct VersusEnv {
    turns: TurnEnv,
    opponents: Mix,
    seat: Seat,
    /// `None` until the first reset.
    learner: Option<Player>,
    /// Which of the opponents plays this game.
    opponent: usize,
    /// The learner's, since its last step began.
    reward: f32,
}

/// What [`VersusEnv::obey_all`] is to do with one environment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Order<'a> {
    /// [`Environment::reset`] with this seed.
    Reset(u64),
    /// The same, from these moves in place of a random opening. With [`Seat::Random`] the learner moves next.
    ResetTo(u64, &'a [Action]),
    /// [`Environment::step`] with this action.
    Step(Action),
}

/// A [`VersusEnv`]'s game in progress, in a form that can be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    moves: Vec<Action>,
    rng: Rng,
    learner: Option<Player>,
    opponent: usize,
}

impl VersusEnv {
    /// An environment that must be reset before its first step.
    pub fn new(options: EnvOptions, opponent: Arc<dyn Agent>, seat: Seat) -> Self {
        Self::with_mix(options, opponent.into(), seat)
    }

    /// Like [`Self::new`], with an opponent that is drawn for each game.
    pub fn with_mix(options: EnvOptions, opponents: Mix, seat: Seat) -> Self {
        Self { turns: TurnEnv::new(options), opponents, seat, learner: None, opponent: 0, reward: 0.0 }
    }

    /// Carries out one order.
    #[inline]
    pub fn obey(&mut self, order: Order) -> Result<Step<'_>> {
        self.begin(order)?;
        self.play_alone()?;
        self.redraw_while_over(order)?;
        self.last_step()
    }

    /// Carries out an order in each environment, and asks each opponent for all its replies at once.
    /// The results are those of [`Self::obey`], and [`Self::last_step`] gives them.
    pub fn obey_all(orders: &mut [(&mut Self, Order)]) -> Result<()> {
        orders.iter_mut().try_for_each(|(env, order)| env.begin(*order))?;
        play_out(&mut orders.iter_mut().map(|(env, _)| &mut **env).collect::<Vec<_>>())?;
        orders.iter_mut().try_for_each(|(env, order)| env.redraw_while_over(*order))
    }

    /// What the last reset or step gave.
    #[inline]
    pub fn last_step(&mut self) -> Result<Step<'_>> {
        Ok(self.turns.report(self.learner()?, self.reward))
    }

    /// All that [`Self::restore`] needs to go on with this game.
    pub fn snapshot(&self) -> Snapshot {
        let (moves, rng) = (self.turns.episode.moves.clone(), self.turns.episode.rng.clone());
        Snapshot { moves, rng, learner: self.learner, opponent: self.opponent }
    }

    /// Goes on with the game of an environment that had the same settings.
    pub fn restore(&mut self, Snapshot { moves, rng, learner, opponent }: Snapshot) -> Result<()> {
        if opponent >= self.opponents.agents().len() {
            return Err(Error::input("the snapshot is of an environment with more opponents"));
        }
        self.turns.restart(0, Some(&moves))?;
        (self.turns.episode.rng, self.learner, self.opponent, self.reward) = (rng, learner, opponent, 0.0);
        Ok(())
    }

    #[inline]
    fn learner(&self) -> Result<Player> {
        self.learner.ok_or_else(|| Error::input("call reset before the first step"))
    }

    /// An order's part up to the opponent's replies.
    #[inline]
    fn begin(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Reset(seed) => self.start(seed, None, None),
            Order::ResetTo(seed, moves) => {
                let opening = super::Episode::new(self.turns.game(), moves, Rng::new(0))?;
                let mover =
                    opening.state.to_move().ok_or_else(|| Error::input("the game is over after these moves"))?;
                self.start(seed, Some(moves), (self.seat == Seat::Random).then_some(mover))
            }
            Order::Step(action) => {
                self.learner().and_then(|_| self.turns.play(action)).map(|reward| self.reward = reward)
            }
        }
    }

    fn start(&mut self, seed: u64, moves: Option<&[Action]>, learner: Option<Player>) -> Result<()> {
        let mut rng = Rng::new(seed).fork();
        self.learner = Some(learner.unwrap_or_else(|| match self.seat {
            Seat::First => Player::First,
            Seat::Second => Player::Second,
            Seat::Random => Player::BOTH[rng.below(2)],
        }));
        self.opponent = self.opponents.draw(&mut rng);
        self.turns.episode.rng = rng;
        self.turns.restart(seed, moves)
    }

    #[inline]
    fn redraw_while_over(&mut self, order: Order) -> Result<()> {
        let moves = match order {
            Order::Step(_) => return Ok(()),
            Order::Reset(_) => None,
            Order::ResetTo(_, moves) => Some(moves),
        };
        for attempt in 0..MAX_STARTS {
            if self.state().outcome().is_none() {
                self.reward = 0.0;
                return Ok(());
            }
            // The seat is kept while there is hope for it, so that both seats stay equally likely.
            let (seed, learner) = (self.turns.episode.rng.seed(), self.learner.filter(|_| attempt < MAX_STARTS / 2));
            self.start(seed, moves, learner)?;
            self.play_alone()?;
        }
        Err(Error::input("every game ends before the learner's first move: take the other seat, or a shorter opening"))
    }
}

impl Seated for VersusEnv {
    #[inline]
    fn turn(&mut self) -> Option<Turn<'_>> {
        let is_due = self.turns.waiting_for()? == self.learner?.opponent();
        is_due.then(|| (&*self.opponents.agents()[self.opponent], &mut self.turns.episode))
    }

    #[inline]
    fn take(&mut self, choice: Result<Action>) -> Result<()> {
        let earned = self.turns.play(choice?);
        self.reward -=
            earned.map_err(|error| self.state().blame(error.at("the opponent's move"), "in this position"))?;
        Ok(())
    }

    fn has_agent_for_whole_games(&self) -> bool {
        self.opponents.agents()[self.opponent].plays_whole_games()
    }
}

impl Environment for VersusEnv {
    fn reset(&mut self, seed: u64) -> Result<Step<'_>> {
        self.obey(Order::Reset(seed))
    }

    fn step(&mut self, action: Action) -> Result<Step<'_>> {
        self.obey(Order::Step(action))
    }

    fn state(&self) -> &State {
        self.turns.state()
    }
}
