use std::collections::HashMap;

use super::Aggression;
use crate::games::ExactSolver;
use crate::rules::Rules;
use crate::search::Watch;
use crate::testing::moves_played;
use crate::{Encoding, Game, Outcome, Player, State};

fn state(game: &str, moves: &str) -> State {
    Game::new(game).unwrap().position(moves).unwrap()
}

/// The cells and troops that the first player and the second have left.
fn survivors(size: &str, moves: &str) -> [(i16, i16); 2] {
    let game = Aggression::parse(&[size]).unwrap();
    let position = moves
        .split(' ')
        .fold(game.start(), |position, word| game.after(&position, game.parse_word(word).unwrap().unwrap()[0]));
    game.fight(&position, Player::First).map(|side| (side.cells, side.troops))
}

#[test]
fn a_player_without_a_reserve_is_skipped() {
    assert_eq!(state("aggression", "a1:9 c3:1 c2:1").to_move(), Some(Player::Second));
    assert!(state("aggression", "a1:9 c3:1 c2:8").outcome().is_some());
}

#[test]
fn a_cell_falls_only_to_strictly_more_troops() {
    assert_eq!(survivors("1x4", "a1:4 b1:4"), [(1, 4), (1, 4)]);
    assert_eq!(survivors("1x4", "b1:4 a1:3 c1:1"), [(1, 4), (0, 0)]);
}

#[test]
fn only_the_survivors_of_the_first_sweep_attack_in_the_second() {
    // The 2 and the 3 would together beat the 4, but they fall first.
    assert_eq!(survivors("1x5", "b1:4 a1:2 e1:1 c1:3"), [(2, 5), (0, 0)]);
    // With the initiative they strike first.
    assert_eq!(survivors("1x5", "b1:3 a1:2 e1:1 c1:3"), [(1, 1), (2, 5)]);
}

#[test]
fn only_on_three_by_three_does_the_centre_spare_the_corners() {
    assert_eq!(survivors("3x3", "b2:9 a1:1 b1:1"), [(1, 9), (1, 1)]);
    assert_eq!(survivors("3x3", "a1:9 b2:8"), [(1, 9), (0, 0)]);
    assert_eq!(survivors("3x4", "b2:12 a1:1 b1:1"), [(1, 12), (0, 0)]);
}

#[test]
fn ties_go_to_troops_and_then_to_the_initiative() {
    let winner = |game, moves| state(game, moves).outcome().unwrap();
    assert_eq!(winner("aggression", "a1:9 c3:9"), Outcome::Win(Player::First));
    assert_eq!(winner("aggression:1x2", "a1:1 b1:1"), Outcome::Win(Player::First));
    assert_eq!(winner("aggression:1x4", "a1:1 d1:1 b1:1 c1:1"), Outcome::Win(Player::First));
    assert_eq!(winner("aggression:1x4", "a1:1 d1:2 b1:1 c1:1"), Outcome::Win(Player::Second));
    // The move that fills the board empties the reserve too, and so attacks first.
    assert_eq!(winner("aggression:1x4", "b1:2 a1:2 d1:1 c1:2"), Outcome::Win(Player::Second));
}

#[test]
fn the_coarse_game_restricts_only_large_reserves() {
    assert_eq!(state("aggression:3x3:coarse", "").legal_actions()[..4], [0, 3, 8, 9]);
    assert_eq!(state("aggression:3x3:coarse", "a1:4 a2:1").legal_actions().len(), 7 * 5);
}

#[test]
fn the_planes_take_the_viewers_side() {
    let state = state("aggression:1x2", "a1:2");
    assert_eq!(state.to_string(), "    a  b\n 1 X2  .\nreserves: X 0, O 2; initiative: X\n");
    #[rustfmt::skip]
    assert_eq!(state.observation(Player::Second, Encoding::Extended), [
        0., 0.,  1., 0.,  -1., -1.,  0., 0.,  1., 0.,  1., 1.,  0., 0.,  -1., -1.,
        0., 0.,  0., 0.,  -1., 0.,  0., 1.,  -0.25, -0.25,  0.25, 0.25,
        0., 0.,  0., 1.,  0., 0.,  0., 0.,  1., 1.,  1., 1.,  0., 0.,  0., 0.,
    ]);
}

#[test]
fn the_scripted_opponents_play_the_cheapest_move_that_serves() {
    // X's 1 would fall to the 2 beside it. Only emptying the reserve strikes first.
    assert_eq!(moves_played("aggression:1x4", "a1:1 b1:2", "threatening:1"), "c1:3");
    assert_eq!(moves_played("aggression:1x4", "b1:2", "strategic:1"), "a1:3 c1:3");
    assert_eq!(moves_played("aggression:1x3", "", "strategic:1"), "a1:1 b1:1 c1:1");
}

fn plain_winner(state: &State, known: &mut HashMap<Vec<u8>, (State, Outcome)>) -> Outcome {
    if let Some(outcome) = state.outcome().or_else(|| known.get(&state.to_bytes()).map(|(_, outcome)| *outcome)) {
        return outcome;
    }
    let outcomes = state.legal_actions().into_iter().map(|action| plain_winner(&state.after(action).unwrap(), known));
    let best = outcomes.max_by_key(|outcome| outcome.value_for(state.to_move().unwrap())).unwrap();
    known.entry(state.to_bytes()).or_insert((state.clone(), best)).1
}

#[test]
fn the_solver_matches_plain_minimax_in_every_position_of_small_boards() {
    for (name, moves) in [
        ("aggression:1x6", ""),
        ("aggression:2x3", ""),
        ("aggression:1x7:coarse", "b1:1"),
        ("aggression", "b2:3 a1:2 b1:2"),
        ("aggression:3x3:coarse", "a1:9"),
    ] {
        let (solver, mut known) =
            (ExactSolver::new(&Game::new(name).unwrap(), 1 << 20, false).unwrap(), HashMap::new());
        plain_winner(&state(name, moves), &mut known);
        for (state, winner) in known.values() {
            assert_eq!(solver.outcome(state, &mut Watch::endless()), Ok(*winner), "{state:?}");
        }
    }
}

#[test]
fn the_known_winners_are_found() {
    let first =
        ["1x2", "1x3", "1x4", "1x5", "1x6", "2x2", "2x3", "2x4", "3x3:coarse"].map(|size| (size, Player::First));
    for (size, winner) in first.into_iter().chain([("1x7", Player::Second), ("3x3", Player::Second)]) {
        let game = Game::new(&format!("aggression:{size}")).unwrap();
        let solution = ExactSolver::new(&game, 1 << 22, false).unwrap().solve(&game.start(), &mut Watch::endless());
        assert_eq!(solution.unwrap().outcome, Outcome::Win(winner), "{size}");
    }
}

#[test]
fn minimax_prunes_soundly_when_a_player_moves_twice() {
    crate::search::assert_pruning_changes_nothing(&Aggression::parse(&["2x3"]).unwrap(), 1..=4);
    crate::search::assert_pruning_changes_nothing(&Aggression::parse(&["3x3", "coarse"]).unwrap(), 2..=3);
}
