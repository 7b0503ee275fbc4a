//! The laws of `rules/contract.rs`, checked on every game of the registry, at several sizes.

use super::{ExactSolver, Game, State};
use crate::search::Watch;
use crate::{Action, Encoding, Outcome, Player, Rng, Roster};

const OTHER_SIZES: [&str; 15] = [
    "gomoku:3x3:3",
    "gomoku:4x7:4",
    "gomoku:20x20",
    "gomoku:5x6:3:exact",
    "gomoku:9x9:exact",
    "connect4:4x4:3",
    "connect4:4x5",
    "connect4:8x9:5",
    "connect4:12x12",
    "connect4:12x4:12",
    "aggression:1x1",
    "aggression:2x4",
    "aggression:5x5",
    "aggression:3x3:coarse",
    "aggression:12x12:coarse",
];

fn games() -> impl Iterator<Item = Game> {
    Game::names().chain(OTHER_SIZES).map(|name| Game::new(name).unwrap())
}

/// Every position of some random games, finished ones too, each with the moves that led to it.
fn positions(game: &Game) -> Vec<(Vec<Action>, State)> {
    let (mut rng, mut found) = (Rng::new(1), Vec::new());
    while found.len() < 30_000 / game.action_count().clamp(50, 1000) {
        let (mut moves, mut state) = (Vec::new(), game.start());
        found.push((moves.clone(), state.clone()));
        while state.outcome().is_none() {
            let action = state.inner.exploring_action(&mut rng);
            state.play(action).unwrap();
            moves.push(action);
            found.push((moves.clone(), state.clone()));
        }
    }
    found
}

fn for_each_position(mut check: impl FnMut(&Game, &[Action], &State)) {
    for game in games() {
        positions(&game).iter().for_each(|(moves, state)| check(&game, moves, state));
    }
}

#[test]
fn every_built_in_game_passes_the_check_that_users_games_get() {
    for game in games().filter(|game| game.action_count() <= 100) {
        super::laws::check_briefly(&game).unwrap();
    }
}

#[test]
fn a_name_gives_its_game_back() {
    for game in games() {
        assert_eq!(Game::new(&game.name().to_uppercase()).unwrap(), game);
    }
    assert_eq!(Game::new("gomoku:9x9:5").unwrap().name(), "gomoku");
}

#[test]
fn bad_names_are_refused_with_the_cause() {
    for (name, cause) in [
        ("gomuku", "did you mean `gomoku`"),
        ("gomoku:21x9", "from 3 to 20"),
        ("connect4:3x7", "from 4 to 12"),
        ("gomoku:6x6:7", "from 2 to 6"),
        ("aggression:13x1", "from 1 to 12"),
        ("aggression:3x3:fine", "coarse"),
        ("gomoku:9", "ROWSxCOLUMNS"),
        ("gomoku:15x15:renju", "the only other rule is `exact`"),
        ("connect4:6x7:exact", "`exact` is no winning length"),
    ] {
        assert!(Game::new(name).unwrap_err().to_string().contains(cause), "{name}");
    }
}

#[test]
fn the_mask_the_list_and_the_rules_agree_on_what_is_legal() {
    for_each_position(|game, _, state| {
        let (legal, mut mask) = (state.legal_actions(), vec![true; game.action_count()]);
        state.inner.write_mask(&mut mask);
        assert_eq!(legal, (0..mask.len()).filter(|&action| mask[action]).collect::<Vec<_>>(), "{state:?}");
        assert_eq!(legal.is_empty(), state.outcome().is_some());
        for action in (0..mask.len() + 2).step_by(1 + mask.len() / 100) {
            let mut next = state.clone();
            let played = next.play(action);
            assert_eq!(played.is_ok(), legal.contains(&action), "{action} in {state:?}");
            assert_eq!(played.is_ok(), next != *state);
            assert!(played.err().is_none_or(|error| error.to_string().contains(&game.format_action(action))));
        }
    });
}

#[test]
fn random_actions_are_uniform_over_the_legal_ones() {
    for game in games().filter(|game| (2..=100).contains(&game.action_count())) {
        let (mut rng, state) = (Rng::new(2), game.start().after(0).unwrap());
        let legal = state.legal_actions();
        let mut counts = vec![0; game.action_count()];
        (0..1000 * legal.len()).for_each(|_| counts[state.random_action(&mut rng).unwrap()] += 1);
        assert!(legal.iter().all(|&action| (850..1150).contains(&counts[action])), "{game}: {counts:?}");
    }
}

#[test]
fn notation_and_packing_lose_nothing() {
    for_each_position(|game, moves, state| {
        let text: Vec<String> = moves.iter().map(|&action| game.format_action(action)).collect();
        assert_eq!(game.position(&text.join(", ").to_uppercase()).unwrap(), *state);
        let mut unpacked = game.start();
        unpacked.inner.unpack(&state.to_bytes());
        assert_eq!(format!("{unpacked:?}"), format!("{state:?}"));
        for action in state.legal_actions().into_iter().take(3) {
            assert_eq!(unpacked.after(action).unwrap(), state.after(action).unwrap());
        }
    });
}

#[test]
fn observations_overwrite_every_value() {
    for_each_position(|game, _, state| {
        let [basic, extended, threats] = [Encoding::Basic, Encoding::Extended, Encoding::Threats].map(|encoding| {
            let mut planes = vec![f32::NAN; game.observation_shape(encoding).iter().product()];
            state.inner.observe(Player::Second, encoding, &mut planes);
            planes
        });
        assert!(threats.iter().all(|value| value.is_finite()));
        assert_eq!(extended, threats[..extended.len()]);
        assert_eq!(basic, extended[..basic.len()]);
    });
}

#[test]
fn symmetries_move_planes_and_actions_together() {
    for game in games() {
        for (moves, state) in positions(&game).into_iter().step_by(3) {
            for symmetry in &game.spec().symmetries {
                let mut image = game.start();
                moves.iter().for_each(|&action| image.play(symmetry.actions[action]).unwrap());
                assert_eq!(image.inner.status(), state.inner.status());
                let [planes, moved] = [&state, &image].map(|state| state.observation(Player::First, Encoding::Threats));
                for (plane, moved) in planes.chunks(game.spec().cells()).zip(moved.chunks(game.spec().cells())) {
                    assert!(plane.iter().zip(&symmetry.cells).all(|(value, &cell)| *value == moved[cell]), "{state:?}");
                }
            }
        }
    }
}

#[test]
fn proofs_are_those_of_a_two_ply_search() {
    let wins_at_once = |state: &State| {
        let win = state.to_move().map(Outcome::Win);
        state.legal_actions().into_iter().any(|action| state.after(action).unwrap().outcome() == win)
    };
    for game in games().filter(|game| game.action_count() <= 100) {
        for (_, state) in positions(&game).into_iter().filter(|(_, state)| state.outcome().is_none()) {
            let (mover, proofs) = (state.to_move().unwrap(), state.inner.proofs());
            for action in state.legal_actions() {
                let next = state.after(action).unwrap();
                let truth = match next.to_move() {
                    None => Some((next.outcome().unwrap().value_for(mover), 1)),
                    Some(player) => wins_at_once(&next).then_some((player.sign(mover), 2)),
                };
                let claim = proofs.iter().find(|proof| proof.action == action).map(|proof| (proof.value, proof.plies));
                let is_required = matches!(truth, Some((1, 1) | (-1, 2)));
                assert!(
                    claim == truth || (claim.is_none() && !is_required),
                    "{action} in {state:?}: {claim:?}, {truth:?}"
                );
            }
        }
    }
}

#[test]
fn every_opponent_plays_legal_moves() {
    for game in games() {
        let cheap = ["random", "threatening:1", "strategic:1", "minimax:1:0.5", "mcts:5"];
        for name in cheap.iter().chain(game.spec().styles) {
            let (agent, mut rng) = (Roster::new().agent(name, &game).unwrap(), Rng::new(3));
            for (_, state) in positions(&game).into_iter().step_by(5) {
                let played = agent.act(&state, &mut rng).and_then(|action| state.after(action));
                assert_eq!(played.is_ok(), state.outcome().is_none(), "{name} in {state:?}");
            }
        }
    }
}

/// The first player's value by plain minimax, unless that takes more than `budget` states.
fn plain_value(state: &State, budget: &mut usize) -> Option<i8> {
    *budget = budget.checked_sub(1)?;
    let Some(mover) = state.to_move() else { return Some(state.outcome()?.value_for(Player::First)) };
    let (sign, mut best) = (mover.sign(Player::First), -1);
    for action in state.legal_actions() {
        best = best.max(sign * plain_value(&state.after(action).unwrap(), budget)?);
        if best == 1 {
            break;
        }
    }
    Some(sign * best)
}

#[test]
fn solvers_agree_with_plain_minimax() {
    for game in games().filter(|game| game.spec().cells() <= 42) {
        // So small a table is overwritten all the time, and is reused between different questions.
        let (solver, mut checked) = (ExactSolver::new(&game, 1 << 12, false).unwrap(), 0);
        for (_, state) in positions(&game) {
            let Some(value) = plain_value(&state, &mut 20_000) else { continue };
            let Ok(solution) = solver.solve(&state, &mut Watch::new(&|states| states < 200_000)) else { continue };
            assert_eq!(solution.outcome.value_for(Player::First), value, "{state:?}");
            assert_eq!(solver.outcome(&state, &mut Watch::endless()), Ok(solution.outcome), "{state:?}");
            if let Some(best) = solution.best {
                assert_eq!(solver.outcome(&state.after(best).unwrap(), &mut Watch::endless()), Ok(solution.outcome));
                checked += 1;
            }
        }
        assert!(checked >= 10, "{game}: only {checked} positions were compared");
    }
}

#[test]
fn searching_opponents_keep_the_value_of_positions_that_they_can_exhaust() {
    for game in
        ["gomoku:3x3:3", "connect4:4x4:3", "aggression:2x2", "aggression:1x5"].map(|name| Game::new(name).unwrap())
    {
        let (solver, mut rng) = (ExactSolver::new(&game, 1 << 20, false).unwrap(), Rng::new(4));
        let outcome = |state: &State| solver.outcome(state, &mut Watch::endless()).unwrap();
        let late =
            |(moves, state): &(Vec<Action>, State)| state.outcome().is_none() && moves.len() + 8 >= game.spec().cells();
        for name in ["minimax:8", "mcts:200000", "perfect"] {
            let agent = Roster::new().agent(name, &game).unwrap();
            for (_, state) in positions(&game).into_iter().filter(late).take(60) {
                let next = state.after(agent.act(&state, &mut rng).unwrap()).unwrap();
                assert_eq!(outcome(&next), outcome(&state), "{name} in {state:?}");
            }
        }
    }
}

#[test]
fn no_text_makes_a_parser_panic() {
    let pieces = [
        "gomoku",
        "connect4",
        "aggression",
        "mcts",
        "minimax",
        ":",
        ":",
        "x",
        "a",
        "é",
        "0",
        "1",
        "4",
        "-",
        ".",
        " ",
        "1e99",
        "99999999999999999999",
    ];
    let (mut rng, roster, mut refused) = (Rng::new(5), Roster::new(), 0);
    let games: Vec<Game> = Game::names().map(|name| Game::new(name).unwrap()).collect();
    for _ in 0..20_000 {
        let text: String = (0..1 + rng.below(6)).map(|_| rng.pick(&pieces).unwrap()).collect();
        let game = &games[rng.below(games.len())];
        refused +=
            usize::from(Game::new(&text).is_err() & game.position(&text).is_err() & roster.agent(&text, game).is_err());
    }
    assert!((10_000..20_000).contains(&refused));
}

#[test]
fn searched_proofs_agree_with_the_exact_solver() {
    for name in ["gomoku:3x4:3", "connect4:4x5", "aggression:2x4"] {
        let game = Game::new(name).unwrap();
        let (solver, mut deep) = (ExactSolver::new(&game, 16 << 20, false).unwrap(), 0);
        for (_, state) in positions(&game).iter().filter(|(_, state)| state.outcome().is_none()) {
            let proofs = state.inner.searched_proofs(300);
            deep += proofs.len() - state.inner.proofs().len();
            for proof in proofs {
                let truth = solver.outcome(&state.after(proof.action).unwrap(), &mut Watch::endless()).unwrap();
                assert_eq!(proof.value, truth.value_for(state.mover().unwrap()), "{proof:?} in {state:?}");
            }
        }
        assert!(deep > 0, "{name}");
    }
}

#[test]
fn a_scene_shows_every_move_and_why_the_game_ended() {
    for_each_position(|_, moves, state| {
        let scene = state.inner.scene();
        assert_eq!(scene.cells.iter().flatten().count(), moves.len());
        let Some(Outcome::Win(winner)) = state.outcome() else {
            return assert!(
                scene.winning_cells.is_empty() && scene.armies.is_none_or(|armies| armies.sweeps.is_empty())
            );
        };
        assert!(scene.winning_cells.len() >= scene.line_length.unwrap_or(0));
        assert!(scene.winning_cells.iter().all(|&cell| scene.cells[cell].unwrap().owner == winner));
        if let Some(armies) = scene.armies {
            let rank = |side: Player| (armies.survivors[side.index()], armies.initiative == Some(side));
            let fallen: usize = armies.sweeps.iter().map(|sweep| sweep.fallen.len()).sum();
            assert!(rank(winner) > rank(winner.opponent()));
            assert_eq!(armies.survivors[0].0 + armies.survivors[1].0 + fallen, moves.len());
        }
    });
}

#[test]
fn an_observation_gives_back_its_position_and_its_viewer() {
    for_each_position(|game, _, state| {
        if let Some(mover) = state.to_move() {
            assert_eq!(game.state_showing(&state.observation(mover, Encoding::Basic)).unwrap(), (state.clone(), mover));
        }
        for viewer in Player::BOTH {
            let (shown, seen_by) = game.state_showing(&state.observation(viewer, Encoding::Basic)).unwrap();
            assert_eq!(
                shown.to_move().map(|mover| mover == seen_by),
                state.to_move().map(|mover| mover == viewer),
                "{state:?}"
            );
        }
    });
}
