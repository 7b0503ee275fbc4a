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
fn repeated_games_of_deterministic_agents_do_not_narrow_the_interval() {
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
fn the_usual_opening_depends_on_the_game_alone_and_makes_games_distinct() {
    for (name, plies) in [("gomoku", 2), ("connect4", 4), ("aggression", 2), ("gomoku:3x3:3", 2), ("aggression:1x1", 0)]
    {
        let game = Game::new(name).unwrap();
        let random = Roster::new().agent("random", &game).unwrap();
        for opponent in [&FirstLegal, &*random] {
            assert_eq!(Match::new(&game).games(2).play(&FirstLegal, opponent).unwrap().opening_plies, plies, "{name}");
        }
    }
    assert!(Match::new(&Game::new("connect4").unwrap()).play(&FirstLegal, &FirstLegal).unwrap().distinct_games > 190);
}

#[test]
fn a_match_depends_on_its_seed_and_not_on_the_threads() {
    let game = Game::new("aggression").unwrap();
    let agent = Roster::new().agent("threatening:0.5", &game).unwrap();
    let play = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Match::new(&game).games(301).opening_plies(0).seed(seed).play(&*agent, &*agent).unwrap())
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

fn rate(agents: usize, results: &[([usize; 2], f64, usize)]) -> Vec<super::ratings::Rating> {
    let pairing = |&(agents, score, trials): &_| super::ratings::Pairing { agents, score, trials };
    super::ratings::ratings(agents, &results.iter().map(pairing).collect::<Vec<_>>())
}

#[test]
fn two_agents_get_the_rating_and_interval_of_the_formula_even_if_one_always_wins() {
    for score in [0.5, 0.75, 1.0] {
        let (ratings, share) = (rate(2, &[([0, 1], score, 100)]), (100.0 * score + 0.5) / 101.0);
        let elo = 200.0 * f64::log10(share / (1.0 - share));
        let half = 1.959_964 * 200.0 / std::f64::consts::LN_10 / (101.0 * share * (1.0 - share)).sqrt();
        assert!((ratings[0].elo - elo).abs() < 1e-6 && (ratings[1].elo + elo).abs() < 1e-6);
        assert!((ratings[0].ci95[1] - elo - half).abs() < 1e-3, "{ratings:?}");
    }
}

#[test]
fn a_ladder_of_certain_wins_is_rated_finitely_and_in_order() {
    let results: Vec<_> = (0..20).flat_map(|a| (a + 1..20).map(move |b| ([a, b], 1.0, 10_000_000))).collect();
    let ratings = rate(20, &results);
    assert!(ratings.is_sorted_by(|a, b| a.elo > b.elo + 1000.0));
    assert!(ratings.iter().all(|rating| rating.ci95[0].is_finite() && rating.ci95[0] < rating.elo));
}

#[test]
fn the_intervals_hold_the_true_rating_19_times_in_20() {
    let (truth, mut rng, mut held) = ([-150.0, 0.0, 30.0, 120.0], Rng::new(0), 0);
    for _ in 0..500 {
        let mut play = |[a, b]: [usize; 2]| {
            let chance = 1.0 / (1.0 + 10_f64.powf((truth[b] - truth[a]) / 400.0));
            ([a, b], (0..100).filter(|_| rng.chance(chance)).count() as f64 / 100.0, 100)
        };
        let ratings = rate(4, &[[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]].map(&mut play));
        held +=
            ratings.iter().zip(truth).filter(|(rating, elo)| (rating.ci95[0]..rating.ci95[1]).contains(elo)).count();
    }
    assert!((1860..1940).contains(&held), "{held} of 2000");
}

#[test]
fn both_seats_of_an_opening_count_as_one_trial_and_repeated_games_as_none() {
    let (game, roster) = (Game::new("connect4").unwrap(), Roster::new());
    let random = roster.agent("random", &game).unwrap();
    let paired = Match::new(&game).opening_plies(4).play(&*random, &*random).unwrap();
    assert_eq!((paired.trials, paired.warning()), (100, None));
    assert_eq!(paired.win_rate_ci95, wilson_interval(paired.total().win_rate(), 100));
    let few = Match::new(&game).opening_plies(1).play(&FirstLegal, &FirstLegal).unwrap();
    assert!(few.trials == 7 && few.warning().unwrap().contains("only 14 of 200 games"));
}

#[test]
fn given_openings_are_each_played_from_both_seats() {
    let (game, mut seen) = (Game::new("connect4").unwrap(), Vec::new());
    let series = Match::new(&game).openings(vec![vec![3, 3], vec![6]]);
    let mut note = |played: &PlayedGame| {
        seen.push((played.moves[0], played.agent_seat.index()));
        Ok(())
    };
    series.play_watched([&FirstLegal; 2], &mut note).unwrap();
    assert_eq!(seen, [(3, 0), (3, 1), (6, 0), (6, 1)]);
}
