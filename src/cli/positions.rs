//! Positions from the command line or from a file.

use std::path::{Path, PathBuf};

use crate::text_file::{read_text, read_text_from};
use crate::{Error, Game, Result, State};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Begins a comment that names a file's game.
pub const GAME_COMMENT: &str = "# game:";

#[derive(clap::Args)]
pub struct PositionArguments {
    /// The moves from the start, such as `e5 d4`, `4453` or `b2:4`
    #[arg(conflicts_with = "positions")]
    moves: Vec<String>,
    #[command(flatten)]
    file: FileArguments,
}

#[derive(clap::Args)]
pub struct FileArguments {
    /// A file with one position a line, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub positions: Option<PathBuf>,
    /// Whether each line ends in scores, as in Pons's Connect4 benchmark [default: judged from the file]
    #[arg(long, requires = "positions", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    scored: Option<bool>,
}

#[derive(Debug)]
pub struct Position {
    /// The moves as the game writes them.
    pub moves: String,
    pub state: State,
    /// The score of each action for the mover, if the file has them.
    pub action_scores: Option<Vec<Option<i32>>>,
}

impl PositionArguments {
    /// `choose_game` is told the game that the file names, if it names one.
    pub fn read(&self, choose_game: impl FnOnce(Option<Game>) -> Result<Game>) -> Result<(Game, Vec<Position>)> {
        if let Some(path) = &self.file.positions {
            return self.file.read(path, choose_game);
        }
        let game = choose_game(None)?;
        plain(&self.moves.join(" "), &game).map(|position| (game, vec![position]))
    }
}

impl FileArguments {
    pub fn read(
        &self,
        path: &Path,
        choose_game: impl FnOnce(Option<Game>) -> Result<Game>,
    ) -> Result<(Game, Vec<Position>)> {
        let (text, name) = if path == Path::new("-") {
            let name = Path::new("standard input");
            (read_text_from(std::io::stdin(), name, MAX_FILE_BYTES)?, name)
        } else {
            (read_text(path, MAX_FILE_BYTES)?, path)
        };
        let named =
            text.lines().find_map(|line| Game::new(line.trim().to_lowercase().strip_prefix(GAME_COMMENT)?).ok());
        let game = choose_game(named)?;
        parse(&text, &name.display().to_string(), &game, self.scored).map(|positions| (game, positions))
    }
}

fn parse(text: &str, name: &str, game: &Game, scored: Option<bool>) -> Result<Vec<Position>> {
    let uncommented = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    let mut lines: Vec<(usize, &str)> = (1..).zip(uncommented).filter(|(_, line)| !words(line).is_empty()).collect();
    if lines.len() > 1 && is_title(lines[0].1, game) {
        tracing::info!("{name}:{}: taking `{}` for a title", lines[0].0, lines[0].1.trim());
        lines.remove(0);
    }
    if lines.is_empty() {
        return Err(Error::input(format!("{name} holds no positions; write `start` for the empty board")));
    }
    let read = if scored.map_or_else(|| judge_scored(&lines, name, game), Ok)? { with_scores } else { plain };
    lines.iter().map(|&(number, line)| read(line, game).map_err(|error| error.at(format!("{name}:{number}")))).collect()
}

fn words(line: &str) -> Vec<&str> {
    line.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty()).collect()
}

/// A first line that opens with a word of letters. A mistyped move has digits, and stays an error.
fn is_title(line: &str, game: &Game) -> bool {
    let first = words(line)[0];
    let letters = first.chars().take_while(|c| c.is_alphabetic()).count();
    let is_two_letter_word = letters == 2 && first.chars().count() == 2;
    (letters >= 3 || is_two_letter_word) && game.parse_moves(first).is_err()
}

/// Whether a file is in the benchmark's form. Where it could be either, the user must say.
fn judge_scored(lines: &[(usize, &str)], name: &str, game: &Game) -> Result<bool> {
    let has_form = |line: &str| {
        let words = words(line);
        [2, 2 + game.action_count()].contains(&words.len())
            && words[1].parse::<i32>().is_ok()
            && game.parse_moves(words[0]).is_ok()
    };
    // Nobody writes `4453 2` for five moves, and a score such as -3 or 11 is no column.
    let only_scored = |line: &str| {
        let moves_in = |word: &str| game.parse_moves(word).map_or(0, |moves| moves.len());
        has_form(line) && words(line).iter().any(|word| moves_in(word) != 1 && !word.eq_ignore_ascii_case("start"))
    };
    let all_have_form = lines.iter().all(|(_, line)| has_form(line));
    if lines.iter().any(|(_, line)| only_scored(line)) {
        let mostly = 2 * lines.iter().filter(|(_, line)| has_form(line)).count() > lines.len();
        return Ok(mostly);
    }
    if all_have_form && lines.iter().all(|(_, line)| with_scores(line, game).is_ok()) {
        let (number, line) = lines[0];
        return Err(Error::input(format!(
            "{name}:{number}: `{}` could be moves alone, or moves and a score: add --scored or --scored=false",
            line.trim()
        )));
    }
    Ok(false)
}

fn plain(moves: &str, game: &Game) -> Result<Position> {
    let moves = game.format_moves(&game.parse_moves(moves)?);
    Ok(Position { state: game.position(&moves)?, moves, action_scores: None })
}

/// Reads `MOVES SCORE`, perhaps followed by a score or `x` for each action.
fn with_scores(line: &str, game: &Game) -> Result<Position> {
    let score = |word: &str| word.parse::<i32>().map_err(|_| Error::input(format!("`{word}` is no score")));
    let (words, actions) = (words(line), game.action_count());
    if ![2, 2 + actions].contains(&words.len()) {
        return Err(Error::input(format!(
            "expected the moves and a score, then perhaps {actions} more scores; found {} fields",
            words.len()
        )));
    }
    let (mut position, best) = (plain(words[0], game)?, score(words[1])?);
    if words.len() > 2 {
        let scores = words[2..].iter().map(|word| (!word.eq_ignore_ascii_case("x")).then(|| score(word)).transpose());
        let scores: Vec<Option<i32>> = scores.collect::<Result<_>>()?;
        let scored: Vec<usize> = (0..actions).filter(|&action| scores[action].is_some()).collect();
        if scored != position.state.legal_actions() || scores.iter().flatten().max() != Some(&best) {
            return Err(Error::input(
                "the scores must cover exactly the legal moves, and the highest must be the position's",
            ));
        }
        position.action_scores = Some(scores);
    }
    Ok(position)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves(text: &str, game: &str, scored: Option<bool>) -> Result<Vec<String>> {
        Ok(parse(text, "f", &Game::new(game)?, scored)?.into_iter().map(|position| position.moves).collect())
    }

    #[test]
    fn titles_comments_commas_and_capitals_change_nothing() {
        let text = "My openings\n\n  E5, d4  # diagonal\n# nothing\nSTART\n";
        assert_eq!(moves(text, "gomoku", None).unwrap(), ["e5 d4", "start"]);
    }

    #[test]
    fn a_mistyped_first_line_is_no_title() {
        assert!(moves("ee5 d4\ne5", "gomoku", None).unwrap_err().to_string().starts_with("f:1: `ee5`"));
    }

    #[test]
    fn the_whole_file_decides_whether_it_has_scores() {
        assert_eq!(moves("7 2\n445 -3", "connect4", None).unwrap(), ["7", "4 4 5"]);
        assert_eq!(moves("7 2\n4453 2", "connect4", None).unwrap(), ["7", "4 4 5 3"]);
        assert_eq!(moves("7 2\n4 4 5", "connect4", None).unwrap(), ["7 2", "4 4 5"]);
        assert_eq!(moves("7 2\n4453", "connect4", None).unwrap(), ["7 2", "4 4 5 3"]);
        assert_eq!(moves("1 2 3 4 5 6 7 1 2", "connect4", None).unwrap(), ["1 2 3 4 5 6 7 1 2"]);
        assert!(moves("7 2", "connect4", None).unwrap_err().to_string().contains("--scored"));
        assert_eq!(moves("7 2", "connect4", Some(true)).unwrap(), ["7"]);
        assert_eq!(moves("7 2", "connect4", Some(false)).unwrap(), ["7 2"]);
    }

    #[test]
    fn scores_that_contradict_the_position_are_refused() {
        let game = Game::new("connect4").unwrap();
        let read = with_scores("111111 2 x 2 0 0 0 0 -1", &game).unwrap();
        assert_eq!(read.action_scores.unwrap()[..3], [None, Some(2), Some(0)]);
        assert!(with_scores("111111 2 0 2 0 0 0 0 -1", &game).is_err());
        assert!(with_scores("111111 3 x 2 0 0 0 0 -1", &game).is_err());
    }
}
