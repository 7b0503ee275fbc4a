//! The notation, diagram and extended planes of a game that brings none of its own.

use std::collections::{HashMap, HashSet};

use super::erased::AnyPosition;
use crate::rules::{MAX_ACTIONS, Piece, Rules, Slots, Spec, moving, notation};
use crate::{Action, Encoding, Error, Player, Result};

/// An outcome of a roll is written as this and its number.
const ROLL: &str = "roll";

pub struct ActionNames {
    names: Vec<String>,
    actions: HashMap<String, Action>,
}

impl ActionNames {
    pub fn new(rules: &impl Rules, spec: &Spec) -> Result<Self> {
        let has_cell_names = spec.columns <= notation::LETTERS;
        let cells_are_names = has_cell_names && has_one_action_a_cell(spec);
        let move_names = if has_cell_names { moving::names(spec, &spec.moves) } else { Vec::new() };
        let mut names = Vec::new();
        let mut actions = HashMap::new();
        for action in 0..spec.actions {
            let name = match (rules.action_name(action), spec.fixed_cell(action)) {
                (Some(name), _) => name.to_lowercase(),
                (None, _) if let Some(Some(name)) = move_names.get(action) => name.clone(),
                (None, Some(cell)) if cells_are_names => notation::format_cell(cell, spec),
                (None, _) => action.to_string(),
            };
            if !is_usable_name(&name) || actions.contains_key(&name) || parse_outcome(&name, spec).is_some() {
                return Err(Error::input(format!(
                    "action {action} is named `{name}`, but a name must be one word that no other action has, \
                     without any of , ; # \" and other than `start` or, with dice, `{ROLL}1`"
                )));
            }
            actions.insert(name.clone(), action);
            names.push(name);
        }
        Ok(Self { names, actions })
    }

    pub fn get(&self, action: Action) -> Option<&str> {
        self.names.get(action).map(String::as_str)
    }

    pub fn parse(&self, word: &str) -> Result<Action> {
        let example = self.get(0).unwrap_or_default();
        let refusal = || Error::input(format!("`{word}` is no move of this game, whose moves are such as {example}"));
        // People also write `c2-c3`.
        let action = self.actions.get(word).or_else(|| self.actions.get(&without_a_dash(word)?));
        action.copied().ok_or_else(refusal)
    }
}

fn without_a_dash(word: &str) -> Option<String> {
    let (from, to) = word.split_once('-')?;
    let is_cell = |text: &str| text.starts_with(char::is_alphabetic) && text.ends_with(char::is_numeric);
    (is_cell(from) && is_cell(to)).then(|| format!("{from}{to}"))
}

pub fn outcome_name(action: Action, spec: &Spec) -> String {
    format!("{ROLL}{}", action - spec.actions)
}

pub fn parse_outcome(word: &str, spec: &Spec) -> Option<Action> {
    let outcome = notation::parse_digits(word.strip_prefix(ROLL).filter(|_| spec.has_chance)?)?;
    spec.actions.checked_add(outcome).filter(|&action| action < MAX_ACTIONS)
}

fn has_one_action_a_cell(spec: &Spec) -> bool {
    let mut cells = HashSet::new();
    (0..spec.actions).filter_map(|action| spec.fixed_cell(action)).all(|cell| cells.insert(cell))
}

/// Whether a list of moves, also in a CSV file, can hold it.
fn is_usable_name(name: &str) -> bool {
    let separates = |c: char| c.is_whitespace() || c.is_control() || ",;#\"".contains(c);
    !name.is_empty() && name != "start" && !name.contains(separates)
}

/// A piece is its owner's mark, then its symbol if it has one.
pub fn pieces_diagram(spec: &Spec, pieces: &[Option<Piece>]) -> String {
    let has_symbols = pieces.iter().flatten().any(|piece| piece.symbol.is_some());
    notation::lettered_diagram(spec, 1 + usize::from(has_symbols), |cell| {
        let mut text = notation::mark(pieces[cell].map(|piece| piece.owner));
        text.extend(pieces[cell].and_then(|piece| piece.symbol));
        text
    })
}

/// The basic planes as the first player sees them.
pub fn planes_diagram(position: &dyn AnyPosition) -> String {
    let spec = position.spec();
    let mut planes = vec![0.0; spec.basic_planes * spec.cells()];
    position.observe(Player::First, Encoding::Basic, &mut planes);
    let entries: Vec<String> = planes.iter().map(|value| ((value * 100.0).round() / 100.0).to_string()).collect();
    let width = entries.iter().map(String::len).max().unwrap_or(1);
    let mut text = String::new();
    for (index, plane) in entries.chunks(spec.cells()).enumerate() {
        text += &format!("plane {index}\n");
        text += &notation::lettered_diagram(spec, width, |cell| plane[cell].clone());
    }
    text
}

/// Writes the viewer's seat and the cells of the legal actions into two zeroed planes.
pub fn write_feature_planes(position: &dyn AnyPosition, viewer: Player, planes: &mut [f32]) {
    let (seat, playable) = planes.split_at_mut(position.spec().cells());
    seat.fill(viewer.sign(Player::First).into());
    write_legal_cells(position, playable);
}

pub fn write_legal_cells(position: &dyn AnyPosition, playable: &mut [f32]) {
    for action in position.legal_actions() {
        let spec = position.spec();
        let cell = if spec.slots == Slots::Landing { position.cell_of(action) } else { spec.fixed_cell(action) };
        if let Some(cell) = cell {
            playable[cell] = 1.0;
        }
    }
}
