//! Moves with their numbers, as on a score sheet: `1. e5 2. e6`, or in pairs, `1. e5 e6 2. f5`.

use super::rows::words_of;
use crate::{Action, Error, Game, Result};

/// The number that a word such as `2.`, `2)` or `2.e6` begins with, and the rest of the word.
fn split_number(word: &str) -> Option<(usize, &str)> {
    let (number, rest) = word.split_once(['.', ')'])?;
    Some((crate::rules::notation::parse_digits(number)?, rest.trim_start_matches('.')))
}

pub fn without_number(word: &str) -> &str {
    split_number(word).map_or(word, |(_, rest)| rest)
}

/// [`Game::parse_moves`], with any numbers. They are checked, so that a missing move or a decimal is not passed over.
pub fn parse_moves(game: &Game, text: &str) -> Result<Vec<Action>> {
    let plain = game.parse_moves(text);
    if plain.is_ok() || words_of(text).next().and_then(split_number).is_none() {
        return plain;
    }
    let mut moves = Vec::new();
    let mut counts_moves = true;
    let mut counts_pairs = true;
    for word in words_of(text) {
        if let Some((number, _)) = split_number(word) {
            counts_moves &= number == moves.len() + 1;
            counts_pairs &= number == moves.len() / 2 + 1;
            if !counts_moves && !counts_pairs {
                return Err(Error::input(format!(
                    "`{word}` stands at move {}: number the moves, or their pairs, from 1, with each game on one line",
                    moves.len() + 1
                )));
            }
        }
        moves.extend(game.parse_moves(without_number(word))?);
    }
    Ok(moves)
}
