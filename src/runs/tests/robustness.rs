//! Seeded property tests: whatever is done to a config or a checkpoint, reading it gives a result or an error.

use std::path::Path;

use serde_json::json;
use temp_dir::TempDir;

use super::STORED_RUNS;
use crate::config::{Budget, Config};
use crate::nn::Model;
use crate::runs::checkpoint::Checkpoint;
use crate::store::{Container, SavedAgent};
use crate::train::Resources;
use crate::train::tests::plain_resources;
use crate::{Error, ErrorKind, Result, Rng, Roster};

const FIXTURE: &str = "tests/stored_runs/simple-finished";
const PIECES: [&str; 16] =
    ["0", "-1", "99999999999", "1e308", "nan", "\"", "[", "]", "{", "}", "=", ".", ",", "\n", "é", "\0"];

/// Changes, inserts or removes a few bytes, mostly near the start, where the structure is.
fn mutated(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let reach = if rng.chance(0.5) { bytes.len().min(2000) } else { bytes.len() };
    let at = rng.below(reach);
    match rng.below(4) {
        0 => bytes[at] ^= 1 << rng.below(8),
        1 => bytes.truncate(at),
        2 => drop(bytes.remove(at)),
        _ => drop(bytes.splice(at..=at, rng.pick(&PIECES).unwrap().bytes())),
    }
    bytes
}

/// The leaves of a text's TOML, with every number as a float.
fn written_values(text: &str) -> Vec<(String, String)> {
    let table = text.parse::<toml::Table>().unwrap();
    let plain =
        |value: &toml::Value| value.as_integer().map_or(value.clone(), |whole| (whole as f64).into()).to_string();
    crate::config::leaves(&table).into_iter().map(|(key, value)| (key, plain(value))).collect()
}

#[test]
fn a_changed_config_file_is_refused_by_its_place_or_has_all_its_values_kept() {
    let (folder, mut rng, mut counts) = (TempDir::new().unwrap(), Rng::new(0), [0; 2]);
    let text = std::fs::read(Path::new(FIXTURE).join("config.toml")).unwrap();
    for _ in 0..1500 {
        let changed = mutated(&text, &mut rng);
        std::fs::write(folder.child("a.toml"), &changed).unwrap();
        let loaded = Config::load(&folder.child("a.toml"), &[], &Roster::new());
        counts[usize::from(loaded.is_ok())] += 1;
        match loaded {
            Err(error) => assert!(error.kind() == ErrorKind::Input && error.to_string().contains("a.toml"), "{error}"),
            Ok(config) => {
                let kept = written_values(&config.to_toml());
                let is_plain =
                    |(_, value): &&(String, String)| value.parse::<f64>().is_ok() || value.parse::<bool>().is_ok();
                for (key, value) in written_values(str::from_utf8(&changed).unwrap()).iter().filter(is_plain) {
                    // A key whose heading was lost may now be one that all stages share.
                    assert!(kept.iter().any(|(full, kept)| full.ends_with(key) && kept == value), "{key} = {value}");
                }
            }
        }
    }
    assert!(counts.iter().all(|&count| count >= 50), "{counts:?}");
}

/// Plays with a checkpoint, and trains on from it until the network has been updated.
fn play_and_train(sections: Container, resources: &Resources) -> Result<()> {
    const MAX_STEPS: usize = 500;
    let saved = SavedAgent::from_container(&sections)?;
    let start = saved.game.start();
    let values = saved.network(&saved.game, &resources.device)?.action_values(&[&start]);
    assert_eq!(values[0].iter().map(|&(action, _)| action).collect::<Vec<_>>(), start.legal_actions());

    let checkpoint = Checkpoint::new(sections)?;
    // As in a real run, the settings come from the run's folder, and must agree with the checkpoint's.
    let mut config = checkpoint.config.clone();
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.child("config.toml"), config.to_toml()).unwrap();
    Config::load(&folder.child("config.toml"), &[], &Roster::new())?;
    config.stages[checkpoint.progress.stage.index].budget = Budget { updates: u64::MAX, games: 0 };

    let mut session = checkpoint.into_session(&config, resources)?;
    let updates_before = session.progress.updates;
    for _ in 0..MAX_STEPS {
        session.step()?;
        if session.progress.updates >= updates_before + 2 {
            return session.check_health();
        }
    }
    Err(Error::input("its settings put the next update out of this test's reach"))
}

/// The checksum stops damage long before this. These sections are as a faulty program would have written them.
#[test]
fn a_changed_checkpoint_section_is_refused_or_can_be_trained_on() {
    let resources = plain_resources();
    let mut rng = Rng::new(0);
    for (run, replay) in [("simple-finished", "replay"), ("connect4-valued-stopped", "valued")] {
        let read = || Container::read(&Path::new(STORED_RUNS).join(run).join("latest.ckpt")).unwrap();
        play_and_train(read(), &resources).unwrap();
        let mut trained = 0;
        let mut refused = 0;
        for _ in 0..500 {
            let mut sections = read();
            let name = rng.pick(&["agent", "weights", "target", "training", "training", "adam", replay]).unwrap();
            let changed = mutated(sections.get(name).unwrap(), &mut rng);
            let has_wrong_size = name == "adam" && changed.len() != sections.get(name).unwrap().len();
            sections.put(name, changed);
            match play_and_train(sections, &resources) {
                Ok(()) => {
                    assert!(!has_wrong_size, "{run}");
                    trained += 1;
                }
                Err(error) => {
                    // A changed bit can make a weight huge, which the run notices as it does any divergence.
                    let has_diverged = error.to_string().contains("no longer finite");
                    assert!(error.kind() == ErrorKind::Input || has_diverged, "{run}, {name}: {error}");
                    refused += 1;
                }
            }
        }
        assert!(trained >= 25 && refused >= 25, "{run}: {trained} trained, {refused} refused");
    }
}

#[test]
fn a_checkpoint_of_an_absurd_network_is_refused_before_it_is_built() {
    let mut sections = Container::read(&Path::new(FIXTURE).join("best.ckpt")).unwrap();
    let mut agent: serde_json::Value = sections.get_json("agent").unwrap();
    agent["network"]["residual"]["channels"] = json!(1_u64 << 40);
    sections.put_json("agent", &agent).unwrap();
    assert!(SavedAgent::from_container(&sections).err().unwrap().to_string().contains("1 to 1024"));
}
