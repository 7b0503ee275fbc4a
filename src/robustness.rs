//! Seeded property tests: whatever is done to a config or a checkpoint, reading it gives a result or an error.

use std::path::Path;

use serde_json::json;
use temp_dir::TempDir;

use crate::store::{Container, SavedAgent};
use crate::train::{Checkpoint, Config};
use crate::{Rng, Roster};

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

#[test]
fn no_config_file_panics() {
    let (folder, mut rng, mut refused) = (TempDir::new().unwrap(), Rng::new(0), 0);
    let text = std::fs::read(Path::new(FIXTURE).join("config.toml")).unwrap();
    for _ in 0..1500 {
        std::fs::write(folder.child("a.toml"), mutated(&text, &mut rng)).unwrap();
        refused += usize::from(Config::load(&folder.child("a.toml"), &[], &Roster::new()).is_err());
    }
    assert!((750..1500).contains(&refused), "{refused}");
}

/// The checksum stops damage long before this. These sections are as a faulty program would have written them.
#[test]
fn no_checkpoint_section_panics() {
    let (roster, mut rng, mut refused) = (Roster::new(), Rng::new(0), 0);
    for _ in 0..1500 {
        let mut sections = Container::read(&Path::new(FIXTURE).join("latest.ckpt")).unwrap();
        let name =
            rng.pick(&["agent", "agent", "weights", "weights", "training", "training", "adam", "replay"]).unwrap();
        sections.put(name, mutated(sections.get(name).unwrap(), &mut rng));
        let plays = SavedAgent::from_container(&sections).and_then(|saved| {
            saved.network(&saved.game, &roster.device).map(|network| network.action_values(&[&saved.game.start()]))
        });
        let resumes = Checkpoint::new(sections).and_then(|checkpoint| {
            let config = checkpoint.config.clone();
            checkpoint.into_session(&config, &roster)
        });
        refused += usize::from(plays.is_err() || resumes.is_err());
    }
    assert!((750..1500).contains(&refused), "{refused}");
}

#[test]
fn a_checkpoint_of_an_absurd_network_is_refused_before_it_is_built() {
    let mut sections = Container::read(&Path::new(FIXTURE).join("best.ckpt")).unwrap();
    let mut agent: serde_json::Value = sections.get_json("agent").unwrap();
    agent["network"]["residual"]["channels"] = json!(1_u64 << 40);
    sections.put_json("agent", &agent).unwrap();
    assert!(SavedAgent::from_container(&sections).err().unwrap().to_string().contains("1 to 1024"));
}
