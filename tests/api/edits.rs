//! An edited game, reward, opponent or network is a changed setting.

use std::sync::Mutex;

use boardgym::burn::{self, module::Module, nn, tensor::Tensor};
use boardgym::rules::{Rules, Spec, Status};
use boardgym::{Action, Agent, Game, Outcome, Player, QNetwork, Result, Rng, Roster, State, Training};
use temp_dir::TempDir;

use crate::nim::nim;
use crate::training::brief_training;

/// Trains with the first edition of a part, which must then resume, while the second must be refused for `cause`.
fn assert_notices(cause: &str, with_edition: impl Fn(&TempDir, usize) -> Training) {
    let runs = TempDir::new().unwrap();
    let first = with_edition(&runs, 0).run().unwrap().weights_sha256;
    assert_eq!(with_edition(&runs, 0).run().unwrap().weights_sha256, first);
    let error = with_edition(&runs, 1).run().unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
    assert_ne!(with_edition(&runs, 1).fresh().run().unwrap().weights_sha256, first);
}

/// Count to 9 in ones and twos.
struct Counting {
    last_mover_wins: bool,
}

impl Rules for Counting {
    type Position = (usize, Player);

    fn spec(&self) -> Spec {
        Spec::new("counting", [11, 1, 1], 2)
    }

    fn start(&self) -> Self::Position {
        (0, Player::First)
    }

    fn status(&self, &(count, mover): &Self::Position) -> Status {
        let winner = if self.last_mover_wins { mover.opponent() } else { mover };
        if count < 9 { Status::ToMove(mover) } else { Status::Over(Outcome::Win(winner)) }
    }

    fn legal_actions(&self, _: &Self::Position) -> Vec<Action> {
        vec![0, 1]
    }

    fn play(&self, position: &mut Self::Position, action: Action) {
        *position = (position.0 + action + 1, position.1.opponent());
    }

    fn observe(&self, position: &Self::Position, _: Player, planes: &mut [f32]) {
        planes[position.0] = 1.0;
    }
}

#[test]
fn an_edited_game_is_noticed() {
    assert_notices("the game has changed", |runs, edition| {
        Game::register("counting", move |_| Ok(Counting { last_mover_wins: edition == 1 })).unwrap();
        brief_training(runs, &Game::new("counting").unwrap(), 3)
    });
}

#[test]
fn an_edited_reward_is_noticed() {
    assert_notices("the reward function has changed", |runs, edition| {
        let reward = move |_: &State, action, _: &State| Ok(if action == 14 { [0.1, 0.11][edition] } else { 0.0 });
        brief_training(runs, &nim(""), 10).reward(reward)
    });
}

/// Takes its first legal move, or with this chance a random one. It ignores the generator that it is handed.
struct Wayward(f64);

impl Agent for Wayward {
    fn act(&self, state: &State, _: &mut Rng) -> Result<Action> {
        static OWN: Mutex<Option<Rng>> = Mutex::new(None);
        let mut own = OWN.lock().unwrap();
        let rng = own.get_or_insert_with(|| Rng::new(0));
        Ok(if rng.chance(self.0) { state.random_action(rng).unwrap() } else { state.legal_actions()[0] })
    }
}

#[test]
fn an_edited_opponent_is_noticed_even_if_it_never_repeats_itself() {
    assert_notices("the opponent `wayward` has changed", |runs, edition| {
        let mut roster = Roster::new();
        roster.register("wayward", move |_, _| Ok(Wayward([0.1, 1.0][edition])));
        brief_training(runs, &Game::new("connect4").unwrap(), 3).set("play.opponents", "['wayward']").roster(roster)
    });
}

#[derive(Module, Debug)]
struct Scaled {
    layer: nn::Linear,
    scale: f32,
}

impl QNetwork for Scaled {
    fn q_values(&self, observations: Tensor<4>) -> Tensor<2> {
        self.layer.forward(observations.flatten(1, 3)) * self.scale
    }
}

#[test]
fn an_edited_network_is_noticed() {
    assert_notices("the network `scaled` has changed", |runs, edition| {
        boardgym::register_network("scaled", move |shape, actions, device| Scaled {
            layer: nn::LinearConfig::new(shape.iter().product(), actions).init(device),
            scale: [1.0, 0.5][edition],
        });
        brief_training(runs, &nim(""), 3).set("network.own", "scaled")
    });
}

/// Stored runs resume only while the same parts get the same questions.
#[test]
fn a_games_fingerprint_is_the_same_in_every_release() {
    let runs = TempDir::new().unwrap();
    brief_training(&runs, &nim(""), 1).run().unwrap();
    let checkpoint = std::fs::read(runs.child("a/latest.ckpt")).unwrap();
    let text = String::from_utf8_lossy(&checkpoint);
    let fingerprint = text.split_once(r#""fingerprints":{"game":""#).unwrap().1;
    assert_eq!(&fingerprint[..16], "a97808432a6ba8d2");
}
