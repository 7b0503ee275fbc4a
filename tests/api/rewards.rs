//! A reward function of one's own.

use boardgym::{AgentLoader, Game, Roster, State, Training};
use temp_dir::TempDir;

use crate::training::{brief_training, training};

#[test]
fn a_reward_that_is_always_0_changes_nothing_in_the_main_config() {
    let weights = |change: fn(Training) -> Training| {
        let runs = TempDir::new().unwrap();
        let main = Training::new("configs/smoke.toml").runs(runs.path()).game("gomoku:6x6:4").threads(1);
        change(main.set("budget.updates", 5).set("evaluation.games", 2)).run().unwrap().weights_sha256
    };
    assert_eq!(weights(|training| training.reward(|_, _, _| Ok(0.0))), weights(|training| training));
}

/// The first move pays a little at once on a1. On b2 it makes the opponent pay more for any reply.
fn reward(before: &State, action: usize) -> f32 {
    let cells = before.scene().cells;
    let is_first_players = |cell: usize| cells[cell].is_some_and(|piece| piece.owner.index() == 0);
    match cells.iter().flatten().count() {
        0 if action == 0 => 3.0,
        1 if is_first_players(4) => -6.0,
        _ => 0.0,
    }
}

#[test]
fn returns_beyond_1_are_learnt_in_their_true_order_by_every_way_of_learning() {
    let game = Game::new("gomoku:3x3:3").unwrap();
    let plain = |training: Training| {
        training
            .set("replay", "{transitions='negamax',newest_share=1}")
            .set("play.search_evaluations", 0)
            .set("learner", "{ranking_weight=0,proven_label_weight=1}")
    };
    let changes: [&dyn Fn(Training) -> Training; 3] =
        [&|training| training, &|training| training.set("network.bounded", true), &plain];
    for change in changes {
        let runs = TempDir::new().unwrap();
        let rewarded = training(&runs, &game, 600).reward(|before, action, _| Ok(reward(before, action)));
        change(rewarded.set("learner.learning_rate", 3e-3)).run().unwrap();
        let agent = AgentLoader::new(Roster::new()).with_runs(runs.path()).agent("a", &game).unwrap();
        let values = agent.values(&game.start()).unwrap();
        assert!((values[0].1 - 3.0).abs() < 1.0 && (values[4].1 - 6.0).abs() < 1.0, "{values:?}");
        assert!(values[2].1 < 1.5, "the other corners pay nothing: {values:?}");
    }
}

#[test]
fn a_lopsided_reward_gets_a_network_that_can_tell_left_from_right() {
    let runs = TempDir::new().unwrap();
    let likes = |column: usize| {
        let training = brief_training(&runs, &Game::new("connect4").unwrap(), 2).name(&column.to_string());
        training.reward(move |_, action, _| Ok(f32::from(action == column)))
    };
    for (column, kind) in [(3, "lines"), (0, "residual"), (0, "residual")] {
        let config = std::fs::read_to_string(likes(column).run().unwrap().agent.join("config.toml")).unwrap();
        assert!(config.contains(&format!("kind = \"{kind}\"")), "{config}");
    }
    let error = likes(1).set("network.kind", "lines").run().unwrap_err().to_string();
    assert!(error.contains("mirror image"), "{error}");
}
