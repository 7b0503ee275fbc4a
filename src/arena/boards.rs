//! Games in progress, and the two ways of playing them out.

use rayon::prelude::*;

use crate::agent::choose_all;
use crate::{Action, Agent, ErrorKind, Game, Outcome, Player, Result, Rng, State};

const ROLES: [&str; 2] = ["the agent's move", "the opponent's move"];

pub struct Board {
    state: State,
    pub moves: Vec<Action>,
    pub agent_seat: Player,
    /// Who gave the game up, and why.
    pub forfeit: Option<(Player, String)>,
    rng: Rng,
}

impl Board {
    pub fn new(game: &Game, opening: &[Action], agent_seat: Player, rng: Rng) -> Result<Self> {
        let mut state = game.start();
        opening.iter().try_for_each(|&action| state.play(action))?;
        Ok(Self { state, moves: opening.to_vec(), agent_seat, forfeit: None, rng })
    }

    pub fn outcome(&self) -> Outcome {
        let forfeited = self.forfeit.as_ref().map(|(loser, _)| Outcome::Win(loser.opponent()));
        forfeited.or(self.state.outcome()).expect("the game was played out")
    }

    pub fn agent_value(&self) -> i8 {
        self.outcome().value_for(self.agent_seat)
    }

    /// 0 if the agent is to move, 1 if its opponent is.
    fn due(&self) -> Option<usize> {
        self.state.to_move().filter(|_| self.forfeit.is_none()).map(|mover| usize::from(mover != self.agent_seat))
    }

    /// Plays a move, or notes why there is none.
    fn play(&mut self, choice: Result<Action>, side: usize, illegal_moves_forfeit: bool) -> Result<()> {
        let fault = match choice.map(|action| self.state.play(action).map(|()| self.moves.push(action))) {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(illegal)) if illegal_moves_forfeit => illegal,
            Ok(Err(illegal)) => return Err(illegal.at(ROLES[side])),
            Err(error) if error.kind() == ErrorKind::Forfeit => error,
            Err(error) => return Err(error),
        };
        self.forfeit = Some((self.state.mover()?, fault.to_string()));
        Ok(())
    }

    fn play_alone(&mut self, players: [&dyn Agent; 2], illegal_moves_forfeit: bool) -> Result<()> {
        while let Some(side) = self.due() {
            let choice = players[side].act(&self.state, &mut self.rng);
            self.play(choice, side, illegal_moves_forfeit)?;
        }
        Ok(())
    }
}

/// Plays the games in step, so that networks see batches, unless a player wants whole games.
pub fn play_out(boards: &mut [Board], players: [&dyn Agent; 2], illegal_moves_forfeit: bool) -> Result<()> {
    if players.iter().any(|player| player.plays_whole_games()) {
        return boards
            .par_iter_mut()
            .with_max_len(1)
            .try_for_each(|board| board.play_alone(players, illegal_moves_forfeit));
    }
    while boards.iter().any(|board| board.due().is_some()) {
        for (side, player) in players.into_iter().enumerate() {
            let mut due: Vec<&mut Board> = boards.iter_mut().filter(|board| board.due() == Some(side)).collect();
            let mut turns: Vec<_> = due.iter_mut().map(|board| (&board.state, &mut board.rng)).collect();
            let actions = choose_all(player, &mut turns)?;
            due.into_iter()
                .zip(actions)
                .try_for_each(|(board, action)| board.play(Ok(action), side, illegal_moves_forfeit))?;
        }
    }
    Ok(())
}
