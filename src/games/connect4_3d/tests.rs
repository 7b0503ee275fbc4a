use std::collections::HashSet;

use super::Connect4In3d;
use crate::testing::moves_played;
use crate::{Game, Outcome, Player, State};

const GAME: &str = "connect4:4x4x4";

#[test]
fn the_cube_has_76_lines_and_8_symmetries() {
    let game = Connect4In3d::parse(&["4x4x4"]).unwrap();
    assert_eq!((game.space.lines().count(), game.spec.symmetries.len()), (76, 8));
}

#[test]
fn the_counts_of_positions_and_sequences_are_the_known_ones() {
    let (game, mut counts) = (Game::new(GAME).unwrap(), Vec::new());
    let mut layer = vec![game.start()];
    for _ in 0..6 {
        let successors =
            |state: &State| state.legal_actions().into_iter().map(|peg| state.after(peg).unwrap()).collect::<Vec<_>>();
        let mut seen = HashSet::new();
        layer = layer.iter().flat_map(successors).filter(|state| seen.insert(state.to_bytes())).collect();
        counts.push(layer.len());
    }
    assert_eq!(counts[2..], [2416, 22_576, 153_200, 1_063_520]);
    fn perft(state: &State, depth: usize) -> usize {
        let legal = state.legal_actions().into_iter();
        if depth == 1 { legal.len() } else { legal.map(|peg| perft(&state.after(peg).unwrap(), depth - 1)).sum() }
    }
    assert_eq!([5, 6].map(|depth| perft(&game.start(), depth)), [1_048_560, 16_775_760]);
}

#[test]
fn lines_win_along_a_peg_a_level_and_the_long_diagonal() {
    let game = Game::new(GAME).unwrap();
    for (moves, cells) in [
        ("b3 a1 b3 a1 b3 a1 b3", [9, 25, 41, 57]),
        ("a1 a1 b2 b2 c3 c3 d4", [0, 5, 10, 15]),
        ("a1 b2 b2 c3 a2 c3 c3 d4 d4 d4 d4", [0, 21, 42, 63]),
    ] {
        let state = game.position(moves).unwrap();
        assert_eq!((state.outcome(), state.scene().winning_cells), (Some(Outcome::Win(Player::First)), cells.into()));
    }
    assert!(game.position("a1 a1 a1 a1 a1").unwrap_err().to_string().contains("the peg is full"));
}

#[test]
fn the_scripts_block_and_build_by_pegs() {
    assert_eq!(moves_played(GAME, "b3 a1 b3 a2 b3", "threatening:1"), "b3");
    assert_eq!(moves_played(GAME, "b3 a1 b3 a1 b3 a1", "strategic:1"), "b3");
    assert_eq!(moves_played(GAME, "", "strategic:1"), "c3");
}

#[test]
fn a_bad_size_is_refused_with_the_cause() {
    for (name, cause) in
        [("connect4:7x4x4", "from 3 to 6"), ("connect4:3x3x3", ":3x3x3:3"), ("connect4:4x4xa", "HEIGHT")]
    {
        assert!(Game::new(name).unwrap_err().to_string().contains(cause), "{name}");
    }
    assert_eq!(Game::new("Connect4:4×4×4:4").unwrap().name(), GAME);
}
