use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::*;
use crate::arena::Match;
use crate::games::ExactSolver;
use crate::search::Watch;
use crate::{Game, Outcome};

/// Gives arbitrary values that depend only on the position, and counts what it is asked.
#[derive(Default)]
struct Noise {
    positions: AtomicUsize,
    batches: AtomicUsize,
}

impl Evaluator for Noise {
    fn action_values(&self, states: &[&State]) -> Result<Vec<Vec<(Action, f32)>>> {
        self.positions.fetch_add(states.len(), Relaxed);
        self.batches.fetch_add(1, Relaxed);
        let values = |state: &&State| {
            let mut rng = Rng::new(state.inner.key().unwrap() as u64);
            state.legal_actions().into_iter().map(|action| (action, 0.2 * rng.unit() as f32 - 0.1)).collect()
        };
        Ok(states.iter().map(values).collect())
    }
}

fn search(evaluations: usize) -> Guided<Noise> {
    Guided::new(Noise::default(), evaluations)
}

fn random_positions(game: &Game, plies: usize, count: usize) -> Vec<State> {
    let mut rng = Rng::new(3);
    let position = |_| game.position(&game.format_moves(&game.random_opening(plies, &mut rng).unwrap())).unwrap();
    (0..count).map(position).collect()
}

#[test]
fn a_move_takes_exactly_its_evaluations_and_in_batches() {
    for evaluations in [1, 2, 7, 600] {
        let agent = search(evaluations);
        agent.act(&Game::new("gomoku").unwrap().position("e5").unwrap(), &mut Rng::new(0)).unwrap();
        assert_eq!(agent.evaluator.positions.load(Relaxed), evaluations);
        assert!(agent.evaluator.batches.load(Relaxed) <= 7 + evaluations / 8);
    }
}

#[test]
fn with_enough_evaluations_it_proves_what_the_solver_knows() {
    for (name, plies) in [("gomoku:3x3:3", 2), ("connect4:4x4", 8), ("aggression:2x3", 1), ("aggression:2x2", 2)] {
        let game = Game::new(name).unwrap();
        let (solver, agent) = (ExactSolver::new(&game, 1 << 20, false).unwrap(), search(20_000));
        let outcome = |state: &State| solver.outcome(state, &mut Watch::endless()).unwrap();
        for state in random_positions(&game, plies, 12) {
            let action = agent.act(&state, &mut Rng::new(0)).unwrap();
            assert_eq!(outcome(&state.after(action).unwrap()), outcome(&state), "{state:?}");
            let best = agent.values(&state).unwrap().into_iter().map(|(_, value)| value).fold(f32::MIN, f32::max);
            assert_eq!(Outcome::from_value(best as i32, state.mover().unwrap()), outcome(&state), "{state:?}");
        }
    }
}

#[test]
fn it_wins_at_once_and_blocks_with_a_single_evaluation() {
    let game = Game::new("connect4").unwrap();
    let choice = |moves| search(1).act(&game.position(moves).unwrap(), &mut Rng::new(0)).unwrap();
    assert_eq!((choice("121212"), choice("12121"), choice("1212127")), (0, 0, 1));
}

#[test]
fn a_search_does_not_depend_on_those_beside_it() {
    let (states, agent) = (random_positions(&Game::new("connect4").unwrap(), 6, 20), search(80));
    let mut rngs = vec![Rng::new(0); states.len()];
    let alone: Vec<Action> = states.iter().map(|state| agent.act(state, &mut Rng::new(1)).unwrap()).collect();
    assert_eq!(agent.act_batch(&mut states.iter().zip(&mut rngs).collect::<Vec<_>>()).unwrap(), alone);
}

#[test]
fn the_tree_of_the_last_move_saves_evaluations_and_changes_no_value() {
    for name in ["gomoku:5x5:4", "connect4", "aggression:2x3"] {
        let keeping = search(300);
        let mut without_keeping = 0;
        let mut state = Game::new(name).unwrap().start();
        while state.to_move().is_some() {
            let fresh = search(300);
            let values = fresh.values(&state).unwrap();
            without_keeping += fresh.evaluator.positions.load(Relaxed);
            assert_eq!(keeping.values(&state).unwrap(), values, "{state:?}");
            state.play(fresh.act(&state, &mut Rng::new(0)).unwrap()).unwrap();
        }
        assert!(keeping.evaluator.positions.load(Relaxed) < without_keeping, "{name}");
    }
}

#[test]
fn more_evaluations_play_better() {
    for name in ["gomoku:5x5:4", "connect4", "aggression"] {
        let series = Match::new(&Game::new(name).unwrap()).games(60).opening_plies(1);
        assert!(series.play(&search(400), &search(2)).unwrap().total().score() > 0.6, "{name}");
    }
}

#[test]
fn out_of_time_it_plays_after_one_evaluation() {
    let agent = search(1_000_000);
    let state = Game::new("gomoku").unwrap().start().with_time_limit(&crate::TimeLimit::when(|| true));
    agent.act(&state, &mut Rng::new(0)).unwrap();
    assert_eq!(agent.evaluator.positions.load(Relaxed), 1);
}
