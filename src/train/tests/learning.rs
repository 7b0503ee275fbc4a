//! The loop within a stage.

use super::{assert_learns_exact_values, finish_stage, first_stage, plain_resources, tiny};
use crate::arena::Tally;
use crate::config::OpponentKind;
use crate::train::evaluation::{Verdict, is_clearly_below, verdict_of};
use crate::train::{Event, Session};

#[test]
fn the_learner_finds_the_exact_values_of_a_toy_game() {
    let config = tiny(
        "stage0_sparse",
        &[
            "game=aggression:1x3",
            "network.residual={blocks=1,channels=48}",
            "budget.updates=4000",
            "play={opponents=[{agent='self'}],epsilon=1,games_at_once=16}",
            "replay.capacity_transitions=20000",
            "learner={batch_size=128,transitions_per_update=16,target_every_updates=50,gamma=0.7,proven_label_weight=0,learning_rate={from=3e-3,to=0}}",
            "evaluation.every_updates=1e6",
            "output.metrics_every_updates=1e6",
        ],
    );
    assert_learns_exact_values(&config, 0.7, 0.03);
}

#[test]
fn a_later_stage_uses_its_own_settings() {
    let own = "stages.stage1_shaped={learner.learning_rate=0,play={epsilon=0.77,games_at_once=2,opponents=[{agent='pool'}]},replay.capacity_transitions=30}";
    let mut session = first_stage(&tiny("stage1_shaped", &[own]));
    let weights = session.learner.online().sha256();
    session.begin_next_stage().unwrap();
    assert_eq!((session.method.replay_len(), session.games.len()), (30, 2));
    let events = finish_stage(&mut session);
    assert!(matches!(events[0], Event::Training { epsilon: 0.77, learning_rate: 0.0, .. }));
    assert_eq!(session.learner.online().sha256(), weights);
    assert!(
        session.opponents.pool.len() == 2
            && session.games.iter().all(|game| game.pairing.opponent == OpponentKind::Pool)
    );
}

#[test]
fn the_two_kinds_of_transition_never_share_a_replay() {
    let mut session = first_stage(&tiny("stage1_shaped", &["stages.stage1_shaped.replay.transitions=learner"]));
    session.begin_next_stage().unwrap();
    assert_eq!(session.method.replay_len(), 0);
}

#[test]
fn a_budget_of_games_ends_the_stage() {
    let session = first_stage(&tiny("stage0_sparse", &["budget={updates=0,games=40}"]));
    assert!((40..45).contains(&session.progress.games) && session.progress.updates > 100);
}

#[test]
fn only_a_clear_result_decides_a_challenge() {
    let verdict = |won: usize, lost: usize| {
        verdict_of(&[vec![1.0; 2 * won], [1.0, -1.0].repeat(50), vec![-1.0; 2 * lost]].concat())
    };
    assert_eq!([verdict(0, 0), verdict(23, 27)], [Verdict::InDoubt, Verdict::InDoubt]);
    assert_eq!([verdict(15, 35), verdict(35, 15)], [Verdict::Weaker, Verdict::Stronger]);
}

#[test]
fn in_doubt_a_challenger_that_has_forgotten_how_to_win_falls_short() {
    let tally = |wins: usize| Tally { wins, draws: 200 - wins, losses: 0 };
    assert!(is_clearly_below(tally(20), tally(180)) && !is_clearly_below(tally(175), tally(180)));
}

#[test]
fn a_stage_ends_early_once_every_win_rate_reaches_the_mark() {
    let updates = |opponents: &str| {
        let evaluation =
            format!("evaluation={{opponents={opponents},games=40,every_updates=50,promote_at_win_rate=0.5}}");
        first_stage(&tiny("stage0_sparse", &["game=gomoku:3x3:3", "budget.updates=400", &evaluation])).progress.updates
    };
    assert!(updates("['random']") < 400);
    assert_eq!(updates("['random','perfect']"), 400);
}

#[test]
fn the_rating_rises_with_the_network_and_stays_level_with_a_frozen_one() {
    let ratings = |learning_rate: f64| -> Vec<f64> {
        let learner = format!("learner={{learning_rate={learning_rate},batch_size=32,transitions_per_update=16}}");
        let evaluation = "evaluation={opponents=[],games=200,every_updates=100}";
        let config = tiny("stage0_sparse", &["game=connect4", "budget.updates=300", &learner, evaluation]);
        let events = finish_stage(&mut Session::new(&config, None, &plain_resources()).unwrap());
        let rating = |event| if let Event::Evaluation { rating, .. } = event { rating } else { None };
        events.into_iter().filter_map(rating).collect()
    };
    assert_eq!(ratings(0.0), [0.0; 4]);
    let learning = ratings(2e-3);
    assert!(learning[0] == 0.0 && learning[3] > 200.0, "{learning:?}");
}
