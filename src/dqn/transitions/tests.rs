//! From moves to the numbers that the learner sees.

use std::any::Any;

use super::TransitionMethod;
use super::labels::LabelCache;
use super::open::OpenTransitions;
use super::replay::{Replay, Transition};
use super::sampling::{Drawn, Sampler};
use crate::config::Transitions;
use crate::dqn::{Labels, Ply, Term, Trace};
use crate::env::Rewards;
use crate::nn::{Encoder, tests::tiny_configs};
use crate::testing::assert_close;
use crate::train::Session;
use crate::train::tests::{first_stage, tiny};
use crate::{Game, Player, Rng};

/// The first player wins on move 5.
const QUICK_WIN: (&str, &str) = ("gomoku:3x3:3", "a1 a2 b1 b2 c1");

/// The transitions of a game in which the learner moves second.
/// After a move, `+N` gives it a reach of N and `?` makes it a random move.
fn transitions((game, moves): (&str, &str), kind: Transitions) -> Vec<Transition> {
    let game = Game::new(game).unwrap();
    let mut state = game.start();
    let mut open = OpenTransitions::default();
    let mut transitions = Vec::new();
    for word in moves.split(' ') {
        let chosen = word.trim_end_matches('?');
        let (name, reach) = chosen.split_once('+').unwrap_or((chosen, "0"));
        let trace = Trace { on_policy: chosen == word, reach: reach.parse().unwrap(), user_reward: 0.0 };
        let action = game.parse_moves(name).unwrap()[0];
        let before = state.clone();
        state = state.after(action).unwrap();
        let is_learners = before.to_move() == Some(Player::Second);
        transitions.extend(
            open.add(Ply { rolls_before: Vec::new(), before, action, after: state.clone(), is_learners, trace }, kind)
                .unwrap(),
        );
    }
    transitions
}

/// What a session of plain Double DQN has in its replay, oldest first.
pub fn stored_transitions(session: &Session) -> Vec<Transition> {
    let method: &TransitionMethod = (&*session.method as &dyn Any).downcast_ref().unwrap();
    (0..method.replay.len()).map(|rank| method.replay.get(rank)).collect()
}

struct Numbers {
    taken: Vec<i32>,
    next_planes: Vec<f32>,
    next_rows: Vec<i32>,
    rewards: Vec<f32>,
    discounts: Vec<f32>,
    labels: Labels,
}

fn batch(played: (&str, &str), kind: Transitions, rewards: fn(&Game) -> Rewards) -> Numbers {
    searched_batch(played, kind, rewards, 0)
}

fn searched_batch(played: (&str, &str), kind: Transitions, rewards: fn(&Game) -> Rewards, states: u64) -> Numbers {
    let game = Game::new(played.0).unwrap();
    let encoder = &Encoder::new(&game, &tiny_configs()[1]);
    let sampler = Sampler {
        encoder,
        rewards: rewards(&game),
        user_reward_weight: 1.0,
        transitions: kind,
        gamma: 0.5,
        symmetries: false,
        label_weight: 1.0,
        label_search_states: states,
    };
    let draw = |transition: Transition| Drawn {
        proofs: LabelCache::default().proofs(&transition.state, states),
        transition,
        symmetry: 0,
    };
    let batch = sampler.batch(&transitions(played, kind).into_iter().map(draw).collect::<Vec<_>>());
    let Ok([Term::TemporalDifference(steps), Term::Labels(labels)]) = <[Term; 2]>::try_from(batch.terms) else {
        panic!("the batch has other terms")
    };
    Numbers {
        taken: batch.taken,
        next_planes: steps.next.planes,
        next_rows: steps.next_rows,
        rewards: steps.rewards,
        discounts: steps.discounts,
        labels,
    }
}

#[test]
fn the_losers_last_move_gets_its_minus_one() {
    let batch = batch(QUICK_WIN, Transitions::Learner, Rewards::sparse);
    assert_eq!((batch.taken, batch.rewards, batch.discounts), (vec![3, 4], vec![0.0, -1.0], vec![0.5, 0.0]));
}

#[test]
fn solitaire_sees_no_reply_and_so_no_loss() {
    let batch = batch(QUICK_WIN, Transitions::Solitaire, Rewards::sparse);
    assert_eq!((batch.taken, batch.rewards, batch.discounts), (vec![3, 4], vec![0.0, 0.0], vec![0.5, 0.5]));
    let own_stones = batch.next_planes.iter().step_by(batch.next_planes.len() / 18).take(9);
    assert!(own_stones.eq(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]));
}

#[test]
fn negamax_stores_both_sides_and_flips_the_sign() {
    let batch = batch(QUICK_WIN, Transitions::Negamax, Rewards::sparse);
    assert_eq!((batch.rewards, batch.discounts), (vec![0.0, 0.0, 0.0, 0.0, 1.0], vec![-0.5, -0.5, -0.5, -0.5, 0.0]));
}

#[test]
fn the_sign_stays_when_the_same_player_moves_again() {
    let batch = batch(("aggression", "a1:9 c3:1 c2:1 c1:7"), Transitions::Negamax, Rewards::sparse);
    assert_eq!((batch.rewards, batch.discounts), (vec![0.0, 0.0, 0.0, 1.0], vec![-0.5, 0.5, 0.5, 0.0]));
}

#[test]
fn a_learners_transition_spans_all_replies_and_counts_each_against_it() {
    let batch = batch(("aggression", "c3:1 a1:9 c2:1 c1:1 a3:6"), Transitions::Learner, Rewards::shaped);
    assert_close(&batch.rewards, &[0.05 - 2.0 * 0.05 - 1.0], 1e-6);
    assert_eq!(batch.discounts, [0.0]);
}

/// The action, reward and discount of each transition, by action.
fn returns(played: (&str, &str), kind: Transitions) -> Vec<(usize, f32, f32)> {
    let (actions, batch) = (transitions(played, kind), batch(played, kind, Rewards::sparse));
    let mut rows: Vec<_> =
        (0..actions.len()).map(|row| (actions[row].action, batch.rewards[row], batch.discounts[row])).collect();
    rows.sort_by_key(|row| row.0);
    rows
}

#[test]
fn a_longer_return_is_discounted_for_each_step_and_signed_by_who_moves_at_its_end() {
    assert_eq!(
        returns((QUICK_WIN.0, "a1+1 a2+2 b1+9 b2+9 c1+9"), Transitions::Negamax),
        [(0, 0.0, 0.25), (1, 0.25, 0.0), (2, 1.0, 0.0), (3, 0.0, -0.125), (4, -0.5, 0.0)]
    );
    let twice = batch(("aggression", "a1:9+2 c3:1+1 c2:1+1 c1:7"), Transitions::Negamax, Rewards::sparse);
    assert_eq!((twice.rewards, twice.discounts), (vec![0.0, 0.0, 0.5, 1.0], vec![-0.125, 0.25, 0.0, 0.0]));
}

#[test]
fn a_return_stops_before_a_random_move_but_may_begin_with_one() {
    assert_eq!(
        returns((QUICK_WIN.0, "a1+9 a2+9 b1+9? b2+9 c1"), Transitions::Negamax),
        [(0, 0.0, 0.25), (1, 0.25, 0.0), (2, 1.0, 0.0), (3, 0.0, -0.5), (4, -0.5, 0.0)]
    );
}

#[test]
fn a_learners_step_takes_in_the_replies_whoever_chose_them() {
    let of = |moves| returns((QUICK_WIN.0, moves), Transitions::Learner);
    assert_eq!(of("a1? a2+9 b1? b2 c1?"), [(3, -0.5, 0.0), (4, -1.0, 0.0)]);
    assert_eq!(of("a1? a2+9 b1? b2? c1?"), [(3, 0.0, 0.5), (4, -1.0, 0.0)]);
}

#[test]
fn a_longer_return_adds_the_movers_shaping_and_takes_off_the_other_sides() {
    let batch = batch(("gomoku", "b1 b9 c1 c9 d1+2 d9 e1"), Transitions::Negamax, Rewards::shaped);
    assert_close(&batch.rewards[4..], &[0.15, 0.15 - 0.15 + 0.40, 0.40], 1e-6);
}

#[test]
fn each_further_step_has_the_chance_lambda() {
    let mut rng = Rng::new(0);
    let reaches: Vec<u8> = (0..10_000).map(|_| Trace::draw(true, 0.8, &mut rng).reach).collect();
    let at_least = |steps| reaches.iter().filter(|&&reach| reach >= steps).count() as f32 / 10_000.0;
    assert_close(&[1, 2, 5].map(at_least), &[0.8, 0.64, 0.328], 0.02);
    assert_eq!([0.0, 1.0].map(|lambda| Trace::draw(true, lambda, &mut rng).reach), [0, u8::MAX]);
}

#[test]
fn the_same_records_are_rewarded_by_whichever_scheme_samples_them() {
    let played = ("gomoku", "b1 i9 c1 a1 d1");
    assert_eq!(batch(played, Transitions::Negamax, Rewards::shaped).rewards[4], 0.15);
    assert_eq!(batch(played, Transitions::Negamax, Rewards::sparse).rewards[4], 0.0);
}

#[test]
fn labels_mark_wins_and_moves_that_allow_one() {
    for (kind, row, loss) in [(Transitions::Negamax, 3, -0.5), (Transitions::Learner, 1, -1.0)] {
        let labels = batch(QUICK_WIN, kind, Rewards::sparse).labels;
        assert_eq!(labels.values[9 * row..][..9], [0.0, 0.0, 0.0, 0.0, loss, loss, loss, loss, loss]);
        assert_eq!(labels.weights[9 * row..][..9], [0.0, 0.0, 0.0, 0.0, 0.2, 0.2, 0.2, 0.2, 0.2]);
    }
    let labels = batch(QUICK_WIN, Transitions::Negamax, Rewards::sparse).labels;
    assert_eq!((labels.values[9 * 4 + 2], labels.weights[9 * 4 + 2]), (1.0, 1.0));
}

#[test]
fn a_move_that_search_proves_takes_its_label_as_the_target_and_needs_no_next_state() {
    let played = ("connect4", "4 4 5 5 3");
    let batch = searched_batch(played, Transitions::Negamax, Rewards::sparse, 50);
    // The last move makes an open three. It counts as a win in all the 38 plies that are left.
    assert_eq!((batch.rewards[4], batch.discounts[4]), (0.5_f32.powi(37), 0.0));
    assert_eq!((batch.discounts[0], &batch.next_rows[..3]), (-0.5, &[0, 1, 2][..]));
}

#[test]
fn a_new_record_does_not_get_the_labels_of_the_one_that_it_replaces() {
    let (game, all) = (Game::new(QUICK_WIN.0).unwrap(), transitions(QUICK_WIN, Transitions::Negamax));
    let mut replay = Replay::new(&game, 2);
    for transition in &all {
        replay.push(transition);
        for rank in 0..replay.len() {
            let state = replay.get(rank).state;
            assert_eq!(replay.labels(rank).proofs(&state, 100), state.inner.searched_proofs(100));
        }
    }
}

#[test]
fn the_replay_keeps_the_newest_transitions_in_order() {
    let played = (QUICK_WIN.0, "a1+2 a2 b1+1 b2+1 c1");
    let (game, all) = (Game::new(played.0).unwrap(), transitions(played, Transitions::Negamax));
    let contents = |replay: &Replay| (0..replay.len()).map(|rank| replay.get(rank)).collect::<Vec<_>>();
    let mut replay = Replay::new(&game, 3);
    for (pushed, transition) in all.iter().enumerate() {
        replay.push(transition);
        assert_eq!(contents(&replay), all[pushed.saturating_sub(2)..=pushed]);
    }
    assert_eq!(contents(&Replay::from_bytes(&game, 2, &replay.to_bytes(), &[]).unwrap()), all[3..]);
    let mut grown = Replay::from_bytes(&game, 4, &replay.to_bytes(), &[]).unwrap();
    all[..2].iter().for_each(|transition| grown.push(transition));
    assert_eq!(contents(&grown), [&all[3..], &all[..2]].concat());
    assert!(Replay::from_bytes(&game, 4, &[0; 5], &[]).is_err());
}

#[test]
fn no_stored_next_state_belongs_to_the_next_game() {
    let session = first_stage(&tiny("stage0_sparse", &["game=gomoku:3x3:3", "budget.updates=100", "replay.lambda=0"]));
    let stored = stored_transitions(&session);
    assert!(stored.iter().filter(|transition| transition.next.outcome().is_some()).count() > 5);
    assert!(stored.iter().all(|transition| transition.state.after(transition.action).unwrap() == transition.next));
}

#[test]
fn returns_run_on_only_through_the_learners_own_choices() {
    let longest = |play: &str| {
        let session = first_stage(&tiny("stage0_sparse", &["replay.lambda=1", "budget.updates=40", play]));
        stored_transitions(&session).iter().map(|transition| transition.extra_steps).max().unwrap()
    };
    assert_eq!(longest("play={opponents=[{agent='self'}],epsilon=1}"), 0);
    assert_eq!(longest("play={opponents=[{agent='random'}],epsilon=0}"), 1);
    assert!(longest("play={opponents=[{agent='self'}],epsilon=0}") >= 3);
}
