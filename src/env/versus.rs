use std::sync::Arc;

use super::{Command, EnvOptions, Environment, PlayedByAgents, Restorable, Snapshot, Step, Turn, TurnEnv, play_out};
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

impl VersusEnv {
    /// An environment that must be reset before its first step.
    pub fn new(options: EnvOptions, opponent: Arc<dyn Agent>, seat: Seat) -> Self {
        Self::with_mix(options, opponent.into(), seat)
    }

    /// Like [`Self::new`], with an opponent that is drawn for each game.
    pub fn with_mix(options: EnvOptions, opponents: Mix, seat: Seat) -> Self {
        Self { turns: TurnEnv::new(options), opponents, seat, learner: None, opponent: 0, reward: 0.0 }
    }

    /// All that [`Self::restore`] needs to go on with this game.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { learner: self.learner, opponent: self.opponent, ..self.turns.snapshot() }
    }

    /// Goes on with the game of an environment that had the same settings.
    pub fn restore(&mut self, snapshot: Snapshot) -> Result<()> {
        if snapshot.opponent >= self.opponents.agents().len() {
            return Err(Error::input("the snapshot is of an environment with more opponents"));
        }
        let Snapshot { learner, opponent, .. } = snapshot;
        self.turns.restore(snapshot)?;
        self.learner = learner;
        self.opponent = opponent;
        self.reward = 0.0;
        Ok(())
    }

    #[inline]
    fn learner(&self) -> Result<Player> {
        self.learner.ok_or_else(|| Error::input("call reset before the first step"))
    }

    #[inline]
    fn apply(&mut self, command: Command) -> Result<Step<'_>> {
        self.apply_up_to_replies(command)?;
        self.play_alone()?;
        self.restart_while_over(command)?;
        self.last_step()
    }

    #[inline]
    fn apply_up_to_replies(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Reset(seed) => self.start(seed, None, None),
            Command::ResetTo(seed, moves) => {
                let mover = self.turns.mover_after(moves)?;
                let learner = if self.seat == Seat::Random { Some(mover) } else { None };
                self.start(seed, Some(moves), learner)
            }
            Command::Step(action) => {
                self.learner()?;
                self.reward = self.turns.play(action)?;
                Ok(())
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

    /// After a reset, draws other games until the learner gets to move in one.
    #[inline]
    fn restart_while_over(&mut self, command: Command) -> Result<()> {
        let moves = match command {
            Command::Step(_) => return Ok(()),
            Command::Reset(_) => None,
            Command::ResetTo(_, moves) => Some(moves),
        };
        for attempt in 0..MAX_STARTS {
            if self.state().outcome().is_none() {
                self.reward = 0.0;
                return Ok(());
            }
            // The seat is kept while there is hope for it, so that both seats stay equally likely.
            let learner = if attempt < MAX_STARTS / 2 { self.learner } else { None };
            let seed = self.turns.episode.rng.seed();
            self.start(seed, moves, learner)?;
            self.play_alone()?;
        }
        Err(Error::input("every game ends before the learner's first move: take the other seat, or a shorter opening"))
    }
}

impl Restorable for VersusEnv {
    fn snapshot(&self) -> Snapshot {
        Self::snapshot(self)
    }

    fn restore(&mut self, snapshot: Snapshot) -> Result<()> {
        Self::restore(self, snapshot)
    }

    #[inline]
    fn last_step(&mut self) -> Result<Step<'_>> {
        Ok(self.turns.report(self.learner()?, self.reward))
    }
}

impl PlayedByAgents for VersusEnv {
    #[inline]
    fn turn(&mut self) -> Option<Turn<'_>> {
        if self.turns.waiting_for()? == self.learner? {
            return None;
        }
        Some((&*self.opponents.agents()[self.opponent], &mut self.turns.episode))
    }

    #[inline]
    fn play_choice(&mut self, choice: Result<Action>) -> Result<()> {
        match self.turns.play(choice?) {
            Ok(opponents_reward) => self.reward -= opponents_reward,
            Err(error) => return Err(self.state().blame(error.at("the opponent's move"), "in this position")),
        }
        Ok(())
    }

    fn has_agent_for_whole_games(&self) -> bool {
        self.opponents.agents()[self.opponent].plays_whole_games()
    }
}

impl Environment for VersusEnv {
    fn reset(&mut self, seed: u64) -> Result<Step<'_>> {
        self.apply(Command::Reset(seed))
    }

    /// With [`Seat::Random`], the learner takes the side that moves next.
    fn reset_to(&mut self, seed: u64, moves: &[Action]) -> Result<Step<'_>> {
        self.apply(Command::ResetTo(seed, moves))
    }

    fn step(&mut self, action: Action) -> Result<Step<'_>> {
        self.apply(Command::Step(action))
    }

    fn state(&self) -> &State {
        self.turns.state()
    }

    /// Asks each opponent for all its replies at once.
    fn apply_batch(
        envs: &mut [Self],
        commands: &[Option<Command>],
        mut record: impl FnMut(usize, &Step),
    ) -> Result<()> {
        let mut waiting = Vec::new();
        for (env, command) in envs.iter_mut().zip(commands) {
            if let Some(command) = *command {
                env.apply_up_to_replies(command)?;
                waiting.push(env);
            }
        }
        play_out(&mut waiting)?;
        for (index, (env, command)) in envs.iter_mut().zip(commands).enumerate() {
            if let Some(command) = *command {
                env.restart_while_over(command)?;
                record(index, &env.last_step()?);
            }
        }
        Ok(())
    }
}
