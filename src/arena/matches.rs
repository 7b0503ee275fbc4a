use super::board::Board;
use super::result::Count;
use super::{MatchResult, PlayedGame};
use crate::env::{Dice, Episode, play_out};
use crate::{Action, Agent, Error, Game, Mix, Player, Result, Rng};

/// An outside program that makes no move in this many games, or in a shorter match, is taken to be broken.
const GAMES_ON_TRIAL: usize = 8;
/// Games played side by side, so that networks see batches. Even, to keep an opening's two games together.
const GAMES_AT_ONCE: usize = 256;

/// By default an opening has so many random plies that there are this many openings.
const ENOUGH_OPENINGS: f64 = 1000.0;
/// Those are counted along so many random games, of which no more than so many plies matter.
const SAMPLED_GAMES: usize = 16;
const SAMPLED_PLIES: usize = 30;

/// Enough to make games distinct, but no more than about a third of a random game, so that the agents decide it.
fn default_opening_plies(game: &Game) -> Result<usize> {
    // Dice make games distinct by themselves.
    if game.has_chance() {
        return Ok(0);
    }
    let mut rng = Rng::new(0);
    // The mean number of ways to play the first 0, 1, 2 and so on plies.
    let mut openings = [0.0; SAMPLED_PLIES + 1];
    let mut all_plies = 0;
    for _ in 0..SAMPLED_GAMES {
        let mut state = game.start();
        let mut ways = 1.0;
        for count in &mut openings {
            *count += ways / SAMPLED_GAMES as f64;
            let legal = state.legal_actions();
            let Some(action) = rng.pick(&legal) else { break };
            ways *= legal.len() as f64;
            state.play(action)?;
            all_plies += 1;
        }
    }
    let most = (all_plies + SAMPLED_GAMES) / (3 * SAMPLED_GAMES);
    Ok((0..most).find(|&plies| openings[plies] >= ENOUGH_OPENINGS).unwrap_or(most))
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
    pub(super) game: Game,
    pub(super) games: usize,
    opening_plies: Option<usize>,
    openings: Vec<Vec<Action>>,
    seed: u64,
    seat: Option<Player>,
    illegal_moves_forfeit: bool,
}

impl Match {
    /// 200 games with the seed 0.
    pub fn new(game: &Game) -> Self {
        Self {
            game: game.clone(),
            games: 200,
            opening_plies: None,
            openings: Vec::new(),
            seed: 0,
            seat: None,
            illegal_moves_forfeit: false,
        }
    }

    /// Sets the number of games.
    pub fn games(self, games: usize) -> Self {
        Self { games, ..self }
    }

    /// Plays each opening of this many uniform plies from both seats.
    /// By default there are enough for a thousand openings: 2 in Gomoku, 4 in Connect4 and none with dice.
    pub fn opening_plies(self, plies: usize) -> Self {
        Self { opening_plies: Some(plies), ..self }
    }

    /// Sets the seed of the openings and of the agents' choices.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Plays these openings in turn, each from both seats, in place of random ones. It sets the games to play each once.
    pub fn openings(self, openings: Vec<Vec<Action>>) -> Self {
        Self { games: if self.seat.is_some() { 1 } else { 2 } * openings.len(), openings, ..self }
    }

    /// Keeps the agent in one seat.
    pub fn seat(self, seat: Player) -> Self {
        Self { seat: Some(seat), ..self }
    }

    /// Lets an illegal move lose its game. By default it is an error.
    pub fn illegal_moves_forfeit(self) -> Self {
        Self { illegal_moves_forfeit: true, ..self }
    }

    /// Plays the games. `agent` moves first in the first of them.
    pub fn play(&self, agent: &dyn Agent, opponent: &dyn Agent) -> Result<MatchResult> {
        self.play_watched([agent, opponent], &mut |_| Ok(()))
    }

    /// Like [`Self::play`], with an opponent that is drawn for each opening.
    pub fn play_mix(&self, agent: &dyn Agent, mix: &Mix) -> Result<MatchResult> {
        let opponents: Vec<&dyn Agent> = mix.agents().iter().map(|opponent| &**opponent).collect();
        Error::catch(|| self.play_drawn(agent, &opponents, &|rng| mix.draw(rng), &mut |_| Ok(())))
    }

    /// Like [`Self::play`], and shows each finished game to `watcher`, in order.
    pub fn play_watched(
        &self,
        [agent, opponent]: [&dyn Agent; 2],
        watcher: &mut dyn FnMut(&PlayedGame) -> Result<()>,
    ) -> Result<MatchResult> {
        Error::catch(|| self.play_drawn(agent, &[opponent], &|_| 0, watcher))
    }

    fn play_drawn(
        &self,
        agent: &dyn Agent,
        opponents: &[&dyn Agent],
        draw: &dyn Fn(&mut Rng) -> usize,
        watcher: &mut dyn FnMut(&PlayedGame) -> Result<()>,
    ) -> Result<MatchResult> {
        let players = || opponents.iter().chain([&agent]);
        let plies = match self.opening_plies {
            _ if !self.openings.is_empty() => 0,
            Some(plies) => plies,
            None => default_opening_plies(&self.game)?,
        };
        let has_openings = plies > 0 || self.openings.iter().any(|moves| !moves.is_empty());
        let is_paired = self.seat.is_none() && (has_openings || self.game.has_chance());
        let mut rng = Rng::new(self.seed);
        let mut count = Count::new(is_paired);
        let mut given = self.openings.iter().cycle();
        while count.games() < self.games {
            let is_trial = count.games() == 0 && players().any(|player| player.plays_whole_games());
            let size = (self.games - count.games()).min(if is_trial { GAMES_ON_TRIAL } else { GAMES_AT_ONCE });
            let mut boards = Vec::new();
            while boards.len() < size {
                let opening = given.next().cloned().map_or_else(|| self.game.random_opening(plies, &mut rng), Ok)?;
                let opponent = opponents[draw(&mut rng)];
                // The two games of an opening share their dice, so that luck favours neither agent.
                let dice = Dice::new(&self.game, &mut rng);
                let seats = Player::BOTH.into_iter().filter(|&seat| self.seat.is_none_or(|kept| kept == seat));
                for seat in seats.take(size - boards.len()) {
                    let episode = Episode::new(&self.game, &opening, rng.fork(), dice.clone())?;
                    boards.push(self.board(episode, [agent, opponent], seat));
                }
            }
            play_out(&mut boards.iter_mut().collect::<Vec<_>>())?;
            if is_trial {
                require_answers(&boards)?;
            }
            for game in boards.into_iter().map(Board::into_played) {
                watcher(&game)?;
                count.add(game);
            }
        }
        Ok(count.result(plies))
    }

    fn board<'a>(&self, episode: Episode, players: [&'a dyn Agent; 2], agent_seat: Player) -> Board<'a> {
        let illegal_moves_forfeit = self.illegal_moves_forfeit;
        Board { episode, players, agent_seat, illegal_moves_forfeit, has_moved: [false; 2], forfeit: None }
    }
}

/// Games against a program that never answers would count as wins, and say nothing.
fn require_answers(boards: &[Board]) -> Result<()> {
    for (side, role) in ["the agent", "the opponent"].into_iter().enumerate() {
        let gave_up = |board: &&Board| board.players[side].plays_whole_games() && board.side_to_move() == Some(side);
        let reason = boards.iter().filter(gave_up).find_map(|board| board.forfeit.as_ref());
        if let Some(reason) = reason.filter(|_| !boards.iter().any(|board| board.has_moved[side])) {
            return Err(Error::failure(format!("{role} never made a move: {reason}")));
        }
    }
    Ok(())
}
