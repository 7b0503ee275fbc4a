//! Targets that are made once.

use super::learning::{exact_values, finish_stage, first_stage};
use super::tiny;
use crate::dqn::{Evidence, Target, Valuation, ValuedReplay, ValuedSampler};
use crate::nn::{Encoder, tests::tiny_configs};
use crate::testing::assert_close;
use crate::train::appraisal::{Appraisal, Ply, add_returns};
use crate::{Game, Rng};

const VALUED: &str = "replay.transitions=valued";

fn target(action: u16, evidence: Evidence, value: f32) -> Target {
    Target { action, evidence, rank_share: 100, value }
}

/// The targets of three moves, of which the last wins. Each was valued at 0.1, where the best was at 0.2.
fn returns(discounts: [f32; 2], on_policy: [bool; 3], lambda: f32) -> Vec<f32> {
    let valuation = Valuation { targets: vec![target(0, Evidence::of_visits(1), 0.1)], surprise: 0.0 };
    let mut appraisals =
        vec![Appraisal { valuation, best_value: 0.2, played_value: 0.1, is_certain: false, was_forced: false }; 3];
    let ply = |at: usize| Ply {
        action: 0,
        reward: f32::from(at == 2),
        discount: discounts.get(at).copied().unwrap_or(0.0),
        on_policy: on_policy[at],
    };
    add_returns(&[0, 1, 2].map(ply), &mut appraisals, lambda);
    appraisals.iter().map(|appraisal| appraisal.valuation.targets[0].value).collect()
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
fn the_exact_values_of_a_toy_game_are_found_with_a_search_and_without() {
    for evaluations in [0, 3] {
        let play = format!(
            "play={{opponents=[{{agent='self'}}],epsilon=1,games_at_once=16,search_evaluations={evaluations}}}"
        );
        let config = tiny(
            "stage0_sparse",
            &[
                "game=aggression:1x3",
                "network.residual={blocks=1,channels=48}",
                "budget.updates=3000",
                &play,
                "replay={transitions='valued',capacity_transitions=20000,priority=1}",
                "learner={batch_size=128,transitions_per_update=32,target_every_updates=50,gamma=0.7,proven_label_weight=0,ranking_weight=0,learning_rate={from=3e-3,to=0}}",
                "evaluation.every_updates=1e6",
                "output.metrics_every_updates=1e6",
            ],
        );
        let (session, mut all) = (first_stage(&config), Vec::new());
        exact_values(&config.game.start(), 0.7, &mut all);
        for (state, exact) in &all {
            for (&(_, learnt), exact) in session.learner.online().action_values(&[state])[0].iter().zip(exact) {
                assert!((learnt - exact).abs() < 0.1, "{learnt} for {exact} in {state:?} with {evaluations}");
            }
        }
    }
}

#[test]
fn the_target_network_has_a_say_only_in_double_dqn() {
    for search in ["play.search_evaluations=0", "play.search_evaluations=4"] {
        let weights = |double: bool, period: u32| {
            let learner = format!("learner={{double={double},target_every_updates={period},label_search_states=0}}");
            first_stage(&tiny("stage0_sparse", &[VALUED, search, &learner, "budget.updates=60"]))
                .learner
                .online()
                .sha256()
        };
        assert_eq!(weights(false, 1), weights(false, 1000));
        assert_ne!(weights(true, 1), weights(true, 1000));
    }
}

#[test]
fn advice_keeps_the_replay_and_shaped_returns_empty_it() {
    let kept = |advice: &str| {
        let mut session = first_stage(&tiny("stage1_shaped", &[VALUED, advice]));
        session.begin_next_stage().unwrap();
        let kept = session.valued.len();
        finish_stage(&mut session);
        kept
    };
    assert!(kept("rewards.as_advice=true") >= 20);
    assert_eq!(kept("rewards.as_advice=false"), 0);
}

/// Three games of five plies. Only the very first position was a surprise.
fn replay_of_three_games(game: &Game) -> ValuedReplay {
    let mut replay = ValuedReplay::new(game);
    for number in 0..3 {
        let mut state = game.start();
        replay.push_game(game.parse_moves("a1 a2 b1 b2 c1").unwrap().into_iter().map(|action| {
            let before = state.clone();
            state = state.after(action).unwrap();
            let targets =
                vec![target(action as u16, Evidence::of_visits(4), number as f32), target(8, Evidence::PROOF, -1.0)];
            (before, action, Valuation { targets, surprise: f32::from(number == 0 && action == 0) })
        }));
    }
    replay
}

#[test]
fn the_replay_drops_whole_games_and_survives_a_checkpoint() {
    let game = Game::new("gomoku:3x3:3").unwrap();
    let mut replay = replay_of_three_games(&game);
    replay.keep_newest(7);
    assert_eq!((replay.len(), replay.taken(), replay.valuation(0).targets[0].value), (10, 15, 1.0));
    let (bytes, contents) = (replay.to_bytes(), |replay: &ValuedReplay| -> Vec<_> {
        (0..replay.len()).map(|rank| (replay.ply(rank), replay.valuation(rank).clone())).collect()
    });
    assert_eq!(contents(&ValuedReplay::from_bytes(&game, &bytes).unwrap()), contents(&replay));
    assert!(ValuedReplay::from_bytes(&game, &bytes[..bytes.len() - 1]).is_err());
}

#[test]
fn surprises_are_drawn_more_often_and_targets_turn_with_the_board() {
    let game = Game::new("gomoku:3x3:3").unwrap();
    let (encoder, replay) = (&Encoder::new(&game, &tiny_configs()[1]), &replay_of_three_games(&game));
    let sampler =
        ValuedSampler { encoder, replay, symmetries: true, priority: 6.0, label_weight: 2.0, ranking_weight: 1.0 };
    let rng = &mut Rng::new(0);
    assert!((1_400..1_600).contains(&(0..5_000).filter(|_| sampler.draw(rng).0 == 0).count()));
    for (symmetry, turned) in game.spec().symmetries.iter().enumerate() {
        let (batch, [played, lost]) = (sampler.sample(&[(7, symmetry)]), [1, 8].map(|cell| turned.cells[cell]));
        let (labels, ranking) = (batch.labels.unwrap(), batch.ranking.unwrap());
        let of =
            |output: usize| [labels.values[output], labels.weights[output], ranking[output], batch.now.legal[output]];
        assert_eq!(
            (batch.taken[0], of(played), of(lost)),
            (played as i32, [1.0, 1.0, 0.5, 1.0], [-1.0, 2.0, 0.5, 1.0])
        );
    }
}
