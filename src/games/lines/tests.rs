use super::{LineGame, Placement, stone};
use crate::games::{connect4::Connect4, gomoku::Gomoku};
use crate::rules::Rules;
use crate::{Game, Outcome, Player, Rng};

/// Counts the lines from coordinates alone, and checks that each of a line's cells completes it for each side.
fn count_winning_lines<B: Placement>(game: &LineGame<B>) -> usize {
    let (grid, mut count) = (&game.grid, 0);
    for (start, (down, right)) in
        (0..grid.cells()).flat_map(|cell| [(0, 1), (1, 0), (1, 1), (-1, 1)].map(|way| (cell, way)))
    {
        let line: Option<Vec<usize>> =
            (0..grid.length as isize).map(|n| grid.offset(start, n * down, n * right)).collect();
        let Some(line) = line else { continue };
        count += 1;
        for (&gap, side) in line.iter().flat_map(|gap| Player::BOTH.map(|side| (gap, side))) {
            let mut stones = vec![0; grid.cells()];
            line.iter().filter(|&&cell| cell != gap).for_each(|&cell| stones[cell] = stone(side));
            assert_eq!(grid.run(&stones, gap, side), grid.length);
            assert_eq!(grid.run(&stones, gap, side.opponent()), 1);
        }
    }
    assert_eq!(count, grid.lines().count());
    count
}

#[test]
fn every_winning_line_is_found() {
    assert_eq!(count_winning_lines(&Gomoku::parse(&[]).unwrap()), 140);
    assert_eq!(count_winning_lines(&Connect4::parse(&[]).unwrap()), 69);
    assert_eq!(count_winning_lines(&Gomoku::parse(&["3x3", "3"]).unwrap()), 8);
    assert_eq!(count_winning_lines(&Connect4::parse(&["4x9", "5"]).unwrap()), 20);
}

#[test]
fn every_gomoku_line_wins_when_played() {
    let game = Gomoku::parse(&[]).unwrap();
    for line in game.grid.lines() {
        let mut replies = (0..81).step_by(7).filter(|&cell| !line.contains(&(cell as u16)));
        let mut position = game.after(&game.start(), line[0].into());
        for &cell in &line[1..] {
            position = game.after(&game.after(&position, replies.next().unwrap()), cell.into());
        }
        assert_eq!(game.status(&position).outcome(), Some(Outcome::Win(Player::First)));
    }
}

#[test]
fn the_heuristic_sums_powers_of_four_over_unshared_lines() {
    let game = Gomoku::parse(&["3x3", "3"]).unwrap();
    let position = [4, 0, 1].into_iter().fold(game.start(), |position, cell| game.after(&position, cell));
    // X has the middle column twice, the middle row and one diagonal; O has the left column.
    assert_eq!(game.heuristic(&position, Player::First), 16 + 4 + 4 - 4);
    assert_eq!(game.heuristic(&position, Player::Second), -20);
}

#[test]
fn the_solver_confirms_every_proof_by_forcing_moves() {
    let (rng, mut deep) = (&mut Rng::new(0), [0; 2]);
    for name in ["gomoku:5x5:4", "gomoku:4x6:4", "gomoku:4x4:3", "gomoku:4x6:4:exact", "gomoku:4x5:3:exact"].repeat(150)
    {
        let mut state = Game::new(name).unwrap().start();
        while let Some(action) = state.random_action(rng) {
            if state.legal_actions().len() <= 14 {
                let (proofs, exact) = (state.inner.forcing_proofs(), || state.inner.searched_proofs(1_000_000));
                let exact = proofs.iter().any(|proof| proof.plies > 2).then(exact).unwrap_or_else(|| proofs.clone());
                for proof in proofs {
                    assert!(
                        exact.iter().any(|known| (known.action, known.value) == (proof.action, proof.value)),
                        "{proof:?} in\n{state}"
                    );
                    deep[usize::from(proof.value > 0)] += usize::from(proof.plies > 4);
                }
            }
            state = state.after(action).unwrap();
        }
    }
    assert!(deep.iter().all(|&count| count > 20), "{deep:?}");
}
