use std::{fmt, str::FromStr, sync::Arc};

use super::erased::{AnyPosition, Bound, Complete};
use super::{REGISTRY, State};
use crate::error::unknown;
use crate::game::Spec;
use crate::{Action, Encoding, Error, Result, Rng};

/// A game at one size, such as `gomoku` or `connect4:7x7`. Cheap to clone.
///
/// ```
/// let game = boardgym::Game::new("gomoku:6x6:4")?;
/// let state = game.position("c3 d4")?;
/// assert_eq!(state.legal_actions().len(), 34);
/// # Ok::<(), boardgym::Error>(())
/// ```
#[derive(Clone)]
pub struct Game(Arc<dyn AnyPosition>);

impl Game {
    /// The game that `name` stands for, in any letter case.
    pub fn new(name: &str) -> Result<Self> {
        let lower = name.to_lowercase();
        let parts: Vec<&str> = lower.split(':').map(str::trim).collect();
        let entry = REGISTRY.iter().find(|entry| entry.name == parts[0]);
        let entry = entry.ok_or_else(|| unknown("game", parts[0], Self::names()))?;
        (entry.build)(&parts[1..]).map_err(|error| error.at(format!("game `{name}`")))
    }

    /// The name of every game, at its default size.
    pub fn names() -> impl Iterator<Item = &'static str> {
        REGISTRY.iter().map(|entry| entry.name)
    }

    /// The shortest name of this game at this size.
    pub fn name(&self) -> &str {
        &self.spec().name
    }

    /// How many actions there are, legal or not.
    pub fn action_count(&self) -> usize {
        self.spec().actions
    }

    /// An observation's planes, rows and columns.
    pub fn observation_shape(&self, encoding: Encoding) -> [usize; 3] {
        let spec = self.spec();
        [spec.planes(encoding), spec.rows, spec.columns]
    }

    /// The position before the first move.
    pub fn start(&self) -> State {
        State::new(self.0.boxed_clone())
    }

    /// The position after `moves`, which [`Game::parse_moves`] reads.
    pub fn position(&self, moves: &str) -> Result<State> {
        let mut state = self.start();
        for (ply, action) in self.parse_moves(moves)?.into_iter().enumerate() {
            state.play(action).map_err(|error| error.at(format!("move {}", ply + 1)))?;
        }
        Ok(state)
    }

    /// Reads moves separated by spaces or commas, in any letter case. `start` stands for no moves.
    pub fn parse_moves(&self, moves: &str) -> Result<Vec<Action>> {
        let lower = moves.to_lowercase();
        let words = lower.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        let mut actions = Vec::new();
        for (_, word) in words.enumerate().filter(|&first| first != (0, "start")) {
            actions.extend(self.0.parse_word(word)?);
        }
        Ok(actions)
    }

    /// An action as people write it.
    pub fn format_action(&self, action: Action) -> String {
        super::state::describe_action(&*self.0, action)
    }

    /// Moves as [`Game::parse_moves`] reads them.
    pub(crate) fn format_moves(&self, actions: &[Action]) -> String {
        let texts: Vec<String> = actions.iter().map(|&action| self.format_action(action)).collect();
        if texts.is_empty() { "start".to_owned() } else { texts.join(" ") }
    }

    /// `plies` uniformly random moves after which the game still goes on.
    pub(crate) fn random_opening(&self, plies: usize, rng: &mut Rng) -> Result<Vec<Action>> {
        const ATTEMPTS: usize = 10_000;
        for _ in 0..ATTEMPTS {
            let (mut state, mut actions) = (self.start(), Vec::new());
            while let Some(action) = state.random_action(rng) {
                if actions.len() == plies {
                    return Ok(actions);
                }
                state.play(action)?;
                actions.push(action);
            }
        }
        Err(Error::input(format!("random games of {self} are over within {plies} opening plies: use fewer")))
    }

    pub(super) fn from_rules(rules: impl Complete) -> Self {
        Self(Arc::new(Bound::start(rules)))
    }

    pub(crate) fn spec(&self) -> &Spec {
        self.0.spec()
    }
}

impl FromStr for Game {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::new(name)
    }
}

impl PartialEq for Game {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Display for Game {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Game({self})")
    }
}
