//! How fair a game is: what comes of it when an agent plays both sides from the start.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::tally::wilson_interval;
use super::{Match, PlayedGame, Tally};
use crate::agent::choose_all;
use crate::{Action, Agent, Game, Player, Result, Rng, State};

/// An agent that would play one game over and over picks, in so many plies, among the moves so near its best.
const VARIED_PLIES: usize = 6;
const NEAR_BEST: f32 = 0.05;

/// One agent's games against itself. It serialises to a line of `trainer balance --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Balance {
    /// The agent's name.
    pub agent: String,
    /// How many were played.
    pub games: usize,
    /// How many of them differed.
    pub distinct_games: usize,
    /// A draw counts half.
    pub first_player_score: f64,
    /// Wilson's 95% interval.
    pub first_player_score_ci95: [f64; 2],
    /// The share of games that were drawn.
    pub draw_rate: f64,
    /// Without the rolls.
    pub mean_plies: f64,
    /// The games that the ply limit ended.
    pub cut_off: usize,
    /// The first moves that were played, the one whose interval reaches least low first.
    pub openings: Vec<OpeningScore>,
}

/// The games that began with one move, or with a mirror image of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OpeningScore {
    /// As text.
    #[serde(rename = "move")]
    pub played: String,
    /// How many games began so.
    pub games: usize,
    /// For the player who made the move.
    pub score: f64,
    /// Wilson's 95% interval.
    pub score_ci95: [f64; 2],
}

/// Random opening moves would measure the openings' balance and not the game's, so the agent varies its own.
struct Varied<'a>(&'a dyn Agent);

impl Varied<'_> {
    fn near_best(&self, state: &State, rng: &mut Rng) -> Option<Action> {
        if state.plies() >= VARIED_PLIES {
            return None;
        }
        let values = self.0.values(state)?;
        let best = values.iter().map(|&(_, value)| value).fold(f32::MIN, f32::max);
        let near = values.into_iter().filter(|&(_, value)| value >= best - NEAR_BEST);
        rng.pick(&near.map(|(action, _)| action).collect::<Vec<_>>())
    }
}

impl Agent for Varied<'_> {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        Ok(self.act_batch(&mut [(state, rng)])?[0])
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        let varied: Vec<Option<Action>> = turns.par_iter_mut().map(|(state, rng)| self.near_best(state, rng)).collect();
        let others = turns.iter_mut().zip(&varied).filter(|(_, action)| action.is_none());
        let mut others: Vec<(&State, &mut Rng)> = others.map(|((state, rng), _)| (*state, &mut **rng)).collect();
        let mut chosen = choose_all(self.0, &mut others)?.into_iter();
        Ok(varied.into_iter().filter_map(|action| action.or_else(|| chosen.next())).collect())
    }
}

impl Balance {
    /// Plays the games, and shows each to `watcher`.
    pub fn measure(
        game: &Game,
        (name, agent): (&str, &dyn Agent),
        games: usize,
        seed: u64,
        watcher: &mut dyn FnMut(&PlayedGame),
    ) -> Result<Self> {
        let repeats_itself = agent.is_deterministic() && !game.has_chance();
        let varied = Varied(agent);
        let player = if repeats_itself { &varied } else { agent };
        let mut plies = 0;
        let mut by_opening: BTreeMap<Action, Tally> = BTreeMap::new();
        let series = Match::new(game).games(games).seed(seed).seat(Player::First).opening_plies(0);
        let result = series.play_watched([player, player], &mut |played| {
            watcher(played);
            plies += played.plies;
            if let Some((mover, action)) = first_move(game, played)? {
                by_opening.entry(action).or_default().count(played.outcome.value_for(mover));
            }
            Ok(())
        })?;

        // Two random games that happen to be the same are two trials, but a deterministic agent's repeats are not.
        let trials = if repeats_itself { result.distinct_games } else { games };
        let mut openings = Vec::new();
        for (action, tally) in by_opening {
            let score = tally.score();
            let score_ci95 = wilson_interval(score, (tally.games() * trials).div_ceil(games));
            openings.push(OpeningScore { played: game.format_action(action), games: tally.games(), score, score_ci95 });
        }
        openings.sort_by(|a, b| b.score_ci95[0].total_cmp(&a.score_ci95[0]));
        let total = result.total();
        Ok(Self {
            agent: name.to_owned(),
            games,
            distinct_games: result.distinct_games,
            first_player_score: total.score(),
            first_player_score_ci95: wilson_interval(total.score(), trials),
            draw_rate: total.draws as f64 / games.max(1) as f64,
            mean_plies: plies as f64 / games.max(1) as f64,
            cut_off: result.cut_off,
            openings,
        })
    }

    /// The first moves that clearly score more than half.
    pub fn winning_openings(&self) -> impl Iterator<Item = &OpeningScore> {
        self.openings.iter().filter(|opening| opening.score_ci95[0] > 0.5)
    }
}

/// Who made the game's first move, and the lowest-numbered of that move's mirror images.
fn first_move(game: &Game, played: &PlayedGame) -> Result<Option<(Player, Action)>> {
    let mut state = game.start();
    for &action in &played.moves {
        if let Some(mover) = state.to_move() {
            let images = game.spec().symmetries.iter().map(|symmetry| symmetry.actions[action]);
            return Ok(Some((mover, images.min().unwrap_or(action))));
        }
        state.play(action)?;
    }
    Ok(None)
}
