//! The text entries of an exported file, which say what game and network its weights are for.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{listed_slots, reads_landing_cells};
use crate::nn::architecture::{Architecture, Shape};
use crate::nn::{Head, Network, NetworkConfig};
use crate::rules::Lines;
use crate::{Encoding, Error, Game, Result};

/// Raised when a reader of the metadata would go wrong.
const EXPORT_FORMAT: u32 = 1;

/// `encoding` is that of the observations that the file takes.
pub fn metadata(network: &Network, encoding: Encoding) -> Vec<(String, String)> {
    let game = &network.encoder.game;
    let mut entries = vec![
        ("format", "pt".to_owned()),
        ("boardgym_format", EXPORT_FORMAT.to_string()),
        ("game", game.to_string()),
        ("encoding", json!(encoding).as_str().unwrap_or_default().to_owned()),
        ("architecture", json!(network.config).to_string()),
        ("observation_shape", json!(game.observation_shape(encoding)).to_string()),
        ("actions", game.action_count().to_string()),
        ("reads_landing_cells", reads_landing_cells(network).to_string()),
    ];
    if let Some(slots) = listed_slots(network) {
        entries.push(("action_outputs", json!(slots).to_string()));
        entries.push(("outputs_per_cell", game.spec().slots_per_cell.to_string()));
    }
    if let Some(lines) = network.architecture.as_ref().and_then(|architecture| architecture.lines()) {
        entries.push(("lines", json!(lines.as_cells()).to_string()));
        entries.push(("cells", lines.cells().to_string()));
    }
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// The entries of a file in a format that we can read.
pub struct Metadata(HashMap<String, String>);

impl Metadata {
    pub fn new(entries: HashMap<String, String>) -> Result<Self> {
        let metadata = Self(entries);
        if metadata.text("boardgym_format")? != EXPORT_FORMAT.to_string() {
            return Err(Error::input("it needs a newer boardgym"));
        }
        Ok(metadata)
    }

    pub fn game(&self) -> Result<Game> {
        Game::new(self.text("game")?)
    }

    pub fn network_config(&self) -> Result<NetworkConfig> {
        self.json("architecture")
    }

    /// Needs no [`Self::game`], which only the program that trained the network may know.
    fn architecture(&self, config: &NetworkConfig) -> Result<Architecture> {
        let [channels, rows, columns] = self.json::<[NonZeroUsize; 3]>("observation_shape")?.map(NonZeroUsize::get);
        let planes = Shape { rows, columns, channels };
        let actions: usize = self.json("actions")?;
        if config.is_on_lines() {
            let lines = Lines::new(&self.json::<Vec<Vec<usize>>>("lines")?, self.json("cells")?, actions)?;
            return Ok(Architecture::on_lines(config, Arc::new(lines)));
        }
        let values = match config.head {
            Head::Dense => actions,
            Head::Convolutional if self.0.contains_key("outputs_per_cell") => self.json("outputs_per_cell")?,
            // Connect4 has fewer actions than cells, and one output for each cell.
            Head::Convolutional => (actions / planes.cells()).max(1),
        };
        Ok(Architecture::convolutional(config, planes, values))
    }

    fn text(&self, key: &str) -> Result<&str> {
        self.0.get(key).map(String::as_str).ok_or_else(|| {
            Error::input(format!("its metadata lacks `{key}`: save it with boardgym.pytorch.save, which keeps that"))
        })
    }

    fn json<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        serde_json::from_str(self.text(key)?).map_err(|cause| Error::input(format!("{key}: {cause}")))
    }
}

/// What `boardgym.pytorch` builds its module from: the `steps` of the network that an exported file's metadata
/// describes, and whether it is `dueling` and `bounded`.
pub fn describe_exported_network(metadata: HashMap<String, String>) -> Result<Value> {
    let metadata = Metadata::new(metadata)?;
    let config = metadata.network_config()?;
    config.check_sizes()?;
    let architecture = metadata.architecture(&config)?;
    Ok(json!({ "steps": architecture.steps(), "dueling": config.dueling, "bounded": config.bounded }))
}
