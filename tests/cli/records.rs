//! Games that are read, saved and reviewed.

use serde_json::{Value, json};

use crate::trainer::Trainer;

#[test]
fn given_openings_are_played_from_both_seats_and_saved_with_their_players() {
    let trainer = Trainer::new();
    trainer.write("openings.txt", "0,0, 1,1\r\n-2,0\r\n");
    let series = "--game gomoku:15x15 --openings @/openings.txt --save @/games.sgf";
    assert_eq!(trainer.json(&format!("eval --agent strategic:1 --opponent random {series}"))["wins"], 4);
    let games = trainer.lines("analyze --positions @/games.sgf");
    let summary =
        |game: &Value| format!("{:.2} {}", game["moves"].as_str().unwrap(), game["outcome"].as_str().unwrap());
    assert_eq!(games.iter().map(summary).collect::<Vec<_>>(), ["h8 first", "h8 second", "f8 first", "f8 second"]);
    assert!(trainer.read("games.sgf").lines().nth(1).unwrap().contains("PB[random]PW[strategic\\:1]RE[W+]"));
    assert_eq!(trainer.json(&format!("tournament random easy strategic:1 {series}"))["games_per_pair"], 4);
    assert_eq!(trainer.lines("analyze --positions @/games.sgf").len(), 12);
}

#[test]
fn a_review_finds_the_move_on_which_a_game_turned() {
    let trainer = Trainer::new();
    trainer.write("game", "# game: connect4\n3 3 4 1 5 5 6\n");
    let review = trainer.json("review @/game");
    let moves = review["moves"].as_array().unwrap();
    assert!(moves.len() == 7 && moves.iter().all(|one| one["exact"] == true));
    let turn = &moves[review["turning_move"].as_u64().unwrap() as usize - 1];
    assert!(
        turn["mover"] == "second" && turn["loss"].as_f64() >= Some(1.0) && turn["best"] != turn["move"],
        "{review}"
    );
    assert_eq!((&moves[0]["loss"], &moves[0]["value"]), (&json!(1.0), &json!(0.0)));
}

#[test]
fn a_renju_record_is_refused_until_a_game_is_named_and_then_warned_of() {
    let trainer = Trainer::new();
    trainer.write("a.sgf", "(;GM[4]SZ[15]RU[4];B[hh])");
    let refused = trainer.command("review @/a.sgf").output().unwrap();
    assert!(refused.status.code() == Some(2) && String::from_utf8_lossy(&refused.stderr).contains("under renju"));
    assert!(trainer.notes("analyze --game gomoku:15x15:exact --positions @/a.sgf").contains("under renju"));
}

#[test]
fn a_review_says_first_that_the_size_is_a_guess_and_last_how_the_game_went() {
    let text = Trainer::new().converse("review -", "1. h8 2. i9");
    assert!(text.starts_with("The record names no size, so gomoku:15x15"), "{text}");
    assert!(text.trim_end().lines().last().unwrap().starts_with("The game is unfinished."), "{text}");
}
