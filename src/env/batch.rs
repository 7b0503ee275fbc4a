use super::{Environment, Info, Step};
use crate::{Action, Error, Result, Rng};

/// Many environments of one game, stepped together. A finished game is reset within the same step.
#[derive(Clone)]
pub struct BatchEnv<E> {
    envs: Vec<E>,
    rng: Rng,
    step: BatchStep,
}

/// One row for each environment.
///
/// Where a game has just ended, `observations` and `legal` already show the next game, and all
/// other fields describe the one that ended.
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
    /// See [`Step::info`].
    pub infos: Vec<Info>,
    /// The last observation of each game that has just ended.
    pub final_observations: Vec<Option<Vec<f32>>>,
}

impl BatchStep {
    fn clear(&mut self) {
        self.observations.clear();
        self.legal.clear();
        self.rewards.clear();
        self.terminated.clear();
        self.truncated.clear();
        self.infos.clear();
        self.final_observations.clear();
    }

    fn push_result(&mut self, step: &Step) {
        self.rewards.push(step.reward);
        self.terminated.push(step.terminated);
        self.truncated.push(step.truncated);
        self.infos.push(step.info);
        self.final_observations.push(step.is_done().then(|| step.observation.to_vec()));
    }

    fn push_position(&mut self, step: &Step) {
        self.observations.extend_from_slice(step.observation);
        self.legal.extend_from_slice(step.legal);
    }
}

impl<E: Environment + Clone> BatchEnv<E> {
    /// `count` copies of `env`. They must be reset before the first step.
    pub fn new(env: E, count: usize) -> Self {
        Self { envs: vec![env; count], rng: Rng::new(0), step: BatchStep::default() }
    }

    /// The environments, in the order of the rows.
    pub fn envs(&self) -> &[E] {
        &self.envs
    }

    /// Starts every game. The seed decides these games and all that follow them.
    pub fn reset(&mut self, seed: u64) -> Result<&BatchStep> {
        self.rng = Rng::new(seed);
        self.step.clear();
        for env in &mut self.envs {
            let first = start(env, &mut self.rng)?;
            self.step.push_result(&first);
            self.step.push_position(&first);
        }
        Ok(&self.step)
    }

    /// Plays one action in each game. If any is illegal, none is played.
    pub fn step(&mut self, actions: &[Action]) -> Result<&BatchStep> {
        self.check(actions)?;
        self.step.clear();
        for (env, &action) in self.envs.iter_mut().zip(actions) {
            let step = env.step(action)?;
            self.step.push_result(&step);
            if step.is_done() {
                self.step.push_position(&start(env, &mut self.rng)?);
            } else {
                self.step.push_position(&step);
            }
        }
        Ok(&self.step)
    }

    fn check(&self, actions: &[Action]) -> Result<()> {
        let count = self.envs.len();
        if actions.len() != count {
            return Err(Error::input(format!("{} actions were given for {count} games", actions.len())));
        }
        if self.step.infos.len() != count {
            return Err(Error::input("call reset before the first step"));
        }
        let masks = self.step.legal.chunks((self.step.legal.len() / count.max(1)).max(1));
        for (row, (mask, &action)) in masks.zip(actions).enumerate() {
            if mask.get(action) != Some(&true) {
                self.envs[row].state().after(action).map_err(|error| error.at(format!("game {row}")))?;
            }
        }
        Ok(())
    }
}

fn start<'a>(env: &'a mut impl Environment, rng: &mut Rng) -> Result<Step<'a>> {
    let first = env.reset(rng.seed())?;
    if first.is_done() {
        return Err(Error::input("a game ended before its first step: use fewer opening plies or a larger board"));
    }
    Ok(first)
}
