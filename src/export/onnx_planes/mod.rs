//! Works out a network's planes inside its ONNX graph, from the basic ones and the mask.
//!
//! A plane is a value of the shape [position, cell], and a single number for each position one of [position, 1].

mod aggression;
mod arithmetic;
mod lines;

use super::onnx::{Builder, OBSERVATION};
use super::onnx_messages::Attribute;
use crate::games::{SeatRule, seat_rule};
use crate::rules::{Look, Slots};
use crate::{Encoding, Game, Result};

impl Builder {
    /// The observation in `encoding`, or `None` if it does not follow from the basic planes in a way that we know.
    pub(super) fn observation_in(&mut self, game: &Game, encoding: Encoding) -> Result<Option<String>> {
        let spec = game.spec();
        let basic = self.slice(OBSERVATION, 1, 0, spec.basic_planes as i64);
        if spec.planes(encoding) == spec.basic_planes {
            return Ok(Some(basic));
        }
        let basic = self.node("Flatten", &[&basic], []);
        let Some(mut planes) = self.further_planes(game, encoding, &basic)? else { return Ok(None) };
        planes.insert(0, basic);
        let all = self.node(
            "Concat",
            &planes.iter().map(String::as_str).collect::<Vec<_>>(),
            [Attribute::of_integer("axis", 1)],
        );
        let [planes, rows, columns] = game.observation_shape(encoding).map(|size| size as i64);
        Ok(Some(self.reshape(&all, &[0, planes, rows, columns])))
    }

    fn further_planes(&mut self, game: &Game, encoding: Encoding, basic: &str) -> Result<Option<Vec<String>>> {
        if encoding == Encoding::Legal {
            return Ok(self.legal_cells(game).map(|plane| vec![plane]));
        }
        let Some(rule) = seat_rule(game)? else { return Ok(None) };
        let seat = self.seat(game, &rule, basic);
        if encoding == Encoding::Lines {
            return self.planes_of_lines(game, basic, &seat);
        }
        if !game.spec().has_feature_planes {
            let seat = self.on_every_cell(&seat, game.spec().cells());
            return Ok(self.legal_cells(game).map(|legal| vec![seat, legal]));
        }
        // A game in Rust may write planes of its own.
        if !game.is_built_in() {
            return Ok(None);
        }
        if game.start().scene().look == Look::Troops {
            return Ok(Some(self.planes_of_aggression(game, basic)));
        }
        self.planes_of_a_line_game(game, encoding, basic, &seat)
    }

    /// +1 where the first player moves, and otherwise −1.
    fn seat(&mut self, game: &Game, rule: &SeatRule, basic: &str) -> String {
        let by_cell = rule.plane_weights.iter().flat_map(|&weight| vec![weight; game.spec().cells()]);
        let plane_weights = self.floats(&by_cell.collect::<Vec<_>>());
        let action_weights = self.floats(&rule.action_weights);
        let mask = self.mask_as_floats();
        let of_planes = self.mul(basic, &plane_weights);
        let of_planes = self.sum(&of_planes, 1);
        let of_actions = self.mul(&mask, &action_weights);
        let of_actions = self.sum(&of_actions, 1);
        let mut total = self.add(&of_planes, &of_actions);
        if rule.is_by_parity {
            total = self.parity(&total);
        }
        let threshold = self.float(rule.threshold);
        let is_first = self.is_above(&total, &threshold);
        let doubled = self.scaled(&is_first, 2.0);
        self.plus(&doubled, -1.0)
    }

    /// `None` where an action's cell depends on the position.
    fn legal_cells(&mut self, game: &Game) -> Option<String> {
        let spec = game.spec();
        if spec.slots == Slots::Landing {
            return None;
        }
        let mut actions_on = vec![Vec::new(); spec.cells()];
        for action in 0..spec.actions {
            if let Some(cell) = spec.fixed_cell(action) {
                actions_on[cell].push(action);
            }
        }
        let mask = self.mask_as_floats();
        Some(self.any_over(&mask, &actions_on))
    }
}
