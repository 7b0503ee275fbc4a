use std::collections::HashMap;

use super::Connect4;
use crate::games::{ExactSolver, lines::Placement};
use crate::rules::Rules;
use crate::search::Watch;
use crate::testing::moves_played;
use crate::{Game, Outcome, Player, Rng, State};

#[test]
fn position_and_sequence_counts_match_the_published_ones() {
    let start = Game::new("connect4").unwrap().start();
    let mut level = HashMap::from([(start.to_bytes(), (start, 1_u64))]);
    let distinct = [7, 49, 238, 1120, 4263, 16422, 54859, 184_275, 558_186];
    let sequences = [7, 49, 343, 2401, 16807, 117_649, 823_536, 5_673_234, 39_394_572];
    for expected in distinct.into_iter().zip(sequences) {
        for (state, ways) in std::mem::take(&mut level).into_values() {
            for next in state.legal_actions().into_iter().map(|action| state.after(action).unwrap()) {
                level.entry(next.to_bytes()).or_insert((next, 0)).1 += ways;
            }
        }
        assert_eq!((level.len(), level.values().map(|(_, ways)| ways).sum()), expected);
    }
}

#[test]
fn the_bitboard_sees_the_same_wins_as_the_grid() {
    let mut rng = Rng::new(1);
    for options in [&[][..], &["7x8"], &["4x12", "3"], &["7x7", "5"], &["8x8"]] {
        let game = Connect4::parse(options).unwrap();
        for _ in 0..2000 {
            let mut position = game.start();
            while let Some(mover) = game.status(&position).to_move() {
                let column = game.random_action(&position, &mut rng);
                let run =
                    game.grid.run(position.board.stones(), position.board.landing(&game.grid, column).unwrap(), mover);
                game.play(&mut position, column);
                assert_eq!(game.status(&position).outcome() == Some(Outcome::Win(mover)), run >= game.grid.length);
            }
        }
    }
}

#[test]
fn a_win_with_the_last_stone_is_no_draw() {
    let state = Game::new("connect4").unwrap().position("211131416572345677654327654322345677654321").unwrap();
    assert_eq!(state.outcome(), Some(Outcome::Win(Player::Second)));
}

#[test]
fn digits_run_together_only_up_to_nine_columns() {
    assert_eq!(Game::new("connect4").unwrap().parse_moves("44 5,3").unwrap(), [3, 3, 4, 2]);
    assert_eq!(Game::new("connect4:6x12").unwrap().parse_moves("11 2").unwrap(), [10, 1]);
    let error = Game::new("connect4").unwrap().position("1111111").unwrap_err();
    assert_eq!(error.to_string(), "move 7: `1` is illegal: the column is full");
}

#[test]
fn the_styles_allow_their_cells() {
    // X is on the bottom of columns 1 and 2, O on the bottom of 3 and 7, and X moves.
    for (style, columns) in [
        ("cluster", "1 2 3 4 5 6"),
        ("stack", "1 2 3 7"),
        ("shadow", "2 3 4 6 7"),
        ("centre", "1 2 3 4"),
        ("sparse", "4 5 6 7"),
    ] {
        assert_eq!(moves_played("connect4", "1327", style), columns, "{style}");
    }
    assert_eq!(moves_played("connect4", "", "stack"), "1 2 3 4 5 6 7");
}

#[test]
fn strategic_takes_the_centre_cell_only_when_it_is_playable() {
    assert_eq!(moves_played("connect4:4x7:7", "44", "strategic:1"), "4");
    assert_eq!(moves_played("connect4:4x7:7", "4", "strategic:1"), "1 2 3 4 5 6 7");
}

/// The exact score by plain negamax, with `empty` cells left.
fn plain_score(state: &State, empty: i32, known: &mut HashMap<Vec<u8>, i32>) -> i32 {
    match (state.outcome(), known.get(&state.to_bytes())) {
        (Some(Outcome::Draw), _) => 0,
        (Some(_), _) => -((empty + 2) / 2),
        (None, Some(&score)) => score,
        (None, None) => {
            let scores = state
                .legal_actions()
                .into_iter()
                .map(|action| -plain_score(&state.after(action).unwrap(), empty - 1, known));
            let score = scores.max().unwrap();
            *known.entry(state.to_bytes()).or_insert(score)
        }
    }
}

#[test]
fn scores_match_plain_negamax_on_every_kind_of_board() {
    let mut rng = Rng::new(1);
    for name in [
        "connect4",
        "connect4:5x5",
        "connect4:5x6",
        "connect4:4x4:3",
        "connect4:7x8:5",
        "connect4:8x9:6",
        "connect4:12x12:8",
    ] {
        let game = Game::new(name).unwrap();
        let solver = ExactSolver::new(&game, 1 << 16, false).unwrap();
        for empty in [3, 8, 11, 12, 13, 14].repeat(4) {
            let mut state = game.start();
            game.random_opening(game.spec().cells() - empty, &mut rng)
                .unwrap()
                .into_iter()
                .for_each(|action| state.play(action).unwrap());
            let (known, solution) = (&mut HashMap::new(), solver.solve(&state, &mut Watch::endless()).unwrap());
            let score = plain_score(&state, empty as i32, known);
            assert_eq!(solution.score, Some(score), "{state:?}");
            assert_eq!(
                -plain_score(&state.after(solution.best.unwrap()).unwrap(), empty as i32 - 1, known),
                score,
                "{state:?}"
            );
        }
    }
}

#[test]
fn the_book_knows_the_published_results_of_the_first_moves() {
    let game = Game::new("connect4").unwrap();
    let solver = ExactSolver::new(&game, 1 << 16, true).unwrap();
    let value = |column| {
        solver
            .outcome(&game.start().after(column).unwrap(), &mut Watch::new(&|_| false))
            .unwrap()
            .value_for(Player::First)
    };
    assert_eq!([0, 1, 2, 3, 4, 5, 6].map(value), [-1, -1, 0, 1, 0, -1, -1]);
    assert_eq!(moves_played("connect4", "", "perfect"), "4");
}

#[test]
fn minimax_prunes_soundly() {
    crate::search::assert_pruning_changes_nothing(&Connect4::parse(&[]).unwrap(), 1..=4);
}
