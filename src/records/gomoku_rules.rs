//! The rules of Gomoku that records and managers name, and the game that a record is then read as.

use std::fmt;

use super::{Hints, Position};
use crate::{Error, Game, Result};

const FIVE: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum GomokuRules {
    FiveOrMore,
    ExactlyFive,
    /// Rules that the library lacks, by their name.
    Other(String),
}

impl GomokuRules {
    pub fn of_game(game: &Game) -> Self {
        if game.is_exact_gomoku() { Self::ExactlyFive } else { Self::FiveOrMore }
    }

    /// Reads a name, or a number of the Gomocup protocol, whose bits each stand for a rule.
    pub fn parse(text: &str) -> Self {
        const BITS: [(u32, &str); 4] = [(1, "exactly five"), (2, "a continuous game"), (4, "renju"), (8, "caro")];
        let name: String = text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
        match (text.trim().parse::<u32>(), name.as_str()) {
            (Ok(0), _) | (_, "free" | "freestyle" | "freestylegomoku" | "gomoku") => Self::FiveOrMore,
            (Ok(1), _) | (_, "standard" | "standardgomoku" | "exact" | "exactlyfive") => Self::ExactlyFive,
            (Ok(number @ ..16), _) => {
                let names: Vec<&str> =
                    BITS.iter().filter(|(bit, _)| number & bit != 0).map(|(_, name)| *name).collect();
                Self::Other(names.join(" and "))
            }
            (_, "renju" | "caro") => Self::Other(name),
            _ => Self::Other(format!("the rule `{text:.40}`")),
        }
    }

    /// The number of the Gomocup protocol for the rules of `game`.
    pub fn number_of(game: &Game) -> u8 {
        game.is_exact_gomoku().into()
    }
}

impl fmt::Display for GomokuRules {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::FiveOrMore => "five or more",
            Self::ExactlyFive => "exactly five",
            Self::Other(name) => name,
        })
    }
}

impl Hints {
    /// The empty board of a Gomoku record that has its own size, and perhaps names its rules.
    pub(super) fn gomoku_start(&self, rows: usize, columns: usize, rules: Option<GomokuRules>) -> Result<Position> {
        let has_the_size =
            |game: &&Game| game.gomoku_length().is_some() && (game.spec().rows, game.spec().columns) == (rows, columns);
        if let Some(asked) = self.asked.as_ref().filter(has_the_size) {
            let other_rules = rules.filter(|rules| *rules != GomokuRules::of_game(asked));
            return Ok(Position { other_rules: other_rules.map(|rules| rules.to_string()), ..Position::start(asked) });
        }
        let is_exact = rules == Some(GomokuRules::ExactlyFive);
        let own = self.own_game(Game::gomoku(rows, columns, FIVE, is_exact)?)?;
        if let Some(GomokuRules::Other(name)) = rules {
            return Err(Error::input(format!(
                "this game was played under {name}, which boardgym lacks. To judge it by other rules, name the game \
                 (--game): {own}, where five or more win, or {}",
                Game::gomoku(rows, columns, FIVE, true)?
            )));
        }
        let has_the_rules = |game: &&Game| rules.as_ref().is_none_or(|rules| *rules == GomokuRules::of_game(game));
        Ok(Position::start(self.usual.as_ref().filter(has_the_size).filter(has_the_rules).unwrap_or(&own)))
    }
}

impl Position {
    /// If an overline has won this game, the game in which it would not have.
    pub(crate) fn game_without_its_overline(&self) -> Option<Game> {
        self.state.outcome()?;
        let spec = self.game.spec();
        let exact = Game::gomoku(spec.rows, spec.columns, self.game.gomoku_length()?, true).ok()?;
        let replayed = self.moves.iter().try_fold(exact.start(), |state, &action| state.after(action)).ok()?;
        (replayed.outcome() != self.state.outcome()).then_some(exact)
    }
}
