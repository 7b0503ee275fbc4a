//! What a registered game gets, and what `check` finds.

use boardgym::arena::Match;
use boardgym::{Game, Player, Roster, check};

use crate::nim::{Nim, nim};

#[test]
fn check_passes_the_built_in_games_and_a_sound_registered_one() {
    for game in ["gomoku", "connect4", "connect4:4x4x4", "aggression"].map(|name| Game::new(name).unwrap()) {
        check(&game).unwrap();
    }
    check(&nim("")).unwrap();
}

#[test]
fn a_broken_law_is_named_with_the_moves_that_break_it() {
    for (fault, law) in [
        ("second", "the first player moves at the start"),
        ("stuck", "a game that goes on has a legal action"),
        ("twice", "each legal action is listed once"),
        ("nan", "planes are finite"),
        ("blind", "the planes show the position"),
        ("mirror", "a symmetry"),
        ("key", "only equal or symmetric positions share a key"),
        ("boast", "proofs are true"),
    ] {
        let error = check(&nim(fault)).unwrap_err().to_string();
        assert!(error.contains(law) && error.contains("The moves: "), "{fault}: {error}");
    }
    let error = check(&nim("twice")).unwrap_err().to_string();
    let state = nim("").position(error.split_once("The moves: ").unwrap().1).unwrap();
    assert_eq!(state.position::<Nim>().unwrap().sizes[2], 1);
}

#[test]
fn the_solver_refuses_a_key_that_confuses_positions() {
    let game = nim("key");
    let error = game.solve(&game.position("0 5").unwrap(), 1 << 20, &|| true).unwrap_err();
    assert!(error.to_string().contains("share a key"), "{error}");
}

#[test]
fn a_panic_in_the_rules_is_an_error_with_its_moves() {
    let game = nim("panic");
    let random = Roster::new().agent("random", &nim("panic")).unwrap();
    let error = Match::new(&game).games(2000).play(&*random, &*random).unwrap_err().to_string();
    assert!(error.contains("three ones") && error.starts_with("nim:panic after `"), "{error}");
}

#[test]
fn the_solver_and_every_general_agent_play_a_registered_game() {
    let game = nim("");
    let roster = Roster::new();
    for moves in ["", "0", "13", "1 6", "5 11 0"] {
        let state = game.position(moves).unwrap();
        let mover_wins = state.position::<Nim>().unwrap().sizes.iter().fold(0, |sum, size| sum ^ size) != 0;
        let winner = if mover_wins == (state.to_move() == Some(Player::First)) { "first" } else { "second" };
        assert_eq!(game.solve(&state, 16 << 20, &|| true).unwrap()["winner"], winner, "{moves}");
    }
    let random = roster.agent("random", &game).unwrap();
    for (name, least) in
        [("threatening:1", 0.55), ("strategic:1", 0.7), ("minimax:4", 0.8), ("mcts:200", 0.85), ("perfect", 0.9)]
    {
        let wins = Match::new(&game)
            .opening_plies(0)
            .play(&*roster.agent(name, &game).unwrap(), &*random)
            .unwrap()
            .total()
            .win_rate();
        assert!(wins > least, "{name}: {wins}");
    }
}

#[test]
fn a_built_in_name_cannot_be_taken() {
    for name in ["gomoku", "My Game", ""] {
        assert!(Game::register::<Nim>(name, |_| unreachable!()).is_err(), "{name}");
    }
}
