mod learning;
mod search_targets;

use std::path::Path;

use super::{Event, Resources, Session};
use crate::config::Config;
use crate::{Roster, State};

/// All five stages with every feature in use, in a fraction of a second. They train with plain Double DQN.
const TINY: [&str; 15] = [
    "replay={transitions='negamax',newest_share=1,priority=1}",
    "play={search_evaluations=0,max_opening_plies=2}",
    "learner={ranking_weight=0,muon_decay=0,bfloat16=false}",
    "game=gomoku:5x5:4",
    "network.residual={blocks=1,channels=8}",
    "budget.updates=12",
    "play.games_at_once=5",
    "pool={snapshots=2,every_updates=3}",
    "replay={capacity_transitions=100,warmup_transitions=20,lambda=0.8}",
    "learner={batch_size=8,transitions_per_update=3,target_every_updates=5,label_search_states=50,muon_scale=0.5}",
    "evaluation={opponents=['random'],games=6,every_updates=7}",
    "output={metrics_every_updates=5,checkpoint_every_seconds=1000}",
    "play.temperature=0.05",
    "stages.stage3_mixed.play.opponents.1.weight=60",
    "seed=1",
];

/// The overrides that make a shipped stage file tiny, and then these.
pub fn tiny_overrides(file: &str, overrides: &[&str]) -> Vec<String> {
    let plays_the_pool = file >= "stage3" || overrides.iter().any(|text| text.contains("'pool'"));
    let applies = |text: &&&str| match text.split(['.', '=']).next() {
        Some("stages") => file >= "stage3",
        Some("pool") => plays_the_pool,
        _ => true,
    };
    TINY.iter().filter(applies).chain(overrides).map(|&text| text.to_owned()).collect()
}

pub fn tiny(file: &str, overrides: &[&str]) -> Config {
    let path = Path::new("configs").join(file).with_extension("toml");
    Config::load(&path, &tiny_overrides(file, overrides), &Roster::new()).unwrap()
}

pub fn plain_resources() -> Resources {
    Resources {
        agents: crate::AgentLoader::new(Roster::new()),
        device: burn::tensor::Device::flex(),
        reward: None,
        torch: None,
    }
}

pub fn finish_stage(session: &mut Session) -> Vec<Event> {
    let mut events = Vec::new();
    while !session.progress.stage.finished {
        events.extend(session.step().unwrap());
    }
    events
}

pub fn first_stage(config: &Config) -> Session {
    let mut session = Session::new(config, None, &plain_resources()).unwrap();
    finish_stage(&mut session);
    session
}

/// The exact Q-value of each legal action. Every position below `state` is added to `all`.
fn exact_values(state: &State, gamma: f32, all: &mut Vec<(State, Vec<f32>)>) -> Vec<f32> {
    let mover = state.to_move().unwrap();
    let value = |action| {
        let next = state.after(action).unwrap();
        match next.to_move() {
            None => next.outcome().unwrap().value_for(mover).into(),
            Some(player) => {
                f32::from(player.sign(mover))
                    * gamma
                    * exact_values(&next, gamma, all).into_iter().fold(f32::MIN, f32::max)
            }
        }
    };
    let values: Vec<f32> = state.legal_actions().into_iter().map(value).collect();
    all.push((state.clone(), values.clone()));
    values
}

/// Trains the first stage, and holds every Q-value of the whole game against the exact one.
fn assert_learns_exact_values(config: &Config, gamma: f32, tolerance: f32) {
    let session = first_stage(config);
    let stage = &session.stage;
    let mut all = Vec::new();
    exact_values(&config.game.start(), gamma, &mut all);
    for (state, exact) in &all {
        for (&(_, learnt), exact) in session.learner.online().action_values(&[state])[0].iter().zip(exact) {
            assert!((learnt - exact).abs() < tolerance, "{learnt} for {exact} in {state:?} with {:?}", stage.play);
        }
    }
}
