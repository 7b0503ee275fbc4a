use super::tally::wilson_interval;
use super::*;
use crate::{Action, Agent, Game, Result, Rng, Roster, State};

struct FirstLegal;

impl Agent for FirstLegal {
    fn act(&self, state: &State, _: &mut Rng) -> Result<Action> {
        Ok(state.legal_actions()[0])
    }

    fn is_deterministic(&self) -> bool {
        true
    }
}

#[test]
fn wilsons_interval_has_its_textbook_values() {
    let [low, high] = wilson_interval(0.5, 100);
    assert!((low - 0.4038).abs() < 1e-4 && (high - 0.5962).abs() < 1e-4);
    let [low, high] = wilson_interval(1.0, 200);
    assert!((low - 0.9812).abs() < 1e-4 && high == 1.0);
}

#[test]
fn two_deterministic_agents_play_two_games_and_the_interval_knows_it() {
    let result = Match::new(&Game::new("gomoku").unwrap()).opening_plies(0).play(&FirstLegal, &FirstLegal).unwrap();
    assert_eq!((result.total().games(), result.distinct_games), (200, 2));
    assert_eq!(result.win_rate_ci95, wilson_interval(0.5, 2));
}

#[test]
fn deterministic_agents_get_openings_that_are_played_from_both_seats() {
    let result = Match::new(&Game::new("gomoku").unwrap()).games(600).play(&FirstLegal, &FirstLegal).unwrap();
    assert!(result.opening_plies == 2 && result.distinct_games > 550);
    assert_eq!((result.as_first.wins, result.as_first.losses), (result.as_second.losses, result.as_second.wins));
}

#[test]
fn a_match_depends_on_its_seed_and_not_on_the_threads() {
    let game = Game::new("aggression").unwrap();
    let agent = Roster::new().agent("threatening:0.5", &game).unwrap();
    let play = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Match::new(&game).games(301).seed(seed).play(&*agent, &*agent).unwrap())
    };
    assert_eq!(play(1, 1), play(3, 1));
    assert_ne!(play(1, 1), play(1, 2));
    assert_eq!((play(1, 1).as_first.games(), play(1, 1).opening_plies), (151, 0));
}

#[test]
fn an_opening_longer_than_any_game_is_refused() {
    let series = Match::new(&Game::new("gomoku:3x3:3").unwrap()).opening_plies(9);
    assert!(series.play(&FirstLegal, &FirstLegal).unwrap_err().to_string().contains("9 opening plies"));
}
