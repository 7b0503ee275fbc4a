//! Moves that may be followed by scores: the position's, one for each action, or both.
//!
//! In Connect4 a score may look like a move, so the whole file decides, and in doubt the user must.

use super::rows::{Row, words_of};
use super::{Fault, Position, numbered};
use crate::{Error, Game, Result};

/// What Pons's solver and Kaggle's sets write for a full column.
const NO_SCORE: [i32; 2] = [-1000, -99];

/// What one line looks like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// One word, which is its moves in any case.
    Bare,
    /// Several words that cannot be scores.
    Moves,
    /// As many single moves as a scored line has fields, where such lines are usually moves.
    Row,
    /// Such as `7 2`, or `1 4453`, whose score would be too large.
    Either,
    /// Such as `4453 2`.
    Likely,
    /// Such as `4453 -2`.
    Certain,
    /// Such as `1,4453`: a table without its header.
    Columns,
}

#[derive(Clone, Copy)]
pub enum Scoring {
    None,
    /// `has_rows` says whether lines of a score for each action, without the position's, are among them.
    Some {
        has_rows: bool,
    },
}

pub fn is_score(word: &str) -> bool {
    word.eq_ignore_ascii_case("x") || word.parse::<i32>().is_ok()
}

fn is_plausible(word: &str, game: &Game) -> bool {
    word.parse::<i32>().is_ok_and(|score| score.unsigned_abs() as usize <= game.spec().cells() / 2 + 1)
}

pub fn could_follow_the_empty_board(words: &[&str], game: &Game) -> bool {
    [1, game.action_count()].contains(&words.len()) && words.iter().all(|word| is_plausible(word, game))
}

/// Also tells whether it has a score for each action and none for the position.
pub fn classify(tokens: &[&str], game: &Game, has_columns: bool) -> (Kind, bool) {
    let scores = tokens.get(1..).unwrap_or_default();
    let actions = game.action_count();
    if scores.is_empty() {
        return (
            if tokens.iter().flat_map(|token| words_of(token)).count() > 1 { Kind::Moves } else { Kind::Bare },
            false,
        );
    }
    let moves_in = |text: &str| game.parse_moves(text).map(|moves| moves.len()).ok();
    let is_long_game = |word: &&str| is_score(word) && !is_plausible(word, game) && moves_in(word) > Some(1);
    if has_columns && scores.iter().any(is_long_game) {
        return (Kind::Columns, false);
    }
    if ![1, actions, 1 + actions].contains(&scores.len()) || !scores.iter().all(|word| is_score(word)) {
        return (Kind::Moves, false);
    }
    let is_row = scores.len() == actions && actions > 1;
    let is_indented = tokens[0].is_empty();
    let kind = match moves_in(tokens[0]) {
        None => Kind::Moves,
        Some(_) if scores.iter().any(|word| moves_in(word).is_none()) => Kind::Certain,
        Some(_) if is_indented => {
            if is_row {
                Kind::Row
            } else {
                Kind::Bare
            }
        }
        Some(_) if !scores.iter().all(|word| is_plausible(word, game)) => Kind::Either,
        Some(first) if first > 1 || scores.iter().any(|word| moves_in(word) > Some(1)) => Kind::Likely,
        Some(_) if is_row || with_scores(tokens, game).is_err() => Kind::Row,
        Some(_) => Kind::Either,
    };
    (kind, is_row)
}

impl Scoring {
    /// With `favours_moves`, a file of nothing but lines such as `7 2` is taken for moves.
    pub fn judge(
        lines: impl Iterator<Item = ((Kind, bool), Row)>,
        told: Option<bool>,
        favours_moves: bool,
    ) -> Result<Self, Fault> {
        if let Some(scored) = told {
            return Ok(if scored { Self::Some { has_rows: true } } else { Self::None });
        }
        let (mut first, mut has_rows, mut has_plain): ([Option<Row>; 7], _, _) = (Default::default(), false, false);
        for ((kind, is_row), row) in lines {
            has_rows |= is_row && matches!(kind, Kind::Likely | Kind::Certain);
            has_plain |= kind == Kind::Moves || (kind == Kind::Bare && !row.fields[0].starts_with(' '));
            first[kind as usize].get_or_insert(row);
        }
        let [first @ .., columns] = first;
        if let Some(row) = columns {
            let message = "this seems to be a table: add a header that names the column `moves`, or --scored=false if \
                           every cell holds moves";
            return Err((row.line, Error::input(message)));
        }
        let doubt = match first {
            [.., Some(_)] => return Ok(Self::Some { has_rows }),
            [_, _, row, _, Some(_), _] if !has_plain && (has_rows || row.is_none()) => {
                return Ok(Self::Some { has_rows });
            }
            [.., Some(likely), _] => likely,
            [None, None, None, Some(either), ..] if !favours_moves => either,
            _ => return Ok(Self::None),
        };
        let text = doubt.cells().collect::<Vec<_>>().join(",");
        Err((
            doubt.line,
            Error::input(format!(
                "`{text}` could be moves alone, or moves and a score: add --scored or --scored=false, or a header that \
             names the column `moves`"
            )),
        ))
    }

    pub fn read(self, tokens: &[&str], game: &Game) -> Result<Position> {
        match self {
            Self::Some { has_rows } if tokens.len() > 1 && (has_rows || tokens.len() != 1 + game.action_count()) => {
                with_scores(tokens, game)
            }
            Self::Some { .. } if tokens.len() > 1 => Err(misshapen(tokens, game)),
            _ => Position::new(game, numbered::parse_moves(game, &tokens.join(" "))?),
        }
    }
}

fn misshapen(tokens: &[&str], game: &Game) -> Error {
    Error::input(format!(
        "other lines have scores, so this should be the moves as one word and a score, then perhaps {} more; found {} fields",
        game.action_count(),
        tokens.len()
    ))
}

fn with_scores(tokens: &[&str], game: &Game) -> Result<Position> {
    let score = |word: &str| word.parse::<i32>().map_err(|_| Error::input(format!("`{word}` is no score")));
    let (best, each) = match tokens[1..] {
        [best] => (Some(best), &[][..]),
        ref each if each.len() == game.action_count() => (None, each),
        [best, ref each @ ..] if each.len() == game.action_count() => (Some(best), each),
        _ => return Err(misshapen(tokens, game)),
    };
    let position = Position::new(game, game.parse_moves(tokens[0])?)?;
    let best = best.map(score).transpose()?;
    let each = each.iter().map(|word| if word.eq_ignore_ascii_case("x") { Ok(NO_SCORE[0]) } else { score(word) });
    position.scored(each.collect::<Result<_>>()?, best)
}

impl Position {
    /// With a score for each action, if `each` has any.
    pub(super) fn scored(self, each: Vec<i32>, best: Option<i32>) -> Result<Self> {
        if each.is_empty() {
            return Ok(self);
        }
        let each: Vec<Option<i32>> =
            each.into_iter().map(|score| (!NO_SCORE.contains(&score)).then_some(score)).collect();
        let covers = (0..each.len()).filter(|&action| each[action].is_some()).eq(self.state.legal_actions());
        if !covers
            || each.len() != self.game.action_count()
            || best.is_some_and(|best| each.iter().flatten().max() != Some(&best))
        {
            return Err(Error::input(
                "the scores must cover exactly the legal moves, and the highest must be the position's",
            ));
        }
        Ok(Self { action_scores: Some(each), ..self })
    }
}
