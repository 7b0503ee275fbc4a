use std::{any::Any, fmt, str::FromStr, sync::Arc};

use super::bound::Bound;
use super::erased::AnyPosition;
use super::{State, registry};
use crate::rules::{Rules, Spec};
use crate::{Action, Encoding, Error, Player, Result, Rng};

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

/// A move, with the positions on both sides of it. The one after it may be a roll.
pub(crate) struct Move {
    /// The outcomes since the move before, or since the start.
    pub rolls_before: Vec<Action>,
    pub begins_game: bool,
    pub before: State,
    pub action: Action,
    pub after: State,
}

impl Game {
    /// The game that `name` stands for, in any letter case.
    pub fn new(name: &str) -> Result<Self> {
        registry::build(name)
    }

    /// Makes `name`, and `name:OPTION:OPTION`, stand for what `build(options)` gives, in all of this process.
    /// It replaces an earlier game of yours with that name. See [`rules`](crate::rules) for an example.
    pub fn register<R: Rules>(name: &str, build: impl Fn(&[&str]) -> Result<R> + Send + Sync + 'static) -> Result<()> {
        registry::register(name, build)
    }

    /// The name of every game, at its default size.
    pub fn names() -> impl Iterator<Item = &'static str> {
        registry::names().into_iter()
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

    /// Whether the game has rolls of dice.
    pub fn has_chance(&self) -> bool {
        self.spec().has_chance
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
        for (index, word) in words.enumerate() {
            if index > 0 || word != "start" {
                actions.extend(self.0.parse_word(word)?);
            }
        }
        Ok(actions)
    }

    /// An action as people write it.
    pub fn format_action(&self, action: Action) -> String {
        self.0.format_action(action)
    }

    /// Moves as [`Game::parse_moves`] reads them.
    pub fn format_moves(&self, actions: &[Action]) -> String {
        let texts: Vec<String> = actions.iter().map(|&action| self.format_action(action)).collect();
        if texts.is_empty() { "start".to_owned() } else { texts.join(" ") }
    }

    /// `plies` uniformly random moves, with the rolls among them, after which a player is still to move.
    pub(crate) fn random_opening(&self, plies: usize, rng: &mut Rng) -> Result<Vec<Action>> {
        const ATTEMPTS: usize = 10_000;
        for _ in 0..ATTEMPTS {
            let mut state = self.start();
            let mut actions = Vec::new();
            while let Some(action) = state.random_action(rng) {
                if state.plies() == plies && !state.is_roll() {
                    return Ok(actions);
                }
                state.play(action)?;
                actions.push(action);
            }
        }
        Err(Error::input(format!("random games of {self} are over within {plies} opening plies: use fewer")))
    }

    /// The first moves of seeded random games, one game after another. Stored runs depend on them.
    pub(crate) fn random_moves(&self, count: usize) -> Result<Vec<Move>> {
        // Dice may end a game before its first move.
        const MAX_GAMES_PER_MOVE: usize = 10;
        let mut rng = Rng::new(0);
        let mut moves = Vec::new();
        let mut before = self.start();
        let mut games = 0;
        while moves.len() < count {
            let begins_game = before.plies() == 0;
            let rolls_before = before.roll(&mut rng);
            games += usize::from(begins_game);
            if before.outcome().is_some() && games <= MAX_GAMES_PER_MOVE * count {
                before = self.start();
                continue;
            }
            let action = rng.pick(&before.legal_actions());
            let action =
                action.ok_or_else(|| before.blame(Error::input("there is no legal action"), "in this position"))?;
            let after = before.after(action)?;
            let next = if after.outcome().is_some() { self.start() } else { after.clone() };
            moves.push(Move { rolls_before, begins_game, before, action, after });
            before = next;
        }
        Ok(moves)
    }

    /// The position that [`State::to_bytes`] gave these bytes for.
    pub fn state_from_bytes(&self, bytes: &[u8]) -> Result<State> {
        let mut state = self.start();
        state.inner.unpack(bytes).ok_or_else(|| Error::input(format!("these bytes are no position of {self}")))?;
        Ok(state)
    }

    /// The position, finished or not, that an observation shows, and whose side it takes.
    /// The game needs [`Rules::read_observation`], as all the built-in ones have.
    pub fn state_showing(&self, planes: &[f32]) -> Result<(State, Player)> {
        let mut state = self.start();
        let basic_values = self.observation_shape(Encoding::Basic).iter().product();
        if let Some(basic) = planes.get(..basic_values)
            && let Some(viewer) = state.inner.read_observation(basic)
            && state.observation(viewer, Encoding::Basic).iter().zip(basic).all(|(a, b)| (a - b).abs() < 1e-3)
        {
            return Ok((state, viewer));
        }
        if self.reads_observations() {
            Err(Error::input(format!("this is no observation of {self}")))
        } else {
            Err(Error::input(format!("an observation of {self} does not give its position back")))
        }
    }

    pub(super) fn reads_observations(&self) -> bool {
        let mut start = self.start();
        let planes = start.observation(Player::First, Encoding::Basic);
        start.inner.read_observation(&planes).is_some()
    }

    /// A position of your own rules as a state, if this is their game. It has no history, so without
    /// [`Rules::pack`] it cannot be stored.
    pub fn state_of<R: Rules>(&self, position: R::Position) -> Option<State> {
        let mut state = self.start();
        let bound = (&mut *state.inner as &mut dyn Any).downcast_mut::<Bound<R>>()?;
        bound.set_position(position);
        Some(state)
    }

    pub(super) fn from_rules(rules: impl Rules) -> Result<Self> {
        Ok(Self(Arc::new(Bound::start(rules)?)))
    }

    /// Whether the two differ in no more than the size of the board or Gomoku's `exact`, as a network sees it in these planes.
    pub(crate) fn shares_networks_with(&self, other: &Self, encoding: Encoding) -> bool {
        if self == other {
            return true;
        }
        let (spec, other_spec) = (self.spec(), other.spec());
        let (scene, other_scene) = (self.start().scene(), other.start().scene());
        let planes_of_a_cell = |spec: &Spec| match (&spec.lines, encoding) {
            (Some(lines), Encoding::Lines) => lines.planes(),
            _ => spec.planes(Encoding::Threats),
        };
        self.name_without_sizes() == other.name_without_sizes()
            && scene.look == other_scene.look
            && scene.line_length == other_scene.line_length
            && planes_of_a_cell(spec) == planes_of_a_cell(other_spec)
            && spec.slots_per_cell == other_spec.slots_per_cell
            && spec.moves.is_empty()
            && spec.has_amounts == other_spec.has_amounts
            && (!spec.has_amounts || spec.rows == other_spec.rows)
    }

    /// A bare number in a built-in name is a winning length, which the scene tells. In a user's it may be anything.
    fn name_without_sizes(&self) -> Vec<&str> {
        let is_size = |part: &str| {
            part.chars().all(|c| c.is_ascii_digit() || c == 'x') && (self.is_built_in() || part.contains('x'))
        };
        let name = if self.is_exact_gomoku() { self.name().trim_end_matches(":exact") } else { self.name() };
        let parts = name.split(':').enumerate();
        parts.filter(|&(index, part)| index == 0 || !is_size(part)).map(|(_, part)| part).collect()
    }

    /// Whether the game's code is the library's own, and so is covered by the library's version.
    pub(crate) fn is_built_in(&self) -> bool {
        registry::is_built_in(self.name())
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
