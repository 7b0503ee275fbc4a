//! From a name to a game. It is one for the whole process, since checkpoints, configs and flags all name games.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use super::Game;
use crate::error::unknown;
use crate::rules::Rules;
use crate::{Error, Result};

static ENTRIES: LazyLock<RwLock<Vec<Entry>>> = LazyLock::new(|| RwLock::new(super::built_in()));

/// Takes the parts of the name that follow a colon.
type Builder = dyn Fn(&[&str]) -> Result<Game> + Send + Sync;

#[derive(Clone)]
pub struct Entry {
    name: &'static str,
    build: Arc<Builder>,
}

impl Entry {
    pub fn new<R: Rules>(name: &'static str, build: impl Fn(&[&str]) -> Result<R> + Send + Sync + 'static) -> Self {
        Self { name, build: Arc::new(move |options| Game::from_rules(build(options)?)) }
    }

    fn takes(&self, parts: &[&str]) -> bool {
        let sides = |size: &str| size.matches(['x', '×']).count();
        match self.name.split_once(':') {
            Some((family, size)) => family == parts[0] && parts.get(1).map(|asked| sides(asked)) == Some(sides(size)),
            None => self.name == parts[0],
        }
    }
}

fn entries() -> Vec<Entry> {
    ENTRIES.read().unwrap_or_else(PoisonError::into_inner).clone()
}

pub fn names() -> Vec<&'static str> {
    entries().iter().map(|entry| entry.name).collect()
}

/// A user's game can never take the family name of a built-in one.
pub fn is_built_in(name: &str) -> bool {
    let family = name.split(':').next();
    super::built_in().iter().any(|entry| Some(entry.name) == family)
}

pub fn build(name: &str) -> Result<Game> {
    let lower = name.to_lowercase();
    let parts: Vec<&str> = lower.split(':').map(str::trim).collect();
    let entry = entries().into_iter().rfind(|entry| entry.takes(&parts));
    if entry.is_none() && parts[0] == "open_spiel" {
        return Err(Error::input("OpenSpiel's games need the Python package, or the `trainer` that comes with it"));
    }
    let entry = entry.ok_or_else(|| unknown("game", parts[0], names()))?;
    let game = Error::catch(|| (entry.build)(&parts[1..])).map_err(|error| error.at(format!("game `{name}`")))?;
    if game.name().split(':').next() != Some(parts[0]) {
        return Err(Error::input(format!("the game `{name}` calls itself `{game}`, which would not give it back")));
    }
    Ok(game)
}

pub fn register<R: Rules>(name: &str, build: impl Fn(&[&str]) -> Result<R> + Send + Sync + 'static) -> Result<()> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "_-".contains(c)) {
        return Err(Error::input(format!("`{name}` cannot name a game: use lower-case letters, digits, _ and -")));
    }
    if is_built_in(name) {
        return Err(Error::input(format!("`{name}` is a built-in game")));
    }
    let mut entries = ENTRIES.write().unwrap_or_else(PoisonError::into_inner);
    match entries.iter_mut().find(|entry| entry.name == name) {
        Some(entry) => *entry = Entry::new(entry.name, build),
        None => entries.push(Entry::new(name.to_owned().leak(), build)),
    }
    Ok(())
}
