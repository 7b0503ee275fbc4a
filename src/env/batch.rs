//! Many games that are stepped together. Python's environments are this one too.

use serde::{Deserialize, Serialize};

use super::{Command, Environment, Info, Restorable, Snapshot, Step, apply_one_by_one};
use crate::{Action, Error, Player, Result, Rng};

/// Many environments of one game, stepped together. A finished game is replaced by a new one.
///
/// ```
/// use boardgym::env::{BatchEnv, EnvOptions, Seat, VersusEnv};
/// use boardgym::{Game, Roster};
///
/// let game = Game::new("connect4")?;
/// let opponent = Roster::new().agent("mcts:10", &game)?;
/// let env = VersusEnv::new(EnvOptions::new(&game), opponent, Seat::First);
/// let mut batch = BatchEnv::new(env, 3).batched_replies();
/// batch.reset(0)?;
/// assert_eq!(batch.step(&[3, 3, 0])?.rewards, [0.0; 3]);
/// # Ok::<(), boardgym::Error>(())
/// ```
#[derive(Clone)]
pub struct BatchEnv<E> {
    envs: Vec<E>,
    /// Each row's games are seeded by a generator of its own, so they do not depend on when other rows' games end.
    seeders: Vec<Rng>,
    last: BatchStep,
    /// The steps of each row's game so far, and after how many it is truncated.
    steps: Vec<usize>,
    max_steps: usize,
    /// True at first, and after a failure that has left some game in the middle of a step.
    needs_reset: bool,
    autoreset: Autoreset,
    illegal_actions_lose: bool,
    batches_replies: bool,
}

/// When a new game takes the place of a finished one. The names are Gymnasium's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Autoreset {
    /// In the step that ends it. The row's observation and mask show the new game, and its other fields the old one.
    SameStep,
    /// In the step after that, which ignores the row's action.
    NextStep,
}

/// One row for each environment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BatchStep {
    /// The observations, one after another.
    pub observations: Vec<f32>,
    /// The legal masks, one after another.
    pub legal: Vec<bool>,
    /// See [`Step::reward`].
    pub rewards: Vec<f32>,
    /// See [`Step::terminated`].
    pub terminated: Vec<bool>,
    /// See [`Step::truncated`].
    pub truncated: Vec<bool>,
    /// Whether the game was terminated by an illegal action, as [`BatchEnv::illegal_actions_lose`] allows.
    pub illegal: Vec<bool>,
    /// See [`Step::info`].
    pub infos: Vec<Info>,
    /// With [`Autoreset::SameStep`], the last observation of each game that has just ended.
    pub final_observations: Vec<Option<Vec<f32>>>,
}

/// The games of a [`BatchEnv`], in a form that can be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BatchSnapshot {
    games: Vec<Snapshot>,
    seeders: Vec<Rng>,
    /// The rows that an illegal action has ended, which their positions do not show.
    lost_rows: Vec<usize>,
    steps: Vec<usize>,
    needs_reset: bool,
}

impl BatchStep {
    /// The first position that is written gives the observations and the masks their sizes.
    fn with_rows(rows: usize) -> Self {
        Self {
            observations: Vec::new(),
            legal: Vec::new(),
            rewards: vec![0.0; rows],
            terminated: vec![false; rows],
            truncated: vec![false; rows],
            illegal: vec![false; rows],
            infos: vec![Info { viewer: Player::First, outcome: None, plies: 0 }; rows],
            final_observations: vec![None; rows],
        }
    }

    /// Whether the row's game has ended in this step.
    pub fn is_done(&self, row: usize) -> bool {
        self.terminated[row] || self.truncated[row]
    }

    fn observation(&self, row: usize) -> &[f32] {
        let width = self.observations.len() / self.rewards.len();
        &self.observations[row * width..][..width]
    }

    fn write_position(&mut self, row: usize, step: &Step) {
        let rows = self.rewards.len();
        let values = step.observation.len();
        let actions = step.legal.len();
        if self.legal.is_empty() {
            self.observations = vec![0.0; rows * values];
            self.legal = vec![false; rows * actions];
        }
        self.observations[row * values..][..values].copy_from_slice(step.observation);
        self.legal[row * actions..][..actions].copy_from_slice(step.legal);
    }

    fn write_result(&mut self, row: usize, step: &Step) {
        self.rewards[row] = step.reward;
        self.terminated[row] = step.terminated;
        self.truncated[row] = step.truncated;
        self.illegal[row] = false;
        self.infos[row] = step.info;
    }

    fn write_illegal_action(&mut self, row: usize) {
        self.rewards[row] = -1.0;
        self.terminated[row] = true;
        self.truncated[row] = false;
        self.illegal[row] = true;
    }
}

impl<E: Environment + Clone> BatchEnv<E> {
    /// `count` copies of `env`. They must be reset before the first step.
    pub fn new(env: E, count: usize) -> Self {
        Self {
            envs: vec![env; count],
            seeders: vec![Rng::new(0); count],
            last: BatchStep::with_rows(count),
            steps: vec![0; count],
            max_steps: usize::MAX,
            needs_reset: true,
            autoreset: Autoreset::SameStep,
            illegal_actions_lose: false,
            batches_replies: false,
        }
    }

    /// Sets when a finished game is replaced. By default that is in the same step.
    pub fn autoreset(self, autoreset: Autoreset) -> Self {
        Self { autoreset, ..self }
    }

    /// Truncates a game after so many steps, as Gymnasium's `max_episode_steps` does.
    pub fn max_steps(self, steps: usize) -> Self {
        Self { max_steps: steps.max(1), ..self }
    }

    /// Lets an illegal action end its game, with a reward of −1. By default it is an error.
    pub fn illegal_actions_lose(self) -> Self {
        Self { illegal_actions_lose: true, ..self }
    }

    /// Asks each opponent for all its replies at once, which suits networks and searches, and may use all threads.
    /// By default the games are played one by one on the calling thread. The results are the same.
    pub fn batched_replies(self) -> Self {
        Self { batches_replies: true, ..self }
    }

    /// The environments, in the order of the rows.
    pub fn envs(&self) -> &[E] {
        &self.envs
    }

    /// What the last call gave, or `None` if the next must be a reset: at first, and after an opponent has failed.
    pub fn last_step(&self) -> Option<&BatchStep> {
        if self.needs_reset { None } else { Some(&self.last) }
    }

    /// Starts every game. The seed decides these games and all that follow them.
    pub fn reset(&mut self, seed: u64) -> Result<&BatchStep> {
        self.reset_all(seed, None)
    }

    /// Like [`Self::reset`], with these moves as the opening of each row's first game.
    pub fn reset_to(&mut self, seed: u64, moves: &[Action]) -> Result<&BatchStep> {
        self.reset_all(seed, Some(moves))
    }

    /// Plays one action in each game. If any is refused, none is played.
    pub fn step(&mut self, actions: &[Action]) -> Result<&BatchStep> {
        let is_legal = self.check_actions(actions)?;
        let mut commands = Vec::with_capacity(actions.len());
        for (row, &action) in actions.iter().enumerate() {
            if self.awaits_new_game(row) {
                commands.push(Some(Command::Reset(next_seed(&mut self.seeders[row]))));
            } else if is_legal[row] {
                commands.push(Some(Command::Step(action)));
            } else {
                self.last.write_illegal_action(row);
                commands.push(None);
            }
        }
        self.apply(&commands, Written::Everything)?;
        self.truncate_long_games();
        if self.autoreset == Autoreset::SameStep {
            for row in 0..self.envs.len() {
                let observation = self.last.is_done(row).then(|| self.last.observation(row).to_vec());
                self.last.final_observations[row] = observation;
            }
            let commands = self.resets_of_finished_games();
            self.apply(&commands, Written::PositionOnly)?;
        }
        Ok(&self.last)
    }

    /// With [`Autoreset::NextStep`], replaces the finished games now, and leaves the other rows as they are.
    pub fn reset_finished(&mut self) -> Result<&BatchStep> {
        self.require_reset()?;
        if self.autoreset == Autoreset::NextStep {
            let commands = self.resets_of_finished_games();
            self.apply(&commands, Written::Everything)?;
        }
        Ok(&self.last)
    }

    fn reset_all(&mut self, seed: u64, moves: Option<&[Action]>) -> Result<&BatchStep> {
        let mut rng = Rng::new(seed);
        let mut commands = Vec::new();
        for seeder in &mut self.seeders {
            *seeder = rng.fork();
            commands.push(Some(match moves {
                Some(moves) => Command::ResetTo(next_seed(seeder), moves),
                None => Command::Reset(next_seed(seeder)),
            }));
        }
        self.last.final_observations.fill(None);
        self.apply(&commands, Written::Everything)?;
        Ok(&self.last)
    }

    fn truncate_long_games(&mut self) {
        for (row, &steps) in self.steps.iter().enumerate() {
            self.last.truncated[row] |= steps >= self.max_steps && !self.last.terminated[row];
        }
    }

    fn resets_of_finished_games(&mut self) -> Vec<Option<Command<'static>>> {
        let rows = self.seeders.iter_mut().enumerate();
        rows.map(|(row, seeder)| self.last.is_done(row).then(|| Command::Reset(next_seed(seeder)))).collect()
    }

    fn awaits_new_game(&self, row: usize) -> bool {
        self.autoreset == Autoreset::NextStep && self.last.is_done(row)
    }

    fn require_reset(&self) -> Result<()> {
        if self.needs_reset {
            Err(Error::input("call reset before the first step, and after a failure"))
        } else {
            Ok(())
        }
    }

    /// Whether each action is legal, unless one must be refused.
    fn check_actions(&self, actions: &[Action]) -> Result<Vec<bool>> {
        let count = self.envs.len();
        if actions.len() != count {
            return Err(Error::input(format!("{} actions were given for {count} games", actions.len())));
        }
        self.require_reset()?;
        let width = self.last.legal.len() / count.max(1);
        let in_row = |error: Error, row: usize| if count == 1 { error } else { error.at(format!("game {row}")) };
        let mut is_legal = vec![false; count];
        for (row, &action) in actions.iter().enumerate() {
            if self.awaits_new_game(row) {
                continue;
            }
            if action >= width {
                return Err(in_row(Error::input(format!("the action {action} is outside 0 to {}", width - 1)), row));
            }
            is_legal[row] = self.last.legal[row * width + action];
            if !is_legal[row] && !self.illegal_actions_lose {
                // The rules can say why. If they allow it, the environment's own mask does not.
                let reason = self.envs[row].state().after(action).err();
                return Err(in_row(
                    reason.unwrap_or_else(|| Error::input(format!("the action {action} is masked"))),
                    row,
                ));
            }
        }
        Ok(is_legal)
    }

    fn apply(&mut self, commands: &[Option<Command>], written: Written) -> Result<()> {
        let mut has_empty_game = false;
        let record = |row: usize, step: &Step| {
            let is_step = matches!(commands[row], Some(Command::Step(_)));
            has_empty_game |= step.is_done() && !is_step;
            self.steps[row] = if is_step { self.steps[row] + 1 } else { 0 };
            self.last.write_position(row, step);
            if written == Written::Everything {
                self.last.write_result(row, step);
            }
        };
        // It stays set if an error or a panic breaks the work off.
        self.needs_reset = true;
        if self.batches_replies {
            E::apply_batch(&mut self.envs, commands, record)?;
        } else {
            apply_one_by_one(&mut self.envs, commands, record)?;
        }
        if has_empty_game {
            return Err(Error::input("a game ended before its first step: use fewer opening plies or a larger board"));
        }
        self.needs_reset = false;
        Ok(())
    }
}

fn next_seed(seeder: &mut Rng) -> u64 {
    seeder.below(usize::MAX) as u64
}

/// Which fields of a row a command overwrites.
#[derive(Clone, Copy, PartialEq)]
enum Written {
    Everything,
    /// The observation and the mask.
    PositionOnly,
}

impl<E: Restorable + Clone> BatchEnv<E> {
    /// All that [`Self::restore`] needs to go on with these games.
    pub fn snapshot(&self) -> BatchSnapshot {
        BatchSnapshot {
            games: self.envs.iter().map(E::snapshot).collect(),
            seeders: self.seeders.clone(),
            lost_rows: (0..self.envs.len())
                .filter(|&row| self.awaits_new_game(row) && self.last.illegal[row])
                .collect(),
            steps: self.steps.clone(),
            needs_reset: self.needs_reset,
        }
    }

    /// Goes on with the games of a batch that had the same settings. The last step's rewards are not kept.
    pub fn restore(&mut self, snapshot: BatchSnapshot) -> Result<()> {
        let count = self.envs.len();
        let has_same_rows = [snapshot.games.len(), snapshot.seeders.len(), snapshot.steps.len()] == [count; 3];
        if !has_same_rows || snapshot.lost_rows.iter().any(|&row| row >= count) {
            return Err(Error::input(format!("the snapshot is not of a batch of {count} games")));
        }
        self.needs_reset = true;
        self.seeders = snapshot.seeders;
        self.last = BatchStep::with_rows(count);
        for (row, (env, game)) in self.envs.iter_mut().zip(snapshot.games).enumerate() {
            env.restore(game)?;
            if !snapshot.needs_reset {
                let step = env.last_step()?;
                self.last.write_position(row, &step);
                self.last.write_result(row, &step);
            }
        }
        for row in snapshot.lost_rows {
            self.last.write_illegal_action(row);
        }
        self.steps = snapshot.steps;
        self.truncate_long_games();
        self.needs_reset = snapshot.needs_reset;
        Ok(())
    }
}
