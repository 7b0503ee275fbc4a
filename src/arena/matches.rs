use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::Tally;
use super::boards::{Board, play_out};
use super::tally::wilson_interval;
use crate::{Action, Agent, Game, Player, Result, Rng};

/// Games played side by side, so that networks see batches. Even, to keep an opening's two games together.
const GAMES_AT_ONCE: usize = 256;

/// The random opening that keeps two deterministic agents from repeating two games.
pub fn default_opening_plies(game: &Game) -> usize {
    2.min((game.spec().cells() - 1) / 2)
}

/// A series of games with alternating seats. Its result does not depend on the number of threads.
///
/// ```
/// use boardgym::{Game, Roster, arena::Match};
///
/// let (game, roster) = (Game::new("gomoku")?, Roster::new());
/// let (agent, opponent) = (roster.agent("strategic:1.0", &game)?, roster.agent("random", &game)?);
/// let result = Match::new(&game).games(50).seed(1).play(&*agent, &*opponent)?;
/// assert!(result.total().wins > 45);
/// # Ok::<(), boardgym::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Match {
    game: Game,
    games: usize,
    opening_plies: Option<usize>,
    seed: u64,
    seat: Option<Player>,
    illegal_moves_forfeit: bool,
}

/// A match as the agent, not its opponent, saw it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MatchResult {
    /// The games in which it moved first.
    pub as_first: Tally,
    /// The games in which it moved second.
    pub as_second: Tally,
    /// How many games differed in their moves or seats.
    pub distinct_games: usize,
    /// The random plies that began each game.
    pub opening_plies: usize,
    /// Wilson's 95% interval. Between two deterministic agents, a repeated game counts once.
    pub win_rate_ci95: [f64; 2],
    /// The same for [`Tally::score`]. Draws make it wider than it need be.
    pub score_ci95: [f64; 2],
    /// How many of its losses were forfeits.
    pub forfeits: usize,
    /// How many of its wins were.
    pub opponent_forfeits: usize,
    /// The games that count as independent.
    pub(crate) trials: usize,
}

impl MatchResult {
    /// Both seats together.
    pub fn total(&self) -> Tally {
        self.as_first + self.as_second
    }
}

impl Match {
    /// 200 games with the seed 0.
    pub fn new(game: &Game) -> Self {
        Self { game: game.clone(), games: 200, opening_plies: None, seed: 0, seat: None, illegal_moves_forfeit: false }
    }

    /// Sets the number of games.
    pub fn games(self, games: usize) -> Self {
        Self { games, ..self }
    }

    /// Plays each opening of this many uniform plies from both seats.
    /// By default there are 2 if both agents are deterministic, and otherwise none.
    pub fn opening_plies(self, plies: usize) -> Self {
        Self { opening_plies: Some(plies), ..self }
    }

    /// Sets the seed of the openings and of the agents' choices.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Keeps the agent in one seat, or with `None` alternates.
    pub(crate) fn seat(self, seat: Option<Player>) -> Self {
        Self { seat, ..self }
    }

    /// By default an illegal move is an error.
    pub(crate) fn illegal_moves_forfeit(self) -> Self {
        Self { illegal_moves_forfeit: true, ..self }
    }

    /// Plays the games. `agent` moves first in the first of them.
    pub fn play(&self, agent: &dyn Agent, opponent: &dyn Agent) -> Result<MatchResult> {
        self.play_watched([agent, opponent], &mut |_| Ok(()))
    }

    /// Like [`Self::play`], and shows each finished game to `watcher`, in order.
    pub(crate) fn play_watched(
        &self,
        players: [&dyn Agent; 2],
        watcher: &mut dyn FnMut(&Board) -> Result<()>,
    ) -> Result<MatchResult> {
        // An outside program may or may not make random choices, so it is not counted on to.
        let deterministic = players.iter().all(|player| player.is_deterministic() || player.plays_whole_games());
        let opening_plies =
            self.opening_plies.unwrap_or(if deterministic { default_opening_plies(&self.game) } else { 0 });
        let mut rng = Rng::new(self.seed);
        let (mut tallies, mut forfeits, mut seen) = ([Tally::default(); 2], [0; 2], HashSet::new());
        for played in (0..self.games).step_by(GAMES_AT_ONCE) {
            let mut boards = Vec::new();
            let count = GAMES_AT_ONCE.min(self.games - played);
            while boards.len() < count {
                let opening = self.game.random_opening(opening_plies, &mut rng)?;
                let seats = Player::BOTH.into_iter().filter(|&seat| self.seat.is_none_or(|kept| kept == seat));
                for seat in seats.take(count - boards.len()) {
                    boards.push(Board::new(&self.game, &opening, seat, rng.fork())?);
                }
            }
            play_out(&mut boards, players, self.illegal_moves_forfeit)?;
            for board in boards {
                watcher(&board)?;
                if let Some((loser, _)) = board.forfeit {
                    forfeits[usize::from(loser != board.agent_seat)] += 1;
                }
                tallies[board.agent_seat.index()].count(board.agent_value());
                seen.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one((board.agent_seat, board.moves)));
            }
        }
        let ([as_first, as_second], [forfeits, opponent_forfeits]) = (tallies, forfeits);
        let (total, trials) = (as_first + as_second, if deterministic { seen.len() } else { self.games });
        let [win_rate_ci95, score_ci95] = [total.win_rate(), total.score()].map(|rate| wilson_interval(rate, trials));
        let distinct_games = seen.len();
        Ok(MatchResult {
            as_first,
            as_second,
            distinct_games,
            opening_plies,
            win_rate_ci95,
            score_ci95,
            forfeits,
            opponent_forfeits,
            trials,
        })
    }

    /// The first player's results when `first` opens with `action`, against `second`.
    pub(crate) fn play_opening(&self, action: Action, first: &dyn Agent, second: &dyn Agent) -> Result<Tally> {
        let (mut rng, mut tally) = (Rng::new(self.seed), Tally::default());
        for played in (0..self.games).step_by(GAMES_AT_ONCE) {
            let boards = (played..self.games).take(GAMES_AT_ONCE);
            let mut boards: Vec<Board> =
                boards.map(|_| Board::new(&self.game, &[action], Player::First, rng.fork())).collect::<Result<_>>()?;
            play_out(&mut boards, [first, second], self.illegal_moves_forfeit)?;
            boards.iter().for_each(|board| tally.count(board.agent_value()));
        }
        Ok(tally)
    }
}
