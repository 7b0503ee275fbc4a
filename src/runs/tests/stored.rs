//! The runs that earlier releases stored, from the inside. `tests/cli/stored.rs` resumes them as a user does.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::STORED_RUNS;
use crate::config::{Config, Transitions};
use crate::nn::Model;
use crate::runs::checkpoint::{Checkpoint, sections_of};
use crate::store::{Container, RunFolder, SavedAgent};
use crate::train::tests::plain_resources;

fn stored_runs() -> Vec<RunFolder> {
    let runs = RunFolder::all(STORED_RUNS.as_ref());
    assert!(runs.len() >= 12);
    runs
}

#[test]
fn a_stored_session_is_loaded_whole() {
    for run in stored_runs() {
        let read = || Container::read(&run.latest()).unwrap();
        let stored = read();
        let checkpoint = Checkpoint::new(read()).unwrap();
        let config = checkpoint.config.clone();
        let facts = checkpoint.facts.clone();
        let saved = sections_of(&checkpoint.into_session(&config, &plain_resources()).unwrap(), &facts).unwrap();

        let replay = if stored.has("valued") { "valued" } else { "replay" };
        assert!(!stored.get(replay).unwrap().is_empty(), "{run:?}");
        for section in [replay, "adam"] {
            assert!(saved.get(section).unwrap() == stored.get(section).unwrap(), "{run:?}: {section}");
        }
        for section in ["weights", "target", "best", "pool.0"].into_iter().filter(|section| stored.has(section)) {
            let hash = |sections: &Container| {
                let mut agent = SavedAgent::from_container(sections).unwrap();
                agent.weights = sections.get(section).unwrap().to_vec();
                agent.network(&agent.game, &plain_resources().device).unwrap().sha256()
            };
            assert_eq!(hash(&saved), hash(&stored), "{run:?}: {section}");
        }
        let moves_in_flight = |sections: &Container| -> Vec<Value> {
            let header: Value = sections.get_json("training").unwrap();
            header["tables"].as_array().unwrap().iter().map(|game| game["moves"].clone()).collect()
        };
        assert_eq!(moves_in_flight(&saved), moves_in_flight(&stored), "{run:?}");
    }
}

#[test]
fn every_stored_agent_knows_the_transitions_that_trained_it() {
    for run in stored_runs() {
        let expected = if run.name().contains("valued") { Transitions::Valued } else { Transitions::Negamax };
        for file in [run.best(), run.latest()] {
            assert_eq!(SavedAgent::read(&file).unwrap().transitions, Some(expected), "{file:?}");
        }
    }
}

/// This holds whatever today's defaults become.
#[test]
fn a_key_that_a_stored_config_lacks_has_the_value_that_it_was_trained_with() {
    let path: PathBuf = [STORED_RUNS, "simple-finished", "config.toml"].iter().collect();
    let text = fs::read_to_string(&path).unwrap();
    assert!(!text.contains("lambda") && !text.contains("bounded"));
    for config in [Config::from_stored(&text).unwrap(), Config::load(&path, &[], &crate::Roster::new()).unwrap()] {
        let stage = config.last_stage();
        assert!(!config.network.bounded && stage.learner.double && !stage.learner.bfloat16);
        assert_eq!((stage.replay.lambda, stage.learner.muon_scale, stage.play.search_evaluations), (0.0, 0.0, 0));
    }
}
