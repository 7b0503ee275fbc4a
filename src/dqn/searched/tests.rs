use super::replay::SearchReplay;
use super::replay::StoredPly;
use super::returns::{Step, add_returns};
use super::sampling::SearchSampler;
use super::search::SearchResult;
use super::targets::{Evidence, Target, Targets};
use crate::dqn::Term;
use crate::nn::{Encoder, tests::tiny_configs};
use crate::testing::assert_close;
use crate::{Game, Rng};

fn target(action: u16, evidence: Evidence, value: f32) -> Target {
    Target { action, evidence, rank_share: 100, value }
}

/// The move played, 0, was valued at 0.1, and the best at 0.2.
fn search_result() -> SearchResult {
    let moves = vec![target(0, Evidence::of_visits(1), 0.1), target(1, Evidence::of_visits(1), 0.2)];
    let targets = Targets { moves, surprise: 0.0 };
    SearchResult { targets, best_value: 0.2, played_value: 0.1, is_certain: false, was_forced: false, luck: 0.0 }
}

/// The targets of three moves, of which the last wins.
fn returns(discounts: [f32; 2], on_policy: [bool; 3], lambda: f32) -> Vec<f32> {
    let mut results = vec![search_result(); 3];
    let step = |at: usize| Step {
        rolls_before: Vec::new(),
        action: 0,
        reward: f32::from(at == 2),
        discount: discounts.get(at).copied().unwrap_or(0.0),
        on_policy: on_policy[at],
    };
    add_returns(&[0, 1, 2].map(step), &mut results, lambda, true, false);
    results.iter().map(|result| result.targets.moves[0].value).collect()
}

#[test]
fn a_return_passes_on_lambda_times_its_surprise_with_the_sign_of_who_moves() {
    assert_close(&returns([-1.0, -1.0], [true; 3], 0.0), &[-0.2, -0.2, 1.0], 1e-6);
    assert_close(&returns([-1.0, -1.0], [true; 3], 0.5), &[0.175, -0.65, 1.0], 1e-6);
    assert_close(&returns([-1.0, 0.5], [true; 3], 0.5), &[-0.3125, 0.325, 1.0], 1e-6);
}

#[test]
fn a_random_move_passes_on_no_surprise() {
    assert_close(&returns([-1.0, -1.0], [true, false, true], 0.5), &[-0.2, -0.65, 1.0], 1e-6);
}

#[test]
fn with_dice_known_luck_leaves_the_return_and_the_rest_moves_all_targets_alike() {
    for (has_chance, luck, expected) in [(false, 0.0, [1.0, 0.2]), (true, 0.0, [1.0, 1.1]), (true, 0.8, [0.2, 0.3])] {
        let win = Step { rolls_before: Vec::new(), action: 0, reward: 1.0, discount: 0.0, on_policy: true };
        let mut results = [SearchResult { luck, ..search_result() }];
        add_returns(&[win], &mut results, 0.5, true, has_chance);
        let values: Vec<f32> = results[0].targets.moves.iter().map(|target| target.value).collect();
        assert_close(&values, &expected, 1e-6);
    }
}

/// Three games of five plies. Only the very first position was a surprise.
fn replay_of_three_games(game: &Game) -> SearchReplay {
    let mut replay = SearchReplay::new(game);
    for number in 0..3 {
        let mut state = game.start();
        replay.push_game(game.parse_moves("a1 a2 b1 b2 c1").unwrap().into_iter().map(|action| {
            let before = state.clone();
            state = state.after(action).unwrap();
            let moves =
                vec![target(action as u16, Evidence::of_visits(4), number as f32), target(8, Evidence::PROOF, -1.0)];
            let targets = Targets { moves, surprise: f32::from(number == 0 && action == 0) };
            StoredPly { rolls_before: Vec::new(), state: before, played: action, targets }
        }));
    }
    replay
}

#[test]
fn the_replay_drops_whole_games_and_survives_a_checkpoint() {
    let game = Game::new("gomoku:3x3:3").unwrap();
    let mut replay = replay_of_three_games(&game);
    replay.keep_newest(7);
    assert_eq!((replay.len(), replay.taken(), replay.targets(0).moves[0].value), (10, 15, 1.0));
    let (bytes, contents) = (replay.to_bytes(), |replay: &SearchReplay| -> Vec<_> {
        (0..replay.len()).map(|rank| (replay.ply(rank), replay.targets(rank).clone())).collect()
    });
    assert_eq!(contents(&SearchReplay::from_bytes(&game, &bytes).unwrap()), contents(&replay));
    assert!(SearchReplay::from_bytes(&game, &bytes[..bytes.len() - 1]).is_err());
}

#[test]
fn surprises_are_drawn_more_often_and_targets_turn_with_the_board() {
    let game = Game::new("gomoku:3x3:3").unwrap();
    let (encoder, replay) = (&Encoder::new(&game, &tiny_configs()[1]), &replay_of_three_games(&game));
    let sampler =
        SearchSampler { encoder, replay, symmetries: true, priority: 6.0, label_weight: 2.0, ranking_weight: 1.0 };
    let rng = &mut Rng::new(0);
    assert!((1_400..1_600).contains(&(0..5_000).filter(|_| sampler.draw(rng).0 == 0).count()));
    for (symmetry, turned) in game.spec().symmetries.iter().enumerate() {
        let (batch, [played, lost]) = (sampler.sample(&[(7, symmetry)]), [1, 8].map(|cell| turned.cells[cell]));
        let [Term::Labels(labels), Term::Ranking(ranking)] = &batch.terms[..] else { panic!("{:?}", batch.terms) };
        let of = |output: usize| {
            [labels.values[output], labels.weights[output], ranking[output], batch.positions.legal[output]]
        };
        assert_eq!(
            (batch.taken[0], of(played), of(lost)),
            (played as i32, [1.0, 1.0, 0.5, 1.0], [-1.0, 2.0, 0.5, 1.0])
        );
    }
}
