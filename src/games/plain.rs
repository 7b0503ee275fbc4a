//! The notation, diagram and extended planes of a game that brings none of its own.

use std::collections::{HashMap, HashSet};

use super::erased::AnyPosition;
use crate::rules::{Rules, Slots, Spec, notation};
use crate::{Action, Encoding, Error, Player, Result};

pub struct ActionNames {
    names: Vec<String>,
    actions: HashMap<String, Action>,
}

impl ActionNames {
    pub fn new(rules: &impl Rules, spec: &Spec) -> Result<Self> {
        let cells_are_names = spec.columns <= notation::LETTERS && has_one_action_a_cell(spec);
        let mut names = Vec::new();
        let mut actions = HashMap::new();
        for action in 0..spec.actions {
            let name = match (rules.action_name(action), spec.fixed_cell(action)) {
                (Some(name), _) => name.to_lowercase(),
                (None, Some(cell)) if cells_are_names => notation::format_cell(cell, spec),
                (None, _) => action.to_string(),
            };
            if !is_usable_name(&name) || actions.contains_key(&name) {
                return Err(Error::input(format!(
                    "action {action} is named `{name}`, but a name must be one word that no other action has, \
                     without any of , ; # \" and other than `start`"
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
        self.actions.get(word).copied().ok_or_else(refusal)
    }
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

pub fn stones_diagram(spec: &Spec, stones: &[Option<Player>]) -> String {
    notation::lettered_diagram(spec, 1, |cell| notation::mark(stones[cell]))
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
    for action in position.legal_actions() {
        let spec = position.spec();
        let cell = if spec.slots == Slots::Landing { position.cell_of(action) } else { spec.fixed_cell(action) };
        if let Some(cell) = cell {
            playable[cell] = 1.0;
        }
    }
}
