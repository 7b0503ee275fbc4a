//! A game in progress, and the only code that asks agents for moves in one.
//! Environments, matches and the trainer all play through it.

use rayon::prelude::*;

use crate::agent::{choose, choose_all};
use crate::rules::Status;
use crate::{Action, Agent, Game, Result, Rng, State};

/// Each has a generator of its own, so neither batching nor threads change a choice.
#[derive(Clone, Debug)]
pub struct Episode {
    pub state: State,
    pub moves: Vec<Action>,
    pub rng: Rng,
}

impl Episode {
    pub fn new(game: &Game, opening: &[Action], rng: Rng) -> Result<Self> {
        let mut episode = Self { state: game.start(), moves: Vec::new(), rng };
        episode.restart(opening).map(|()| episode)
    }

    pub fn restart(&mut self, opening: &[Action]) -> Result<()> {
        self.state.inner.restart();
        self.moves.clear();
        for (ply, &action) in opening.iter().enumerate() {
            self.play(action).map_err(|error| error.at(format!("move {}", ply + 1)))?;
        }
        Ok(())
    }

    /// An illegal action is an error that changes nothing.
    #[inline(always)]
    pub fn play(&mut self, action: Action) -> Result<Status> {
        self.state.advance(action).inspect(|_| self.moves.push(action))
    }
}

/// The agent that is to move, with its game.
pub type Turn<'a> = (&'a dyn Agent, &'a mut Episode);

/// An action for each turn, with one batch for each agent.
pub fn choose_replies(turns: Vec<Turn>) -> Result<Vec<Action>> {
    let mut actions = vec![0; turns.len()];
    let mut groups: Vec<(&dyn Agent, Vec<_>)> = Vec::new();
    for ((agent, episode), action) in turns.into_iter().zip(&mut actions) {
        let question = ((&episode.state, &mut episode.rng), action);
        match groups.iter_mut().find(|(known, _)| std::ptr::eq(*known, agent)) {
            Some((_, questions)) => questions.push(question),
            None => groups.push((agent, vec![question])),
        }
    }
    for (agent, questions) in groups {
        let (mut asked, slots): (Vec<_>, Vec<_>) = questions.into_iter().unzip();
        slots.into_iter().zip(choose_all(agent, &mut asked)?).for_each(|(slot, action)| *slot = action);
    }
    Ok(actions)
}

/// A game with an agent in one seat or both.
pub trait Seated: Send {
    /// `None` if no agent is to move.
    fn turn(&mut self) -> Option<Turn<'_>>;

    /// Takes what the agent answered.
    fn take(&mut self, choice: Result<Action>) -> Result<()>;

    fn has_agent_for_whole_games(&self) -> bool;

    /// Plays until no agent is to move.
    #[inline]
    fn play_alone(&mut self) -> Result<()> {
        while let Some((agent, episode)) = self.turn() {
            let choice = choose(agent, &episode.state, &mut episode.rng);
            self.take(choice)?;
        }
        Ok(())
    }
}

/// Plays until no agent is to move in any game. The agents take turns, so that each sees large batches.
pub fn play_out<S: Seated>(games: &mut [&mut S]) -> Result<()> {
    if games.iter().any(|game| game.has_agent_for_whole_games()) {
        return games.par_iter_mut().with_max_len(1).try_for_each(|game| game.play_alone());
    }
    loop {
        let due = games.iter_mut().enumerate().filter_map(|(at, game)| Some((at, game.turn()?)));
        let mut due: Vec<(usize, Turn)> = due.collect();
        let Some(&(_, (first, _))) = due.first() else { return Ok(()) };
        due.retain(|(_, (agent, _))| std::ptr::eq(*agent, first));
        let (places, turns): (Vec<usize>, _) = due.into_iter().unzip();
        let actions = choose_replies(turns)?;
        places.into_iter().zip(actions).try_for_each(|(at, action)| games[at].take(Ok(action)))?;
    }
}
