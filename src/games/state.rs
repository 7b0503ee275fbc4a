use std::{any::Any, fmt};

use super::bound::Bound;
use super::erased::{AnyPosition, Phase};
use crate::rules::{Rules, Scene, Status};
use crate::{Action, Encoding, Error, ErrorKind, Outcome, Player, Result, Rng, TimeLimit};

/// A position in any game. `Display` draws the board.
pub struct State {
    pub(crate) inner: Box<dyn AnyPosition>,
    time_limit: TimeLimit,
}

impl State {
    pub(super) fn new(inner: Box<dyn AnyPosition>) -> Self {
        Self { inner, time_limit: TimeLimit::NONE }
    }

    /// Who moves, or `None` at a roll and once the game is over. The same player may move twice in a row.
    #[inline]
    pub fn to_move(&self) -> Option<Player> {
        if self.is_roll() { None } else { self.inner.status().to_move() }
    }

    /// Whether dice decide what comes next. Environments, matches and training roll them; an agent never sees one.
    #[inline]
    pub fn is_roll(&self) -> bool {
        self.inner.phase() == Phase::Roll
    }

    /// At a roll, each outcome with its probability. An outcome is given as the action that plays it: its own number
    /// plus [`Game::action_count`](crate::Game::action_count). As text it is such as `roll3`.
    pub fn chances(&self) -> Vec<(Action, f64)> {
        self.inner.chances()
    }

    /// Whether the game is drawn because it has reached its ply limit.
    #[inline]
    pub fn is_cut_off(&self) -> bool {
        self.inner.phase() == Phase::CutOff
    }

    /// The moves that the players have made, without the rolls.
    pub(crate) fn plies(&self) -> usize {
        self.inner.plies() as usize
    }

    /// Plays a move of a stored run, whose games may be longer than the ply limit if it began without one.
    pub(crate) fn after_stored(&self, action: Action) -> Result<Self> {
        let mut next = self.clone();
        next.inner.allow_another_ply();
        next.play(action)?;
        Ok(next)
    }

    /// Rolls the dice until a player is to move or the game is over. Gives the outcomes.
    pub fn roll(&mut self, dice: &mut Rng) -> Vec<Action> {
        let mut outcomes = Vec::new();
        while self.is_roll() {
            let outcome = self.random_action(dice).expect("a roll has outcomes");
            self.play(outcome).unwrap_or_else(|error| error.raise());
            outcomes.push(outcome);
        }
        outcomes
    }

    /// How the game ended, or `None` while it goes on.
    #[inline]
    pub fn outcome(&self) -> Option<Outcome> {
        self.inner.status().outcome()
    }

    /// The legal actions in rising order; none at a roll, and once the game is over.
    pub fn legal_actions(&self) -> Vec<Action> {
        self.inner.legal_actions()
    }

    /// A uniformly random legal action, at a roll an outcome by their probabilities, or `None` once the game is over.
    #[inline]
    pub fn random_action(&self, rng: &mut Rng) -> Option<Action> {
        self.inner.random_action(rng)
    }

    /// Plays an action or an outcome. An illegal one is an error that leaves the position as it was.
    #[inline]
    pub fn play(&mut self, action: Action) -> Result<()> {
        self.advance(action).map(drop)
    }

    /// The position as `viewer` sees it, laid out as plane, row, column.
    pub fn observation(&self, viewer: Player, encoding: Encoding) -> Vec<f32> {
        let spec = self.inner.spec();
        let mut planes = vec![0.0; spec.planes(encoding) * spec.cells()];
        self.inner.observe(viewer, encoding, &mut planes);
        planes
    }

    /// Like [`Self::play`], and tells who moves next.
    #[inline]
    pub(crate) fn advance(&mut self, action: Action) -> Result<Status> {
        self.inner.try_play(action).ok_or_else(|| self.refusal(action))
    }

    #[cold]
    fn refusal(&self, action: Action) -> Error {
        let reason = self.inner.why_illegal(action).unwrap_or("the rules refused it");
        Error::input(format!("`{}` is illegal: {reason}", self.inner.format_action(action)))
    }

    /// The position that an action leads to.
    pub fn after(&self, action: Action) -> Result<Self> {
        let mut next = self.clone();
        next.play(action)?;
        Ok(next)
    }

    /// A copy for an agent that must answer within `limit`. The positions that are made from the copy keep the limit.
    pub fn with_time_limit(&self, limit: &TimeLimit) -> Self {
        Self { inner: self.inner.boxed_clone(), time_limit: limit.clone() }
    }

    /// How long an agent may think about this position.
    pub fn time_limit(&self) -> &TimeLimit {
        &self.time_limit
    }

    /// Who moves, for callers that cannot go on once the game is over.
    pub(crate) fn mover(&self) -> Result<Player> {
        self.to_move().ok_or_else(|| {
            Error::input(if self.is_roll() { "the dice are to be rolled first" } else { "the game is over" })
        })
    }

    /// What there is to draw.
    pub fn scene(&self) -> Scene {
        self.inner.scene()
    }

    /// The position in a form that [`Game::state_from_bytes`](crate::Game::state_from_bytes) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.inner.packed()
    }

    /// The position as your own rules hold it, if this is their game.
    pub fn position<R: Rules>(&self) -> Option<&R::Position> {
        (&*self.inner as &dyn Any).downcast_ref::<Bound<R>>().map(|bound| &bound.position)
    }

    /// The cell of the scene that a legal action fills.
    pub(crate) fn cell_of(&self, action: Action) -> Option<usize> {
        if !self.is_roll() && self.inner.allows(action) { self.inner.cell_of(action) } else { None }
    }

    /// Shows this position below a failure that arose in it, unless the error has a place already.
    pub(crate) fn blame(&self, error: Error, relation: &str) -> Error {
        if matches!(error.kind(), ErrorKind::Forfeit | ErrorKind::Interrupted) {
            return error;
        }
        let diagram = Error::catch(|| Ok(self.to_string())).unwrap_or_default();
        error.in_position(|error| format!("{error}\n{relation} of {}:\n{}", self.inner.spec().name, diagram.trim_end()))
    }
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self { inner: self.inner.boxed_clone(), time_limit: self.time_limit.clone() }
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.inner.spec().name == other.inner.spec().name && self.to_bytes() == other.to_bytes()
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.inner.render())
    }
}

impl fmt::Debug for State {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}, {:?}\n{self}", self.inner.spec().name, self.inner.status())
    }
}
