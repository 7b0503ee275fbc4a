use serde::{Deserialize, Serialize};

use crate::Encoding;

/// A network's architecture: the `[network]` table of a config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkConfig {
    pub kind: Kind,
    pub planes: Encoding,
    pub head: Head,
    pub dueling: bool,
    pub simple: SimpleSizes,
    pub residual: ResidualSizes,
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
            simple: SimpleSizes { channels: vec![64, 128, 128], dense_units: 512 },
            residual: ResidualSizes { blocks: 5, channels: 128, dense_head_channels: 32 },
        }
    }

    /// The output channels of each 3×3 convolution.
    pub fn convolution_widths(&self) -> Vec<usize> {
        match self.kind {
            Kind::Simple => self.simple.channels.clone(),
            Kind::Residual => vec![self.residual.channels; 1 + 2 * self.residual.blocks],
        }
    }
}
