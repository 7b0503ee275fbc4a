//! The settings that choose a network, and their limits.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::lines::WIDTHS;
use super::{Network, own};
use crate::rules::Slots;
use crate::{Encoding, Error, Game, Result};

const MAX_WEIGHTS: usize = 100_000_000;
/// Begins the name of a user's own module if that is PyTorch's.
pub const TORCH_PREFIX: &str = "torch:";

/// The `[network]` table of a config, from which [`Architecture`] lists the network's operations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkConfig {
    pub kind: Kind,
    pub planes: Encoding,
    pub head: Head,
    pub dueling: bool,
    /// Whether the Q-values are the tanh of the head's.
    pub bounded: bool,
    pub simple: SimpleSizes,
    pub residual: ResidualSizes,
    pub lines: LinesSizes,
    pub mlp: MlpSizes,
    /// The name of a user's own module, which takes the place of all but `planes`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub own: String,
}

impl Default for NetworkConfig {
    fn default() -> Self {
        Self {
            kind: Kind::Residual,
            planes: Encoding::Extended,
            head: Head::Convolutional,
            dueling: true,
            bounded: false,
            simple: SimpleSizes::default(),
            residual: ResidualSizes::default(),
            lines: LinesSizes::default(),
            mlp: MlpSizes::default(),
            own: String::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Simple,
    Residual,
    Lines,
    Mlp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Head {
    Dense,
    Convolutional,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SimpleSizes {
    pub channels: Vec<usize>,
    pub dense_units: usize,
}

impl Default for SimpleSizes {
    fn default() -> Self {
        Self { channels: vec![64, 128, 128], dense_units: 512 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResidualSizes {
    pub blocks: usize,
    pub channels: usize,
    pub dense_head_channels: usize,
}

impl Default for ResidualSizes {
    fn default() -> Self {
        Self { blocks: 4, channels: 32, dense_head_channels: 32 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinesSizes {
    pub layers: usize,
    pub channels: usize,
}

impl Default for LinesSizes {
    fn default() -> Self {
        Self { layers: 6, channels: 32 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MlpSizes {
    pub layers: usize,
    pub units: usize,
}

impl Default for MlpSizes {
    fn default() -> Self {
        Self { layers: 2, units: 128 }
    }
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
            lines: LinesSizes::default(),
            mlp: MlpSizes::default(),
            own: String::new(),
        }
    }

    /// Whether this is the built-in network on lines.
    pub fn is_on_lines(&self) -> bool {
        self.kind == Kind::Lines && self.own.is_empty()
    }

    /// The name of the class, if this is a user's own module in PyTorch.
    pub fn torch_class(&self) -> Option<&str> {
        self.own.strip_prefix(TORCH_PREFIX)
    }

    /// With the head and the planes that the game and the module allow.
    pub fn suited_to(self, game: &Game) -> Self {
        if self.is_on_lines() {
            return Self { planes: Encoding::Lines, head: Head::Convolutional, dueling: true, ..self };
        }
        let is_dense = !self.own.is_empty() || self.kind == Kind::Mlp || game.spec().slots == Slots::None;
        Self {
            head: if is_dense { Head::Dense } else { self.head },
            dueling: self.dueling && self.own.is_empty(),
            bounded: self.bounded && self.own.is_empty(),
            ..self
        }
    }

    /// Each key that is wrong for `game`, with the reason.
    pub fn problems(&self, game: &Game) -> Vec<(&'static str, String)> {
        let mut problems = self.size_problems();
        if !self.own.is_empty()
            && self.torch_class().is_none()
            && let Err(error) = own::check_name(&self.own)
        {
            problems.push(("network.own", error.to_string()));
        }
        if game.spec().lines.is_none() && (self.is_on_lines() || self.planes == Encoding::Lines) {
            let key = if self.is_on_lines() { "network.kind" } else { "network.planes" };
            problems.push((
                key,
                format!("`lines` needs a game with a method `lines` that gives some, and {game} has none"),
            ));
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

    fn size_problems(&self) -> Vec<(&'static str, String)> {
        let mut problems = Vec::new();
        let mut require = |key, size: usize, range: RangeInclusive<usize>| {
            if !range.contains(&size) {
                problems.push((key, format!("{size} is outside {} to {}", range.start(), range.end())));
            }
        };
        for &width in &self.simple.channels {
            require("network.simple.channels", width, 1..=1024);
        }
        require("network.simple.dense_units", self.simple.dense_units, 1..=16_384);
        require("network.residual.blocks", self.residual.blocks, 0..=64);
        require("network.residual.channels", self.residual.channels, 1..=1024);
        require("network.residual.dense_head_channels", self.residual.dense_head_channels, 1..=1024);
        require("network.lines.layers", self.lines.layers, 1..=32);
        require("network.mlp.layers", self.mlp.layers, 1..=32);
        require("network.mlp.units", self.mlp.units, 1..=16_384);
        if !WIDTHS.contains(&self.lines.channels) {
            problems.push(("network.lines.channels", format!("{} is not one of {WIDTHS:?}", self.lines.channels)));
        }
        if !(1..=64).contains(&self.simple.channels.len()) {
            problems.push(("network.simple.channels", "list 1 to 64 widths".to_owned()));
        }
        problems
    }

    /// Fails on the first of [`Self::problems`].
    pub fn check(&self, game: &Game) -> Result<()> {
        fail_on_first(&self.problems(game))
    }

    /// The part of [`Self::check`] that needs no game.
    pub fn check_sizes(&self) -> Result<()> {
        fail_on_first(&self.size_problems())
    }
}

fn fail_on_first(problems: &[(&str, String)]) -> Result<()> {
    match problems.first() {
        Some((key, reason)) => Err(Error::input(format!("{key}: {reason}"))),
        None => Ok(()),
    }
}
