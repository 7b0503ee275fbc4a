//! Seeded property tests: whatever is done to a config or a checkpoint, reading it gives a result or an error.

use std::path::Path;

use serde_json::json;
use temp_dir::TempDir;

use crate::config::Config;
use crate::runs::checkpoint::Checkpoint;
use crate::store::{Container, SavedAgent};
use crate::train::tests::plain_parts;
use crate::{ErrorKind, Rng, Roster};

const FIXTURE: &str = "tests/fixtures/format1";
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
    let table = toml::Value::from(text.parse::<toml::Table>().unwrap());
    let plain =
        |value: &toml::Value| value.as_integer().map_or(value.clone(), |whole| (whole as f64).into()).to_string();
    crate::config::leaves("", &table).into_iter().map(|(key, value)| (key, plain(value))).collect()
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

/// The checksum stops damage long before this. These sections are as a faulty program would have written them.
#[test]
fn a_changed_checkpoint_section_is_refused_or_can_be_trained_on() {
    let (parts, mut rng, mut counts) = (plain_parts(), Rng::new(0), [0; 2]);
    for _ in 0..1500 {
        let mut sections = Container::read(&Path::new(FIXTURE).join("latest.ckpt")).unwrap();
        let name =
            rng.pick(&["agent", "agent", "weights", "weights", "training", "training", "adam", "replay"]).unwrap();
        let (old_length, changed) = sections.get(name).map(|old| (old.len(), mutated(old, &mut rng))).unwrap();
        let has_wrong_size = name == "adam" && changed.len() != old_length;
        sections.put(name, changed);
        let plays = SavedAgent::from_container(&sections).and_then(|saved| {
            let values = saved.network(&saved.game, &parts.roster.device)?.action_values(&[&saved.game.start()]);
            assert_eq!(
                values[0].iter().map(|&(action, _)| action).collect::<Vec<_>>(),
                saved.game.start().legal_actions()
            );
            Ok(())
        });
        let resumes = Checkpoint::new(sections).and_then(|checkpoint| {
            let config = checkpoint.config.clone();
            let session = checkpoint.into_session(&config, &parts)?;
            let stored = (0..session.replay.len()).map(|rank| session.replay.get(rank));
            assert!(stored.into_iter().all(|transition| transition.state.after(transition.action).is_ok()));
            Ok(())
        });
        let outcome = plays.and(resumes);
        assert!(
            outcome.as_ref().map_or_else(|error| error.kind() == ErrorKind::Input, |()| !has_wrong_size),
            "{name}: {outcome:?}"
        );
        counts[usize::from(outcome.is_ok())] += 1;
    }
    assert!(counts.iter().all(|&count| count >= 50), "{counts:?}");
}

#[test]
fn a_checkpoint_of_an_absurd_network_is_refused_before_it_is_built() {
    let mut sections = Container::read(&Path::new(FIXTURE).join("best.ckpt")).unwrap();
    let mut agent: serde_json::Value = sections.get_json("agent").unwrap();
    agent["network"]["residual"]["channels"] = json!(1_u64 << 40);
    sections.put_json("agent", &agent).unwrap();
    assert!(SavedAgent::from_container(&sections).err().unwrap().to_string().contains("1 to 1024"));
}
