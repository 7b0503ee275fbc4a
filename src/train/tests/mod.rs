mod learning;
mod transitions;
mod valued;

use std::path::Path;

use super::Parts;
use crate::Roster;
use crate::config::Config;

/// All five stages with every feature in use, in a fraction of a second.
const TINY: [&str; 12] = [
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
    "stages.stage3_mixed.play.opponents.1.weight=9",
    "seed=1",
];

/// The overrides that make a shipped stage file tiny, and then these.
pub fn tiny_overrides(file: &str, overrides: &[&str]) -> Vec<String> {
    let applies = |text: &&&str| !text.starts_with("stages.stage3") || file >= "stage3";
    TINY.iter().filter(applies).chain(overrides).map(|&text| text.to_owned()).collect()
}

fn tiny(file: &str, overrides: &[&str]) -> Config {
    let path = Path::new("configs").join(file).with_extension("toml");
    Config::load(&path, &tiny_overrides(file, overrides), &Roster::new()).unwrap()
}

pub fn plain_parts() -> Parts {
    Parts { roster: Roster::new(), reward: None }
}
