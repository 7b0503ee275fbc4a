//! The flags that `eval` and `tournament` share: where games begin, and where they are saved.

use std::path::PathBuf;

use super::forfeits::ForfeitNotes;
use super::{Context, count};
use crate::arena::{Match, PlayedGame};
use crate::records::{GameWriter, Records};
use crate::store::require_replaceable;
use crate::{Game, Player, Result};

#[derive(clap::Args)]
pub struct SeriesArguments {
    /// Games for each pair of agents, with alternating seats [default: 200 in eval, 100 in a tournament, or each of the --openings once from both seats]
    #[arg(long, value_name = "N", value_parser = count(1..=10_000_000))]
    games: Option<usize>,
    /// Play each opening of K random plies from both seats [default: enough for a thousand openings, such as 2 in Gomoku and 4 in Connect4]
    #[arg(long, value_name = "K", value_parser = count(0..=400))]
    opening_plies: Option<usize>,
    /// Play the positions of this file in turn, each from both seats
    #[arg(long, value_name = "FILE", conflicts_with = "opening_plies")]
    pub openings: Option<PathBuf>,
    /// Write the games to this file, as SGF if it ends in .sgf; `trainer review` reads it
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

/// Is shown every game.
pub struct Watcher {
    notes: ForfeitNotes,
    writer: Option<GameWriter>,
}

impl SeriesArguments {
    /// The game, the match that each pair plays, and its number of games.
    pub fn plan<'a>(
        &self,
        (asked, agents): (Option<&Game>, impl IntoIterator<Item = &'a String>),
        (usual_games, seat): (usize, Option<Player>),
        context: &Context,
    ) -> Result<(Game, Match, usize)> {
        let (game, openings) = match &self.openings {
            Some(path) => {
                let records = Records::read(path, context.hints(asked, agents)?.for_openings())?;
                (records.game()?.clone(), records.openings()?)
            }
            None => (context.game(asked, agents)?, Vec::new()),
        };
        let once_each = if seat.is_some() { 1 } else { 2 } * openings.len();
        let games = self.games.unwrap_or(if openings.is_empty() { usual_games } else { once_each });
        if games < once_each {
            tracing::warn!("--games {games} leaves some of the {} openings unplayed", openings.len());
        }
        let mut series = Match::new(&game).seed(context.seed());
        if let Some(seat) = seat {
            series = series.seat(seat);
        }
        series = series.openings(openings).games(games);
        if let Some(plies) = self.opening_plies {
            series = series.opening_plies(plies);
        }
        Ok((game, series, games))
    }

    pub fn watcher<'a>(
        &self,
        game: &Game,
        agents: impl IntoIterator<Item = &'a String>,
        context: &Context,
    ) -> Result<Watcher> {
        if let Some(path) = &self.save {
            let mut inputs = context.files_of(agents);
            inputs.extend(self.openings.clone());
            require_replaceable(path, &inputs)?;
        }
        let writer = self.save.as_ref().map(|path| GameWriter::create(path, game)).transpose()?;
        Ok(Watcher { notes: ForfeitNotes::default(), writer })
    }
}

impl Watcher {
    /// `names` are those of the agent and its opponent.
    pub fn see(&mut self, names: [&str; 2], played: &PlayedGame) -> Result<()> {
        self.notes.note(played, names);
        self.writer.iter_mut().try_for_each(|writer| writer.write(names, played))
    }
}
