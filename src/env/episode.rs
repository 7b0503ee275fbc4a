//! A game in progress, and the only code that asks agents for moves in one.
//! Environments, matches and the trainer all play through it.

use std::collections::VecDeque;

use rayon::prelude::*;

use crate::agent::{choose, choose_all};
use crate::rules::Status;
use crate::{Action, Agent, Game, Result, Rng, State};

/// Each has a generator of its own, so neither batching nor threads change a choice. It never rests at a roll.
#[derive(Clone, Debug)]
pub struct Episode {
    pub state: State,
    /// The rolls are among them.
    pub moves: Vec<Action>,
    pub rng: Rng,
    pub dice: Dice,
}

/// Apart from the agents' generator, so that two games with the same dice get the same rolls whatever is played.
#[derive(Clone, Debug, Default)]
pub struct Dice {
    /// `None` in a game without chance.
    pub rng: Option<Rng>,
    /// The outcomes of a stored game, which come before any are rolled.
    pub stored: VecDeque<Action>,
}

impl Dice {
    /// In a game without chance, it takes nothing from `rng`.
    pub fn new(game: &Game, rng: &mut Rng) -> Self {
        Self { rng: game.has_chance().then(|| rng.fork()), stored: VecDeque::new() }
    }
}

impl Episode {
    pub fn new(game: &Game, opening: &[Action], rng: Rng, dice: Dice) -> Result<Self> {
        let mut episode = Self { state: game.start(), moves: Vec::new(), rng, dice };
        episode.restart(opening)?;
        Ok(episode)
    }

    /// `opening` has its own rolls, but may end before one.
    pub fn restart(&mut self, opening: &[Action]) -> Result<()> {
        self.state.inner.restart();
        self.moves.clear();
        for (ply, &action) in opening.iter().enumerate() {
            self.state.play(action).map_err(|error| error.at(format!("move {}", ply + 1)))?;
            self.moves.push(action);
        }
        if self.dice.rng.is_some() {
            self.roll()?;
        }
        Ok(())
    }

    /// Plays the action, and any rolls that follow it. An illegal action is an error that changes nothing.
    #[inline(always)]
    pub fn play(&mut self, action: Action) -> Result<Status> {
        let status = self.state.advance(action)?;
        self.moves.push(action);
        if self.dice.rng.is_some() { self.roll() } else { Ok(status) }
    }

    #[cold]
    fn roll(&mut self) -> Result<Status> {
        while self.state.is_roll()
            && let Some(outcome) = self.dice.stored.pop_front()
        {
            self.state.play(outcome)?;
            self.moves.push(outcome);
        }
        if let Some(rng) = &mut self.dice.rng {
            self.moves.extend(self.state.roll(rng));
        }
        Ok(self.state.inner.status())
    }
}

/// The agent that is to move, with its game.
pub type Turn<'a> = (&'a dyn Agent, &'a mut Episode);

/// The turns of one agent, with their indices among all turns.
struct AgentBatch<'a> {
    agent: &'a dyn Agent,
    indices: Vec<usize>,
    turns: Vec<(&'a State, &'a mut Rng)>,
}

/// An action for each turn, with one batch for each agent.
pub fn choose_replies(turns: Vec<Turn>) -> Result<Vec<Action>> {
    let mut actions = vec![0; turns.len()];
    let mut batches: Vec<AgentBatch> = Vec::new();
    for (index, (agent, episode)) in turns.into_iter().enumerate() {
        let turn = (&episode.state, &mut episode.rng);
        match batches.iter_mut().find(|batch| std::ptr::eq(batch.agent, agent)) {
            Some(batch) => {
                batch.indices.push(index);
                batch.turns.push(turn);
            }
            None => batches.push(AgentBatch { agent, indices: vec![index], turns: vec![turn] }),
        }
    }
    for mut batch in batches {
        for (index, action) in batch.indices.into_iter().zip(choose_all(batch.agent, &mut batch.turns)?) {
            actions[index] = action;
        }
    }
    Ok(actions)
}

/// A game with an agent in one seat or both.
pub trait PlayedByAgents: Send {
    /// `None` if no agent is to move.
    fn turn(&mut self) -> Option<Turn<'_>>;

    /// Plays the action that the agent chose, or deals with its failure.
    fn play_choice(&mut self, choice: Result<Action>) -> Result<()>;

    fn has_agent_for_whole_games(&self) -> bool;

    /// Plays until no agent is to move.
    #[inline]
    fn play_alone(&mut self) -> Result<()> {
        while let Some((agent, episode)) = self.turn() {
            let choice = choose(agent, &episode.state, &mut episode.rng);
            self.play_choice(choice)?;
        }
        Ok(())
    }
}

/// Plays until no agent is to move in any game. The agents take turns, so that each sees large batches.
pub fn play_out<S: PlayedByAgents>(games: &mut [&mut S]) -> Result<()> {
    if games.iter().any(|game| game.has_agent_for_whole_games()) {
        return games.par_iter_mut().with_max_len(1).try_for_each(|game| game.play_alone());
    }
    loop {
        // Each round is for the agent that is to move in the first unfinished game.
        let mut indices = Vec::new();
        let mut turns: Vec<Turn> = Vec::new();
        for (index, game) in games.iter_mut().enumerate() {
            let Some((agent, episode)) = game.turn() else { continue };
            if turns.first().is_none_or(|(first_agent, _)| std::ptr::eq(*first_agent, agent)) {
                indices.push(index);
                turns.push((agent, episode));
            }
        }
        if turns.is_empty() {
            return Ok(());
        }
        for (index, action) in indices.into_iter().zip(choose_replies(turns)?) {
            games[index].play_choice(Ok(action))?;
        }
    }
}
