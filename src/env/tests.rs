use super::*;
use crate::testing::assert_close;
use crate::{Encoding, Game, Rng, Roster};

fn game(name: &str) -> Game {
    Game::new(name).unwrap()
}

fn versus(options: EnvOptions, game: &Game, opponent: &str, seat: Seat) -> VersusEnv {
    VersusEnv::new(options, Roster::new().agent(opponent, game).unwrap(), seat)
}

fn rewards_of(env: &mut impl Environment, game: &Game, moves: &str) -> Vec<f32> {
    env.reset(0).unwrap();
    game.parse_moves(moves).unwrap().into_iter().map(|action| env.step(action).unwrap().reward).collect()
}

#[test]
fn shaping_rewards_runs_and_blocks_but_not_the_last_move() {
    let (game, moves) = (game("gomoku"), "b1 i9 c1 a1 d1 i7 e1 i5 f1");
    let mut env = TurnEnv::new(EnvOptions::new(&game).rewards(Rewards::shaped(&game)));
    assert_eq!(rewards_of(&mut env, &game, moves), [0.0, 0.0, 0.0, 0.0, 0.15, 0.0, 0.4, 0.0, 1.0]);
    assert_eq!(rewards_of(&mut env, &game, "a1 i9 b1 i7 d1 c1")[5], 0.1);
    assert_close(&rewards_of(&mut env, &game, "a1 c2 b1 c3 d1 i9 e1 c1")[7..], &[0.3 + 0.15], 1e-6);
    assert_eq!(rewards_of(&mut TurnEnv::new(EnvOptions::new(&game)), &game, moves)[..8], [0.0; 8]);
}

#[test]
fn aggression_is_shaped_by_the_change_in_margin() {
    let game = game("aggression");
    let rewards = Rewards::shaped(&game).with_weight("margin", 0.5).unwrap();
    assert_eq!(rewards_of(&mut TurnEnv::new(EnvOptions::new(&game).rewards(rewards)), &game, "a1:1 b1:2"), [0.5, 1.0]);
    assert!(Rewards::shaped(&game).with_weight("margins", 1.0).unwrap_err().to_string().contains("`margin`"));
}

#[test]
fn the_observation_is_the_next_movers_even_if_that_is_the_same_player() {
    let game = game("aggression");
    let mut env = TurnEnv::new(EnvOptions::new(&game));
    for action in game.parse_moves("a1:9 c3:1 c2:1").unwrap() {
        let step = env.step(action).unwrap();
        assert_eq!(step.info.viewer, Player::Second);
        assert_eq!(step.observation.to_vec(), env.state().observation(Player::Second, Encoding::Basic));
    }
}

#[test]
fn the_loser_is_given_minus_one_and_the_opponents_shaping_counts_against_it() {
    let game = game("gomoku");
    let mut env = versus(EnvOptions::new(&game).rewards(Rewards::shaped(&game)), &game, "minimax:1", Seat::Second);
    assert_eq!(rewards_of(&mut env, &game, "a2 i8 b9 h1"), [0.0, -0.15, -0.4, -1.0]);
}

#[test]
fn an_illegal_action_changes_nothing() {
    let game = game("gomoku");
    let mut env = versus(EnvOptions::new(&game), &game, "random", Seat::First);
    assert!(env.step(0).unwrap_err().to_string().contains("reset"));
    rewards_of(&mut env, &game, "e5");
    let mut twin = env.clone();
    assert_eq!(env.step(40).unwrap_err().to_string(), "`e5` is illegal: the cell is taken");
    let action = env.state().legal_actions()[0];
    assert_eq!(env.step(action).unwrap().observation, twin.step(action).unwrap().observation);
}

#[test]
fn the_seed_decides_the_seat_the_opening_and_the_replies() {
    let game = game("gomoku");
    let mut env = versus(EnvOptions::new(&game).opening_plies(2), &game, "random", Seat::Random);
    let mut start = |seed| env.reset(seed).map(|step| (step.info.viewer, step.observation.to_vec())).unwrap();
    assert_eq!(start(1), start(1));
    assert_ne!(start(1), start(2));
    assert!((80..120).contains(&(0..200).filter(|&seed| start(seed).0 == Player::First).count()));
}

#[test]
fn truncation_is_not_termination() {
    let mut env = TurnEnv::new(EnvOptions::new(&game("connect4")).max_plies(2));
    assert!(!env.step(0).unwrap().is_done());
    let step = env.step(0).unwrap();
    assert!(step.truncated && !step.terminated && step.info.outcome.is_none());
    assert!(env.step(0).is_err());
}

#[test]
fn a_batch_keeps_the_final_observation_apart_from_the_next_games_first() {
    for game in Game::names().map(game) {
        let (mut batch, mut rng) = (BatchEnv::new(TurnEnv::new(EnvOptions::new(&game)), 3), Rng::new(1));
        let (start, mut finished) = (game.start().observation(Player::First, Encoding::Basic), 0);
        batch.reset(0).unwrap();
        for _ in 0..200 {
            let states: Vec<State> = batch.envs().iter().map(|env| env.state().clone()).collect();
            let actions: Vec<Action> = states.iter().map(|state| state.random_action(&mut rng).unwrap()).collect();
            let step = batch.step(&actions).unwrap();
            for (row, observation) in step.observations.chunks(start.len()).enumerate() {
                let next = states[row].after(actions[row]).unwrap();
                let seen = next.observation(step.infos[row].viewer, Encoding::Basic);
                assert_eq!(step.terminated[row], next.outcome().is_some());
                assert_eq!(step.final_observations[row].as_ref(), step.terminated[row].then_some(&seen));
                assert_eq!(observation, if step.terminated[row] { &start } else { &seen });
                finished += usize::from(step.terminated[row]);
            }
        }
        assert!(finished >= 5);
    }
}

#[test]
fn one_illegal_action_stops_the_whole_batch() {
    let game = game("gomoku");
    let mut batch = BatchEnv::new(TurnEnv::new(EnvOptions::new(&game)), 2);
    batch.reset(0).unwrap();
    batch.step(&[0, 1]).unwrap();
    assert_eq!(batch.step(&[5, 1]).unwrap_err().to_string(), "game 1: `b1` is illegal: the cell is taken");
    assert_eq!(*batch.envs()[0].state(), game.position("a1").unwrap());
}

fn connect4_batch(opponent: &str, count: usize) -> BatchEnv<VersusEnv> {
    let game = game("connect4");
    BatchEnv::new(versus(EnvOptions::new(&game), &game, opponent, Seat::First), count).illegal_actions_lose()
}

/// Every field of 60 steps with random columns, some of which are full.
fn transcript(batch: &mut BatchEnv<VersusEnv>) -> Vec<String> {
    let mut rng = Rng::new(2);
    let mut steps = Vec::new();
    for _ in 0..60 {
        let actions: Vec<Action> = batch.envs().iter().map(|_| rng.below(3)).collect();
        steps.push(format!("{:?}", batch.step(&actions).unwrap()));
    }
    steps
}

#[test]
fn batched_replies_give_the_same_games_as_replies_one_by_one() {
    for autoreset in [Autoreset::SameStep, Autoreset::NextStep] {
        let mut plain = connect4_batch("mcts:5", 6).autoreset(autoreset);
        let mut batched = plain.clone().batched_replies();
        plain.reset(1).unwrap();
        batched.reset(1).unwrap();
        assert_eq!(transcript(&mut plain), transcript(&mut batched));
    }
}

#[test]
fn an_illegal_action_loses_and_the_next_step_starts_a_new_game() {
    let mut batch = connect4_batch("random", 2).autoreset(Autoreset::NextStep);
    let before = batch.reset_to(0, &[0; 6]).unwrap().clone();
    let step = batch.step(&[0, 3]).unwrap();
    assert_eq!(step.rewards, [-1.0, 0.0]);
    assert_eq!((&step.terminated, &step.illegal), (&vec![true, false], &vec![true, false]));
    assert_eq!(step.observations[..126], before.observations[..126]);

    let mut reset_early = batch.clone();
    let step = batch.step(&[99, 3]).unwrap();
    assert_eq!((step.rewards[0], step.terminated[0], step.illegal[0]), (0.0, false, false));
    assert_eq!([step.infos[0].plies, step.infos[1].plies], [0, 10]);
    let step = reset_early.reset_finished().unwrap();
    assert_eq!([step.infos[0].plies, step.infos[1].plies], [0, 8]);
    assert_eq!(batch.step(&[0, 7]).unwrap_err().to_string(), "game 1: the action 7 is outside 0 to 6");
}

#[test]
fn a_restored_batch_goes_on_as_the_original_does() {
    for autoreset in [Autoreset::SameStep, Autoreset::NextStep] {
        let mut batch = connect4_batch("strategic:0.5", 3).autoreset(autoreset);
        let mut twin = batch.clone();
        batch.reset_to(4, &[0; 6]).unwrap();
        batch.step(&[0, 1, 2]).unwrap();
        twin.restore(batch.snapshot()).unwrap();
        assert_eq!(transcript(&mut batch), transcript(&mut twin));
        assert!(connect4_batch("random", 2).restore(batch.snapshot()).is_err());
    }
}

#[test]
fn a_batch_needs_a_reset_after_an_opponent_fails_but_not_after_a_refused_action() {
    struct Failing;
    impl crate::Agent for Failing {
        fn act(&self, _: &State, _: &mut Rng) -> Result<Action> {
            Err(Error::failure("no move"))
        }
    }
    let env = VersusEnv::new(EnvOptions::new(&game("connect4")), std::sync::Arc::new(Failing), Seat::First);
    let mut batch = BatchEnv::new(env, 2);
    batch.reset(0).unwrap();
    assert!(batch.step(&[0, 9]).is_err() && batch.last_step().is_some());
    assert!(batch.step(&[0, 0]).unwrap_err().to_string().contains("no move"));
    assert!(batch.step(&[0, 0]).unwrap_err().to_string().contains("call reset"));
}

#[test]
fn a_reset_always_gives_a_game_to_play() {
    for (game, plies) in [(game("aggression"), 4), (game("connect4"), 8), (game("gomoku:3x3:3"), 7)] {
        let mut env = versus(EnvOptions::new(&game).opening_plies(plies), &game, "strategic:1", Seat::Random);
        for seed in 0..500 {
            let step = env.reset(seed).unwrap();
            assert!(!step.is_done() && step.reward == 0.0 && step.legal.contains(&true), "{game}, seed {seed}");
        }
    }
    let game = game("aggression:1x1");
    assert!(
        versus(EnvOptions::new(&game), &game, "random", Seat::Second)
            .reset(0)
            .unwrap_err()
            .to_string()
            .contains("other seat")
    );
}

#[test]
fn a_game_may_start_from_given_moves_and_go_on_from_a_snapshot() {
    let game = game("connect4");
    let [mut env, mut twin] = [(); 2].map(|()| versus(EnvOptions::new(&game), &game, "random", Seat::Random));
    assert_eq!(env.reset_to(1, &[3, 3, 2]).unwrap().info.viewer, Player::Second);
    assert_eq!(*env.state(), game.position("443").unwrap());
    twin.restore(env.snapshot()).unwrap();
    assert_eq!(env.step(0).unwrap().observation, twin.step(0).unwrap().observation);
    assert!(env.reset_to(1, &[0, 1, 0, 1, 0, 1, 0]).is_err());
}

#[test]
fn a_reward_function_adds_to_the_result_and_counts_against_the_other_side() {
    let game = game("gomoku");
    let rewards = || Rewards::sparse(&game).with_function(|_, action, _| Ok(if action == 0 { f32::NAN } else { 0.25 }));
    let mut turns = TurnEnv::new(EnvOptions::new(&game).rewards(rewards()));
    assert!(turns.step(0).unwrap_err().to_string().contains("must be finite"));
    assert_eq!(rewards_of(&mut turns, &game, "b1 i9 c1 a2 d1 i7 e1 i5 f1")[7..], [0.25, 1.25]);
    assert_eq!(
        rewards_of(
            &mut versus(EnvOptions::new(&game).rewards(rewards()), &game, "minimax:1", Seat::First),
            &game,
            "e5"
        ),
        [0.0]
    );
}
