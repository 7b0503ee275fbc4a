//! The notation, diagram and extended planes of a game that brings none of its own.

use std::collections::{HashMap, HashSet};

use super::erased::AnyPosition;
use crate::rules::{Rules, Spec, notation};
use crate::{Action, Encoding, Error, Player, Result};

#[derive(Default)]
pub struct ActionNames {
    names: Vec<String>,
    actions: HashMap<String, Action>,
}

impl ActionNames {
    pub fn new(rules: &impl Rules, spec: &Spec) -> Result<Self> {
        let mut cells = HashSet::new();
        let cells_name_actions = spec.columns <= notation::LETTERS
            && (0..spec.actions).filter_map(|action| spec.fixed_cell(action)).all(|cell| cells.insert(cell));
        let mut all = Self::default();
        for action in 0..spec.actions {
            let cell = spec.fixed_cell(action).filter(|_| cells_name_actions);
            let name = rules.action_name(action).or(cell.map(|cell| notation::format_cell(cell, spec)));
            let name = name.map_or_else(|| action.to_string(), |name| name.to_lowercase());
            let is_word = !name.contains(|c: char| c.is_whitespace() || c.is_control() || ",;#\"".contains(c));
            if !is_word || ["", "start"].contains(&name.as_str()) || all.actions.insert(name.clone(), action).is_some()
            {
                return Err(Error::input(format!(
                    "action {action} is named `{name}`, but a name must be one word that no other action has, \
                     without any of , ; # \" and other than `start`"
                )));
            }
            all.names.push(name);
        }
        Ok(all)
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

/// The stones or, without any, the planes as the first player sees them.
pub fn diagram(position: &dyn AnyPosition, stones: Option<Vec<Option<Player>>>) -> String {
    let spec = position.spec();
    if let Some(stones) = stones {
        return notation::lettered_diagram(spec, 1, |cell| notation::mark(stones[cell]));
    }
    let mut planes = vec![0.0; spec.basic_planes * spec.cells()];
    position.observe(Player::First, Encoding::Basic, &mut planes);
    let entries: Vec<String> = planes.iter().map(|value| ((value * 100.0).round() / 100.0).to_string()).collect();
    let width = entries.iter().map(String::len).max().unwrap_or(1);
    let plane = |(index, entries): (usize, &[String])| {
        format!("plane {index}\n{}", notation::lettered_diagram(spec, width, |cell| entries[cell].clone()))
    };
    entries.chunks(spec.cells()).enumerate().map(plane).collect()
}

/// Adds the viewer's seat and the cells of the legal actions to zeroed planes.
pub fn write_added_planes(position: &dyn AnyPosition, viewer: Player, planes: &mut [f32]) {
    let (seat, playable) = planes.split_at_mut(position.spec().cells());
    seat.fill(viewer.sign(Player::First).into());
    for cell in position.legal_actions().into_iter().filter_map(|action| position.spec().fixed_cell(action)) {
        playable[cell] = 1.0;
    }
}
