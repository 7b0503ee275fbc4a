//! The trained agents that come with the program.

use include_dir::{Dir, include_dir};

use super::{Container, SavedAgent};
use crate::{Encoding, Error, Game, Result};

static AGENTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/agents");

/// The agent for this very game or, failing that, the one for the nearest size that can play it.
pub fn pretrained(game: &Game) -> Result<SavedAgent> {
    let container = Container::parse(shipped_file(game)?)?;
    SavedAgent::from_container(&container.ok_or_else(|| Error::failure("a shipped agent is damaged"))?)
}

/// It reads no weights, since the page asks with every position.
pub fn has_pretrained(game: &Game) -> bool {
    shipped_file(game).is_ok()
}

fn shipped_file(game: &Game) -> Result<&'static [u8]> {
    let files = AGENTS.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "ckpt"));
    let name = |file: &include_dir::File| file.path().with_extension("").to_string_lossy().replace('-', ":");
    let shipped: Vec<_> = files.map(|file| Ok((Game::new(&name(file))?, file))).collect::<Result<_>>()?;
    // Every shipped agent of a game with lines is a network on them.
    let suited = shipped.iter().filter(|(own, _)| own.shares_networks_with(game, Encoding::Lines));
    let Some((_, file)) = suited.min_by_key(|(own, _)| own.spec().cells().abs_diff(game.spec().cells())) else {
        let names: Vec<&str> = shipped.iter().map(|(own, _)| own.name()).collect();
        return Err(Error::input(format!("no agent is shipped for {game}, only for {}", names.join(", "))));
    };
    Ok(file.contents())
}
