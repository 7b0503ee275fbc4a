use serde::{Deserialize, Serialize};

use super::{Network, own};
use crate::rules::Slots;
use crate::{Encoding, Error, Game, Result};

const MAX_WEIGHTS: usize = 100_000_000;

/// A network's architecture: the `[network]` table of a config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkConfig {
    pub kind: Kind,
    pub planes: Encoding,
    pub head: Head,
    pub dueling: bool,
    /// Whether the Q-values are the tanh of the head's.
    #[serde(default)]
    pub bounded: bool,
    pub simple: SimpleSizes,
    pub residual: ResidualSizes,
    /// The name of a user's own module, which takes the place of all but `planes`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub own: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Simple,
    Residual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Head {
    Dense,
    Convolutional,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SimpleSizes {
    pub channels: Vec<usize>,
    pub dense_units: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResidualSizes {
    pub blocks: usize,
    pub channels: usize,
    pub dense_head_channels: usize,
}

impl NetworkConfig {
    /// The published network of this kind.
    pub fn reference(kind: Kind) -> Self {
        Self {
            kind,
            planes: Encoding::Basic,
            head: Head::Dense,
            dueling: false,
            bounded: false,
            simple: SimpleSizes { channels: vec![64, 128, 128], dense_units: 512 },
            residual: ResidualSizes { blocks: 5, channels: 128, dense_head_channels: 32 },
            own: String::new(),
        }
    }

    /// With the head that the game and the module allow.
    pub fn suited_to(self, game: &Game) -> Self {
        let is_dense = !self.own.is_empty() || game.spec().slots == Slots::None;
        Self {
            head: if is_dense { Head::Dense } else { self.head },
            dueling: self.dueling && self.own.is_empty(),
            bounded: self.bounded && self.own.is_empty(),
            ..self
        }
    }

    /// Each key whose size is beyond its limit, with a complaint.
    pub fn problems(&self, game: &Game) -> Vec<(&'static str, String)> {
        let Self { simple, residual, .. } = self;
        let sizes = [
            ("network.simple.dense_units", simple.dense_units, 1..=16_384),
            ("network.residual.blocks", residual.blocks, 0..=64),
            ("network.residual.channels", residual.channels, 1..=1024),
            ("network.residual.dense_head_channels", residual.dense_head_channels, 1..=1024),
        ];
        let widths = simple.channels.iter().map(|&width| ("network.simple.channels", width, 1..=1024));
        let outside = widths.chain(sizes).filter(|(_, size, range)| !range.contains(size));
        let mut problems: Vec<_> = outside
            .map(|(key, size, range)| (key, format!("{size} is outside {} to {}", range.start(), range.end())))
            .collect();
        if !(1..=64).contains(&simple.channels.len()) {
            problems.push(("network.simple.channels", "list 1 to 64 widths".to_owned()));
        }
        if !self.own.is_empty() {
            problems.extend(own::check_name(&self.own).err().map(|error| ("network.own", error.to_string())));
        }
        if self.clone().suited_to(game) != *self {
            problems.push(("network.head", format!("it does not suit {game} or the module")));
        }
        let weights = if problems.is_empty() { Network::weight_count(game, self) } else { 0 };
        if weights > MAX_WEIGHTS {
            problems.push(("network", format!("{weights} weights are more than the limit of {MAX_WEIGHTS}")));
        }
        problems
    }

    /// Fails on the first of [`Self::problems`].
    pub fn check(&self, game: &Game) -> Result<()> {
        self.problems(game).first().map_or(Ok(()), |(key, complaint)| Err(Error::input(format!("{key}: {complaint}"))))
    }

    /// The output channels of each 3×3 convolution.
    pub fn convolution_widths(&self) -> Vec<usize> {
        match self.kind {
            _ if !self.own.is_empty() => Vec::new(),
            Kind::Simple => self.simple.channels.clone(),
            Kind::Residual => vec![self.residual.channels; 1 + 2 * self.residual.blocks],
        }
    }
}
