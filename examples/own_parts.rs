//! Trains with an opponent, a reward and a network of your own: `cargo run --release --example own_parts [RUNS]`

use boardgym::arena::Match;
use boardgym::burn::{self, module::Module, nn, tensor::Tensor, tensor::activation::relu};
use boardgym::{Action, Agent, Event, Game, QNetwork, Record, Result, Rng, Roster, State, Training, register_network};

/// Plays the leftmost column half of the time.
struct Lefty;

impl Agent for Lefty {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        let legal = state.legal_actions();
        Ok(legal[rng.below(2) * rng.below(legal.len())])
    }
}

#[derive(Module, Debug)]
struct Perceptron {
    hidden: nn::Linear,
    output: nn::Linear,
}

impl QNetwork for Perceptron {
    fn q_values(&self, observations: Tensor<4>) -> Tensor<2> {
        self.output.forward(relu(self.hidden.forward(observations.flatten(1, 3))))
    }
}

fn main() -> Result<()> {
    register_network("perceptron", |[planes, rows, columns], actions, device| Perceptron {
        hidden: nn::LinearConfig::new(planes * rows * columns, 64).init(device),
        output: nn::LinearConfig::new(64, actions).init(device),
    });
    let mut roster = Roster::new();
    roster.register("lefty", |_arguments, _game| Ok(Lefty));

    let training = Training::new("configs/generic.toml")
        .runs(std::env::args().nth(1).unwrap_or("runs".into()))
        .name("own_parts")
        .game("connect4")
        .set("network", "{ own = 'perceptron' }")
        .set("budget.updates", 500)
        .set("play.opponents", "[{ agent = 'lefty' }, { agent = 'self' }]")
        .roster(roster.clone())
        .reward(|_before, action, _after| Ok(if action == 3 { 0.02 } else { 0.0 }));
    let summary = training.run_with(&mut |record: &Record| {
        if let Event::Evaluation { score, .. } = record.event {
            println!("after {} updates: {score:.2}", record.updates);
        }
    })?;

    let game = Game::new("connect4")?;
    let trained = roster.agent(&summary.agent.to_string_lossy(), &game)?;
    let wins = Match::new(&game).play(&*trained, &Lefty)?.total().win_rate();
    println!("it wins {:.0}% against lefty", 100.0 * wins);
    assert!(wins > 0.8);
    Ok(())
}
