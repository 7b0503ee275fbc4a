//! The part of every checkpoint that is enough to play with.

use std::path::Path;

use burn::tensor::Device;
use serde::{Deserialize, Serialize};

use super::{Container, RunFolder};
use crate::nn::{Network, NetworkConfig};
use crate::{Error, Game, Result};

#[derive(Serialize, Deserialize)]
struct Description {
    game: String,
    network: NetworkConfig,
    smoke: bool,
}

pub struct SavedAgent {
    pub game: Game,
    pub config: NetworkConfig,
    /// Whether it comes from a run that only checks the pipeline.
    pub smoke: bool,
    pub weights: Vec<u8>,
}

impl SavedAgent {
    /// Reads a checkpoint, or the best agent of a run's folder.
    pub fn read(path: &Path) -> Result<Self> {
        let file = if path.is_dir() { RunFolder::new(path).best() } else { path.to_owned() };
        if path.is_dir() && !file.exists() {
            return Err(Error::input(format!("{} is no run: it has no best.ckpt", path.display())));
        }
        Self::from_container(&Container::read(&file)?).map_err(|error| error.at(file.display()))
    }

    pub fn from_container(container: &Container) -> Result<Self> {
        let Description { game, network, smoke } = container.get_json("agent")?;
        let game = Game::new(&game)?;
        network.check(&game)?;
        Ok(Self { game, config: network, smoke, weights: container.get("weights")?.to_vec() })
    }

    pub fn into_container(self) -> Result<Container> {
        let mut container = Container::default();
        container
            .put_json("agent", &Description { game: self.game.to_string(), network: self.config, smoke: self.smoke })?;
        container.put("weights", self.weights);
        Ok(container)
    }

    /// The network, if it was trained for `game`.
    pub fn network(&self, game: &Game, device: &Device) -> Result<Network> {
        if self.game != *game {
            return Err(Error::input(format!("it was trained for {}, not {game}", self.game)));
        }
        Network::from_bytes(game, &self.config, &self.weights, device)
    }
}
