//! Training as a call, with parts of one's own.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use boardgym::arena::Match;
use boardgym::burn::{self, module::Module, nn, tensor::Tensor};
use boardgym::{
    Action, Agent, AgentLoader, ErrorKind, Game, Observer, Player, QNetwork, Result, Rng, Roster, Standing, State,
    Training,
};
use temp_dir::TempDir;

use crate::nim::nim;

/// With the config's network, which a test may replace.
pub fn brief_training(runs: &TempDir, game: &Game, updates: u64) -> Training {
    Training::new("configs/generic.toml")
        .runs(runs.path())
        .name("a")
        .game(game.name())
        .threads(1)
        .set("learner.batch_size", 32)
        .set("replay.warmup_transitions", 100)
        .set("budget.updates", updates)
        .set("evaluation.games", 4)
}

pub fn training(runs: &TempDir, game: &Game, updates: u64) -> Training {
    brief_training(runs, game, updates).set("network.residual", "{blocks=1,channels=16}")
}

struct StopAfter(usize);

impl Observer for StopAfter {
    fn advance(&mut self, _: &Standing) -> bool {
        self.0 -= 1;
        self.0 > 0
    }
}

/// The weights, which must be the same whether or not the run is stopped again and again.
fn weights(change: impl Fn(Training) -> Training) -> String {
    let [whole, broken] = [(); 2].map(|()| TempDir::new().unwrap());
    let expected = change(brief_training(&whole, &nim(""), 20)).run().unwrap().weights_sha256;
    let mut attempts =
        std::iter::repeat_with(|| change(brief_training(&broken, &nim(""), 20)).run_with(&mut StopAfter(9)));
    assert!(attempts.next().unwrap().is_err());
    let found = attempts.find(|result| !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted));
    assert_eq!(found.unwrap().unwrap().weights_sha256, expected);
    expected
}

#[derive(Module, Debug)]
struct Linear {
    layer: nn::Linear,
}

impl QNetwork for Linear {
    fn q_values(&self, observations: Tensor<4>) -> Tensor<2> {
        self.layer.forward(observations.flatten(1, 3))
    }
}

fn register_linear(name: &str, extra_outputs: usize) {
    boardgym::register_network(name, move |shape, actions, device| Linear {
        layer: nn::LinearConfig::new(shape.iter().product(), actions + extra_outputs).init(device),
    });
}

#[test]
fn each_part_changes_the_weights_and_resumes_exactly() {
    register_linear("linear", 0);
    let plain = weights(|training| training);
    assert_ne!(weights(|training| training.reward(|_, action, _| Ok(action as f32 / 100.0))), plain);
    assert_eq!(weights(|training| training.reward(|_, _, _| Ok(1.0)).set("rewards.own_weight", 0)), plain);
    assert_eq!(weights(|training| training.reward(|_, _, _| Ok(0.0))), plain);
    assert_ne!(weights(|training| training.set("network.own", "linear")), plain);
}

#[test]
fn a_game_from_outside_is_learnt_and_searched() {
    let (runs, game) = (TempDir::new().unwrap(), nim(""));
    training(&runs, &game, 2500).run().unwrap();
    let agents = AgentLoader::new(Roster::new()).with_runs(runs.path());
    let perfect = agents.agent("perfect", &game).unwrap();
    for name in ["a", "search:30:a"] {
        let series = Match::new(&game).seat(Player::First).opening_plies(0).games(50);
        assert_eq!(series.play(&*agents.agent(name, &game).unwrap(), &*perfect).unwrap().total().wins, 50, "{name}");
    }
}

#[test]
fn a_network_of_the_wrong_shape_is_refused() {
    register_linear("wide", 1);
    let error = brief_training(&TempDir::new().unwrap(), &nim(""), 1).set("network.own", "wide").run().unwrap_err();
    assert!(error.to_string().contains("the shape [2, 15], not [2, 16]"), "{error}");
}

/// Panics at its 500th move.
struct Tiring(AtomicUsize);

impl Agent for Tiring {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        assert!(self.0.fetch_add(1, Relaxed) != 500, "too tired");
        Ok(state.random_action(rng).unwrap())
    }
}

#[test]
fn a_panic_stops_the_run_with_its_position_and_costs_no_checkpoint() {
    let ([whole, broken], game) = ([(); 2].map(|()| TempDir::new().unwrap()), Game::new("connect4").unwrap());
    let train = |runs: &TempDir, moves_made: usize| {
        let mut roster = Roster::new();
        roster.register("tiring", move |_, _| Ok(Tiring(moves_made.into())));
        training(runs, &game, 20)
            .set("play.opponents", "[{agent='tiring'}]")
            .set("output.checkpoint_every_seconds", 0)
            .roster(roster)
            .run()
    };
    let error = train(&broken, 0).unwrap_err().to_string();
    assert!(error.contains("too tired") && error.contains("in this position of connect4"), "{error}");
    assert_eq!(train(&broken, 501).unwrap().weights_sha256, train(&whole, 501).unwrap().weights_sha256);
}
