//! A game in Rust with moving pieces, a die and no end of its own.

use std::sync::Once;

use boardgym::arena::Match;
use boardgym::rules::{FromTo, Rules, Spec, Status};
use boardgym::{Action, Game, Outcome, Player, Roster, check};

const LENGTH: usize = 5;
const LIMIT: usize = 12;
const WAIT: Action = 2 * LENGTH;

/// Each player has a lane. A step succeeds unless the die shows 0, and a player may also wait.
struct Race;

#[derive(Clone)]
struct Lanes {
    places: [usize; 2],
    mover: Player,
    is_rolling: bool,
}

fn race() -> Game {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| Game::register("race", |_| Ok(Race)).unwrap());
    Game::new("race").unwrap()
}

fn cell_of(lanes: &Lanes, player: Player) -> usize {
    player.index() * LENGTH + lanes.places[player.index()]
}

impl Rules for Race {
    type Position = Lanes;

    fn spec(&self) -> Spec {
        let step = |cell: Action| {
            (cell != WAIT && cell % LENGTH + 1 < LENGTH).then_some(FromTo { from: Some(cell), to: cell + 1 })
        };
        Spec::new("race", [2, 2, LENGTH], WAIT + 1).action_moves(step).with_chance().max_plies(LIMIT)
    }

    fn start(&self) -> Lanes {
        Lanes { places: [0, 0], mover: Player::First, is_rolling: false }
    }

    fn status(&self, lanes: &Lanes) -> Status {
        let last = lanes.mover.opponent();
        if lanes.places[last.index()] == LENGTH - 1 {
            Status::Over(Outcome::Win(last))
        } else {
            Status::ToMove(lanes.mover)
        }
    }

    fn legal_actions(&self, lanes: &Lanes) -> Vec<Action> {
        vec![cell_of(lanes, lanes.mover), WAIT]
    }

    fn chances(&self, lanes: &Lanes) -> Vec<(usize, f64)> {
        if lanes.is_rolling { vec![(0, 0.25), (1, 0.75)] } else { Vec::new() }
    }

    fn play(&self, lanes: &mut Lanes, action: Action) {
        if lanes.is_rolling {
            lanes.places[lanes.mover.index()] += action;
        }
        lanes.is_rolling = !lanes.is_rolling && action != WAIT;
        if !lanes.is_rolling {
            lanes.mover = lanes.mover.opponent();
        }
    }

    fn observe(&self, lanes: &Lanes, viewer: Player, planes: &mut [f32]) {
        planes[cell_of(lanes, viewer)] = 1.0;
        planes[2 * LENGTH + cell_of(lanes, viewer.opponent())] = 1.0;
    }
}

#[test]
fn moves_are_named_by_their_cells_and_rolls_by_their_outcomes() {
    let game = race();
    check(&game).unwrap();
    let rolling = game.position("a1b1 roll1 a2-b2").unwrap();
    assert!(rolling.is_roll() && rolling.to_move().is_none() && rolling.legal_actions().is_empty());
    assert_eq!(rolling.chances(), [(game.action_count(), 0.25), (game.action_count() + 1, 0.75)]);
    assert!(game.position("a1b1 a2b2").unwrap_err().to_string().contains("rolled first"));
    assert!(game.solve(&game.start(), 1 << 20, &|| true).unwrap_err().to_string().contains("has chance"));
}

#[test]
fn the_ply_limit_counts_moves_and_not_rolls() {
    let game = race();
    let failures = |pairs: usize| game.position(&"a1b1 roll0 a2b2 roll0 ".repeat(pairs)).unwrap();
    assert_eq!(failures(LIMIT / 2 - 1).outcome(), None);
    let end = failures(LIMIT / 2 - 1).after(WAIT).unwrap().after(WAIT).unwrap();
    assert!(end.is_cut_off() && end.outcome() == Some(Outcome::Draw));
}

#[test]
fn the_searches_play_through_rolls_and_matches_count_the_games_that_were_cut_off() {
    let game = race();
    let roster = Roster::new();
    let random = roster.agent("random", &game).unwrap();
    for name in ["minimax:8", "mcts:200"] {
        let result = Match::new(&game).games(100).play(&*roster.agent(name, &game).unwrap(), &*random).unwrap();
        assert!(result.total().score() > 0.75, "{name}: {}", result.total().score());
    }
    let aimless = Match::new(&game).games(100).play(&*random, &*random).unwrap();
    assert!(aimless.cut_off > 30 && aimless.cut_off == aimless.total().draws);
}
