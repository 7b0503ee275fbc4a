//! SGF. Gomoku is its game 4; any other game is named by a property of our own, and keeps its own notation.

use sgf_parse::{GameTree, SgfNode, SgfProp, SimpleText, Text, unknown_game::Prop};

use super::{Fault, Hints, Position, Reading, other_gomoku_rules};
use crate::arena::PlayedGame;
use crate::rules::notation::column_letter;
use crate::{Action, Error, Game, Outcome, Player, Result};

const GOMOKU: i64 = 4;
const USUAL_SIDE: &str = "15";
const OWN_GAME: &str = "BG";
/// The parser's trees are as deep as they have nodes.
const MAX_NODES: usize = 10_000;

/// Each node of the main line, as the name and the first value of each property.
type Nodes = Vec<Vec<(String, String)>>;

/// Game by game, so that memory stays flat and a fault has its line.
pub fn read<'a>(mut text: &'a str, hints: &'a Hints) -> Reading<'a> {
    let mut line = 1;
    Box::new(std::iter::from_fn(move || {
        let start = text.find(|c: char| !c.is_whitespace())?;
        line += text[..start].matches('\n').count();
        let (record, node_lines) = first_record(&text[start..], line);
        let position = read_one(record, &node_lines, line, hints);
        text = &text[start + record.len()..];
        line += record.matches('\n').count();
        Some(position)
    }))
}

/// Up to the bracket that closes the first, with the line of each node.
fn first_record(text: &str, mut line: usize) -> (&str, Vec<usize>) {
    let mut depth = 0;
    let mut in_value = false;
    let mut is_escaped = false;
    let mut node_lines = Vec::new();
    for (at, sign) in text.char_indices() {
        line += usize::from(sign == '\n');
        match sign {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' | ']' if in_value => (is_escaped, in_value) = (sign == '\\', sign == '\\'),
            _ if in_value => {}
            '[' => in_value = true,
            ';' if node_lines.len() <= MAX_NODES => node_lines.push(line),
            '(' => depth += 1,
            ')' if depth <= 1 => return (&text[..=at], node_lines),
            ')' => depth -= 1,
            _ => {}
        }
    }
    (text, node_lines)
}

fn main_line<P: SgfProp>(root: &SgfNode<P>) -> Nodes {
    let pair = |property: &P| {
        let text = property.to_string();
        let value = text.split_once('[').and_then(|(_, rest)| rest.split(']').next()).unwrap_or_default();
        (property.identifier(), value.trim().replace("\\:", ":"))
    };
    root.main_variation().map(|node| node.properties().map(pair).collect()).collect()
}

fn read_one(record: &str, node_lines: &[usize], line: usize, hints: &Hints) -> Result<Position, Fault> {
    if node_lines.len() > MAX_NODES {
        return Err((line, Error::input(format!("a game may have up to {MAX_NODES} nodes"))));
    }
    let trees =
        sgf_parse::parse(record).map_err(|cause| (line, Error::input(format!("this is damaged SGF: {cause}"))))?;
    let nodes = match trees.first() {
        Some(GameTree::GoGame(root)) => main_line(root),
        Some(GameTree::Unknown(root)) => main_line(root),
        None => return Err((line, Error::input("this is no SGF game"))),
    };
    let mut position = start_of(&nodes[0], line, hints).map_err(|error| (line, error))?;
    // The main line takes the first branch each time, so its nodes are the first in the text.
    for (node, &line) in nodes.iter().zip(node_lines) {
        node.iter().try_for_each(|(name, value)| play(&mut position, name, value)).map_err(|error| (line, error))?;
    }
    Ok(position)
}

fn start_of(root: &[(String, String)], line: usize, hints: &Hints) -> Result<Position> {
    let value = |wanted: &str| root.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str());
    let game = match (value(OWN_GAME), value("GM")) {
        (Some(name), _) => hints.own_game(Game::new(name)?)?,
        (None, Some(number)) if number != GOMOKU.to_string() => {
            return Err(Error::input(format!("GM[{number}] is not Gomoku, which is GM[{GOMOKU}]")));
        }
        (None, _) => {
            let size = value("SZ").unwrap_or(USUAL_SIDE);
            let (columns, rows) = size.split_once(':').unwrap_or((size, size));
            let sides = rows.parse().ok().zip(columns.parse().ok());
            let (rows, columns) = sides.ok_or_else(|| Error::input(format!("SZ[{size}] is no size")))?;
            hints.gomoku_of_size(rows, columns)?
        }
    };
    let is_ours =
        |rules: &str| ["", "free", "freestyle", "free-style", "gomoku"].contains(&rules.to_lowercase().as_str());
    let other_rules = value("RU").filter(|rules| !is_ours(rules)).and_then(|rules| match rules.parse() {
        Ok(number) => other_gomoku_rules(number),
        Err(_) => Some(format!("`{rules:.40}`")),
    });
    Ok(Position { other_rules, ..Position::start(&game, line) })
}

fn play(position: &mut Position, name: &str, value: &str) -> Result<()> {
    let colour = match name {
        "B" => Player::First,
        "W" => Player::Second,
        "AB" | "AW" | "AE" => return Err(Error::input(format!("{name} sets stones up, and only moves are read"))),
        _ => return Ok(()),
    };
    let game = position.game.clone();
    let number = position.moves.len() + 1;
    if position.state.to_move() == Some(colour.opponent()) {
        return Err(Error::input(format!("move {number}, {name}[{value}], is out of turn")));
    }
    let spec = game.spec();
    let action = match (game.gomoku_length(), value.as_bytes()) {
        (Some(_), &[column, row]) => {
            let within = |letter: u8, side: usize| letter.checked_sub(b'a').map(usize::from).filter(|&at| at < side);
            within(row, spec.rows).zip(within(column, spec.columns)).map(|(row, column)| row * spec.columns + column)
        }
        (Some(_), _) => None,
        (None, _) => game.parse_moves(value).ok().filter(|moves| moves.len() == 1).map(|moves| moves[0]),
    };
    position.play(action.ok_or_else(|| Error::input(format!("move {number}, {name}[{value}], is no move of {game}")))?)
}

/// `names` are those of the first and the second player.
pub fn write(game: &Game, [black, white]: [&str; 2], played: &PlayedGame) -> Result<String> {
    let spec = game.spec();
    let is_gomoku = game.gomoku_length().is_some();
    let text = |text: &str| SimpleText { text: text.to_owned() };
    let result = match played.outcome {
        Outcome::Win(winner) => {
            format!("{}+{}", ["B", "W"][winner.index()], if played.forfeit.is_some() { "F" } else { "" })
        }
        Outcome::Draw => "0".to_owned(),
    };
    let mut root = vec![Prop::FF(4), Prop::GM(if is_gomoku { GOMOKU } else { 0 }), Prop::CA(text("UTF-8"))];
    if is_gomoku {
        root.extend([Prop::SZ((spec.columns as u8, spec.rows as u8)), Prop::RU(text("0"))]);
    }
    if game.gomoku_length() != Some(5) {
        root.push(Prop::Unknown(OWN_GAME.to_owned(), vec![game.to_string()]));
    }
    root.extend([Prop::PB(text(black)), Prop::PW(text(white)), Prop::RE(text(&result))]);
    root.extend(played.forfeit.iter().map(|reason| Prop::C(Text { text: reason.clone() })));
    let point = |action: Action| match is_gomoku {
        true => [action % spec.columns, action / spec.columns].map(column_letter).into_iter().collect(),
        false => game.format_action(action),
    };
    let mut state = game.start();
    let mut record = format!("({}", SgfNode::new(root, Vec::new(), true));
    for &action in &played.moves {
        record += &format!(";{}", [Prop::B, Prop::W][state.mover()?.index()](point(action)));
        state.play(action)?;
    }
    Ok(record + ")")
}
