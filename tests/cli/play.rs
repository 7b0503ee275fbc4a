//! `trainer play`

use std::io::Write;
use std::process::Stdio;

use crate::trainer::{QUICK, Trainer};

fn moves(transcript: &str) -> Vec<&str> {
    transcript.lines().last().unwrap().split(' ').skip(1).collect()
}

#[test]
fn a_mistyped_move_asks_again_and_undo_takes_back_the_reply_too() {
    let text = Trainer::new().converse("play --seed 1", "undo\nz99\nE5\ne5\na1 a2\nhint\nundo\ni9\nquit\nc3\n");
    for expected in [
        "against level:5",
        "no move to undo",
        "off the board",
        "the cell is taken",
        "one move at a time",
        "Hint: ",
        "[X]",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
    assert!(moves(&text).len() == 2 && moves(&text)[0] == "i9" && !text.contains('\x1b'));
}

#[test]
fn the_levels_are_offered_first_and_another_word_gets_the_list() {
    let text = Trainer::new().converse("play --seed 1 --game connect4", "hard\nlevel 9\nLevel 2\n4\nlevel:1\n");
    for expected in [
        "type a level from level:1",
        "`hard` is no move, command or opponent",
        "from 1 to 8",
        "level:2 plays",
        "now level:1",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
}

#[test]
fn a_lost_game_shows_the_winning_line() {
    let text =
        Trainer::new().converse("play --seed 1 --game connect4 --agent minimax:4 --seat second", &"1\n7\n".repeat(6));
    assert!(text.contains("minimax:4 wins.") && text.matches("*X*").count() >= 3, "{text}");
}

#[test]
fn three_dimensions_are_shown_level_by_level() {
    let text = Trainer::new().converse("play --seed 1 --game connect4:4x4x4 --agent random", &"b2\n".repeat(5));
    assert!(text.contains("level 4") && (text.contains("the peg is full") || text.contains("You win")), "{text}");
}

#[test]
fn aggression_shows_reserves_and_both_sweeps() {
    let text = Trainer::new().converse("play --seed 1 --game aggression:2x2 --agent easy", "complex\na1:4\n");
    for expected in [
        "easy, challenging, complex",
        "Reserves: X 0, O 4. Initiative: X.",
        "sweep 1: X attacks",
        "sweep 2: O attacks",
        "Cells left",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
}

#[test]
fn the_newest_trained_agent_is_the_default() {
    let trainer = Trainer::new();
    trainer.json(&format!("{QUICK} --set budget.updates=1"));
    let text = trainer.converse("play", "hint\n");
    assert!(text.starts_with("gomoku:6x6:4") && text.contains("smoke") && text.contains("(value "), "{text}");
    assert!(trainer.converse("play --game connect4", "").contains("against level:5"));
    assert!(trainer.converse("play --game connect4:6x7:5", "").contains("against challenging"));
}

#[test]
fn no_color_turns_the_colours_off() {
    let is_coloured = |no_color: &str| {
        let mut command = Trainer::new().command("play --agent random");
        let mut child =
            command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"e5\n").unwrap();
        child.wait_with_output().unwrap().stdout.contains(&0x1b)
    };
    assert_eq!((is_coloured(""), is_coloured("1")), (true, false));
}
