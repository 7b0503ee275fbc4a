use super::rewards::RewardFunction;
use super::{Dice, Environment, Episode, Info, Restorable, Rewards, Snapshot, Step};
use crate::rules::Status;
use crate::{Action, Encoding, Error, Game, Player, Result, Rng, State};

/// Keeps the dice apart from the other choices that a game's seed decides.
const DICE_STREAM: u64 = 0xD1CE_D1CE_D1CE_D1CE;

/// The settings that all environments share.
#[derive(Clone, Debug)]
pub struct EnvOptions {
    game: Game,
    encoding: Encoding,
    rewards: Rewards,
    opening_plies: usize,
    max_plies: usize,
}

impl EnvOptions {
    /// Basic planes and sparse rewards, from the empty board to the end of the game.
    pub fn new(game: &Game) -> Self {
        Self {
            game: game.clone(),
            encoding: Encoding::Basic,
            rewards: Rewards::sparse(game),
            opening_plies: 0,
            max_plies: usize::MAX,
        }
    }

    /// Sets the observation's planes.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Sets the rewards.
    pub fn rewards(self, rewards: Rewards) -> Self {
        Self { rewards, ..self }
    }

    /// Starts each game with this many uniformly random moves.
    pub fn opening_plies(self, opening_plies: usize) -> Self {
        Self { opening_plies, ..self }
    }

    /// Truncates a game once it has this many moves.
    pub fn max_plies(self, max_plies: usize) -> Self {
        Self { max_plies, ..self }
    }
}

/// One ply a step, for both players. The reward is the mover's; the observation is the next mover's.
#[derive(Clone, Debug)]
pub struct TurnEnv {
    options: EnvOptions,
    pub(super) episode: Episode,
    info: Info,
    observation: Vec<f32>,
    legal: Vec<bool>,
}

impl TurnEnv {
    /// An environment at the empty board.
    pub fn new(options: EnvOptions) -> Self {
        let game = &options.game;
        Self {
            episode: Episode { state: game.start(), moves: Vec::new(), rng: Rng::new(0), dice: Dice::default() },
            info: Info { viewer: Player::First, outcome: None, plies: 0 },
            observation: vec![0.0; game.observation_shape(options.encoding).iter().product()],
            legal: vec![false; game.action_count()],
            options,
        }
    }

    /// Starts from the given moves or, without any, from the seed's random opening.
    pub(super) fn restart(&mut self, seed: u64, moves: Option<&[Action]>) -> Result<()> {
        let opening_plies = self.options.opening_plies;
        if self.options.game.has_chance() {
            self.episode.dice = Dice::new(&self.options.game, &mut Rng::new(seed ^ DICE_STREAM));
        }
        match moves {
            Some(moves) => self.episode.restart(moves)?,
            None if opening_plies == 0 => self.episode.restart(&[])?,
            None => self.episode.restart(&self.options.game.random_opening(opening_plies, &mut Rng::new(seed))?)?,
        }
        let status = self.episode.state.inner.status();
        let plies = self.episode.state.plies();
        self.info = Info { viewer: status.to_move().unwrap_or(Player::First), outcome: status.outcome(), plies };
        Ok(())
    }

    /// Who moves after `moves`, which must be legal and must not end the game.
    pub(super) fn mover_after(&self, moves: &[Action]) -> Result<Player> {
        let game = &self.options.game;
        let opening = Episode::new(game, moves, Rng::new(0), Dice::new(game, &mut Rng::new(0)))?;
        opening.state.to_move().ok_or_else(|| Error::input("the game is over after these moves"))
    }

    /// Who must act, unless the game has ended or been cut short.
    pub(super) fn waiting_for(&self) -> Option<Player> {
        (self.info.outcome.is_none() && !self.is_truncated()).then_some(self.info.viewer)
    }

    #[inline]
    fn is_truncated(&self) -> bool {
        self.info.outcome.is_none() && self.info.plies >= self.options.max_plies
    }

    /// Plays an action and gives its mover's reward.
    #[inline(always)]
    pub(super) fn play(&mut self, action: Action) -> Result<f32> {
        if self.is_truncated() {
            return Err(Error::input("the game was truncated: call reset"));
        }
        let mover = self.info.viewer;
        let rewards = &self.options.rewards;
        let shaping = if rewards.is_shaped() { rewards.shaping(self.episode.state.inner.shaping(action)) } else { 0.0 };
        let custom = match &rewards.function {
            Some(function) => self.custom_reward(function, action)?,
            None => 0.0,
        };
        let status = self.episode.play(action)?;
        self.info.plies += 1;
        self.info.outcome = status.outcome();
        match status {
            Status::ToMove(next_mover) => {
                self.info.viewer = next_mover;
                Ok(custom + shaping)
            }
            Status::Over(outcome) => {
                self.info.viewer = mover.opponent();
                Ok(custom + f32::from(outcome.value_for(mover)))
            }
        }
    }

    /// Out of line, so that a step without a reward function stays small.
    #[cold]
    fn custom_reward(&self, function: &RewardFunction, action: Action) -> Result<f32> {
        function.reward(self.state(), action, &self.state().after(action)?)
    }

    #[inline(always)]
    pub(super) fn report(&mut self, viewer: Player, reward: f32) -> Step<'_> {
        self.episode.state.inner.observe(viewer, self.options.encoding, &mut self.observation);
        self.episode.state.inner.write_mask(&mut self.legal);
        let is_cut_off = self.info.outcome.is_some() && self.episode.state.is_cut_off();
        Step {
            observation: &self.observation,
            legal: &self.legal,
            reward,
            terminated: self.info.outcome.is_some() && !is_cut_off,
            truncated: is_cut_off || self.is_truncated(),
            info: Info { viewer, ..self.info },
        }
    }
}

impl Restorable for TurnEnv {
    fn snapshot(&self) -> Snapshot {
        let Episode { moves, rng, dice, .. } = self.episode.clone();
        Snapshot { moves, rng, dice: dice.rng, learner: None, opponent: 0 }
    }

    fn restore(&mut self, snapshot: Snapshot) -> Result<()> {
        self.restart(0, Some(&snapshot.moves))?;
        self.episode.rng = snapshot.rng;
        self.episode.dice.rng = snapshot.dice;
        Ok(())
    }

    fn last_step(&mut self) -> Result<Step<'_>> {
        Ok(self.report(self.info.viewer, 0.0))
    }
}

impl Environment for TurnEnv {
    fn reset(&mut self, seed: u64) -> Result<Step<'_>> {
        self.restart(seed, None)?;
        Ok(self.report(self.info.viewer, 0.0))
    }

    fn reset_to(&mut self, seed: u64, moves: &[Action]) -> Result<Step<'_>> {
        self.mover_after(moves)?;
        self.restart(seed, Some(moves))?;
        Ok(self.report(self.info.viewer, 0.0))
    }

    #[inline(always)]
    fn step(&mut self, action: Action) -> Result<Step<'_>> {
        let reward = self.play(action)?;
        Ok(self.report(self.info.viewer, reward))
    }

    #[inline]
    fn state(&self) -> &State {
        &self.episode.state
    }
}
