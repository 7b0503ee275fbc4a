//! The loop with search targets.

use super::{assert_learns_exact_values, finish_stage, first_stage, tiny};

const VALUED: &str = "replay.transitions=valued";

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
        assert_learns_exact_values(&config, 0.7, 0.1);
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
        let kept = session.method.replay_len();
        finish_stage(&mut session);
        kept
    };
    assert!(kept("rewards.as_advice=true") >= 20);
    assert_eq!(kept("rewards.as_advice=false"), 0);
}

#[test]
fn the_search_goes_on_with_shaped_rewards_and_the_tanh_returns_after_them() {
    let weights = |evaluations: u32| {
        let search = format!("stages.stage1_shaped.play.search_evaluations={evaluations}");
        let mut session = first_stage(&tiny("stage2_threatening", &[VALUED, &search]));
        session.begin_next_stage().unwrap();
        finish_stage(&mut session);
        assert!(!session.learner.online().config().bounded);
        session.begin_next_stage().unwrap();
        assert!(session.learner.online().config().bounded && session.stage.learner.clamp_bootstrap);
        session.learner.online().sha256()
    };
    assert_ne!(weights(4), weights(0));
}
