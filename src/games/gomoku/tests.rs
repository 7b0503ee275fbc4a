use crate::testing::{move_shares, moves_played};
use crate::{Encoding, Game, Outcome, Player};

fn outcome(game: &str, moves: &str) -> Option<Outcome> {
    Game::new(game).unwrap().position(moves).unwrap().outcome()
}

const FIRST_WINS: Option<Outcome> = Some(Outcome::Win(Player::First));

#[test]
fn six_in_a_row_wins() {
    assert_eq!(outcome("gomoku", "a1 a9 b1 c9 c1 e9 e1 g9 f1 i9 d1"), FIRST_WINS);
}

#[test]
fn under_the_exact_rule_six_is_an_ordinary_move_and_five_beside_it_still_win() {
    let six = "a1 a9 b1 c9 c1 e9 e1 g9 f1 i9 d1";
    assert_eq!(outcome("gomoku:9x9:exact", six), None);
    assert_eq!(outcome("gomoku:9x9:exact", &format!("{six} a7 g1")), None);
    assert_eq!(outcome("gomoku:9x9:exact", "a1 a9 b1 c9 c1 e9 e1 g9 g1 i9 d1"), FIRST_WINS);
    let six_across_and_five_down = "a1 a9 b1 c9 c1 e9 e1 g9 f1 i9 d2 a7 d3 c7 d4 e7 d5 g7 d1";
    assert_eq!(outcome("gomoku:9x9:exact", six_across_and_five_down), FIRST_WINS);
    let won = Game::new("gomoku:exact").unwrap().position(six_across_and_five_down).unwrap();
    assert_eq!(won.scene().winning_cells, [3, 12, 21, 30, 39]);
}

#[test]
fn under_the_exact_rule_a_gap_that_would_make_six_is_no_threat() {
    let moves = "a1 a9 b1 c9 c1 e9 e1 g9 f1";
    assert_eq!(moves_played("gomoku", moves, "threatening:1"), "d1");
    assert!(move_shares("gomoku:9x9:exact", moves, "threatening:1")["d1"] < 0.04);
    assert!(Game::new("gomoku:9x9:exact").unwrap().position(moves).unwrap().inner.proofs().is_empty());
}

#[test]
fn a_line_does_not_wrap_round_the_edge() {
    assert_eq!(outcome("gomoku", "g1 a9 h1 c9 i1 e9 a2 g9 b2"), None);
}

#[test]
fn a_win_on_the_last_cell_is_no_draw() {
    assert_eq!(outcome("gomoku:3x3:3", "a1 b1 c1 a2 b2 c2 b3 a3 c3"), FIRST_WINS);
    assert_eq!(outcome("gomoku:3x3:3", "a1 b1 c1 b2 a2 c2 b3 a3 c3"), Some(Outcome::Draw));
}

#[test]
fn the_planes_take_the_viewers_side() {
    let state = Game::new("gomoku:3x3:3").unwrap().position("a1 b2 b1").unwrap();
    assert_eq!(state.to_string(), "   a b c\n 1 X X .\n 2 . O .\n 3 . . .\n");
    #[rustfmt::skip]
    assert_eq!(state.observation(Player::Second, Encoding::Extended), [
        0., 0., 0.,  0., 1., 0.,  0., 0., 0.,
        1., 1., 0.,  0., 0., 0.,  0., 0., 0.,
        -1., -1., -1.,  -1., -1., -1.,  -1., -1., -1.,
        0., 0., 0.,  0., 0., 0.,  0., 0., 0.,
        0., 0., 1.,  0., 0., 0.,  0., 0., 0.,
        0., 0., 0.5,  0.5, 0., 0.5,  0.5, 0., 0.,
        0., 0., 0.,  0.5, 0., 0.,  0.5, 0., 0.,
    ]);
}

/// The cells that one of the first player's threat planes marks, each as often as it has halves.
fn threat_cells(moves: &str, kind: usize) -> String {
    let game = Game::new("gomoku").unwrap();
    let [own, enemy] = Player::BOTH.map(|viewer| game.position(moves).unwrap().observation(viewer, Encoding::Threats));
    let start = (game.observation_shape(Encoding::Extended)[0] + 2 * kind) * 81;
    assert_eq!(own[start..][..81], enemy[start + 81..][..81]);
    let names = (0..81).flat_map(|cell| vec![game.format_action(cell); (2.0 * own[start + cell]) as usize]);
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn threat_planes_tell_open_rows_from_those_that_a_stone_or_the_edge_closes() {
    let [four, three, open_four, open_three, open_two] = [0, 1, 2, 3, 4];
    let shapes = |moves| [four, open_four].map(|kind| threat_cells(moves, kind));
    assert_eq!(shapes("d5 a1 e5 c1 f5 e1"), ["b5 c5 g5 h5", "c5 g5"]);
    assert_eq!(shapes("d5 a1 e5 c1 f5 c5"), ["g5 h5", ""]);
    assert_eq!(shapes("g5 a1 h5 c1 i5 e1"), ["e5 f5", ""]);
    assert_eq!(shapes("c5 a1 d5 c1 f5 e1"), ["b5 e5 g5", "e5"]);
    assert_eq!([three, open_three].map(|kind| threat_cells("d5 a1 e5 c1", kind)), ["a5 b5 c5 f5 g5 h5", "b5 c5 f5 g5"]);
    assert_eq!(threat_cells("b1 i9", open_two), "c1 d1 e1");
}

#[test]
fn a_fork_needs_threats_in_two_directions() {
    let fork = 5;
    assert_eq!(threat_cells("c5 a1 d5 c1 e3 i1 e4 i9", fork), "e5 e5");
    assert_eq!(threat_cells("b5 a5 c5 a1 d5 c1 e3 i1 e4 i9", fork), "e5 e5");
    assert_eq!(threat_cells("c5 b5 d5 c1 e3 i1 e4 i9", fork), "");
    assert_eq!(threat_cells("d5 a1 e5 c1 f5 e1", fork), "");
}

#[test]
fn threatening_blocks_uniformly_with_its_probability() {
    let open_four = "b5 a1 c5 c1 d5 e1 e5";
    let always = move_shares("gomoku", open_four, "threatening:1");
    assert!(always.len() == 2 && (always["a5"] - 0.5).abs() < 0.04 && (always["f5"] - 0.5).abs() < 0.04);
    let half = move_shares("gomoku", open_four, "threatening:0.5");
    assert!((half["a5"] + half["f5"] - (0.5 + 1.0 / 74.0)).abs() < 0.04);
    assert_eq!(moves_played("gomoku", "a5 a1 b5 c1 d5 e1 e5", "threatening:1"), "c5");
}

#[test]
fn threatening_does_not_look_for_its_own_win() {
    assert!(move_shares("gomoku", "a5 a1 b5 c1 c5 e1 d5 g1", "threatening:1")["e5"] < 0.04);
}

#[test]
fn strategic_follows_its_rules_in_order() {
    for (moves, reply) in [
        ("a5 a1 b5 b1 c5 c1 d5 d1", "e5"),
        ("a5 a1 b5 b1 c5 c1 i9 d1", "e1"),
        ("b5 a1 c5 b1 d5 c1", "a5"),
        ("b5 a1 c5 b1 i9 c1", "d1"),
        ("b5 a1 c5 b1", "a5"),
        ("", "e5"),
    ] {
        assert_eq!(moves_played("gomoku", moves, "strategic:1"), reply, "{moves}");
    }
}

#[test]
fn strategic_flips_a_coin_before_blocking_a_short_run() {
    let shares = move_shares("gomoku", "a1 i9 b1", "strategic:1");
    assert!(shares.len() == 2 && (shares["c1"] - 0.5).abs() < 0.04 && shares.contains_key("e5"));
}

#[test]
fn strategic_leaves_the_centre_once_six_stones_are_down() {
    assert_eq!(moves_played("gomoku", "a1 i1 a9 i9 e1", "strategic:1"), "e5");
    assert!(move_shares("gomoku", "a1 i1 a9 i9 e1 e9", "strategic:1")["e5"] < 0.04);
}

#[test]
fn strategic_may_miss_a_win() {
    assert!((move_shares("gomoku", "a5 a1 b5 b1 c5 c1 d5 d1", "strategic:0.3")["e5"] - 0.31).abs() < 0.04);
}

#[test]
fn minimax_is_random_among_equals_and_slips_to_the_second_best() {
    assert_eq!(moves_played("gomoku:3x3:3", "b2", "minimax:8"), "a1 a3 c1 c3");
    let shares = move_shares("gomoku:3x3:3", "a1 a2 b1 b2", "minimax:2:0.25");
    assert!(shares.len() == 2 && (shares["c1"] - 0.75).abs() < 0.04 && shares.contains_key("c2"));
}

#[test]
fn perfect_is_random_among_its_best_moves_and_resists_when_lost() {
    assert_eq!(moves_played("gomoku:3x3:3", "b2", "perfect"), "a1 a3 c1 c3");
    assert_eq!(moves_played("gomoku:3x3:3", "b2 b1 a1", "perfect"), "c3");
}
