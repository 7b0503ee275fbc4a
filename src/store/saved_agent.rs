//! The part of every checkpoint that is enough to play with.

use std::path::Path;

use burn::tensor::Device;
use serde::{Deserialize, Serialize};

use super::{Container, RunFolder, upgrade};
use crate::config::Transitions;
use crate::nn::{Head, Model, Network, NetworkConfig};
use crate::{Error, Game, Result};

#[derive(Serialize, Deserialize)]
struct Description {
    game: String,
    network: NetworkConfig,
    smoke: bool,
    transitions: Option<Transitions>,
}

pub struct SavedAgent {
    pub game: Game,
    pub config: NetworkConfig,
    /// Whether it comes from a run that only checks the pipeline.
    pub smoke: bool,
    /// What it was last trained on, if that is known.
    pub transitions: Option<Transitions>,
    pub weights: Vec<u8>,
}

impl SavedAgent {
    /// Reads a checkpoint, or the best agent of a run's folder.
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(Error::input(format!("there is no run or checkpoint {}", path.display())));
        }
        let file = if path.is_dir() { RunFolder::new(path).best() } else { path.to_owned() };
        if path.is_dir() && !file.exists() {
            return Err(Error::input(format!("{} is no run: it has no best.ckpt", path.display())));
        }
        let mut container = Container::read(&file)?;
        upgrade::agent_transitions(&mut container, &file);
        Self::from_container(&container).map_err(|error| error.at(file.display()))
    }

    pub fn from_container(container: &Container) -> Result<Self> {
        let Description { game, network, smoke, transitions } = container.get_upgraded("agent", upgrade::agent)?;
        let game =
            Game::new(&game).map_err(|error| error.at("its game must be registered by the program that reads it"))?;
        network.check(&game)?;
        Ok(Self { game, config: network, smoke, transitions, weights: container.get("weights")?.to_vec() })
    }

    pub fn into_container(self) -> Result<Container> {
        let mut container = Container::default();
        let Self { game, config, smoke, transitions, weights } = self;
        container.put_json("agent", &Description { game: game.to_string(), network: config, smoke, transitions })?;
        container.put("weights", weights);
        Ok(container)
    }

    /// The network for `game`, in Burn on `device` or, if it is a user's own there, in PyTorch.
    pub fn model(&self, game: &Game, device: &Device) -> Result<Box<dyn Model>> {
        if self.config.torch_class().is_none() {
            return Ok(Box::new(self.network(game, device)?));
        }
        self.require_fit(game)?;
        Ok(Box::new(crate::torch::load(game, &self.config, &self.weights)?))
    }

    /// The network for `game`, in Burn.
    pub fn network(&self, game: &Game, device: &Device) -> Result<Network> {
        if let Some(name) = self.config.torch_class() {
            return Err(Error::input(format!(
                "its network is the PyTorch module {name}: in Python, boardgym.load(run, network={name}).module gives it"
            )));
        }
        self.require_fit(game)?;
        Network::from_bytes(game, &self.config, &self.weights, device)
    }

    /// Fails unless it was trained for `game` or, with a convolutional head, for another size of it.
    fn require_fit(&self, game: &Game) -> Result<()> {
        let is_other_size = self.game.shares_networks_with(game, self.config.planes);
        let is_same_board =
            (self.game.spec().rows, self.game.spec().columns) == (game.spec().rows, game.spec().columns);
        let differs_in_overlines = is_same_board && self.game.is_exact_gomoku() != game.is_exact_gomoku();
        if self.game != *game && !(is_other_size && (self.config.head == Head::Convolutional || differs_in_overlines)) {
            let own_length = self.game.start().scene().line_length;
            let wanted_length = game.start().scene().line_length;
            let hint = if is_other_size {
                "; a dense head plays no other size"
            } else if own_length.is_some() && wanted_length.is_some() && own_length != wanted_length {
                "; a network plays only its own winning length"
            } else {
                ""
            };
            return Err(Error::input(format!("it was trained for {}, not {game}{hint}", self.game)));
        }
        Ok(())
    }
}
