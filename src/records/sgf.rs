//! SGF. Gomoku is its game 4; any other game is named by a property of our own, and keeps its own notation.

use sgf_parse::{GameTree, SgfNode, SgfProp, SimpleText, Text, unknown_game::Prop};

use super::set_up::SetUp;
use super::{Fault, GameRecord, GomokuRules, Hints, Position, Reading};
use crate::rules::notation::column_letter;
use crate::{Action, Error, Game, Outcome, Player, Result};

const GOMOKU: i64 = 4;
const USUAL_SIDE: usize = 15;
const OWN_GAME: &str = "BG";
/// The parser's trees are as deep as they have nodes.
const MAX_NODES: usize = 10_000;

struct Property {
    name: String,
    /// There is at least one.
    values: Vec<String>,
}

/// One game of a text.
struct GameText {
    /// Up to the bracket that closes the first.
    bytes: usize,
    /// The game without its variations, of which an opening library has too many for the parser.
    main_line: String,
    /// The line of the file on which each node of the main line begins.
    node_lines: Vec<usize>,
}

/// Game by game, so that memory stays flat and a fault has its line.
pub fn read<'a>(mut text: &'a str, hints: &'a Hints) -> Reading<'a> {
    let mut line = 1;
    Box::new(std::iter::from_fn(move || {
        let start = text.find(|c: char| !c.is_whitespace())?;
        line += text[..start].matches('\n').count();
        let Some(game) = first_game(&text[start..], line) else {
            text = "";
            return Some(Err((line, Error::input("this is damaged SGF: a bracket is never closed"))));
        };
        let position = read_one(&game, line, hints);
        line += text[start..][..game.bytes].matches('\n').count();
        text = &text[start + game.bytes..];
        Some(position)
    }))
}

/// The main line takes the first branch each time, so it ends with the first bracket that closes.
fn first_game(text: &str, mut line: usize) -> Option<GameText> {
    let mut depth = 0;
    let mut in_value = false;
    let mut is_escaped = false;
    let mut in_main_line = true;
    let mut game = GameText { bytes: 0, main_line: String::new(), node_lines: Vec::new() };
    for (at, sign) in text.char_indices() {
        line += usize::from(sign == '\n');
        let opens_a_branch = sign == '(' && !in_value && depth > 0;
        if in_main_line && !opens_a_branch {
            game.main_line.push(sign);
        }
        match sign {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' | ']' if in_value => (is_escaped, in_value) = (sign == '\\', sign == '\\'),
            _ if in_value => {}
            '[' => in_value = true,
            ';' if in_main_line && game.node_lines.len() <= MAX_NODES => game.node_lines.push(line),
            '(' => depth += 1,
            ')' if depth <= 1 => return Some(GameText { bytes: at + 1, ..game }),
            ')' => {
                depth -= 1;
                in_main_line = false;
            }
            _ => {}
        }
    }
    None
}

fn nodes_of<P: SgfProp>(root: &SgfNode<P>) -> Vec<Vec<Property>> {
    let property = |parsed: &P| {
        let text = parsed.to_string();
        let list = text.split_once('[').and_then(|(_, list)| list.strip_suffix(']')).unwrap_or_default();
        let values = list.split("][").map(|value| value.trim().replace("\\:", ":")).collect();
        Property { name: parsed.identifier(), values }
    };
    root.main_variation().map(|node| node.properties().map(property).collect()).collect()
}

fn read_one(game: &GameText, line: usize, hints: &Hints) -> Result<Position, Fault> {
    if game.node_lines.len() > MAX_NODES {
        return Err((line, Error::input(format!("a game's main line may have up to {MAX_NODES} nodes"))));
    }
    let damaged = |cause| (line, Error::input(format!("this is damaged SGF: {cause}")));
    let nodes = match sgf_parse::parse(&game.main_line).map_err(damaged)?.first() {
        Some(GameTree::GoGame(root)) => nodes_of(root),
        Some(GameTree::Unknown(root)) => nodes_of(root),
        None => return Err((line, Error::input("this is no SGF game"))),
    };
    let start = start_of(&nodes[0], hints).map_err(|error| (line, error))?;
    let mut replay = Replay { position: Position { line, ..start }, set_up: None, named_mover: None };
    for (node, &line) in nodes.iter().zip(&game.node_lines) {
        node.iter().try_for_each(|property| replay.take(property)).map_err(|error| (line, error))?;
    }
    replay.finish_set_up().map_err(|error| (line, error))?;
    Ok(replay.position)
}

fn start_of(root: &[Property], hints: &Hints) -> Result<Position> {
    let value = |name: &str| root.iter().find(|property| property.name == name).map(|found| found.values[0].as_str());
    if let Some(name) = value(OWN_GAME) {
        return Ok(Position::start(&hints.own_game(Game::new(name)?)?));
    }
    let number = value("GM");
    if hints.asked.is_none() && number != Some(&GOMOKU.to_string()) {
        let game = match number {
            None => "SGF without GM is Go".to_owned(),
            Some("1") => "GM[1] is Go".to_owned(),
            Some(number) => format!("GM[{number}] is another game"),
        };
        let side = value("SZ").and_then(|side| side.parse().ok()).unwrap_or(USUAL_SIDE);
        return Err(Error::input(format!(
            "{game}, and Gomoku is GM[{GOMOKU}]. If this is Gomoku all the same, name the game (--game), such as \
             gomoku:{side}x{side}"
        )));
    }
    let (rows, columns) = match (value("SZ"), &hints.asked) {
        (Some(size), _) => {
            let (columns, rows) = size.split_once(':').unwrap_or((size, size));
            let sides = rows.parse().ok().zip(columns.parse().ok());
            sides.ok_or_else(|| Error::input(format!("SZ[{size}] is no size")))?
        }
        (None, Some(asked)) if asked.gomoku_length().is_some() => (asked.spec().rows, asked.spec().columns),
        (None, _) => (USUAL_SIDE, USUAL_SIDE),
    };
    let rules = value("RU").filter(|rules| !rules.is_empty()).map(GomokuRules::parse);
    let is_game_guessed = value("SZ").is_none() && hints.asked.is_none();
    Ok(Position { is_game_guessed, ..hints.gomoku_start(rows, columns, rules)? })
}

/// A game as far as its nodes have been read.
struct Replay {
    position: Position,
    /// Stones may be set up over several nodes, so they need to make a position only once a move follows.
    set_up: Option<SetUp>,
    /// Who the set-up says is to move.
    named_mover: Option<Player>,
}

impl Replay {
    fn take(&mut self, Property { name, values }: &Property) -> Result<()> {
        match name.as_str() {
            "B" => self.play(Player::First, name, &values[0]),
            "W" => self.play(Player::Second, name, &values[0]),
            "AB" => self.set_stones(Some(Player::First), name, values),
            "AW" => self.set_stones(Some(Player::Second), name, values),
            "AE" => self.set_stones(None, name, values),
            "PL" => {
                self.named_mover = Some(if values[0] == "W" { Player::Second } else { Player::First });
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// A value is a cell, or two corners of a rectangle of them.
    fn set_stones(&mut self, owner: Option<Player>, name: &str, values: &[String]) -> Result<()> {
        let mut set_up = self.set_up.take().map_or_else(|| SetUp::on(&self.position), Ok)?;
        let game = &self.position.game;
        let columns = game.spec().columns;
        for value in values.iter().filter(|value| !value.is_empty()) {
            let (first, last) = value.split_once(':').unwrap_or((value, value));
            let corners = gomoku_cell(game, first).zip(gomoku_cell(game, last));
            let corners = corners.filter(|(first, last)| first <= last && first % columns <= last % columns);
            let (first, last) = corners.ok_or_else(|| Error::input(format!("{name}[{value}] is no cell of {game}")))?;
            for cell in (first..=last).filter(|cell| (first % columns..=last % columns).contains(&(cell % columns))) {
                set_up.put(cell, owner);
            }
        }
        self.set_up = Some(set_up);
        Ok(())
    }

    fn finish_set_up(&mut self) -> Result<()> {
        let named_mover = self.named_mover.take();
        let Some(set_up) = self.set_up.take() else { return Ok(()) };
        set_up.apply_to(&mut self.position)?;
        if named_mover.is_some_and(|named| self.position.state.to_move() == Some(named.opponent())) {
            return Err(Error::input("by the stones that are set up, it is not the turn of the side that PL names"));
        }
        Ok(())
    }

    fn play(&mut self, colour: Player, name: &str, value: &str) -> Result<()> {
        self.finish_set_up()?;
        let Position { game, state, moves, set_up, .. } = &self.position;
        let refusal = |why: &str| Error::input(format!("move {}, {name}[{value}], {why}", moves.len() - set_up + 1));
        if state.to_move() == Some(colour.opponent()) {
            return Err(refusal("is out of turn"));
        }
        let action = match game.gomoku_length() {
            Some(_) => gomoku_cell(game, value),
            None => game.parse_moves(value).ok().filter(|moves| moves.len() == 1).map(|moves| moves[0]),
        };
        let action = action.ok_or_else(|| refusal(&format!("is no move of {game}")))?;
        self.position.play(action)
    }
}

/// The column's letter, then the row's.
fn gomoku_cell(game: &Game, value: &str) -> Option<Action> {
    let &[column, row] = value.as_bytes() else { return None };
    let within = |letter: u8, side: usize| letter.checked_sub(b'a').map(usize::from).filter(|&at| at < side);
    let spec = game.spec();
    Some(within(row, spec.rows)? * spec.columns + within(column, spec.columns)?)
}

pub fn write(record: &GameRecord) -> Result<String> {
    let &GameRecord { game, names: [black, white], moves, outcome, forfeit } = record;
    let spec = game.spec();
    let is_gomoku = game.gomoku_length().is_some();
    let text = |text: &str| SimpleText { text: text.to_owned() };
    let result = outcome.map(|outcome| match outcome {
        Outcome::Win(winner) => format!("{}+{}", ["B", "W"][winner.index()], if forfeit.is_some() { "F" } else { "" }),
        Outcome::Draw => "0".to_owned(),
    });
    let mut root = vec![Prop::FF(4), Prop::GM(if is_gomoku { GOMOKU } else { 0 }), Prop::CA(text("UTF-8"))];
    if is_gomoku {
        // SGF forbids two equal numbers, which `Prop::SZ` would write.
        let square = Prop::Unknown("SZ".to_owned(), vec![spec.rows.to_string()]);
        root.extend([
            if spec.rows == spec.columns { square } else { Prop::SZ((spec.columns as u8, spec.rows as u8)) },
            Prop::RU(text(&GomokuRules::number_of(game).to_string())),
        ]);
    }
    if game.gomoku_length() != Some(5) {
        root.push(Prop::Unknown(OWN_GAME.to_owned(), vec![game.to_string()]));
    }
    root.extend([Prop::PB(text(black)), Prop::PW(text(white))]);
    root.extend(result.map(|result| Prop::RE(text(&result))));
    root.extend(forfeit.map(|reason| Prop::C(Text { text: reason.to_owned() })));
    let point = |action: Action| match is_gomoku {
        true => [action % spec.columns, action / spec.columns].map(column_letter).into_iter().collect(),
        false => game.format_action(action),
    };
    let mut state = game.start();
    let mut written = format!("({}", SgfNode::new(root, Vec::new(), true));
    for &action in moves {
        written += &format!(";{}", [Prop::B, Prop::W][state.mover()?.index()](point(action)));
        state.play(action)?;
    }
    Ok(written + ")")
}
