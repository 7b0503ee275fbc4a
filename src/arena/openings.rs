//! A score for each first move, as heatmaps show it.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;

use super::Match;
use crate::rules::notation::column_letter;
use crate::{Action, Agent, Error, Game, Player, Result, State, TimeLimit};

#[derive(Serialize)]
pub struct Heatmap {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<f64>>,
    /// The scores at the two ends of the colour scale.
    pub range: [f64; 2],
    pub decimals: usize,
    /// What each score was made from, cell by cell.
    pub openings: Vec<Vec<Opening>>,
}

#[derive(Clone, Serialize)]
pub struct Opening {
    #[serde(rename = "move")]
    played: String,
    amount: Option<usize>,
    /// For the first player, from −1 to 1.
    value: f64,
    /// Where the value comes from games: its 95% interval, and how many of them were distinct.
    sample: Option<([f64; 2], usize)>,
}

impl Heatmap {
    pub fn format(&self, score: f64) -> String {
        format!("{score:.0$}", self.decimals)
    }

    pub fn row_label(&self, row: usize) -> String {
        if self.rows.len() > 1 { (row + 1).to_string() } else { String::new() }
    }
}

pub struct Openings {
    game: Game,
    /// The first moves that are tried on each cell that has any.
    by_cell: Vec<Vec<Action>>,
}

impl Openings {
    /// Where a cell takes several amounts, those tried are 1, half and all unless `every_amount`.
    pub fn new(game: &Game, every_amount: bool) -> Result<Self> {
        if game.start().is_roll() {
            return Err(Error::input(format!("{game} begins with a roll, so its first moves depend on the dice")));
        }
        let per_cell = game.spec().slots_per_cell;
        let slots = game.start().inner.slots();
        let on_cell = |slots: &[(Action, usize)]| {
            let with_amount = |amount: usize| slots.iter().find(|(_, slot)| slot % per_cell + 1 == amount.max(1));
            if every_amount || !game.spec().has_amounts {
                slots.iter().map(|&(action, _)| action).collect()
            } else {
                [1, per_cell / 2, per_cell].into_iter().filter_map(with_amount).map(|&(action, _)| action).collect()
            }
        };
        let share_a_cell =
            |a: &(Action, usize), b: &(Action, usize)| game.spec().has_amounts && a.1 / per_cell == b.1 / per_cell;
        Ok(Self { game: game.clone(), by_cell: slots.chunk_by(share_a_cell).map(on_cell).collect() })
    }

    pub fn cells(&self) -> usize {
        self.by_cell.len()
    }

    /// How many of each cell's openings win: their state's `result` for the first player is above 0.
    pub fn winning(&self, result: impl Fn(&State) -> Result<i8> + Sync) -> Result<Heatmap> {
        let symmetries = &self.game.spec().symmetries;
        // Symmetric openings are one question, which threads should not work on twice.
        let representative =
            |action: Action| symmetries.iter().map(|symmetry| symmetry.actions[action]).min().unwrap_or(action);
        let mut distinct: Vec<Action> = self.by_cell.concat().into_iter().map(representative).collect();
        distinct.sort_unstable();
        distinct.dedup();
        let result = |&action: &Action| result(&self.game.start().after(action)?);
        let answers: Vec<i8> = distinct.par_iter().with_max_len(1).map(result).collect::<Result<_>>()?;
        let openings =
            self.valued(|action| answers[distinct.partition_point(|&known| known < representative(action))].into());
        let scores =
            openings.iter().map(|cell| cell.iter().filter(|opening| opening.value > 0.0).count() as f64).collect();
        let tried = self.by_cell[0].len();
        let title = format!("winning openings of {tried} on each cell, under perfect play");
        Ok(self.heatmap(title, scores, openings, [0.0, tried as f64], 0))
    }

    /// The agent's highest value on each cell.
    pub fn values(&self, name: &str, agent: &dyn Agent, limit: &TimeLimit) -> Result<Heatmap> {
        let values = agent.values(&self.game.start().with_time_limit(limit));
        let values = values.ok_or_else(|| Error::input(format!("values need a network, and `{name}` has none")))?;
        let values: HashMap<Action, f32> = values.into_iter().collect();
        let openings = self.valued(|action| values.get(&action).map_or(f64::MIN, |&value| value.into()));
        let scores =
            openings.iter().map(|cell| cell.iter().map(|opening| opening.value).fold(f64::MIN, f64::max)).collect();
        Ok(self.heatmap(format!("Q-values of {name}"), scores, openings, [-1.0, 1.0], 2))
    }

    /// The first player's win rate over `games` games an opening, or one if neither makes random choices.
    pub fn win_rates(
        &self,
        players: [(&str, &dyn Agent); 2],
        games: usize,
        seed: u64,
        cell_done: impl Fn() + Sync,
    ) -> Result<Heatmap> {
        let [(first_name, first), (second_name, second)] = players;
        let games = if first.is_deterministic() && second.is_deterministic() { 1 } else { games };
        let play = |actions: &Vec<Action>| {
            let as_value = |score: f64| 2.0 * score - 1.0;
            let mut total = 0.0;
            let mut openings = Vec::new();
            for &action in actions {
                let series = Match::new(&self.game).seat(Player::First).openings(vec![vec![action]]).games(games);
                let result = series.seed(seed ^ (action as u64) << 32).play(first, second)?;
                total += result.total().win_rate();
                let sample = Some((result.score_ci95.map(as_value), result.distinct_games));
                openings.push(Opening { sample, ..self.opening(action, as_value(result.total().score())) });
            }
            cell_done();
            Ok((total / actions.len() as f64, openings))
        };
        let (scores, openings) = self.by_cell.par_iter().map(play).collect::<Result<_>>()?;
        Ok(self.heatmap(
            format!("win rate by first move, {first_name} against {second_name}"),
            scores,
            openings,
            [0.0, 1.0],
            2,
        ))
    }

    fn opening(&self, action: Action, value: f64) -> Opening {
        let spec = self.game.spec();
        let amount = spec.has_amounts.then_some(action % spec.slots_per_cell + 1);
        Opening { played: self.game.format_action(action), amount, value, sample: None }
    }

    fn valued(&self, value: impl Fn(Action) -> f64) -> Vec<Vec<Opening>> {
        self.by_cell
            .iter()
            .map(|cell| cell.iter().map(|&action| self.opening(action, value(action))).collect())
            .collect()
    }

    fn heatmap(
        &self,
        title: String,
        scores: Vec<f64>,
        openings: Vec<Vec<Opening>>,
        range: [f64; 2],
        decimals: usize,
    ) -> Heatmap {
        let spec = self.game.spec();
        let cells = self.by_cell.iter().map(|actions| spec.fixed_cell(actions[0]));
        // First moves that do not cover the board, one to a cell, make a single row.
        let (columns, width) = if cells.eq((0..spec.cells()).map(Some)) {
            ((0..spec.columns).map(|column| column_letter(column).to_string()).collect(), spec.columns)
        } else {
            (self.by_cell.iter().map(|actions| self.game.format_action(actions[0])).collect(), scores.len())
        };
        Heatmap { title, columns, rows: scores.chunks(width).map(<[f64]>::to_vec).collect(), range, decimals, openings }
    }
}
