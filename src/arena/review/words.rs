//! A review in a player's words. What is proven is stated, and what is the agent's opinion "seems".

use super::judge::Judgement;
use super::{LEAST_LOSS, LEAST_MISTAKE};
use crate::records::Position;
use crate::rules::Slots;
use crate::{Action, Game, Outcome, Player, State};

pub fn caveats(record: &Position) -> Vec<String> {
    let game = &record.game;
    let mut caveats = Vec::new();
    if record.is_game_guessed {
        let spec = game.spec();
        let size =
            if game.name().contains(':') { String::new() } else { format!(" on {}×{}", spec.rows, spec.columns) };
        caveats.push(format!("The record names no size, so {game}{size} is a guess. Name the game if it is wrong."));
    }
    if let Some(rules) = &record.other_rules {
        caveats.push(format!("It was played under {rules} and is judged as {game}, so its real result may differ."));
    }
    if let Some(exact) = record.game_without_its_overline() {
        caveats.push(format!(
            "It ends with an overline, which wins here but not in {exact}, and in renju loses for Black."
        ));
    }
    caveats
}

pub struct Words<'a> {
    pub game: &'a Game,
    pub side_names: [&'a str; 2],
}

impl Words<'_> {
    fn side(&self, player: Player) -> &str {
        self.side_names[player.index()]
    }

    /// A bare column would read as the number of a move.
    fn action(&self, action: Action) -> String {
        let name = self.game.format_action(action);
        let is_column = self.game.spec().slots == Slots::Landing && name.parse::<usize>().is_ok();
        if is_column { format!("column {name}") } else { name }
    }

    pub fn remark(&self, one: &Judgement) -> String {
        let played = format!("{} played {}", self.side(one.mover), self.action(one.played));
        format!("{played}{}.", self.consequence(one))
    }

    /// What follows "X played e5".
    fn consequence(&self, one: &Judgement) -> String {
        let best = self.action(one.best);
        let other = self.side(one.mover.opponent());
        let [before, after] = [one.before, one.after].map(|known| known.map(|outcome| outcome.value_for(one.mover)));
        if one.misses_a_win {
            return format!(", but {best} would have won at once");
        }
        if after == Some(-1) {
            let fate = match one.loses_within {
                _ if one.ends_the_game => ", which lost the game".to_owned(),
                Some(1) => format!(", which lets {other} win at once"),
                Some(plies) => format!(", which lets {other} force a win in {} moves", plies.div_ceil(2)),
                None => format!(", after which {other} can force a win"),
            };
            return match before {
                Some(-1) if one.best == one.played => " in a position that was already lost".to_owned(),
                Some(1) => format!("{fate}; {best} would have won"),
                Some(0) => format!("{fate}; {best} would have held the draw"),
                _ if one.best == one.played => format!("{fate}, but nothing else looks better"),
                _ if one.loses_within.is_none() => format!("{fate}; {best} looks better"),
                _ if one.loss() >= LEAST_MISTAKE => format!("{fate}; {best} was better"),
                _ => format!("{fate}; {best} would have held out longer"),
            };
        }
        match (before, after) {
            (_, Some(1)) if one.ends_the_game => " and won".to_owned(),
            (_, Some(1)) => ", which wins by force".to_owned(),
            (Some(1), Some(0)) => format!(", which gives a win away for a draw; {best} would have won"),
            (Some(1), None) if one.best != one.played => format!(", but {best} would have won by force"),
            (_, Some(0)) if one.ends_the_game && one.best == one.played => ", and the game was drawn".to_owned(),
            (Some(0), Some(0)) => ", which holds the draw".to_owned(),
            _ if one.loss() >= LEAST_MISTAKE => format!(", which seems a mistake; {best} looks better"),
            _ if one.loss() >= LEAST_LOSS => format!("; {best} looks a little better"),
            _ => ", and nothing else looks clearly better".to_owned(),
        }
    }

    /// `end` is how the `last` position would end under perfect play.
    pub fn summary(&self, moves: &[Judgement], turning: Option<usize>, last: &State, end: Option<Outcome>) -> String {
        let result = match (last.outcome(), end) {
            _ if last.is_cut_off() => "The game was drawn at its ply limit.".to_owned(),
            (Some(Outcome::Win(winner)), _) => format!("{} won.", self.side(winner)),
            (Some(Outcome::Draw), _) => "The game was drawn.".to_owned(),
            (None, Some(Outcome::Win(winner))) => {
                format!("The game is unfinished, and {} can force a win.", self.side(winner))
            }
            (None, Some(Outcome::Draw)) => "The game is unfinished, and a draw under perfect play.".to_owned(),
            (None, None) => "The game is unfinished.".to_owned(),
        };
        let lost_throughout = match end {
            Some(Outcome::Win(winner)) if !moves.is_empty() && moves.iter().all(|one| one.before == end) => {
                format!(" Against perfect play {} was lost from the start.", self.side(winner.opponent()))
            }
            _ => String::new(),
        };
        let turn = match turning.map(|at| (at + 1, &moves[at])) {
            None if lost_throughout.is_empty() => " No single move turned it.".to_owned(),
            None => String::new(),
            Some((number, one)) if one.loss() < LEAST_MISTAKE => {
                format!(" Move {number} hastened the end: {}", self.remark(one))
            }
            Some((number, one)) if one.is_exact() => format!(" It turned on move {number}: {}", self.remark(one)),
            Some((number, one)) => format!(" It seems to have turned on move {number}: {}", self.remark(one)),
        };
        format!("{result}{lost_throughout}{turn}")
    }
}
